"""A picture's ink, placed in the visual field, and Gaussian spots on the same grid."""

from dataclasses import dataclass

import numpy as np

from photopsia.common.arrays import Floats


@dataclass(frozen=True, eq=False)
class Canvas:
    """`ink` is (rows, columns), from 0 to 1, with row 0 on top. Its cells are square."""

    ink: Floats
    centre_deg: tuple[float, float]
    cell_deg: float

    @property
    def extent_deg(self) -> tuple[float, float, float, float]:
        """Its left, right, bottom and top edges."""
        (x, y), (height, width) = self.centre_deg, np.array(self.ink.shape) * self.cell_deg / 2
        return x - width, x + width, y - height, y + height

    @property
    def axes_deg(self) -> tuple[Floats, Floats]:
        """The x of each column's middle, and the y of each row's."""
        left, _, _, top = self.extent_deg
        down, across = ((np.arange(count) + 0.5) * self.cell_deg for count in self.ink.shape)
        return left + across, top - down

    def at(self, places_deg: Floats) -> Floats:
        """The ink under each of (..., 2) places, which is 0 off the canvas."""
        left, _, _, top = self.extent_deg
        column = np.floor((places_deg[..., 0] - left) / self.cell_deg).astype(int)
        row = np.floor((top - places_deg[..., 1]) / self.cell_deg).astype(int)
        rows, columns = self.ink.shape
        on = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        return np.where(on, self.ink[row * on, column * on], 0)

    def profiles(self, places_deg: Floats, spreads_deg: Floats) -> tuple[Floats, Floats]:
        """Each spot's light down the rows and across the columns. A whole spot's sums to 1."""
        spreads_deg = np.maximum(spreads_deg, self.cell_deg / 2)
        across, down = (
            np.exp(-0.5 * np.minimum(((axis - place[:, None]) / spread[:, None]) ** 2, 200))
            * (self.cell_deg / np.sqrt(2 * np.pi) / spread[:, None])
            for axis, place, spread in zip(self.axes_deg, places_deg.T, spreads_deg.T, strict=True)
        )
        return down, across

    def light(self, places_deg: Floats, spreads_deg: Floats) -> Floats:
        """The sum of some spots, as (rows, columns)."""
        down, across = self.profiles(places_deg, spreads_deg)
        return down.T @ across

    def around(self, low_deg: Floats, high_deg: Floats, cells: int) -> "Canvas":
        """The same ink on a canvas that also holds this box, with so many cells along it."""
        left, right, bottom, top = self.extent_deg
        low, high = np.minimum(low_deg, (left, bottom)), np.maximum(high_deg, (right, top))
        cell_deg, (x, y) = float((high - low).max() / cells), (low + high) / 2
        shape = np.maximum(np.rint((high - low) / cell_deg), 1).astype(int)[::-1]
        blank = Canvas(np.zeros(shape), (x, y), cell_deg)
        ink = self.at(np.stack(np.meshgrid(*blank.axes_deg), axis=-1))
        return Canvas(ink, (x, y), cell_deg)
