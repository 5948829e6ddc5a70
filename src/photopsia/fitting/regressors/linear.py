"""The two references: the mean, and linear regression."""

from collections.abc import Iterator, Sequence

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.fitting.regressors.base import Estimator, Setting, State


class Mean(Estimator):
    """Predicts the training mean, whatever the stimulus."""

    def solve(
        self, x: Floats, y: Floats, settings: Sequence[Setting], random: np.random.Generator
    ) -> Iterator[State]:
        yield {}

    def mean(self, state: State, x: Floats) -> Floats:
        return np.zeros((len(x), 1))


class Linear(Estimator):
    """Ordinary least squares. Standardising supplies the bias."""

    def solve(
        self, x: Floats, y: Floats, settings: Sequence[Setting], random: np.random.Generator
    ) -> Iterator[State]:
        yield {"weights": np.linalg.lstsq(x, y, rcond=1e-10)[0]}

    def mean(self, state: State, x: Floats) -> Floats:
        return x @ state["weights"]
