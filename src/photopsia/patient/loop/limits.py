"""What may be proposed on a contact: what it was tested with, unless the user says otherwise."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError, as_names, in_range, unknown, whole_number
from photopsia.patient.stimuli import (
    CHARGE,
    CURRENT,
    DURATION,
    FREQUENCY,
    NO_FREQUENCY_HZ,
    PULSES,
    QUANTITIES,
    TRAIN_CHARGE,
    outside,
    quantities,
    ranges_of,
)

# Only rounding error may pass a limit.
_SLACK = 1e-12
_FINEST_STEP_UA = 0.001
_ALLOWED = {
    "min_current_ua": (_FINEST_STEP_UA, 1e5),
    "max_current_ua": (_FINEST_STEP_UA, 1e5),
    "current_step_ua": (_FINEST_STEP_UA, 1e4),
    "max_charge_nc": (1e-3, 1e7),
    "max_train_charge_nc": (1e-3, 1e12),
    "max_thresholds": (1, 1000),
    "durations_us": (1, 1e5),
    "frequencies_hz": (0.01, 1e5),
}


def shannon(charge_nc: Floats, area_mm2: float) -> tuple[Floats, Floats]:
    """The charge density in µC/cm², and k = log10(density) + log10(charge in µC)."""
    density = charge_nc / 1000 / (area_mm2 / 100)
    return density, np.log10(density * charge_nc / 1000)


@dataclass(frozen=True)
class Limits:
    """The user's own limits. Each replaces, on every contact, what the trials would set.

    `max_thresholds` is the highest current as a multiple of the train's threshold.
    """

    min_current_ua: float | None = None
    max_current_ua: float | None = None
    current_step_ua: float | None = None
    durations_us: tuple[float, ...] | None = None
    min_pulses: int | None = None
    max_pulses: int | None = None
    frequencies_hz: tuple[float, ...] | None = None
    max_charge_nc: float | None = None
    max_train_charge_nc: float | None = None
    max_thresholds: float | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Limits":
        """From options by name, which are checked."""
        names, values = [field.name for field in fields(cls)], dict[str, Any]()
        for name, value in given.items():
            if name not in names:
                raise unknown("option", name, names)
            if value is None:
                continue
            if name.endswith("pulses"):
                values[name] = whole_number(name, value, 1, 100_000)
            elif name in ("durations_us", "frequencies_hz"):
                listed = {in_range(name, one, *_ALLOWED[name]) for one in as_names(value) or [""]}
                values[name] = tuple(sorted(listed))
            else:
                values[name] = in_range(name, value, *_ALLOWED[name])
        for name in ("current_ua", "pulses"):
            if values.get(f"min_{name}", 0) > values.get(f"max_{name}", math.inf):
                raise InputError(f"min_{name} is above max_{name}.")
        return cls(**values)


@dataclass(frozen=True, eq=False)
class Envelope:
    """The stimuli that one contact may get. `ranges` is (2, `QUANTITIES`)."""

    ranges: Floats
    durations_us: Floats
    frequencies_hz: Floats
    step_ua: float

    @classmethod
    def tested(cls, own: Floats, table: Floats) -> "Envelope":
        """The range of a contact's `own` stimuli, with the settings that the whole `table` uses."""
        ranges, used = ranges_of(quantities(own)), quantities(table)
        durations, frequencies = (
            np.unique(used[(used[:, at] >= ranges[0, at]) & (used[:, at] <= ranges[1, at]), at])
            for at in (DURATION, FREQUENCY)
        )
        steps = np.gcd.reduce(np.rint(table[:, CURRENT] / _FINEST_STEP_UA).astype(np.int64))
        return cls(ranges, durations, frequencies, round(float(steps) * _FINEST_STEP_UA, 3))

    @classmethod
    def untested(cls) -> "Envelope":
        """No duration or frequency, and no bound: all must come from the user's limits."""
        ranges = np.array([[0, 0, 1, 0, 0, 0], [np.inf] * len(QUANTITIES)])
        return cls(ranges, np.empty(0), np.empty(0), 1.0)

    def under(self, limits: Limits) -> "Envelope":
        """With the user's limits in place of its own."""
        low, high = ranges = self.ranges.copy()
        for bounds, at, value in (
            (low, CURRENT, limits.min_current_ua),
            (high, CURRENT, limits.max_current_ua),
            (low, PULSES, limits.min_pulses),
            (high, PULSES, limits.max_pulses),
            (high, CHARGE, limits.max_charge_nc),
            (high, TRAIN_CHARGE, limits.max_train_charge_nc),
        ):
            bounds[at] = bounds[at] if value is None else value
        if low[CURRENT] < self.ranges[0, CURRENT]:
            low[[CHARGE, TRAIN_CHARGE]] = 0
        for at, listed in ((DURATION, limits.durations_us), (FREQUENCY, limits.frequencies_hz)):
            ranges[:, at] = (listed[0], listed[-1]) if listed else ranges[:, at]
        return Envelope(
            ranges,
            np.array(limits.durations_us or self.durations_us),
            np.array(limits.frequencies_hz or self.frequencies_hz),
            limits.current_step_ua or self.step_ua,
        )

    def trains(self, count: int, random: np.random.Generator) -> Floats:
        """(count, 3) random durations, pulse counts and frequencies, each allowed by itself."""
        fewest, most = self.ranges[:, PULSES].astype(int)
        frequencies = self.frequencies_hz if len(self.frequencies_hz) else [NO_FREQUENCY_HZ]
        pulses = random.integers(min(fewest, most), most + 1, count)
        frequency = np.where(pulses > 1, random.choice(frequencies, count), NO_FREQUENCY_HZ)
        return np.column_stack([random.choice(self.durations_us, count), pulses, frequency])

    def currents_ua(self, trains: Floats) -> Floats:
        """The (2, rows) least and greatest current that current and charge allow each train."""
        per_nc = 1000 / trains[:, 0]
        by_each = (
            self.ranges[:, [CURRENT]] * np.ones(len(trains)),
            self.ranges[:, [CHARGE]] * per_nc,
            self.ranges[:, [TRAIN_CHARGE]] * per_nc / trains[:, 1],
        )
        return np.array([np.max(by_each, axis=0)[0], np.min(by_each, axis=0)[1]])

    def settable(self, wanted_ua: Floats, low_ua: Floats, high_ua: Floats) -> Floats:
        """The nearest whole number of steps from low to high. NaN where there is none."""
        fewest = np.maximum(np.ceil(low_ua / self.step_ua - 1e-9), 1)
        most = np.floor(high_ua / self.step_ua + 1e-9)
        steps = np.clip(np.rint(wanted_ua / self.step_ua), fewest, most)
        return np.where(fewest <= most, (steps * self.step_ua).round(6), np.nan)

    def admits(self, stimuli: Floats) -> np.ndarray:
        """Whether each of (rows, 4) stimuli may be proposed. Every proposal passes through here."""
        current, duration, pulses, frequency = stimuli.T
        steps = current / self.step_ua
        # Both phases of a pulse must end before the next begins.
        timed = np.isin(frequency, self.frequencies_hz) & (2 * duration * frequency <= 1e6)
        return (
            (np.abs(steps - np.rint(steps)) < 1e-3)
            & np.isin(duration, self.durations_us)
            & (pulses == np.rint(pulses))
            & (timed | (pulses == 1))
            & ~outside(quantities(stimuli), self.ranges, _SLACK)
        )

    def written(self, stimuli: Floats) -> Floats:
        """With a frequency that can be set for single pulses too, or NaN if there is none."""
        values = stimuli.copy()
        values[values[:, PULSES] == 1, FREQUENCY] = max(self.frequencies_hz, default=np.nan)
        return values
