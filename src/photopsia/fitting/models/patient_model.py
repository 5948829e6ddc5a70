"""A fitted model of one patient."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import one_of
from photopsia.common.parallel import Workers
from photopsia.core.trains import Stimuli, in_words, outside, ranges_of
from photopsia.fitting.exposure import TABLE_SLACK, Exposure
from photopsia.fitting.models.catalogue import DEFAULT, EVERY_MODEL, Encoding
from photopsia.fitting.models.history import History
from photopsia.fitting.models.prior import Earlier, borrowing
from photopsia.fitting.regressors.family import Family, Fitted
from photopsia.fitting.trials import POOLED, POSITION, SEEN, Feature

_ROWS_AT_ONCE = 1024
_FEWEST_PLACES = 3
_MOST_NAMED = 10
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
    `left_out` has, for a feature, the groups that had too few reports of it to be fitted.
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
    left_out: Mapping[str, Sequence[str]] = field(default_factory=dict)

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

    @property
    def lacks_threshold(self) -> bool:
        """Whether it has no threshold of the patient's own, and none other was asked for."""
        return not (self.has_own_threshold or self.paper_threshold)

    def chance_seen(self, stimuli: Stimuli) -> Floats:
        """By the patient's own threshold. Without one, what is proposed is taken to be seen."""
        if self.has_own_threshold and self.encoding.threshold:
            return self.encoding.threshold.chance_seen(stimuli.values, stimuli.groups)
        return np.ones(len(stimuli))

    @property
    def groups(self) -> tuple[str, ...]:
        """Each group that has trials: by default, each contact."""
        return tuple(self.history.rows)

    @cached_property
    def mapped(self) -> tuple[str, ...]:
        """The groups whose phosphenes it can place."""
        fitted = self.groups if POSITION in (feature.name for feature in self.features) else ()
        fitted = tuple(group for group in fitted if group not in self.left_out.get(POSITION, ()))
        return tuple(one for one in fitted if len(self.history.placed(one)) >= _FEWEST_PLACES)

    @cached_property
    def fingerprint(self) -> str:
        """A short name, such as "fit-3fa91c07", that changes with the trials or the fit."""
        painful, threshold = self.history.painful, self.encoding.threshold
        facts = [self.history.digest, painful.values.tolist(), painful.groups.tolist(), self.seed]
        facts += [threshold and asdict(threshold), sorted(self.predictors), self.encoding.pooled]
        facts += [self.patients, [earlier.name for earlier in self.prior]]
        return f"fit-{hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:8]}"

    @property
    def title(self) -> str:
        """Its patient and its fingerprint, in words."""
        return (
            f"{', '.join(self.patients) or 'an unnamed patient'}, by the model {self.fingerprint}"
        )

    @cached_property
    def exposures(self) -> Mapping[str, Exposure]:
        """What each contact has been tested with, for a model of pulse trains."""
        assert self.encoding.threshold is not None
        return self.history.exposures(self.encoding.threshold)

    def lone_notes(self, lines: Callable[[np.ndarray], str] | None = None) -> list[str]:
        """A note that names the trials that may be mistyped, if there are any."""
        if not self.encoding.threshold:
            return []
        lone = self.history.lone_trials(self.encoding.threshold)
        found = self.history.stimuli[lone]
        named = [
            f"{in_words(values)} on contact {group}"
            for values, group in zip(found.values[:_MOST_NAMED], found.groups, strict=False)
        ]
        named += [f"{len(found) - _MOST_NAMED:,} more"] * (len(found) > _MOST_NAMED)
        where = f" ({lines(lone)})" if lines and named else ""
        note = (
            f"Far above their contact's other trials, so not counted as tested: {'; '.join(named)}"
            f"{where}. Mend any typing slip. A stimulus counts once it has been given twice."
        )
        return [note] if named else []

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
        columns["extrapolated"] = self.extrapolated(stimuli)
        if len(self.history.painful):
            columns["as_strong_as_painful"] = hurting = np.zeros(len(stimuli), dtype=bool)
            for group in np.unique(stimuli.groups):
                values = stimuli.values[own := stimuli.groups == group]
                painful_ua = self.exposures[group].painful_ua(values[:, 1:])
                hurting[own] = values[:, 0] * (1 + TABLE_SLACK) >= painful_ua
        return columns

    def extrapolated(self, stimuli: Stimuli) -> np.ndarray:
        """Whether each stimulus is untested. Inputs other than a pulse train's have only ranges."""
        beyond = np.zeros(len(stimuli), dtype=bool)
        for group in np.unique(stimuli.groups):
            values = stimuli.values[own := stimuli.groups == group]
            if self.encoding.threshold:
                beyond[own] = ~self.exposures[group].covers(values)
            else:
                tested = self.history.stimuli.values[self.history.rows[group]]
                beyond[own] = outside(values, ranges_of(tested), TABLE_SLACK)
        return beyond

    def _feature(self, feature: Feature, name: str, stimuli: Stimuli) -> tuple[Floats, Floats]:
        mean, half = np.full((2, len(stimuli), len(feature.classes or feature.columns)), np.nan)
        for group in set(stimuli.groups.tolist()).difference(self.left_out.get(feature.name, ())):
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
        likeliest = np.array(feature.classes)[shares.argmax(axis=1)]
        return {
            feature.name: np.where(np.isnan(mean[:, 0]), "", likeliest),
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
