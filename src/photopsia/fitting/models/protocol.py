"""What a fit is asked to do, and whether a table allows it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from photopsia.common.arrays import Integers
from photopsia.common.errors import InputError, whole_number
from photopsia.common.own_stages import DistinctNames, OwnStage, as_stages
from photopsia.common.seeds import checked_seed
from photopsia.fitting.models.catalogue import DEFAULT, MODEL_STAGES, MODELS
from photopsia.fitting.trials import POOLED, Feature, Trials

MIN_TRIALS, MAX_TRIALS = 10, 20_000
MAX_POOLED_GROUPS = 100
_MIN_TRAINING = 5
_SIDE_REPEATS = 3


@dataclass(frozen=True)
class Protocol:
    """`folds` is a number, or "session" to hold out whole sessions.

    `models` become the built-in names, and then an `OwnStage` for each of the user's estimators.
    None at all means every built-in model.
    """

    models: tuple[str, ...] = ()
    folds: int | str = 10
    repeats: int = 15
    pool: bool = False
    paper_threshold: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        names = dict.fromkeys(map(MODEL_STAGES.resolve, as_stages(self.models)))
        own = map(DistinctNames(), (name for name in names if isinstance(name, OwnStage)))
        folds = str(self.folds).lower()
        if not (folds == "session" or (folds.isdecimal() and 2 <= int(folds) <= 100)):
            raise InputError(f"folds must be from 2 to 100, or 'session', not {self.folds!r}.")
        object.__setattr__(self, "models", (*(name for name in MODELS if name in names), *own))
        object.__setattr__(self, "folds", int(folds) if folds.isdecimal() else folds)
        object.__setattr__(self, "repeats", whole_number("repeats", self.repeats, 1, 100))
        object.__setattr__(self, "seed", checked_seed(self.seed))

    @property
    def own(self) -> dict[str, Any]:
        """The user's estimators, by the names under which they are reported."""
        return {str(name): name.content for name in self.models if isinstance(name, OwnStage)}

    @property
    def fold_count(self) -> int:
        """The most folds. Fewer sessions, or fewer trials, give one fold each."""
        return self.folds if isinstance(self.folds, int) else 10

    def repeats_for(self, feature: Feature) -> int:
        """Side features get fewer, to keep the whole fit quick."""
        return self.repeats if feature.main else min(self.repeats, _SIDE_REPEATS)

    def models_for(self, feature: Feature, trials: Trials) -> list[str]:
        """The networks are for the main features, and classes have only two models."""
        possible = [n for n in MODELS if trials.pulse_trains or MODELS[n].view != "useful"]
        for name in set(self.models) - {*possible, *self.own}:
            raise InputError(
                f"{name} needs a threshold, so its inputs must be current, duration, pulses and "
                "frequency. Leave it out of --models."
            )
        if feature.classes:
            possible = ["mean", DEFAULT]
        elif not feature.main:
            possible = [name for name in possible if not MODELS[name].is_network]
        own = [] if feature.classes else list(self.own)
        return [name for name in possible if name in (self.models or MODELS)] + own or [DEFAULT]

    def row_sets(self, feature: Feature, trials: Trials) -> Iterator[tuple[str, Integers]]:
        """Each group that gets a model of its own, with its rows that report the feature."""
        short = self.shortfalls(feature, trials)
        for group in (None,) if self.pool else trials.groups:
            if group not in short:
                yield POOLED if group is None else group, trials.reported(feature, group)

    def units(self, trials: Trials, rows: Integers) -> Integers:
        """Numbers from 0 for what is held out together: each row, or each session."""
        if self.folds != "session" or trials.sessions is None:
            if trials.originals is None:
                return np.arange(len(rows))
            return np.unique(trials.originals[rows], return_inverse=True)[1]
        return np.unique(trials.sessions[rows], return_inverse=True)[1]

    def obstacle(self, feature: Feature, trials: Trials) -> str | None:
        """Why a feature cannot be fitted, if it cannot."""
        if self.pool and len(trials.groups) > MAX_POOLED_GROUPS:
            return f"At most {MAX_POOLED_GROUPS} groups can be pooled, not {len(trials.groups):,}."
        for column, values in zip(feature.columns, trials.reports[feature].T, strict=False):
            if len(np.unique(values[trials.reported(feature)])) == 1:
                return f"{column} is constant, so there is nothing to predict."
        if self.pool and (problem := self._shortfall(feature, trials, None)):
            return f"The table has {problem}."
        short, title = self.shortfalls(feature, trials), " and ".join(trials.group_names)
        if len(short) == len(trials.groups):
            best = max(short, key=lambda group: len(trials.reported(feature, group)))
            if best == POOLED:
                return f"The table has {short[best]}."
            others = ", and no other has enough" * (len(short) > 1)
            return (
                f"{title.capitalize()} {best} has {short[best]}{others}. Add trials, or use --pool."
            )
        for group, rows in self.row_sets(feature, trials):
            if len(rows) > MAX_TRIALS:
                where = "The table" if group == POOLED else f"{title.capitalize()} {group}"
                return (
                    f"{where} has {len(rows):,} trials that report {feature.name}; "
                    f"the limit is {MAX_TRIALS:,}."
                )
        return None

    def shortfalls(self, feature: Feature, trials: Trials) -> dict[str, str]:
        """The groups that are left out of a feature's fit, each with what it has."""
        if self.pool:
            reporting = set(trials.stimuli.groups[trials.reported(feature)].tolist())
            return {g: f"no report of {feature.name}" for g in trials.groups if g not in reporting}
        found = ((group, self._shortfall(feature, trials, group)) for group in trials.groups)
        return {group: problem for group, problem in found if problem}

    def _shortfall(self, feature: Feature, trials: Trials, group: str | None) -> str | None:
        rows = trials.reported(feature, group)
        has = f"{len(rows):,} trials that report {feature.name}"
        if len(rows) < MIN_TRIALS:
            return f"{has}: too few, as at least {MIN_TRIALS} are needed"
        if len(rows) - np.bincount(self.units(trials, rows)).max() < _MIN_TRAINING:
            return f"{has}, but fewer than {_MIN_TRAINING} outside its largest session"
        return None
