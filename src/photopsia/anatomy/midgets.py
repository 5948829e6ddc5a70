"""The ON and OFF midget ganglion cells, and the cones in each one's receptive field."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree

from photopsia.anatomy import topography
from photopsia.anatomy.descriptions import cells_text, extent_text
from photopsia.anatomy.ganglion import mosaic
from photopsia.anatomy.mosaic import Mosaic
from photopsia.common.arrays import Floats, Integers
from photopsia.common.errors import InputError
from photopsia.core.box import Box
from photopsia.core.window import HasWindow

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POLARITIES = ("ON", "OFF")
# In spacings: a cone at the window's edge may belong to a cell just outside it.
_MARGIN = 2


@dataclass(frozen=True, eq=False, repr=False)
class Midgets:
    """The ON or the OFF midget ganglion cells over a window, and the cones that feed each.

    Midget fields tile the retina without overlap, so each cone feeds the nearest cell.
    `Midgets.over` lays them out.

    Parameters
    ----------
    x_deg, y_deg : ndarray, shape (cells,)
        The centre of each receptive field in the visual field, in degrees.
    cell_of_cone : ndarray of int, shape (cones,)
        The number of the cell that each cone feeds.

    References
    ----------
    Watson 2014, J Vis 14(7):15, for their density.

    Examples
    --------
    >>> import numpy as np, photopsia
    >>> photopsia.Midgets(np.array([5.0, 5.1]), np.zeros(2), cell_of_cone=np.array([0, 0, 1]))
    Midgets(2 cells fed by 3 cones, over 0.1° × 0° at (5°, 0°))
    """

    x_deg: Floats
    y_deg: Floats
    cell_of_cone: Integers

    @classmethod
    def over(cls, window: HasWindow, cones: Mosaic, polarity: str, seed: int = 0) -> "Midgets":
        """The cells that some cones feed, and any others inside the window.

        Parameters
        ----------
        window : Window or Design
        cones : Mosaic
            The cones in that window.
        polarity : {"ON", "OFF"}
        seed : int, default 0
            Decides the cells' places, which are those of `GanglionCells` with the same seed.

        Returns
        -------
        Midgets

        Examples
        --------
        >>> import photopsia
        >>> window = photopsia.Window((-10, 0), (0.5, 0.5), pixel_deg=0.05)
        >>> cones = photopsia.Mosaic.simulated(window)
        >>> cells = photopsia.Midgets.over(window, cones, "ON")
        >>> len(cells) < len(cells.cell_of_cone) == len(cones)
        True
        """
        window = window.window
        eye, box = window.eye, Box.of(window)
        if polarity not in POLARITIES:
            raise InputError(f"polarity must be ON or OFF, not {polarity!r}.")
        x, y = box.corners_deg.T
        spacing = topography.hexagonal_spacing(topography.midgets_per_deg2(x, y, eye)).max()
        points = mosaic(POLARITIES.index(polarity), box.grown(_MARGIN * float(spacing)), eye, seed)
        nearest = KDTree(points).query(cones.places_deg)[1]
        kept = box.holds(points) & ~topography.in_blind_spot(points[:, 0], points[:, 1], eye)
        kept[nearest] = True
        return cls(points[kept, 0], points[kept, 1], (np.cumsum(kept) - 1)[nearest])

    @property
    def places_deg(self) -> Floats:
        """Each cell's (x, y) in degrees, with the shape (cells, 2)."""
        return np.column_stack([self.x_deg, self.y_deg])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each cell at its place in the visual field, with an area that follows its cones.

        Over 20,000 cells are drawn as a map of their density.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import photopsia
        >>> window = photopsia.Window((-10, 0), (0.5, 0.5), pixel_deg=0.05)
        >>> cones = photopsia.Mosaic.simulated(window)
        >>> photopsia.Midgets.over(window, cones, "ON").plot().get_title()
        '... midget cells'
        """
        from photopsia.anatomy.cone_drawing import draw_midgets

        return draw_midgets(ax, self)

    def __repr__(self) -> str:
        cells, cones = cells_text(len(self), "cell"), cells_text(len(self.cell_of_cone), "cone")
        return f"Midgets({cells} fed by {cones}{extent_text(self.places_deg)})"

    def __len__(self) -> int:
        return len(self.x_deg)
