"""The eye carried on to its ganglion cells: from the display's pixels to spike counts."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.common.seeds import Stream
from photopsia.retina.design import Design
from photopsia.retina.eye import cones, perspective
from photopsia.retina.eye.encoder import Encoder
from photopsia.retina.eye.firing import (
    ADAPTED_LIGHT,
    CENTRE_SIGMA_SPACINGS,
    SURROUND_WIDTHS,
    Firing,
)
from photopsia.retina.eye.ganglion import GanglionCells
from photopsia.retina.eye.gaze import Glimpses, gaze_path
from photopsia.retina.eye.lattice import Box
from photopsia.retina.eye.model import Eye
from photopsia.retina.eye.mosaic import Mosaic
from photopsia.retina.eye.pooling import Pooling
from photopsia.retina.eye.sampling import FREQUENCIES_CPD, gaussian_weights


class Retina(Encoder):
    """A design's ganglion cells. It takes the arguments of `Eye`, and `cells` in place of its own.

    Its cones are made only when light is first shown to it, which an array never does.
    """

    def __init__(
        self,
        design: Design,
        *,
        mosaic: Mosaic | None = None,
        seed: int = 0,
        cells: GanglionCells | None = None,
        glimpse: int = 0,
    ) -> None:
        self.design, self.seed, self._given_mosaic = design, seed, mosaic
        self.glimpse = glimpse
        if cells is None:
            cells = GanglionCells.within(Box.of(design), design.observer.eye, seed)
            cells = cells[perspective.in_window(design, cells.places_deg)]
        if not len(cells):
            raise InputError("No ganglion cells look into the window. Change x_deg or size_deg.")
        self.cells, self.firing = cells, Firing(cells, design)
        per_light, self._variance = self.firing.linear_model()
        weights = np.concatenate([self._blur(cells[some]) for some in cones.chunks(len(cells))])
        self.sampler = cones.frame_sampler(
            design,
            cells.places_deg,
            weights * per_light[:, None],
            1,
            gaze_path(design.observer, seed)[glimpse],
        )
        self.dark = self.firing.resting - ADAPTED_LIGHT * per_light

    @cached_property
    def eye(self) -> Eye:
        """The optics and the cones."""
        return Eye(self.design, mosaic=self._given_mosaic, seed=self.seed, glimpse=self.glimpse)

    @property
    def mosaic(self) -> Mosaic:
        return self.eye.mosaic

    @cached_property
    def spacing_px(self) -> float:
        if len(self) < 4:
            return float(self.cells.spacing_deg.max()) / self.design.display.pixel_deg
        # Two mosaics interleave, so the third neighbour is about as far as one's own nearest.
        return float(np.quantile(self._neighbours_px([3]), 0.9))

    def variance(self, light: float) -> Floats:
        return self._variance

    def only(self, kept: np.ndarray) -> Self:
        return type(self)(
            self.design,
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
            mean, self.design.observer, self.seed, draw, Stream.SPIKES, self.glimpse
        )

    @cached_property
    def _pool(self) -> Pooling:
        return Pooling(self.eye, self.firing)

    def _blur(self, cells: GanglionCells) -> Floats:
        """The optics of a typical cone there, then centre less surround, with a gain of 1."""
        transfer = cones.blur(self.design, Mosaic.typical(cells.places_deg, cells.eye))
        weight = Firing(cells, self.design).surround_weight[:, None]
        spread = np.outer(np.pi * CENTRE_SIGMA_SPACINGS * cells.spacing_deg, FREQUENCIES_CPD) ** 2
        pooled = np.exp(-2 * spread) - weight * np.exp(-2 * SURROUND_WIDTHS**2 * spread)
        magnified = perspective.magnification(self.design, cells.places_deg)
        return gaussian_weights(transfer * pooled / (1 - weight), magnified)


def encoder_for(design: Design, mosaic: Mosaic | None, seed: int) -> Encoder:
    """The healthy cells whose signal the design decodes, in all its glimpses."""
    design = design.healthy
    later = range(1, int(design.observer.fixations))
    if design.observer.signal == "ganglion":
        retina = Retina(design, mosaic=mosaic, seed=seed)
        others = [
            Retina(design, mosaic=retina.mosaic, seed=seed, cells=retina.cells, glimpse=n)
            for n in later
        ]
        return Glimpses([retina, *others]) if others else retina
    eye = Eye(design, mosaic=mosaic, seed=seed)
    return (
        Glimpses([eye, *(Eye(design, mosaic=eye.mosaic, seed=seed, glimpse=n) for n in later)])
        if later
        else eye
    )
