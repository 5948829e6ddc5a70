"""The varied trials that take a contact from its thresholds to a first map."""

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.patient.loop.envelope import Envelope
from photopsia.patient.loop.repertoire import painful_multiple
from photopsia.patient.loop.thresholds import MAX_RISE, Thresholds, as_strong_ua
from photopsia.patient.threshold import Threshold

MOST_THRESHOLDS = 6.0
"""Assumed: where first trials end, unless the user's limits say otherwise."""
# Assumed: where they start on a contact that has no trials yet.
_UNTRIED_START = 0.6
_TRAINS_TRIED = 4000
# How far under the wanted multiple of its threshold a train may stay, for the sake of variety.
_NEAR_ENOUGH = 0.85


class Ladder:
    """One contact's first trials, which rise in multiples of the `expected` threshold.

    That threshold rests partly on another volunteer's constants, so it only chooses among trains
    and lowers currents. The `known` thresholds alone say how high a current may go. Without them,
    the user has asked to trust the expected one.
    """

    def __init__(
        self,
        contact: str,
        envelope: Envelope,
        expected: Threshold,
        known: Thresholds | None,
        random: np.random.Generator,
    ) -> None:
        anchors = np.vstack([known.measured, known.below]) if known else np.empty((0, 4))
        trains = np.vstack([envelope.trains(_TRAINS_TRIED, random), anchors[:, 1:]])
        trains = np.unique(trains, axis=0)
        threshold_ua, (low, high) = (
            expected.current_ua(trains, contact),
            envelope.currents_ua(trains),
        )
        most = envelope.limits.max_thresholds or MOST_THRESHOLDS
        high = np.minimum(
            high, threshold_ua * min(most, painful_multiple(envelope, expected, contact))
        )
        reach = np.full(len(trains), np.inf)
        if known:
            high = np.minimum(high, most * as_strong_ua(trains, anchors))
            reach = as_strong_ua(trains, np.vstack([anchors, envelope.exposure.trials]))
        self._envelope, self._random = envelope, random
        low, high = envelope.settable(low, low, high), envelope.settable(high, low, high)
        useful = high >= 0.99 * threshold_ua
        if not (useful & (low <= self._next_ua(reach))).any():
            useful[:] = False
        self._trains, self._threshold_ua = trains[useful], threshold_ua[useful]
        self._low_ua, self._high_ua, self._reach_ua = low[useful], high[useful], reach[useful]

    def __len__(self) -> int:
        """How many trains can reach their threshold."""
        return len(self._trains)

    def climb(self, count: int) -> Floats:
        """(count, 4) stimuli. Each step goes to the least used train that can come near it."""
        trains, threshold_ua, low_ua = self._trains, self._threshold_ua, self._low_ua
        start = 1.0 if len(self._envelope.exposure.trials) else _UNTRIED_START
        start = max(start, (low_ua / threshold_ua).min())
        end = min((self._high_ua / threshold_ua).max(), start * MAX_RISE ** (count - 1))
        places = np.log(trains) / np.maximum(np.ptp(np.log(trains), axis=0), 1e-9)
        crowding, reach_ua = 1e-6 * self._random.random(len(trains)), self._reach_ua
        stimuli = np.empty((count, 4))
        for stimulus, multiple in zip(stimuli, np.geomspace(start, end, count), strict=True):
            wanted_ua, high_ua = (
                multiple * threshold_ua,
                np.minimum(self._high_ua, self._next_ua(reach_ua)),
            )
            currents = self._envelope.settable(wanted_ua, low_ua, high_ua)
            miss = np.nan_to_num(np.abs(np.log(currents / wanted_ua)), nan=np.inf)
            at = np.where(miss <= miss.min() - np.log(_NEAR_ENOUGH), crowding, np.inf).argmin()
            stimulus[:] = currents[at], *trains[at]
            crowding += np.exp(-8 * np.square(places - places[at]).sum(axis=1))
            reach_ua = np.maximum(reach_ua, as_strong_ua(trains, stimulus[None]))
        return stimuli

    def _next_ua(self, reach_ua: Floats) -> Floats:
        return np.maximum(MAX_RISE * reach_ua, reach_ua + self._envelope.settings.step_ua)
