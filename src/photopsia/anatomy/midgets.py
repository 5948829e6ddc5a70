"""The ON and OFF midget ganglion cells, and the cones in each one's receptive field."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from photopsia.anatomy import topography
from photopsia.anatomy.ganglion import mosaic
from photopsia.anatomy.mosaic import Mosaic
from photopsia.common.arrays import Floats, Integers
from photopsia.core.box import Box
from photopsia.core.window import HasWindow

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
    def over(cls, window: HasWindow, cones: Mosaic, polarity: str, seed: int = 0) -> "Midgets":
        """The cells that these cones feed, and any others inside the window."""
        eye, box = window.window.eye, Box.of(window)
        x, y = box.corners_deg.T
        spacing = topography.hexagonal_spacing(topography.midgets_per_deg2(x, y, eye)).max()
        points = mosaic(POLARITIES.index(polarity), box.grown(_MARGIN * spacing), eye, seed)
        nearest = KDTree(points).query(cones.places_deg)[1]
        kept = box.holds(points) & ~topography.in_blind_spot(points[:, 0], points[:, 1], eye)
        kept[nearest] = True
        return cls(points[kept, 0], points[kept, 1], (np.cumsum(kept) - 1)[nearest])

    def __len__(self) -> int:
        return len(self.x_deg)
