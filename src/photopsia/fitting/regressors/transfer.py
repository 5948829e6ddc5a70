"""A Gaussian process that transfers from prior subjects as far as the trials agree with them.

A hypothesis is a kernel, a prior map, and the correlation of the new map with it. The
prediction averages the hypotheses by their marginal likelihood. One of them transfers nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import softmax

from photopsia.common.arrays import Floats
from photopsia.fitting.regressors.base import Fitted, Setting, State
from photopsia.fitting.regressors.gaussian import MAX_EXACT_ROWS, GaussianProcess, Kernel

_CORRELATIONS = np.array([0.0, 0.4, 0.7, 0.9])
_CHANCES = np.array([0.4, 0.3, 0.2, 0.1])
# The patient's own kernel was fitted to these very trials, which flatters its likelihood.
_FLATTERY = 4.0
_NEGLIGIBLE = 0.01


@dataclass(frozen=True, eq=False)
class TransferProcess(GaussianProcess):
    """`maps` are prior subjects' processes for this contact, on this patient's inputs.

    The state holds the weight of each map under the stored key "loans".
    Each row of `kernels` is a prior subject's log constants, for inputs in their own units.
    """

    maps: tuple[Fitted, ...]
    kernels: Floats

    def fit(
        self, x: Floats, y: Floats, settings: Sequence[Setting], random: np.random.Generator
    ) -> Iterator[Fitted]:
        for own in super().fit(x, y, settings, random):
            transfers = len(x) <= MAX_EXACT_ROWS
            yield Fitted(self, own.state | (self._averaged(own.state, y) if transfers else {}))

    def mean(self, state: State, x: Floats) -> Floats:
        if "loans" not in state:
            return super().mean(state, x)
        total = state["offset"] + np.tensordot(state["loans"], self._prior_maps(state, x), 1)
        for logs, weights in zip(state["member_constants"], state["member_weights"], strict=True):
            total = total + Kernel.of(logs).between(x, state["anchors"]) @ weights
        return state["centre"] + total * state["spread"]

    def mean_and_deviation(self, state: State, x: Floats) -> tuple[Floats, Floats]:
        return self.mean(state, x), super().mean_and_deviation(state, x)[1]

    def _prior_maps(self, state: State, x: Floats) -> Floats:
        """(maps, rows, outputs), in the units that the kernel works in, but not centred."""
        inputs = state["x_mean"] + x * state["x_scale"]
        places = np.reshape([one.mean(inputs) for one in self.maps], (-1, len(x), 2))
        return places / (state["y_scale"] * state["spread"])

    def _averaged(self, state: State, y: Floats) -> State:
        x, inflation = state["anchors"], state["inflation"]
        y = ((y - state["y_mean"]) / state["y_scale"] - state["centre"]) / state["spread"]
        prior_maps = self._prior_maps(state, x)
        middles = prior_maps.mean(axis=1)
        # Each map alone, and their mean. Without any map, only the kernels are transferred.
        count = len(self.maps)
        mixes = np.vstack([np.eye(count), np.full(count, 1 / max(count, 1))])
        mix_chances = np.append(np.ones(count), max(count, 1))
        maps = np.tensordot(mixes, prior_maps - middles[:, None], 1)
        correlations = _CORRELATIONS[: None if count else 1]
        kernels = np.vstack([state["log_constants"], self.kernels])
        kernels[1:, 3:] += np.log(state["x_scale"])

        merit = np.empty((len(kernels), len(correlations), len(mixes)))
        weights = np.empty((*merit.shape, *y.shape))
        for at, logs in enumerate(kernels):
            kernel = Kernel.of(logs)
            among, noise = kernel.between(x, x), np.diag(kernel.noise * inflation)
            for level, correlation in enumerate(correlations):
                left = 1 - correlation**2
                factor = linalg.cho_factor(left * among + noise, check_finite=False)
                rest = np.hstack(y - correlation * maps)
                solved = linalg.cho_solve(factor, rest, check_finite=False)
                misfit = (rest * solved).sum(axis=0).reshape(len(mixes), -1).sum(axis=1)
                merit[at, level] = -misfit / 2 - y.shape[1] * np.log(factor[0].diagonal()).sum()
                weights[at, level] = left * np.array(np.hsplit(solved, len(mixes)))
        merit += np.log(np.outer(_CHANCES[: len(correlations)], mix_chances))
        merit[0] -= _FLATTERY
        merit[1:] -= np.log(len(self.kernels))
        belief = softmax(merit)
        kept = belief.sum(axis=(1, 2)) >= min(_NEGLIGIBLE, belief.max())
        belief = belief * kept[:, None, None] / belief[kept].sum()

        map_weights = np.einsum("kcm,c,mj->j", belief, correlations, mixes)
        # Uncertainty is that of the likeliest kernel, less the share that the maps explain.
        likeliest = kernels[belief.sum(axis=(1, 2)).argmax()].copy()
        likeliest[:2] += np.log1p(-(map_weights.sum() ** 2))
        kernel = Kernel.of(likeliest)
        return {
            "loans": map_weights,
            "offset": -map_weights @ middles,
            "member_constants": kernels[kept],
            "member_weights": np.einsum("kcm,kcmio->kio", belief, weights)[kept],
            "log_constants": likeliest,
            "explaining": linalg.inv(kernel.between(x, x) + np.diag(kernel.noise * inflation)),
        }
