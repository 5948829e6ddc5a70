"""The linear estimate of a window from its cones: the posterior mean under a Gaussian prior.

A pixel's estimate leans almost only on the cones near it, so the window is solved in overlapping
tiles, and the cost grows with its area. Within a tile the unknown scene is cut into cells: fine
ones under its cones, then ever wider ones, which carry the glare from far away.

Sizes here count samples. A sample is a pixel, or a block of pixels where those are far finer than
anything that the eye resolves.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from photopsia.common.arrays import Floats, Integers
from photopsia.common.memory import check_fits
from photopsia.retina.decoders.contrast import LocalContrast
from photopsia.retina.decoders.prior import NaturalPrior
from photopsia.retina.eye.encoder import Encoder
from photopsia.retina.eye.sampling import gaussian_transfer

# Tile sizes, in units of the finest detail that the eye resolves.
_CORE = 10.5
_REACH = 3.0
_FINE_BEYOND_REACH = 0.5
_COARSE_CELLS = (3, 15)
_MIN_DETAIL = 1.3
_MAX_DETAIL_SPACINGS = 4.0
# Each cone is trusted to this share of its mean, so that the answer is stable without noise.
_MODEL_ERROR = 0.003
_PHOTONS_TO_TELL, _MAX_OVERALL_VARIANCE = 30, 1000
_CONES_AT_ONCE = 2048


@dataclass(frozen=True)
class _Layout:
    """The shape that all tiles share, in samples from the corner of the kept core."""

    core: int
    reach: int
    edges: Integers

    @classmethod
    def resolving(cls, detail: float, side: int) -> "_Layout":
        cell = max(1, int(detail / _MIN_DETAIL))
        core = math.ceil(side / math.ceil(side / (_CORE * detail + 1)))
        reach = math.ceil(_REACH * detail)
        margin = math.ceil((reach + _FINE_BEYOND_REACH * detail) / cell)
        fine = cell * np.arange(-margin, math.ceil(core / cell) + margin + 1)
        coarse = cell * np.cumsum(_COARSE_CELLS)
        return cls(core, reach, np.concatenate([fine[0] - coarse[::-1], fine, fine[-1] + coarse]))


@dataclass(frozen=True)
class Tile:
    """The weights (pixels, cones) from some cones to a rectangle of the window.

    `noise_per_light` is the variance that photon noise gives its fine detail, for a white picture.
    """

    rows: slice
    columns: slice
    cones: Integers
    weights: Floats
    noise_per_light: float


class TileSolver:
    """Solves one eye's tiles, in any order."""

    def __init__(self, eye: Encoder, prior: NaturalPrior) -> None:
        self._sampler, self._design = eye.sampler, eye.design
        expected, self._noise = prior.mean * eye.gain, trusted_noise(eye, prior)
        self._cones = eye.tree
        self._white_variance = eye.variance(1) - eye.variance(0)
        finest_px = detail_px(eye, prior, self._noise)
        self.step_px = max(1, int(finest_px / (2 * _MIN_DETAIL)))
        self.shape = tuple(math.ceil(side / self.step_px) for side in eye.design.window_shape)
        self.detail = finest_px / self.step_px
        self.layout = _Layout.resolving(self.detail, max(self.shape))
        self._contrast = LocalContrast((self.layout.core,) * 2, self.detail)

        edges, core = self.layout.edges, self.layout.core
        span = core + 2 * self.layout.reach
        spanned = math.prod(min(span, side) for side in self.shape)
        check_fits(4 * len(expected) * spanned, "Decoding this window", "size_deg")
        # A picture may be dark or bright all over. Where there are photons enough to tell, the
        # cones alone decide that, so uniform light of any level comes back unchanged.
        photons = np.square(expected / self._noise).sum() * spanned / math.prod(self.shape)
        overall = prior.mean**2 * min(photons / _PHOTONS_TO_TELL, _MAX_OVERALL_VARIANCE)
        by_lag = prior.covariance(int(edges[-1] - edges[0]), self.step_px) + overall
        self._among_cells = _cell_covariance(edges, edges, by_lag)
        self._cells_to_core = _cell_covariance(edges, np.arange(core + 1), by_lag)
        self._precision = linalg.inv(self._among_cells, assume_a="pos")
        self._core_given_cells = self._precision @ self._cells_to_core

    def solve(self, corner: tuple[int, ...]) -> Tile:
        """The weights from the cones around one core to its pixels."""
        core, step = self.layout.core, float(self.step_px)
        inner_edges = step * self.layout.edges[1:-1]
        top, left = self._design.surround_px + step * np.array(corner)
        middle = (top + step * core / 2, left + step * core / 2)
        radius = step * (core / 2 + self.layout.reach)
        near = np.array(self._cones.query_ball_point(middle, radius, p=np.inf), dtype=int)
        height, width = (
            min(core, side - start) for side, start in zip(self.shape, corner, strict=True)
        )
        rows, columns = slice(corner[0], corner[0] + height), slice(corner[1], corner[1] + width)
        if not len(near):
            return Tile(rows, columns, near, np.zeros((height * width, 0), np.float32), 0.0)
        parts = [near[at : at + _CONES_AT_ONCE] for at in range(0, len(near), _CONES_AT_ONCE)]
        edges = (top + inner_edges, left + inner_edges)
        whitened = [
            self._sampler.responses(some, *edges).reshape(len(some), -1) / self._noise[some, None]
            for some in parts
        ]
        weights, passed = [], []
        for some, found in zip(parts, self._whitened_weights(whitened), strict=True):
            planes = (
                (found.T / self._noise[some]).astype(np.float32, order="C").reshape(core, core, -1)
            )
            passed.append(np.square(self._contrast.detail(planes)).mean(axis=(0, 1)))
            weights.append(planes[:height, :width].reshape(height * width, -1))
        noise = float(np.concatenate(passed) @ self._white_variance[near])
        return Tile(rows, columns, near, np.hstack(weights), noise)

    def _whitened_weights(self, parts: Sequence[Floats]) -> Iterable[Floats]:
        """The two forms are equal. Each solves a system the size of the smaller space."""
        ends = np.cumsum([len(part) for part in parts])
        if ends[-1] <= len(self._among_cells):
            whole = np.vstack(parts)
            among_cones = whole @ self._among_cells @ whole.T + np.eye(len(whole))
            return np.split(_solve(among_cones, whole @ self._cells_to_core), ends[:-1])
        told = self._precision + sum(part.T @ part for part in parts)
        solved = _solve(told, self._core_given_cells)
        return (part @ solved for part in parts)


