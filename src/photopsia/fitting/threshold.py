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
from photopsia.common.report.wording import counted
from photopsia.core.trains import contact_name

PAPER_GAINS: Mapping[str, float] = MappingProxyType(
    {"0": 0.636, "90": 0.812, "180": 1.178, "270": 1.374}
)


@dataclass(frozen=True)
class Threshold:
    """The current at which a pulse train on the optic nerve is seen half of the time.

    A train is seen when the share of fibres that one pulse recruits, P, times a leaky count of its
    pulses, S, reaches `criterion`. The form and the defaults are Eq. 2 of Archambeau et al. 2004,
    and belong to one volunteer.

    Parameters
    ----------
    gains : mapping of str to float
        K, the factor on the threshold of each contact. By default, those of 0, 90, 180 and 270.
    rheobase_ua : float, default 8.6
        The effective current below which no fibre fires, in µA.
    summation_ua : float, default 141.4
        The further effective current that a count S of 1 needs, in µA.
    criterion : float, default 0.47
        The value of P·S at threshold, from 0 to 1.
    membrane_us : float, default 164.9
        The membrane's time constant, in µs.
    leak_ms : float, default 39
        The time constant of summation over pulses, in ms.
    steepness : float, default 8
        The slope of the logistic chance of being seen against log(current). It is assumed.

    Examples
    --------
    >>> import numpy as np, photopsia
    >>> photopsia.Threshold().current_ua(np.array([[100, 1, 1], [100, 10, 200]]), 90).round()
    array([505.,  62.])
    """

    gains: Mapping[str, float] = field(default_factory=lambda: dict(PAPER_GAINS))
    rheobase_ua: float = 8.6
    summation_ua: float = 141.4
    criterion: float = 0.47
    membrane_us: float = 164.9
    leak_ms: float = 39.0
    steepness: float = 8.0

    def __repr__(self) -> str:
        constants = (f"{name}={value:.4g}" for name, value in vars(self).items() if name != "gains")
        return f"Threshold({counted(len(self.gains), 'contact')}, {', '.join(constants)})"

    def gain(self, contact: object) -> Floats:
        """K, the factor on a contact's threshold.

        Parameters
        ----------
        contact : str, int or array_like of them
            The name of one contact, or of each row's.

        Returns
        -------
        ndarray
            Without a unit, in the shape of `contact`.

        Examples
        --------
        >>> import photopsia
        >>> photopsia.Threshold().gain([0, 90])
        array([0.636, 0.812])
        """
        given, which = np.unique(np.asarray(contact, dtype=str), return_inverse=True)
        names = [contact_name(name) for name in given]
        for name in names:
            if name not in self.gains:
                raise InputError(
                    f"No threshold is known for contact {name!r}, only for {', '.join(self.gains)}."
                )
        return np.array([self.gains[name] for name in names])[which]

    def pulse_count(self, pulses: Floats, frequency_hz: Floats) -> Floats:
        """S, in which each pulse counts for less the longer before the train's end it came.

        Parameters
        ----------
        pulses : ndarray
            The number of pulses in each train.
        frequency_hz : ndarray
            The rate, in Hz.

        Returns
        -------
        ndarray
            From 1 up to `pulses`, in the inputs' broadcast shape.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> photopsia.Threshold().pulse_count(np.array([1, 10]), 200).round(1)
        array([1., 6.])
        """
        leak = 1000 / (self.leak_ms * np.where(pulses > 1, frequency_hz, 1.0))
        return np.expm1(-pulses * leak) / np.expm1(-leak)

    def charging(self, duration_us: Floats) -> Floats:
        """How far one phase charges the membrane.

        Parameters
        ----------
        duration_us : ndarray
            The length of the phase, in µs.

        Returns
        -------
        ndarray
            From 0 to 1, in the same shape.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> photopsia.Threshold().charging(np.array([164.9])).round(2)
        array([0.63])
        """
        return -np.expm1(-duration_us / self.membrane_us)

    def unit_current_ua(self, trains: Floats) -> Floats:
        """The threshold on a contact with a gain of 1.

        Parameters
        ----------
        trains : ndarray, shape (..., 3)
            The phase in µs, the pulses and the rate in Hz. A single pulse's rate is ignored.

        Returns
        -------
        ndarray, shape (...)
            In µA.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> photopsia.Threshold().unit_current_ua(np.array([[100, 1, 1]])).round()
        array([622.])
        """
        duration_us, pulses, frequency_hz = np.moveaxis(trains, -1, 0)
        count = self.pulse_count(pulses, frequency_hz)
        effective = (self.rheobase_ua + self.summation_ua / count) / (1 - self.criterion / count)
        return effective / self.charging(duration_us)

    def current_ua(self, trains: Floats, contact: object) -> Floats:
        """The threshold on a contact.

        Parameters
        ----------
        trains : ndarray, shape (..., 3)
            The phase in µs, the pulses and the rate in Hz. A single pulse's rate is ignored.
        contact : str, int or array_like of them
            The name of one contact, or of each row's.

        Returns
        -------
        ndarray, shape (...)
            In µA.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> photopsia.Threshold().current_ua(np.array([100, 1, 1]), [0, 90]).round()
        array([396., 505.])
        """
        return self.gain(contact) * self.unit_current_ua(trains)

    def recruited(self, stimuli: Floats, contact: object) -> Floats:
        """P, the share of fibres that one pulse fires.

        Parameters
        ----------
        stimuli : ndarray, shape (..., 4)
            The current in µA, the phase in µs, the pulses and the rate in Hz.
        contact : str, int or array_like of them
            The name of one contact, or of each row's.

        Returns
        -------
        ndarray, shape (...)
            From 0 to 1.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> photopsia.Threshold().recruited(np.array([[505, 100, 1, 1]]), 90).round(2)
        array([0.47])
        """
        effective = stimuli[..., 0] * self.charging(stimuli[..., 1]) / self.gain(contact)
        half = self.summation_ua / self.criterion
        return np.maximum(effective - self.rheobase_ua, 0) / (effective + half)

    def chance_seen(self, stimuli: Floats, contact: object) -> Floats:
        """The probability that a train is seen, which is one half at threshold.

        Parameters
        ----------
        stimuli : ndarray, shape (..., 4)
            The current in µA, the phase in µs, the pulses and the rate in Hz.
        contact : str, int or array_like of them
            The name of one contact, or of each row's.

        Returns
        -------
        ndarray, shape (...)
            From 0 to 1.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> photopsia.Threshold().chance_seen(np.array([[505, 100, 1, 1]]), 90).round(2)
        array([0.5])
        """
        above = stimuli[..., 0] / self.current_ua(stimuli[..., 1:], contact)
        return expit(self.steepness * np.log(above))


def perception_threshold_ua(
    duration_us: ArrayLike, pulses: ArrayLike, frequency_hz: ArrayLike | None, contact: object
) -> Floats:
    """The current at which the volunteer of Archambeau et al. 2004 saw a train half of the time.

    Parameters
    ----------
    duration_us : array_like
        The length of one phase, in µs.
    pulses : array_like of int
        The number of pulses in the train.
    frequency_hz : array_like or None
        The pulse rate, in Hz. A single pulse needs none.
    contact : int, str or array_like of them
        0, 90, 180 or 270: the contact's angle around the optic nerve, in degrees.

    Returns
    -------
    ndarray
        In µA, in the inputs' broadcast shape.

    Examples
    --------
    >>> import photopsia
    >>> photopsia.perception_threshold_ua([100, 400], 1, None, contact=90).round()
    array([505., 252.])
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
