"""The few currents on each electrode whose effects are worked out once, to plan with."""

from dataclasses import dataclass

import numpy as np

from photopsia.common.arrays import Floats, Integers
from photopsia.core.device import Device
from photopsia.core.stimulus import DRIVES, Stimulus

STEPS = np.geomspace(0.7, 4, 6)
"""Assumed: an electrode's currents, in thresholds of a typical soma right under it."""

# A written table keeps ten digits.
_SAME_CURRENT = 1e-8


def highest_step_ua(device: Device) -> Floats:
    """A ladder that would pass one of the device's limits is lowered to end on it."""
    return np.fmin(STEPS[-1] * device.threshold_ua, device.max_current_ua)


@dataclass(frozen=True, eq=False)
class PulseLadder:
    """A row for each pulse: by what it `drives`, by its `step` of `STEPS`, then by electrode."""

    device: Device
    electrode: Integers
    step: Integers
    current_ua: Floats
    drives: np.ndarray

    @classmethod
    def of(cls, device: Device) -> "PulseLadder":
        """If ON and OFF cells can be driven apart, each has pulses of its own."""
        currents = np.outer(STEPS / STEPS[-1], highest_step_ua(device))
        drives = np.array(DRIVES[1:] if device.separates_polarity else DRIVES[:1])
        kind, step, electrode = np.indices((len(drives), *currents.shape)).reshape(3, -1)
        return cls(device, electrode, step, currents[step, electrode], drives[kind])

    def __len__(self) -> int:
        return len(self.electrode)

    def stimulus(self, counts: Floats) -> Stimulus:
        """(frames, pulses) counts as trains that each spread over their frame."""
        frame, pulse = np.nonzero(counts)
        device, given = self.device, counts[frame, pulse].astype(float)
        timing = (device.phase_us, given, 1000 * given / device.frame_ms, frame * device.frame_ms)
        names = np.take(device.names, self.electrode[pulse])
        return Stimulus(names, self.current_ua[pulse], *timing, self.drives[pulse])

    def rows_of(
        self, electrode: Integers, current_ua: Floats, drives: np.ndarray
    ) -> Integers | None:
        """These pulses' rows, or None unless all are on the ladder."""
        steps = self.current_ua.reshape(-1, len(self.device))[: len(STEPS), electrode]
        step = np.abs(steps - current_ua).argmin(axis=0)
        kind = (drives == DRIVES[-1]) & (self.drives[-1] == DRIVES[-1])
        rows = (kind * len(STEPS) + step) * len(self.device) + electrode
        same = np.abs(self.current_ua[rows] - current_ua) <= _SAME_CURRENT * current_ua
        return rows if (same & (self.drives[rows] == drives)).all() else None
