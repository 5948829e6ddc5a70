"""Levenberg–Marquardt against SciPy's MINPACK, from the same weights on the same 180 rows."""

import numpy as np
from scipy.optimize import least_squares

import photopsia
from benchmarks.measuring import cpu_seconds, print_table
from photopsia.core.trains import STIMULUS
from photopsia.fitting.regressors.marquardt import train
from photopsia.fitting.regressors.perceptron import STEPS, TOLERANCE, initial_weights


def run(options):
    random, problems = np.random.default_rng(0), []
    for _, trials in photopsia.volunteer(seed=100, trials=220).table.dropna().groupby("contact"):
        table = trials[[*STIMULUS, "x_deg", "y_deg"]].to_numpy()[:180]
        table = (table - table.mean(axis=0)) / table.std(axis=0)
        x = np.column_stack([table[:, :4], np.ones(180)])
        for y in table.T[4:].copy():
            problems += [(x, y, initial_weights(4, nodes, random)) for nodes in range(1, 11)]
    _ours(*problems[0], STEPS)
    rows = []
    for steps in (STEPS, 100):
        ours, theirs = (
            cpu_seconds(lambda: np.mean([solve(*problem, steps) for problem in problems]), 5)  # noqa: B023
            for solve in (_ours, _scipy)
        )
        cells = (
            f"{1000 * seconds / len(problems):.2f} ms, MSE {error:.4f}"
            for seconds, error in (ours, theirs)
        )
        rows.append((steps, *cells, f"{theirs[0] / ours[0]:.1f}"))
    print_table(
        "One fit, 1 to 10 nodes, one core", ("steps", "photopsia", "SciPy", "times as fast"), rows
    )


def _ours(x, y, start, steps):
    return train(x.T.copy(), y, start.copy(), 0.0, steps, TOLERANCE) / len(y)


def _scipy(x, y, start, steps):
    nodes = (len(start) - 1) // 6

    def hidden(weights):
        return np.tanh(x @ weights[: 5 * nodes].reshape(nodes, 5).T)

    def residuals(weights):
        return hidden(weights) @ weights[5 * nodes : -1] + weights[-1] - y

    def jacobian(weights):
        active = hidden(weights)
        slopes = (1 - active**2) * weights[5 * nodes : -1]
        return np.hstack([(slopes[:, :, None] * x[:, None]).reshape(len(x), -1), active, x[:, -1:]])

    found = least_squares(
        residuals, start, jacobian, method="lm", ftol=TOLERANCE, max_nfev=steps + 1, x_scale=1.0
    )
    return 2 * found.cost / len(y)
