"""What a patient has been tested with, and what they answered. A model keeps this."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.patient.models.threshold_fit import Evidence
from photopsia.patient.stimuli import Stimuli
from photopsia.patient.trials import POSITION, Trials

MIN_OF_EACH_ANSWER = 5


@dataclass(frozen=True, eq=False)
class History:
    """For each trial, `seen` (1 or 0) and `places` (x, y) are NaN where there is no answer.

    `measured` holds the patient's own thresholds, if there are any.
    """

    stimuli: Stimuli
    seen: Floats
    places: Floats
    measured: Evidence | None = None

    @classmethod
    def of(cls, trials: Trials, measured: Evidence | None = None) -> "History":
        """These trials, less their other features."""
        none = np.full((len(trials.stimuli), 2), np.nan)
        places = [values for f, values in trials.reports.items() if f.name == POSITION]
        seen = none[:, 0] if trials.seen is None else trials.seen
        return cls(trials.stimuli, seen, places[0] if places else none, measured)

    def then(self, later: "History") -> "History":
        """Both histories' trials."""
        stimuli = Stimuli(
            np.vstack([self.stimuli.values, later.stimuli.values]),
            np.append(self.stimuli.groups, later.stimuli.groups),
        )
        places = np.vstack([self.places, later.places])
        return History(stimuli, np.append(self.seen, later.seen), places, self.measured)

    @property
    def answers(self) -> Evidence | None:
        """The seen and unseen trials, if there are enough of each to place a threshold."""
        if min(np.sum(self.seen == 1), np.sum(self.seen == 0)) < MIN_OF_EACH_ANSWER:
            return None
        asked = ~np.isnan(self.seen)
        return Evidence(
            self.stimuli.values[asked], self.stimuli.groups[asked], self.seen[asked] == 1
        )

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the stimuli and their answers."""
        numbers = np.column_stack([self.stimuli.values, self.seen, self.places])
        names = "\n".join(self.stimuli.groups).encode(errors="replace")
        return hashlib.sha256(numbers.tobytes() + names).hexdigest()

    def placed(self, group: str) -> np.ndarray:
        """The numbers of a group's trials that report a position."""
        return np.flatnonzero((self.stimuli.groups == group) & ~np.isnan(self.places[:, 0]))

    def repeats(self, other: "History") -> bool:
        """Whether the two seem to hold the same trials."""
        return same_trials(*(marks(one.stimuli.values, one.places) for one in (self, other)))


def marks(stimuli: Floats, reports: Floats) -> set[tuple[float, ...]]:
    """Each stimulus with its report. None if reports are so coarse that two days could agree."""
    given = ~np.isnan(reports).any(axis=1)
    if 2 * len(np.unique(reports[given], axis=0)) < given.sum():
        return set()
    return set(map(tuple, np.hstack([stimuli, reports])[given].round(6).tolist()))


def same_trials(ours: set[tuple[float, ...]], theirs: set[tuple[float, ...]]) -> bool:
    """Whether most of the fewer `marks` are among the others. A few may agree by chance."""
    return len(ours & theirs) >= max(0.8 * min(len(ours), len(theirs)), 5)
