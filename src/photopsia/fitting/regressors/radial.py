"""The radial-basis network of Archambeau et al. 2004: centres, widths, then linear weights."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from scipy.spatial.distance import cdist

from photopsia.common.arrays import Floats, Integers
from photopsia.fitting.regressors.base import Estimator, Setting, State

_KERNELS = (2, 4, 6, 9, 12, 16, 20, 25, 32, 40)
_WIDTH_FACTORS = (1.0, 1.5, 2.5, 4.0, 7.0, 12.0)
_ELBOW = 0.02
_EPOCHS, _MAX_SHOWINGS = 10, 5000
# Only enough to keep wide, nearly equal kernels solvable.
_JITTER = 1e-8


class Radial(Estimator):
    """Gaussian kernels exp(-|x - c|² / (2 (q σ)²)), where σ is the spread of c's own cluster."""

    def grid(self, rows: int) -> list[Setting]:
        counts = [count for count in _KERNELS if count <= max(rows // 2, _KERNELS[0])]
        return [{"kernels": count, "width_factor": q} for count in counts for q in _WIDTH_FACTORS]

    def choose(self, grid: Sequence[Setting], errors: Floats) -> Integers:
        """The elbow: the fewest kernels that, at their best width, come within 2% of the best."""
        by_count = errors.reshape(*errors.shape[:-1], -1, len(_WIDTH_FACTORS))
        curve = by_count.min(axis=-1)
        elbow = (curve <= (1 + _ELBOW) * curve.min(axis=-1, keepdims=True)).argmax(axis=-1)
        width = np.take_along_axis(by_count.argmin(axis=-1), elbow[..., None], axis=-1)[..., 0]
        return elbow * len(_WIDTH_FACTORS) + width

    def solve(
        self, x: Floats, y: Floats, settings: Sequence[Setting], random: np.random.Generator
    ) -> Iterator[State]:
        distinct = np.unique(x, axis=0)
        for count, alike in groupby(settings, key=lambda setting: int(setting["kernels"])):
            centres = _centres(x, random.permutation(distinct)[:count], random)
            squared = cdist(x, centres, "sqeuclidean")
            spreads = _spreads(squared)
            widths = np.outer([setting["width_factor"] for setting in alike], spreads)
            basis = _kernels(squared, widths[:, None, :])
            normal = basis.mT @ basis + _JITTER * len(x) * np.eye(len(centres))
            for width, weights in zip(widths, np.linalg.solve(normal, basis.mT @ y), strict=True):
                yield {"centres": centres, "widths": width, "weights": weights}

    def mean(self, state: State, x: Floats) -> Floats:
        squared = cdist(x, state["centres"], "sqeuclidean")
        return _kernels(squared, state["widths"]) @ state["weights"]


def _kernels(squared: Floats, widths: Floats) -> Floats:
    return np.exp(squared * (-0.5 / widths**2))


def _centres(x: Floats, start: Floats, random: np.random.Generator) -> Floats:
    # Imported here, so that predicting does not pay for Numba.
    from photopsia.fitting.regressors.competitive_learning import move_centres

    order = random.permutation(_EPOCHS * len(x))[:_MAX_SHOWINGS] % len(x)
    centres = np.array(start, order="C")
    move_centres(np.ascontiguousarray(x), centres, order)
    return centres


def _spreads(squared: Floats) -> Floats:
    """Each cluster's rms distance from its centre. One without extent gets the others' mean."""
    nearest, count = squared.argmin(axis=1), squared.shape[1]
    members = np.bincount(nearest, minlength=count)
    spreads = np.sqrt(np.bincount(nearest, squared.min(axis=1), count) / np.maximum(members, 1))
    real = (members > 1) & (spreads > 0.05)
    return np.where(real, spreads, spreads[real].mean() if real.any() else 1.0)
