"""The ON and OFF midget ganglion cells, and the cones in each one's receptive field."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from photopsia.common.arrays import Floats, Integers
from photopsia.retina.design import Design
from photopsia.retina.eye import topography
from photopsia.retina.eye.ganglion import mosaic
from photopsia.retina.eye.lattice import Box
from photopsia.retina.eye.mosaic import Mosaic

POLARITIES = ("ON", "OFF")
# In spacings: a cone at the window's edge may belong to a cell just outside it.
_MARGIN = 2


@dataclass(frozen=True, eq=False)
class Midgets:
    """One polarity's cells over a window, at the centres of their receptive fields.

    Midget fields tile the retina without overlap, so each cone feeds the nearest cell, whose number
    is in `cell_of_cone`.
    """

    x_deg: Floats
    y_deg: Floats
    cell_of_cone: Integers

    @classmethod
    def over(cls, design: Design, cones: Mosaic, polarity: str, seed: int = 0) -> "Midgets":
        """The cells that these cones feed, and any others inside the window."""
        eye, window = design.observer.eye, Box.of(design)
        x, y = window.corners_deg.T
        spacing = topography.hexagonal_spacing(topography.midgets_per_deg2(x, y, eye)).max()
        points = mosaic(POLARITIES.index(polarity), window.grown(_MARGIN * spacing), eye, seed)
        nearest = KDTree(points).query(cones.places_deg)[1]
        kept = window.holds(points) & ~topography.in_blind_spot(points[:, 0], points[:, 1], eye)
        kept[nearest] = True
        return cls(points[kept, 0], points[kept, 1], (np.cumsum(kept) - 1)[nearest])

    def __len__(self) -> int:
        return len(self.x_deg)
