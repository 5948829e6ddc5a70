"""The picture from the known eye and a natural-image prior. It needs no examples."""

from numpy.typing import ArrayLike

from photopsia.common.arrays import Floats, Grey
from photopsia.common.parallel import Workers
from photopsia.common.srgb import to_grey
from photopsia.decoders.contrast import LocalContrast
from photopsia.decoders.field import FieldMean
from photopsia.decoders.posterior import PosteriorMean
from photopsia.decoders.prior import NaturalPrior
from photopsia.eye.forward_model import ForwardModel
from photopsia.eye.viewing import Viewing

# With more pixels, tiles cost more than they save: for many pictures, and for one.
_MAX_TILED_PIXELS, _MAX_TILED_ONCE = 2**18, 2**14


def solves_each_picture(viewing: Viewing, once: bool = False) -> bool:
    """Whether `bayes` uses `FieldMean` instead of tiles."""
    most = _MAX_TILED_ONCE if once else _MAX_TILED_PIXELS
    return viewing.window.pixel_count > most and viewing.observer.signal == "cones"


class Bayes:
    """The Bayesian decoder for one eye, ready once it is constructed.

    `once` says that it will see only one picture, which a large window solves more quickly.
    """

    def __init__(
        self,
        eye: ForwardModel,
        prior: NaturalPrior | None = None,
        *,
        once: bool = False,
        workers: Workers | None = None,
    ) -> None:
        self.prior = NaturalPrior() if prior is None else prior
        self.posterior: FieldMean | PosteriorMean
        if solves_each_picture(eye.viewing, once):
            self.posterior = FieldMean(eye, self.prior)
        else:
            self.posterior = PosteriorMean(eye, self.prior, workers)
        self._contrast = LocalContrast(self.posterior.shape, self.posterior.detail)
        self._noise_per_light = self.posterior.noise_per_light

    def predict(self, absorptions: ArrayLike) -> Grey:
        """Percepts (..., window, window) from absorptions (..., cones)."""
        light = self.posterior(absorptions)
        if self._noise_per_light.any():
            light = self._contrast.denoised(light, self._noise_per_light)
        return to_grey(self.posterior.pictures(light, absorptions))

    def linear_estimate(self, absorptions: ArrayLike) -> Floats:
        """The first step of `predict`: the Gaussian posterior mean, in unclipped linear light."""
        return self.posterior.pictures(self.posterior(absorptions), absorptions)
