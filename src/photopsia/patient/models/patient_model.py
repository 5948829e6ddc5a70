"""A fitted model of one patient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import one_of
from photopsia.common.parallel import Workers
from photopsia.patient.models.catalogue import DEFAULT, EVERY_MODEL, Encoding
from photopsia.patient.models.history import History
from photopsia.patient.models.prior import Earlier, borrowing
from photopsia.patient.regressors.family import Family, Fitted
from photopsia.patient.stimuli import Stimuli, outside, quantities, ranges_of
from photopsia.patient.trials import POOLED, POSITION, SEEN, Feature

_ROWS_AT_ONCE = 1024
_RANGE_TOLERANCE = 1e-6
# Regression can put a class below zero, but a few hundred trials rule nothing out.
_LEAST_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Predictor:
    """One feature's regressors for one group. The factor turns deviations into 90% intervals."""

    parts: tuple[Fitted, ...]
    interval_factor: Floats

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """The means, and the intervals' half widths."""
        means, deviations = zip(*(part.predict(x) for part in self.parts), strict=True)
        return np.hstack(means), np.hstack(deviations) * self.interval_factor


@dataclass(frozen=True, eq=False)
class PatientModel:
    """`predictors` is keyed by feature, model and group.

    `paper_threshold` and `seed` are as the fit was asked, so that an update can do the same.
    """

    input_names: tuple[str, ...]
    group_names: tuple[str, ...]
    encoding: Encoding
    features: tuple[Feature, ...]
    predictors: Mapping[tuple[str, str, str], Predictor]
    recommended: Mapping[str, str]
    history: History
    patients: tuple[str, ...]
    prior: tuple[Earlier, ...] = ()
    paper_threshold: bool = False
    seed: int = 0

    def __repr__(self) -> str:
        uses = ", ".join(f"{name} for {feature}" for feature, name in self.recommended.items())
        return f"<PatientModel of {len(self.history.stimuli):,} trials: {uses}>"

    @cached_property
    def predicts_seen(self) -> bool:
        """Whether enough trials were seen, and enough were not."""
        return self.history.answers is not None

    @property
    def has_own_threshold(self) -> bool:
        """Whether the threshold was fitted to this patient."""
        return not self.paper_threshold and (self.predicts_seen or bool(self.history.measured))

    def chance_seen(self, stimuli: Stimuli) -> Floats:
        """By the patient's own threshold. Without one, what is proposed is taken to be seen."""
        if self.has_own_threshold and self.encoding.threshold:
            return self.encoding.threshold.chance_seen(stimuli.values, stimuli.groups)
        return np.ones(len(stimuli))

    @cached_property
    def tested(self) -> Mapping[str, Floats]:
        """Each group's (2, quantities) ranges."""
        stimuli = self.history.stimuli
        values = self._limited(stimuli)
        return {group: ranges_of(values[stimuli.groups == group]) for group in stimuli.names}

    def predict(
        self, stimuli: Stimuli, model: str | None = None, workers: Workers | None = None
    ) -> dict[str, np.ndarray]:
        """The columns that `photopsia.predict` adds.

        A feature that `model` was not fitted to comes from its own recommended model.
        """
        fitted = dict.fromkeys((feature, name) for feature, name, _ in self.predictors)
        if model is not None:
            model = one_of("fitted model", model, dict.fromkeys(name for _, name in fitted))
        names = {
            feature: model
            if model and (feature.name, model) in fitted
            else self.recommended[feature.name]
            for feature in self.features
        }
        order = np.argsort(stimuli.groups, kind="stable")
        batches = [
            stimuli[order[at : at + _ROWS_AT_ONCE]] for at in range(0, len(order), _ROWS_AT_ONCE)
        ]
        parts = list((workers or Workers()).map(partial(self._batch, names), batches, "Predicting"))
        back = np.argsort(order)
        return {key: np.concatenate([part[key] for part in parts])[back] for key in parts[0]}

    def _batch(self, names: Mapping[Feature, str], stimuli: Stimuli) -> dict[str, np.ndarray]:
        columns: dict[str, np.ndarray] = {}
        for feature, name in names.items():
            columns |= _columns(feature, *self._feature(feature, name, stimuli))
        if self.predicts_seen and self.encoding.threshold:
            columns[SEEN] = self.encoding.threshold.chance_seen(stimuli.values, stimuli.groups)
        return columns | {"extrapolated": self.extrapolated(stimuli)}

    def extrapolated(self, stimuli: Stimuli) -> np.ndarray:
        """Whether each stimulus lies outside what its group was tested with."""
        values, beyond = self._limited(stimuli), np.zeros(len(stimuli), dtype=bool)
        for group in np.unique(stimuli.groups):
            own = stimuli.groups == group
            beyond[own] = outside(values[own], self.tested[group], _RANGE_TOLERANCE)
        return beyond

    def _limited(self, stimuli: Stimuli) -> Floats:
        """What has a tested range: each input and, for pulse trains, the charges."""
        return quantities(stimuli.values) if self.encoding.threshold else stimuli.values

    def _feature(self, feature: Feature, name: str, stimuli: Stimuli) -> tuple[Floats, Floats]:
        mean, half = np.empty((2, len(stimuli), len(feature.classes or feature.columns)))
        for group in np.unique(stimuli.groups):
            predictor = self.predictors[
                feature.name, name, POOLED if self.encoding.pooled else group
            ]
            rows = np.flatnonzero(stimuli.groups == group)
            x = self.encoding.matrix(EVERY_MODEL[name].view, stimuli[rows])
            mean[rows], half[rows] = predictor.predict(x)
        return mean, half


def family_for(key: tuple[str, str, str], encoding: Encoding, prior: Sequence[Earlier]) -> Family:
    """The regressor for a feature, model and group. Only the process for position borrows."""
    feature, name, group = key
    if prior and encoding.threshold and (feature, name) == (POSITION, DEFAULT):
        return borrowing(prior, group, encoding.threshold)
    return EVERY_MODEL[name].family


def _columns(feature: Feature, mean: Floats, half: Floats) -> dict[str, np.ndarray]:
    if feature.classes:
        shares = np.maximum(mean, _LEAST_SHARE)
        return {
            feature.name: np.array(feature.classes)[shares.argmax(axis=1)],
            f"{feature.name}_probability": shares.max(axis=1) / shares.sum(axis=1),
        }
    values = np.array([mean, mean - half, mean + half])
    values = 10 ** np.minimum(values, 300) if feature.log else values
    values = np.maximum(values, 0) if feature.never_negative else values
    return {
        f"{column}{suffix}": values[bound, :, at]
        for at, column in enumerate(feature.columns)
        for bound, suffix in enumerate(("", "_low", "_high"))
    }
