"""Blur that differs from point to point, from square pixels to scattered points.

Each point's round blur is written as a weighted sum of a fixed ladder of Gaussians. A Gaussian
separates into x and y, and its integral over a pixel is known, so no finer grid is needed. Narrow
ones give each point weights on the pixels next to it. Wide ones are smooth: they are computed once
on coarse grids and interpolated. The work grows with pixels plus points, and nothing wraps around.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from photopsia.common.arrays import Floats, Integers, batch_last, filter_separably

FREQUENCIES_CPD = np.geomspace(0.02, 120, 80)
"""Where a transfer function must be given to `gaussian_weights`."""

_SIGMAS_DEG = np.append(0.0018 * 1.6 ** np.arange(10), [0.24, 0.5, 1.2, 3.5])
_NARROW_PX = 1.0
_NEAR_PX = 8
_GRID_STEP_SIGMAS = 0.7
_REACH_SIGMAS = 4.0
_POINTS_AT_ONCE = 8192


def gaussian_transfer(cycles_per_deg: Floats) -> Floats:
    """The ladder's transfer functions: (Gaussians, frequencies)."""
    return np.exp(-2 * (np.pi * np.outer(_SIGMAS_DEG, cycles_per_deg)) ** 2)


def gaussian_weights(transfer: Floats, magnification: Floats | float = 1) -> Floats:
    """Weights on the ladder that give these transfer functions: (points, Gaussians).

    `transfer` is (points, `FREQUENCIES_CPD`). It is 1 at zero, which is met exactly.
    Each blur is widened by its `magnification`.
    """
    last, spacing = len(FREQUENCIES_CPD) - 1, np.log(FREQUENCIES_CPD[1] / FREQUENCIES_CPD[0])
    places = (
        np.arange(last + 1)
        + np.log(np.broadcast_to(magnification, len(transfer)))[:, None] / spacing
    )
    share, below = np.modf(places.clip(0, last - 1e-9))
    low, high = (np.take_along_axis(transfer, below.astype(int) + at, 1) for at in (0, 1))
    transfer = low + share * (high - low)
    # The optics pass little above 20 c/deg, so errors there count for less.
    emphasis = 1 / np.hypot(1, FREQUENCIES_CPD / 20)
    basis = gaussian_transfer(FREQUENCIES_CPD) * emphasis
    count = len(_SIGMAS_DEG)
    # A little damping stops large weights of opposite sign, which would amplify grid errors.
    constrained = np.block(
        [[basis @ basis.T + 4e-6 * np.eye(count), np.ones((count, 1))], [np.ones(count), 0]]
    )
    wanted = np.vstack([basis @ (transfer * emphasis).T, np.ones(len(transfer))])
    return np.linalg.solve(constrained, wanted)[:count].T


def _shares(places: Floats, inner_edges: Floats, sigmas: Floats) -> Floats:
    """Each Gaussian's share in each cell of a line: (places, Gaussians, cells).

    The two end cells reach to infinity, so no light is lost.
    """
    below = ndtr((inner_edges - places[:, None])[:, None, :] / sigmas[:, None])
    return np.diff(below, prepend=0.0, append=1.0)


def responses(weights: Floats, down: Floats, across: Floats) -> Floats:
    """How points weigh a grid's cells, from their shares on its axes: (points, rows, columns)."""
    return (weights[..., None] * down).transpose(0, 2, 1) @ across


@dataclass(frozen=True)
class _Axis:
    """One direction of a coarse grid on which a wide Gaussian is computed."""

    origin: float
    step: float
    from_pixels: sparse.csr_array

    @classmethod
    def covering(cls, places: Floats, pixels: int, sigma: float) -> "_Axis":
        step = _GRID_STEP_SIGMAS * sigma
        origin = float(places.min()) - step
        nodes = origin + step * np.arange(round((places.max() - origin) / step) + 2)
        # The quadratic spline that reads the grid supplies the rest of the variance.
        blur = math.sqrt(sigma**2 - step**2 / 4)
        touched = _nearest_pixels(nodes, math.ceil(2 * _REACH_SIGMAS * blur) + 1)
        shares = _shares(nodes, touched[:, 1:].astype(float), np.array([blur]))
        from_pixels = _sparse_rows(shares[:, 0], _mirrored(touched, pixels), pixels)
        from_pixels.sum_duplicates()
        return cls(origin, step, from_pixels)

    @property
    def size(self) -> int:
        return int(self.from_pixels.shape[0])

    def spline(self, places: Floats) -> tuple[Integers, Floats]:
        """The three nodes around each place, and their weights."""
        position = (places - self.origin) / self.step
        middle = np.rint(position)
        off = position - middle
        weights = np.column_stack([(0.5 - off) ** 2 / 2, 0.75 - off**2, (0.5 + off) ** 2 / 2])
        return middle.astype(int)[:, None] + np.arange(-1, 2), weights


