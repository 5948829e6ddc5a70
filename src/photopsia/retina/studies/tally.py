"""One design's scores, added up batch by batch."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from photopsia.common.arrays import Floats, Grey, Integers
from photopsia.common.parallel import Workers
from photopsia.retina.design import Design
from photopsia.retina.studies import intervals
from photopsia.retina.studies.outcomes import YARDSTICKS, Outcome
from photopsia.retina.studies.scores import Scorer
from photopsia.retina.studies.sources import PROBE_LEVELS
from photopsia.retina.studies.training import Brain
from photopsia.retina.studies.windows import Windows, centred

_MAX_DOTS = 1008
_COMPARED_WINDOWS = 32
_DOT_SUMS = [intervals.SUMS.index("level"), intervals.SUMS.index("ssim")]


@dataclass(frozen=True)
class _Scored:
    """Some windows. The last three lead with the decoders, then the yardsticks."""

    numbers: Integers
    example_targets: Grey
    example_percepts: Grey
    sums: Floats
    seconds: Floats


class Tally:
    """`add` each window once, in any number of parts, and then read the `outcomes`."""

    def __init__(
        self,
        design: Design,
        windows: Windows,
        names: Sequence[str],
        centre_deg: float,
        workers: Workers,
    ) -> None:
        self._names, self._windows, self._workers = names, windows, workers
        self._centre_px = max(round(centre_deg / design.display.pixel_deg), 1)
        self._blank = centred(windows.mean_picture, design.window_shape)
        rows = len(names) + len(YARDSTICKS)
        self._sums = np.zeros((self._windows.photo_count, rows, len(intervals.SUMS)))
        self._seconds = np.zeros(rows)
        self._targets: list[Grey] = []
        self._percepts: list[Grey] = []
        self._dots: list[Floats] = []
        self._probes: list[Grey] = []
        self._by_draw: list[Floats] = []
        tested = np.unique(windows.photo_of[windows.train :])
        self._has_intervals = len(tested) >= intervals.MIN_PHOTOS

    @property
    def targets(self) -> Grey:
        """The example windows."""
        return np.concatenate(self._targets)

    def add(self, brains: Sequence[Brain], chosen: np.ndarray) -> None:
        """Decode and score the `chosen` windows, with a brain for each of `names`."""
        windows = self._windows
        for at, brain in enumerate(brains):
            self._seconds[at] += brain.seconds if brain.adapted or not self._probes else 0
        self._probes = self._probes or [brain.predict(brain.source.probes) for brain in brains]
        batches = [b for b in windows.batches("train", "test") if chosen[b.start : b.stop].any()]
        for scored in self._workers.map(partial(self._score, brains, chosen), batches, "Seeing"):
            np.add.at(self._sums, windows.photo_of[scored.numbers], scored.sums.transpose(2, 0, 1))
            self._seconds += scored.seconds
            self._targets.append(scored.example_targets)
            self._percepts.append(scored.example_percepts)
            tested = scored.numbers - windows.train
            dotted = (tested >= 0) & (tested % -(-windows.test // _MAX_DOTS) == 0)
            self._dots.append(scored.sums[:, _DOT_SUMS][..., dotted])

    def compare_draw(self, brains: Sequence[Brain]) -> None:
        """Score one draw of the losses on the same windows as the others, to learn their spread."""
        if self._has_intervals:
            end = self._windows.train + _COMPARED_WINDOWS
            chosen = np.arange(len(self._windows.photo_of)) < end
            batches = (batch for batch in self._windows.batches("test") if batch.start < end)
            parts = [self._score(brains, chosen, batch).sums.sum(axis=-1) for batch in batches]
            self._by_draw.append(np.sum(parts, axis=0))

    def outcomes(self, seed: int) -> dict[str, Outcome]:
        """For each decoder, then each yardstick."""
        probes = list(self._probes)
        for levels in (self._blank, PROBE_LEVELS[:, None, None]):
            probes.append(np.rint(np.broadcast_to(levels, probes[0].shape)).astype(np.uint8))
        columns = (
            self._estimates(seed),
            np.concatenate(self._percepts, axis=1),
            probes,
            np.concatenate(self._dots, axis=-1),
            self._seconds.tolist(),
        )
        rows = zip((*self._names, *YARDSTICKS), *columns, strict=True)
        return {name: Outcome(*found) for name, *found in rows}

    def _score(self, brains: Sequence[Brain], chosen: np.ndarray, batch: range) -> _Scored:
        rows = chosen[batch.start : batch.stop]
        targets = self._windows.frames(batch, self._blank.shape)[rows]
        signals = {source: source(batch) for source in {brain.source for brain in brains}}
        level = targets.mean(axis=(1, 2))
        squared_level = np.square(targets, dtype=np.uint16).mean(axis=(1, 2))
        percepts: list[np.ndarray] = []
        seconds = np.zeros_like(self._seconds)
        thrown = np.zeros((len(seconds), len(targets)))
        for at, brain in enumerate(brains):
            thrown[at] = 0 if brain.adapted else signals[brain.source].thrown[rows]
            start = time.perf_counter()
            percepts.append(brain.predict(signals[brain.source].counts[rows]))
            seconds[at] = time.perf_counter() - start
        percepts += [self._blank[None], level[:, None, None]]

        scorer, ones = Scorer(targets), np.ones(len(targets))
        sums = []
        for percept, outside in zip(percepts, thrown, strict=True):
            mse, *others = scorer.score(percept, self._centre_px)
            sums.append([ones, mse + outside, *others, outside, level, squared_level])
        numbers = np.array(batch)[rows]
        examples = np.isin(numbers, self._windows.examples)
        shown = np.rint([np.broadcast_to(percept, targets.shape)[examples] for percept in percepts])
        return _Scored(numbers, targets[examples], shown.astype(np.uint8), np.array(sums), seconds)

    def _estimates(self, seed: int) -> list[dict[str, intervals.Estimate]]:
        train, test = map(np.unique, np.split(self._windows.photo_of, [self._windows.train]))
        scores: list[dict[str, intervals.Estimate]] = [{} for _ in self._seconds]
        by_draw = np.stack(self._by_draw, axis=1) if self._by_draw else None
        for part, photos in (("train", train), ("test", test)):
            by_decoder = list(self._sums[photos].transpose(1, 0, 2))
            found = intervals.estimates(by_decoder, seed, self._has_intervals, by_draw)
            for row, estimates in zip(scores, found, strict=True):
                row |= {f"{part}_{name}": estimate for name, estimate in estimates.items()}
        return scores
