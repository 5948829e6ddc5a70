"""Stimuli, and the quantities of a pulse train."""

from dataclasses import dataclass

import numpy as np

from photopsia.common.arrays import Floats

STIMULUS = ("current_ua", "duration_us", "pulses", "frequency_hz")
"""The columns of a stimulus, in the order that every array of stimuli has them."""

QUANTITIES = (*STIMULUS, "charge_nc", "train_charge_nc")
"""What has a range. A charge is that of one phase, or of one phase of every pulse."""
CURRENT, DURATION, PULSES, FREQUENCY, CHARGE, TRAIN_CHARGE = range(6)
NO_FREQUENCY_HZ = 1.0
"""What a single pulse carries in place of a frequency."""


@dataclass(frozen=True, eq=False)
class Stimuli:
    """(rows, inputs) values, and the group of each row: by default, its contact."""

    values: Floats
    groups: np.ndarray

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, rows: np.ndarray | slice) -> "Stimuli":
        return Stimuli(self.values[rows], self.groups[rows])

    @property
    def names(self) -> tuple[str, ...]:
        """Each group once, numbers in their order and then names."""
        names = np.unique(self.groups).tolist()
        return tuple(sorted(names, key=lambda name: (0, int(name)) if name.isdecimal() else (1, 0)))


def quantities(stimuli: Floats) -> Floats:
    """(rows, 4) stimuli as (rows, `QUANTITIES`). A single pulse's frequency is NaN."""
    current, duration, pulses, frequency = stimuli.T
    charge = current * duration / 1000
    frequency = np.where(pulses > 1, frequency, np.nan)
    return np.column_stack([current, duration, pulses, frequency, charge, charge * pulses])


def ranges_of(values: Floats) -> Floats:
    """The (2, columns) least and greatest values, passing over NaN."""
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def outside(values: Floats, ranges: Floats, slack: float) -> np.ndarray:
    """Whether any of each row's values is out of range. NaN never is."""
    room = slack * np.abs(values)
    return ((values + room < ranges[0]) | (values - room > ranges[1])).any(axis=1)


def train_ms(stimuli: Floats) -> Floats:
    """How long each train lasts: a period for each pulse, or the two phases of a single one."""
    _, duration_us, pulses, frequency_hz = stimuli.T
    return np.where(pulses > 1, 1000 * pulses / frequency_hz, 2 * duration_us / 1000)
