"""The whole eye as one linear operator, from the display's pixels to cone absorptions."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from photopsia.anatomy.mosaic import Mosaic
from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.eye import cones
from photopsia.eye.forward_model import ForwardModel, with_shape
from photopsia.eye.gaze import gaze_path
from photopsia.eye.viewing import HasViewing, Viewing

# Blurring and noise may leave light a little outside 0 to 1, but levels up to 255 are a mistake.
_MAX_LIGHT = 2


class Eye(ForwardModel):
    """An eye's display, optics, pigments and cones.

    Every pixel of a grey display has the same spectrum, so each cone's 31 wavelengths collapse
    into one blur before any picture is seen. `SpectralEye` keeps them apart.

    `seed` decides the anatomy and the noise. A `mosaic` replaces the simulated cones.
    `glimpse` numbers one of the observer's fixations.
    """

    def __init__(
        self,
        viewing: HasViewing | None = None,
        *,
        mosaic: Mosaic | None = None,
        seed: int = 0,
        glimpse: int = 0,
    ) -> None:
        self.viewing = viewing = Viewing() if viewing is None else viewing.viewing
        self.seed, self.glimpse = seed, glimpse
        self._mosaic = mosaic = cones.window_mosaic(viewing, mosaic, seed)
        weights, gaze = cones.display_weights(viewing, mosaic), gaze_path(viewing.observer, seed)
        self.sampler = cones.frame_sampler(viewing, mosaic.places_deg, weights, 1, gaze[glimpse])
        self.intercept = np.zeros(len(mosaic))

    @property
    def mosaic(self) -> Mosaic:
        return self._mosaic

    @property
    def white_absorptions(self) -> Floats:
        """Each cone's mean absorptions when the whole display is white."""
        return self.gain

    @cached_property
    def spacing_px(self) -> float:
        if len(self) < 4:
            return float(self.mosaic.aperture_deg.max()) / self.viewing.window.pixel_deg
        # Cones on the rim of a patch have three neighbours or four, not six.
        return float(np.quantile(self._neighbours_px([2, 3, 4]), 0.9))

    def variance(self, light: float) -> Floats:
        return self.viewing.observer.noise * light * self.gain

    def only(self, kept: np.ndarray) -> Self:
        return type(self)(
            self.viewing, mosaic=self.mosaic[kept], seed=self.seed, glimpse=self.glimpse
        )

    def forward(self, light: ArrayLike) -> Floats:
        """Mean absorptions (..., cones) for frames of linear light, where white is 1."""
        return self.sampler.forward(with_shape(light, self.sampler.shape, "The frame"))

    def adjoint(self, values: ArrayLike) -> Floats:
        """The transpose of `forward`: (..., cones) to frames."""
        return self.sampler.adjoint(with_shape(values, (len(self),), "The cones' values"))

    def absorb(self, light: ArrayLike, draw: int = 0) -> Floats:
        """`forward`, with photon noise if the observer has it. Another `draw` is other noise."""
        if (brightest := np.max(light)) > _MAX_LIGHT:
            raise InputError(
                f"Light runs from 0 to 1, not to {brightest:g}. Convert with to_light."
            )
        return cones.counted(
            self.forward(light), self.viewing.observer, self.seed, draw, glimpse=self.glimpse
        )
