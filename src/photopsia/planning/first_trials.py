"""The varied trials that take a contact from its thresholds to a first map."""

import numpy as np

from photopsia.common.arrays import Floats, Integers
from photopsia.fitting.exposure import levels
from photopsia.fitting.threshold import Threshold
from photopsia.planning.envelope import Envelope
from photopsia.planning.feasible_set import painful_multiple
from photopsia.planning.thresholds import MAX_RISE, Thresholds, as_strong_ua

MOST_THRESHOLDS = 6.0
"""Assumed: where first trials end, unless the user's limits say otherwise."""
# Assumed: where they start on a contact that has no trials yet.
_UNTRIED_START = 0.6
_TRAINS_TRIED = 600


class Ladder:
    """One contact's first trials, which rise in multiples of the `expected` threshold.

    That threshold rests partly on another volunteer's constants, so it only chooses among trains
    and lowers currents. How high a current may go follows from the `known` thresholds alone, by
    the worst case between waveforms. Without them, the user has asked to trust the expected one.
    """

    def __init__(
        self,
        contact: str,
        envelope: Envelope,
        expected: Threshold,
        known: Thresholds | None,
        random: np.random.Generator,
    ) -> None:
        self._envelope, self._random = envelope, random
        self._known = np.vstack([known.measured, known.below]) if known else np.empty((0, 4))
        trains = np.vstack([envelope.trains(_TRAINS_TRIED, random), self._known[:, 1:]])
        trains = np.unique(trains, axis=0)
        threshold_ua = expected.current_ua(trains, contact)
        least_threshold_ua = as_strong_ua(trains, self._known) if known else threshold_ua
        most = envelope.limits.max_thresholds or MOST_THRESHOLDS
        painful = painful_multiple(envelope, expected, contact)
        low, high = envelope.currents_ua(trains)
        high = np.min([high, min(most, painful) * threshold_ua, most * least_threshold_ua], axis=0)
        low, high = envelope.settable(low, low, high), envelope.settable(high, low, high)
        useful = high >= 0.99 * threshold_ua
        self._trains, self._low_ua, self._high_ua = trains[useful], low[useful], high[useful]
        self._threshold_ua, self._least_ua = threshold_ua[useful], least_threshold_ua[useful]
        self._stairs = self._waveforms_to_climb(known.measured[:, 1:]) if known else np.arange(0)
        self._given = np.vstack([self._known, envelope.exposure.trials])
        self._can_start = self._low_ua <= self._next_ua(self._highest_multiple(self._given))

    def __len__(self) -> int:
        """How many trains can be started with a small step."""
        return int(self._can_start.sum())

    def climb(self, count: int) -> Floats:
        """(count, 4) stimuli, of two kinds in turn.

        One kind takes a step up, where possible on a waveform whose threshold was measured. At the
        top, it is a random stimulus instead. The other kind widens most what counts as tested.
        """
        trains, threshold_ua, low_ua = self._trains, self._threshold_ua, self._low_ua
        multiple = 1.0 if len(self._envelope.exposure.trials) else _UNTRIED_START
        multiple = max(multiple, (low_ua / threshold_ua)[self._can_start].min()) / MAX_RISE
        top, reached = (self._high_ua / threshold_ua).max(), self._highest_multiple(self._given)
        heights = levels(np.column_stack([low_ua, trains]))[:, 1:]
        covers = np.asarray(np.all(heights[:, None] >= heights, axis=2))
        tested_ua = np.maximum(self._envelope.exposure.highest_ua(trains), threshold_ua)
        stimuli, stepped = np.empty((count, 4)), False
        for stimulus in stimuli:
            rising = multiple < top and not (stepped and multiple >= 1)
            multiple *= MAX_RISE if rising else 1
            high_ua = np.minimum(self._high_ua, self._next_ua(reached)).clip(
                max=multiple * threshold_ua
            )
            currents = self._envelope.settable(high_ua, low_ua, high_ua * (1 + 1e-12))
            gains = np.fmax(np.log(np.minimum(currents[:, None], self._high_ua) / tested_ua), 0)
            gains = (gains * covers).sum(axis=1)
            if rising:
                at = self._step_up(currents)
            elif stepped and gains.any():
                at = int(gains.argmax())
            else:
                at, currents = self._at_random(currents)
            stimulus[:], stepped = (currents[at], *trains[at]), rising or not stepped
            tested_ua = np.where(covers[at], np.maximum(tested_ua, currents[at]), tested_ua)
            reached = max(reached, self._highest_multiple(stimulus[None]))
        return stimuli

    def _waveforms_to_climb(self, measured: Floats) -> Integers:
        """The rows of the measured trains. If none is allowed, that of the one nearest to them."""
        rows = np.flatnonzero(np.all(self._trains[:, None] == measured, axis=2).any(axis=1))
        return rows if len(rows) else np.argsort(self._threshold_ua / self._least_ua)[:1]

    def _step_up(self, currents_ua: Floats) -> int:
        """Any of the trains that go about furthest."""
        multiples = np.nan_to_num(currents_ua / self._least_ua)
        if multiples[self._stairs].any():
            multiples *= np.isin(np.arange(len(multiples)), self._stairs)
        return int(self._random.choice(np.flatnonzero(multiples >= 0.95 * multiples.max())))

    def _at_random(self, high_ua: Floats) -> tuple[int, Floats]:
        """A train that can be seen if there is one, and currents from threshold up to these."""
        multiples = np.nan_to_num(high_ua / self._threshold_ua)
        at = self._random.choice(np.flatnonzero(multiples >= min(MAX_RISE, multiples.max())))
        wanted_ua = self._threshold_ua * multiples[at] ** self._random.random()
        return int(at), self._envelope.settable(wanted_ua, self._low_ua, high_ua)

    def _highest_multiple(self, given: Floats) -> float:
        """The multiple of a measured threshold that some stimuli surely reach."""
        if not len(self._stairs):
            return np.inf
        reached_ua = as_strong_ua(self._trains[self._stairs], given)
        return float((reached_ua / self._least_ua[self._stairs]).max())

    def _next_ua(self, reached: float) -> Floats:
        """The highest current of each train that is a small step up from that multiple."""
        level_ua = reached * self._least_ua
        return np.maximum(MAX_RISE * level_ua, level_ua + self._envelope.settings.step_ua)
