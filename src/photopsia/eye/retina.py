"""The eye carried on to its ganglion cells: from the display's pixels to spike counts."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from photopsia.anatomy.ganglion import GanglionCells
from photopsia.anatomy.mosaic import Mosaic
from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.common.seeds import Stream
from photopsia.core.box import Box
from photopsia.eye import cones
from photopsia.eye.firing import ADAPTED_LIGHT, CENTRE_SIGMA_SPACINGS, SURROUND_WIDTHS, Firing
from photopsia.eye.forward_model import ForwardModel
from photopsia.eye.gaze import Glimpses, gaze_path
from photopsia.eye.model import Eye
from photopsia.eye.pooling import Pooling
from photopsia.eye.sampling import FREQUENCIES_CPD, gaussian_weights
from photopsia.eye.viewing import HasViewing, Viewing


class Retina(ForwardModel):
    """An eye's ganglion cells. It takes the arguments of `Eye`, and `cells` in place of its own.

    Its cones are made only when light is first shown to it, which an array never does.
    """

    def __init__(
        self,
        viewing: HasViewing,
        *,
        mosaic: Mosaic | None = None,
        seed: int = 0,
        cells: GanglionCells | None = None,
        glimpse: int = 0,
    ) -> None:
        self.viewing = viewing = viewing.viewing
        self.seed, self.glimpse, self._given_mosaic = seed, glimpse, mosaic
        if cells is None:
            cells = GanglionCells.within(Box.of(viewing.window), viewing.observer.eye, seed)
            cells = cells[viewing.window.holds(cells.places_deg)]
        if not len(cells):
            raise InputError("No ganglion cells look into the window. Change x_deg or size_deg.")
        self.cells, self.firing = cells, Firing(cells, viewing)
        per_light, self._variance = self.firing.linear_model()
        weights = np.concatenate([self._blur(cells[some]) for some in cones.chunks(len(cells))])
        self.sampler = cones.frame_sampler(
            viewing,
            cells.places_deg,
            weights * per_light[:, None],
            1,
            gaze_path(viewing.observer, seed)[glimpse],
        )
        self.intercept = self.firing.resting - ADAPTED_LIGHT * per_light

    @cached_property
    def eye(self) -> Eye:
        """The optics and the cones."""
        return Eye(self.viewing, mosaic=self._given_mosaic, seed=self.seed, glimpse=self.glimpse)

    @property
    def mosaic(self) -> Mosaic:
        return self.eye.mosaic

    @cached_property
    def spacing_px(self) -> float:
        if len(self) < 4:
            return float(self.cells.spacing_deg.max()) / self.viewing.window.pixel_deg
        # Two mosaics interleave, so the third neighbour is about as far as one's own nearest.
        return float(np.quantile(self._neighbours_px([3]), 0.9))

    def variance(self, light: float) -> Floats:
        return self._variance

    def only(self, kept: np.ndarray) -> Self:
        return type(self)(
            self.viewing,
            mosaic=self._given_mosaic,
            seed=self.seed,
            cells=self.cells[kept],
            glimpse=self.glimpse,
        )

    def forward(self, light: ArrayLike) -> Floats:
        """Mean spike counts (..., cells) for frames of linear light, where white is 1."""
        return self.firing.mean_counts(self._pool(self.eye.forward(light)))

    def absorb(self, light: ArrayLike, draw: int = 0) -> Floats:
        """`forward`, with random photons and spikes if the observer has noise."""
        mean = self.firing.mean_counts(self._pool(self.eye.absorb(light, draw)))
        return cones.counted(
            mean, self.viewing.observer, self.seed, draw, Stream.SPIKES, self.glimpse
        )

    @cached_property
    def _pool(self) -> Pooling:
        return Pooling(self.eye, self.firing)

    def _blur(self, cells: GanglionCells) -> Floats:
        """The optics of a typical cone there, then centre less surround, with a gain of 1."""
        transfer = cones.blur(self.viewing, Mosaic.typical(cells.places_deg, cells.eye))
        weight = Firing(cells, self.viewing).surround_weight[:, None]
        spread = np.outer(np.pi * CENTRE_SIGMA_SPACINGS * cells.spacing_deg, FREQUENCIES_CPD) ** 2
        pooled = np.exp(-2 * spread) - weight * np.exp(-2 * SURROUND_WIDTHS**2 * spread)
        magnified = self.viewing.window.magnification(cells.places_deg)
        return gaussian_weights(transfer * pooled / (1 - weight), magnified)


def forward_model_for(viewing: Viewing, mosaic: Mosaic | None, seed: int) -> ForwardModel:
    """The healthy cells whose signal is decoded, in all its glimpses."""
    later = range(1, int(viewing.observer.fixations))
    if viewing.observer.signal == "ganglion":
        retina = Retina(viewing, mosaic=mosaic, seed=seed)
        others = [
            Retina(viewing, mosaic=retina.mosaic, seed=seed, cells=retina.cells, glimpse=n)
            for n in later
        ]
        return Glimpses([retina, *others]) if others else retina
    eye = Eye(viewing, mosaic=mosaic, seed=seed)
    return (
        Glimpses([eye, *(Eye(viewing, mosaic=eye.mosaic, seed=seed, glimpse=n) for n in later)])
        if later
        else eye
    )
