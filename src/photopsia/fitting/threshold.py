"""The current at which a pulse train on the optic nerve is just seen.

The form and the default constants are Eq. 2 of Archambeau et al. 2004, Artif Intell Med 32:183.
They belong to one volunteer.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.core.trains import contact_name

PAPER_GAINS: Mapping[str, float] = MappingProxyType(
    {"0": 0.636, "90": 0.812, "180": 1.178, "270": 1.374}
)


@dataclass(frozen=True)
class Threshold:
    """A train is seen when the share of fibres recruited, times a leaky count of its pulses,
    reaches `criterion`.

    `gains` scales the current on each contact. `steepness` is the slope of the logistic chance of
    being seen against the logarithm of the current; its default is assumed.
    """

    gains: Mapping[str, float] = field(default_factory=lambda: dict(PAPER_GAINS))
    rheobase_ua: float = 8.6
    summation_ua: float = 141.4
    criterion: float = 0.47
    membrane_us: float = 164.9
    leak_ms: float = 39.0
    steepness: float = 8.0

    def gain(self, contact: object) -> Floats:
        """K for a contact, or for each of an array of contacts."""
        given, which = np.unique(np.asarray(contact, dtype=str), return_inverse=True)
        names = [contact_name(name) for name in given]
        for name in names:
            if name not in self.gains:
                raise InputError(
                    f"No threshold is known for contact {name!r}, only for {', '.join(self.gains)}."
                )
        return np.array([self.gains[name] for name in names])[which]

    def pulse_count(self, pulses: Floats, frequency_hz: Floats) -> Floats:
        """S: each pulse counts for less the longer before the train's end it came."""
        leak = 1000 / (self.leak_ms * np.where(pulses > 1, frequency_hz, 1.0))
        return np.expm1(-pulses * leak) / np.expm1(-leak)

    def charging(self, duration_us: Floats) -> Floats:
        """How far a pulse charges the membrane, from 0 to 1."""
        return -np.expm1(-duration_us / self.membrane_us)

    def unit_current_ua(self, trains: Floats) -> Floats:
        """The threshold at a gain of 1, for (..., 3) durations, pulse counts and frequencies."""
        duration_us, pulses, frequency_hz = np.moveaxis(trains, -1, 0)
        count = self.pulse_count(pulses, frequency_hz)
        effective = (self.rheobase_ua + self.summation_ua / count) / (1 - self.criterion / count)
        return effective / self.charging(duration_us)

    def current_ua(self, trains: Floats, contact: object) -> Floats:
        """The threshold on a contact, for (..., 3) durations, pulse counts and frequencies."""
        return self.gain(contact) * self.unit_current_ua(trains)

    def effective_ua(self, stimuli: Floats, contact: object) -> Floats:
        """J: the current that the fibres feel, for (..., 4) stimuli."""
        return stimuli[..., 0] * self.charging(stimuli[..., 1]) / self.gain(contact)

    def recruited(self, stimuli: Floats, contact: object) -> Floats:
        """P: the share of fibres that one pulse fires."""
        effective = self.effective_ua(stimuli, contact)
        half = self.summation_ua / self.criterion
        return np.maximum(effective - self.rheobase_ua, 0) / (effective + half)

    def chance_seen(self, stimuli: Floats, contact: object) -> Floats:
        """One half at threshold."""
        above = stimuli[..., 0] / self.current_ua(stimuli[..., 1:], contact)
        return expit(self.steepness * np.log(above))


def perception_threshold_ua(
    duration_us: ArrayLike, pulses: ArrayLike, frequency_hz: ArrayLike | None, contact: object
) -> Floats:
    """The paper's threshold on contact 0, 90, 180 or 270. Arguments broadcast.

    A single pulse needs no frequency.
    """
    duration, count, frequency = np.broadcast_arrays(
        *(np.asarray(value, dtype=float) for value in (duration_us, pulses, frequency_hz))
    )
    for values, valid, wanted in (
        (duration, duration > 0, "duration_us must be positive"),
        (count, (count >= 1) & (count == np.rint(count)), "pulses must be a whole number from 1"),
        (frequency, (frequency > 0) | (count == 1), "frequency_hz must be positive for a train"),
    ):
        if not valid.all():
            raise InputError(f"{wanted}, not {values[~valid].flat[0]:g}.")
    return Threshold().current_ua(np.stack([duration, count, frequency], axis=-1), contact)