def _solve(positive: Floats, right: Floats) -> Floats:
    return linalg.cho_solve(linalg.cho_factor(positive), right)


def trusted_noise(eye: Encoder, prior: NaturalPrior) -> Floats:
    """Each count's deviation about the linear model."""
    return np.sqrt(eye.variance(prior.mean) + (_MODEL_ERROR * prior.mean * eye.gain) ** 2)


def detail_px(eye: Encoder, prior: NaturalPrior, noise: Floats) -> float:
    """The finest detail that gets through: set by the cones' spacing, or by blur and noise."""
    pixel_deg = eye.design.display.pixel_deg
    spacing = eye.spacing_px
    half_periods = np.geomspace(1, max(1, _MAX_DETAIL_SPACINGS * spacing), 32)
    frequency = 0.5 / half_periods
    some = slice(None, None, 1 + len(noise) // 1000)
    passed = eye.sampler.weights[some] @ gaussian_transfer(frequency / pixel_deg)
    information = np.square(passed / noise[some, None]).mean(axis=0) / spacing**2
    lost = half_periods[information * prior.power(frequency) < 1]
    return float(max(_MIN_DETAIL, spacing, *lost))


def _cell_covariance(first_edges: Integers, second_edges: Integers, by_lag: Floats) -> Floats:
    """Between the mean light in each cell of one square grid and each cell of another."""
    first, second = _pixels_of(first_edges), _pixels_of(second_edges)
    # The share of pixel pairs at each lag, for each pair of cells along one axis.
    pairs = np.zeros((len(first_edges) - 1, len(second_edges) - 1, len(by_lag)))
    np.add.at(pairs, (first[1][:, None], second[1], np.abs(first[0][:, None] - second[0])), 1)
    pairs /= pairs.sum(axis=-1, keepdims=True)
    along = pairs.reshape(-1, len(by_lag))
    both = (along @ by_lag @ along.T).reshape(2 * pairs.shape[:2]).transpose(0, 2, 1, 3)
    return both.reshape(len(pairs) ** 2, -1)


def _pixels_of(edges: Integers) -> tuple[Integers, Integers]:
    """Each pixel along an axis, and the cell that it lies in."""
    return np.arange(edges[0], edges[-1]), np.repeat(np.arange(len(edges) - 1), np.diff(edges))