def _nearest_pixels(places: Floats, width: int) -> Integers:
    return np.rint(places - width / 2).astype(int)[:, None] + np.arange(width)


def _mirrored(indices: Integers, pixels: int) -> Integers:
    return np.minimum(indices % (2 * pixels), (-1 - indices) % (2 * pixels))


def _sparse_rows(values: Floats, columns: Integers, width: int) -> sparse.csr_array:
    starts = np.arange(0, values.size + 1, values[0].size, dtype=np.int32)
    entries = (values.ravel().astype(np.float32), columns.ravel().astype(np.int32), starts)
    return sparse.csr_array(entries, shape=(len(values), width))


class Sampler:
    """A linear map from pictures to points, each with its own blur.

    Places are in pixels from the picture's top left corner. The points lie at least four
    pixels inside it. Beyond its edge the picture is mirrored.
    """

    def __init__(
        self,
        rows_px: Floats,
        columns_px: Floats,
        weights: Floats,
        shape: tuple[int, int],
        pixel_deg: float,
    ) -> None:
        self.rows_px, self.columns_px, self.weights = rows_px, columns_px, weights
        self.shape = shape
        self._sigmas_px = _SIGMAS_DEG / pixel_deg
        self._narrow = int(np.count_nonzero(self._sigmas_px <= _NARROW_PX))
        self._grids = [
            (_Axis.covering(rows_px, shape[0], sigma), _Axis.covering(columns_px, shape[1], sigma))
            for sigma in self._sigmas_px[self._narrow :]
        ]
        # The matrix reads one long vector: the pixels, then each grid column by column.
        sizes = [shape[0] * shape[1]] + [down.size * across.size for down, across in self._grids]
        self._ends = np.cumsum(sizes)

    @cached_property
    def _matrix(self) -> sparse.csr_array:
        starts = range(0, len(self.weights), _POINTS_AT_ONCE)
        rows = [self._matrix_rows(slice(start, start + _POINTS_AT_ONCE)) for start in starts]
        return sparse.vstack(rows, format="csr")

    def forward(self, pictures: Floats) -> Floats:
        """(..., height, width) to (..., points)."""
        planes = batch_last(pictures)
        blurred = (
            filter_separably(down.from_pixels, across.from_pixels, planes)
            for down, across in self._grids
        )
        stacked = np.concatenate(
            [part.reshape(-1, planes.shape[-1]) for part in (planes, *blurred)]
        )
        return np.ascontiguousarray((self._matrix @ stacked).T).reshape(*pictures.shape[:-2], -1)

    def adjoint(self, values: Floats) -> Floats:
        """(..., points) to (..., height, width)."""
        stacked = self._matrix.T @ values.reshape(-1, values.shape[-1]).T
        pixels, *parts = np.split(stacked, self._ends[:-1])
        planes = pixels.reshape(*self.shape, -1)
        for (down, across), part in zip(self._grids, parts, strict=True):
            grid = part.reshape(across.size, down.size, -1)
            planes += filter_separably(across.from_pixels.T, down.from_pixels.T, grid)
        return np.moveaxis(planes, -1, 0).reshape(*values.shape[:-1], *self.shape)

    def shares(self, places_px: Floats, edges_px: Floats) -> Floats:
        """Each Gaussian's share in each cell along one axis: (places, Gaussians, cells).

        The edges are those between cells. The outermost cells take in all that lies beyond.
        """
        return _shares(places_px, edges_px, self._sigmas_px)

    def _matrix_rows(self, chunk: slice) -> sparse.csr_array:
        rows, columns, weights = self.rows_px[chunk], self.columns_px[chunk], self.weights[chunk]
        near_rows = _nearest_pixels(rows, _NEAR_PX)
        near_columns = _nearest_pixels(columns, _NEAR_PX)
        narrow = self._sigmas_px[: self._narrow]
        values = [
            responses(
                weights[:, : self._narrow],
                _shares(rows, near_rows[:, 1:].astype(float), narrow),
                _shares(columns, near_columns[:, 1:].astype(float), narrow),
            )
        ]
        indices = [near_rows[:, :, None] * self.shape[1] + near_columns[:, None, :]]
        wide = zip(self._grids, weights.T[self._narrow :], self._ends, strict=False)
        for (down, across), weight, start in wide:
            (row, by_row), (column, by_column) = down.spline(rows), across.spline(columns)
            values.append(weight[:, None, None] * by_column[:, :, None] * by_row[:, None, :])
            indices.append(start + column[:, :, None] * down.size + row[:, None, :])
        return _sparse_rows(
            np.hstack([part.reshape(len(rows), -1) for part in values]),
            np.hstack([part.reshape(len(rows), -1) for part in indices]),
            int(self._ends[-1]),
        )
