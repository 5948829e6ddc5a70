"""The perceptron of Archambeau et al. 2004: for each output, tanh nodes and a linear sum."""

from collections.abc import Iterator, Sequence

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.fitting.regressors.base import Estimator, Setting, State

MAX_NODES = 10
STEPS, TOLERANCE = 30, 1e-5
# A fit that diverges starts again from new weights, with the next of these weight decays.
DECAYS = (0.0, 0.03, 0.3, 3.0)
_PROBES = 256


class Perceptron(Estimator):
    """Trained by Levenberg–Marquardt.

    A fit has diverged if it is clearly worse than linear regression on its own training rows, or
    if it swings far outside their range between them. No held-out row is consulted.
    """

    def grid(self, rows: int) -> list[Setting]:
        return [{"nodes": nodes} for nodes in range(1, MAX_NODES + 1)]

    def solve(
        self, x: Floats, y: Floats, settings: Sequence[Setting], random: np.random.Generator
    ) -> Iterator[State]:
        # Imported here, so that predicting does not pay for Numba.
        from photopsia.fitting.regressors.marquardt import train

        inputs = np.ascontiguousarray(np.vstack([x.T, np.ones(len(x))]))
        first, second = x[random.integers(len(x), size=(2, _PROBES))]
        probes = first + random.uniform(-0.2, 0.5, (_PROBES, 1)) * (second - first)
        linear_errors = np.square(y - x @ np.linalg.lstsq(x, y)[0]).sum(axis=0)
        columns = [(np.array(column), column.min(), column.max()) for column in y.T]
        for setting in settings:
            networks, recovered = [], 0
            for (targets, low, high), linear_error in zip(columns, linear_errors, strict=True):
                for decay in DECAYS:
                    weights = initial_weights(x.shape[1], int(setting["nodes"]), random)
                    error = train(inputs, targets, weights, decay, STEPS, TOLERANCE)
                    swing = np.abs(output(weights, probes) - (low + high) / 2).max()
                    if error <= linear_error + 0.05 * len(x) and swing <= (high - low) + 1e-3:
                        break
                networks.append(weights)
                recovered += decay > 0
            yield {"weights": np.array(networks), "recovered": np.array(recovered)}

    def mean(self, state: State, x: Floats) -> Floats:
        return np.column_stack([output(weights, x) for weights in state["weights"]])


def initial_weights(inputs: int, nodes: int, random: np.random.Generator) -> Floats:
    """Nodes that start in their bend, and an output that starts near zero."""
    weights = random.normal(0, inputs**-0.5, nodes * (inputs + 2) + 1)
    weights[-nodes - 1 :] *= 0.2
    return weights


def output(weights: Floats, x: Floats) -> Floats:
    """One network's answers for (rows, inputs)."""
    nodes = (len(weights) - 1) // (x.shape[1] + 2)
    first = weights[: -nodes - 1].reshape(nodes, -1)
    return np.tanh(x @ first[:, :-1].T + first[:, -1]) @ weights[-nodes - 1 : -1] + weights[-1]
