"""The stimuli that one contact may get: what it was tested with, within the user's limits."""

from dataclasses import dataclass, replace

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.core.limit_checks import highest_charge_nc
from photopsia.core.limits import FINEST_STEP_UA, Limits
from photopsia.core.trains import (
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
    train_ms,
)
from photopsia.fitting.exposure import Exposure

SHARE_OF_PAINFUL = 0.9
"""Assumed. A stimulus that is only just weaker than a painful one would hurt too."""

# Only rounding error may pass a limit.
_SLACK = 1e-12


@dataclass(frozen=True, eq=False)
class Settings:
    """What the stimulator can be set to, as far as a patient's trials show."""

    durations_us: Floats
    frequencies_hz: Floats
    step_ua: float

    @classmethod
    def of(cls, stimuli: Floats) -> "Settings":
        """From the (rows, 4) stimuli of all contacts."""
        steps = np.gcd.reduce(np.rint(stimuli[:, CURRENT] / FINEST_STEP_UA).astype(np.int64))
        rates = stimuli[stimuli[:, PULSES] > 1, FREQUENCY]
        step_ua = round(float(steps) * FINEST_STEP_UA, 3)
        return cls(np.unique(stimuli[:, DURATION]), np.unique(rates), step_ua)


@dataclass(frozen=True, eq=False)
class Envelope:
    """`ranges` is (2, `QUANTITIES`), and `limits` are those of this contact.

    A stimulus must be tested by the `exposure`, but for the `waived` quantities. With None, it need
    not be tested at all.
    """

    exposure: Exposure
    limits: Limits
    settings: Settings
    ranges: Floats
    longest_ms: float = np.inf
    total_charge_nc: float = np.inf
    waived: tuple[int, ...] | None = None

    @classmethod
    def tested(
        cls, exposure: Exposure, given: Floats, settings: Settings, limits: Limits, widen: bool
    ) -> "Envelope":
        """For a contact that was `given` these stimuli. Limits tighten it, unless they `widen`."""
        ranges = ranges_of(quantities(given))
        ranges[1] = np.fmax.reduce(quantities(exposure.trials), initial=0)
        durations, frequencies = (
            values[(values >= ranges[0, at]) & (values <= ranges[1, at])]
            for at, values in (
                (DURATION, settings.durations_us),
                (FREQUENCY, settings.frequencies_hz),
            )
        )
        own = replace(settings, durations_us=durations, frequencies_hz=frequencies)
        bounds = (ranges, exposure.longest_ms, exposure.total_charge_nc)
        set_by_user = (limits.max_current_ua, limits.durations_us, limits.max_pulses)
        waived = [at for at, one in enumerate((*set_by_user, limits.frequencies_hz)) if one]
        return cls(exposure, limits, own, *bounds, tuple(waived * widen))._limited(widen)

    @classmethod
    def untested(cls, exposure: Exposure, limits: Limits) -> "Envelope":
        """For a contact with no map yet, which only the user's limits and any pain bound."""
        ranges = np.array([[0, 0, 1, 0, 0, 0], [np.inf] * len(QUANTITIES)])
        return cls(exposure, limits, Settings(np.empty(0), np.empty(0), 1.0), ranges)._limited(
            False
        )

    def _limited(self, widen: bool) -> "Envelope":
        limits, (low, high) = self.limits, self.ranges.copy()

        def upper(own: float, limit: float | None) -> float:
            return own if limit is None else limit if widen else min(own, limit)

        for at, limit in ((CURRENT, limits.min_current_ua), (PULSES, limits.min_pulses)):
            low[at] = low[at] if limit is None else limit if widen else max(low[at], limit)
        if low[CURRENT] < self.ranges[0, CURRENT]:
            low[[CHARGE, TRAIN_CHARGE]] = 0
        for at, limit in (
            (CURRENT, limits.max_current_ua),
            (PULSES, limits.max_pulses),
            (CHARGE, limits.max_charge_nc),
            (TRAIN_CHARGE, limits.max_train_charge_nc),
        ):
            high[at] = upper(high[at], limit)
        high[CHARGE] = min(high[CHARGE], float(highest_charge_nc(limits, limits.contact_area_mm2)))
        for at, listed in ((DURATION, limits.durations_us), (FREQUENCY, limits.frequencies_hz)):
            if listed:
                low[at], high[at] = listed[0], upper(high[at], listed[-1])
        return replace(
            self,
            settings=Settings(
                np.array(limits.durations_us or self.settings.durations_us),
                np.array(limits.frequencies_hz or self.settings.frequencies_hz),
                limits.current_step_ua or self.settings.step_ua,
            ),
            ranges=np.array([low, high]),
            longest_ms=upper(self.longest_ms, limits.max_train_ms),
            total_charge_nc=upper(self.total_charge_nc, limits.max_total_charge_nc),
        )

    def trains(self, count: int, random: np.random.Generator) -> Floats:
        """Up to (count, 3) random phases, pulse counts and rates, each allowed by itself."""
        durations, frequencies = self.settings.durations_us, self.settings.frequencies_hz
        fewest, most = self.ranges[:, PULSES].astype(int)
        if not len(durations) or fewest > most:
            return np.empty((0, 3))
        pulses = random.integers(fewest, most + 1, count)
        rates = random.choice(frequencies if len(frequencies) else [NO_FREQUENCY_HZ], count)
        frequency = np.where(pulses > 1, rates, NO_FREQUENCY_HZ)
        return np.column_stack([random.choice(durations, count), pulses, frequency])

    def currents_ua(self, trains: Floats) -> Floats:
        """Each train's (2, rows) least and greatest current, the latter 0 if it is not allowed."""
        durations, pulses, frequencies = trains.T
        by_each = (
            self.ranges[:, [CURRENT]] * np.ones(len(trains)),
            self.ranges[:, [CHARGE]] * 1000 / durations,
            self.ranges[:, [TRAIN_CHARGE]] * 1000 / durations / pulses,
        )
        low, high = np.max(by_each, axis=0)[0], np.min(by_each, axis=0)[1]
        high = np.minimum(high, SHARE_OF_PAINFUL * self.exposure.painful_ua(trains))
        if self.waived is not None:
            high = np.minimum(high, self.exposure.highest_ua(trains, self.waived, _SLACK))
        stimuli, own = np.column_stack([low, trains]), slice(DURATION, CHARGE)
        # Both phases of a pulse must end before the next begins.
        timed = np.isin(frequencies, self.settings.frequencies_hz) & (
            2 * durations * frequencies <= 1e6
        )
        allowed = (
            np.isin(durations, self.settings.durations_us)
            & (pulses == np.rint(pulses))
            & (timed | (pulses == 1))
            & (train_ms(stimuli) <= self.longest_ms * (1 + _SLACK))
            & ~outside(quantities(stimuli)[:, own], self.ranges[:, own], _SLACK)
        )
        return np.array([low, np.where(allowed, high, 0)])

    def settable(self, wanted_ua: Floats, low_ua: Floats, high_ua: Floats) -> Floats:
        """The nearest whole number of steps from low to high. NaN where there is none."""
        step_ua = self.settings.step_ua
        fewest = np.maximum(np.ceil(low_ua / step_ua * (1 - _SLACK)), 1)
        most = np.floor(high_ua / step_ua * (1 + _SLACK))
        steps = np.clip(np.rint(wanted_ua / step_ua), fewest, most)
        return np.where(fewest <= most, (steps * step_ua).round(9), np.nan)

    def admits(self, stimuli: Floats) -> np.ndarray:
        """Whether each of (rows, 4) stimuli may be proposed. Every proposal passes through here."""
        current, (low, high) = stimuli[:, CURRENT], self.currents_ua(stimuli[:, 1:])
        steps, room = current / self.settings.step_ua, 100 * _SLACK * current
        is_step = np.abs(steps - np.rint(steps)) < 1e-3
        return is_step & (current + room >= low) & (current - room <= high)

    def written(self, stimuli: Floats) -> Floats:
        """With a frequency that can be set for single pulses too, or NaN if there is none."""
        values = stimuli.copy()
        values[values[:, PULSES] == 1, FREQUENCY] = min(
            self.settings.frequencies_hz, default=np.nan
        )
        return values
