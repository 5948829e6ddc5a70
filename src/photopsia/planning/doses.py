"""What a whole schedule gives each contact, and keeping that within its limits."""

import numpy as np

from photopsia.common.arrays import Floats, Integers
from photopsia.core.trains import TRAIN_CHARGE, quantities, train_ms
from photopsia.planning.dictionary import Dictionary


class Budget:
    """The charge and the time that each contact has left, as a schedule of `time_ms` is made.

    Under a limit on its duty cycle, a contact also rests after each train, so that the limit holds
    from one train to the next and not only on average.
    """

    def __init__(self, dictionary: Dictionary, time_ms: float) -> None:
        stimuli, envelopes = dictionary.stimuli, dictionary.envelopes
        names, self._contact = np.unique(stimuli.groups, return_inverse=True)
        self._charges_nc = quantities(stimuli.values)[:, TRAIN_CHARGE]
        self._lengths_ms = train_ms(stimuli.values)
        self._duty = np.array([envelopes[name].limits.max_duty_cycle or 1.0 for name in names])
        self._left_nc = np.array([envelopes[name].total_charge_nc for name in names])
        self._left_ms, self._rested_ms = self._duty * time_ms, np.zeros(len(names))
        self._affordable = self._within()

    @property
    def exhausted(self) -> bool:
        """Whether no train is left that its contact could still take."""
        return not self._affordable.any()

    def allows(self, now_ms: float) -> np.ndarray:
        """Whether each of the dictionary's trains may start now."""
        return self._affordable & (self._rested_ms <= now_ms)[self._contact]

    def next_rested_ms(self, now_ms: float) -> float:
        """When the next contact's rest ends. Infinite if none is resting."""
        return float(self._rested_ms[self._rested_ms > now_ms].min(initial=np.inf))

    def spend(self, phosphene: int, now_ms: float) -> None:
        """Count a train that starts now."""
        contact, length_ms = self._contact[phosphene], self._lengths_ms[phosphene]
        self._left_nc[contact] -= self._charges_nc[phosphene]
        self._left_ms[contact] -= length_ms
        self._rested_ms[contact] = np.ceil(now_ms + length_ms / self._duty[contact])
        self._affordable = self._within()

    def _within(self) -> np.ndarray:
        has_charge = self._charges_nc <= self._left_nc[self._contact]
        return has_charge & (self._lengths_ms <= self._left_ms[self._contact])


def doses(dictionary: Dictionary, fired: Integers, time_ms: float) -> dict[str, np.ndarray]:
    """A row for each contact, after these rows of the dictionary were fired within `time_ms`."""
    stimuli, envelopes = dictionary.stimuli[fired], dictionary.envelopes
    owns = [stimuli.groups == contact for contact in envelopes]

    def totals(values: Floats) -> Floats:
        return np.array([values[own].sum() for own in owns])

    charges_nc = totals(quantities(stimuli.values)[:, TRAIN_CHARGE])
    return {
        dictionary.model.group_names[0]: np.array(list(envelopes)),
        "trains": np.array([own.sum() for own in owns]),
        "total_charge_nc": charges_nc,
        "limit_nc": np.array([one.total_charge_nc for one in envelopes.values()]),
        "tested_nc": np.array([one.exposure.total_charge_nc for one in envelopes.values()]),
        "mean_current_ua": charges_nc / time_ms,
        "duty_cycle": totals(train_ms(stimuli.values)) / time_ms,
    }


def used_up(dictionary: Dictionary, fired: Integers) -> list[str]:
    """The contacts whose charge would not allow once more a train that they fired."""
    stimuli, found = dictionary.stimuli[fired], []
    charges_nc = quantities(stimuli.values)[:, TRAIN_CHARGE]
    for contact, envelope in dictionary.envelopes.items():
        own = charges_nc[stimuli.groups == contact]
        if own.sum() + own.max(initial=0) > envelope.total_charge_nc:
            found.append(contact)
    return found
