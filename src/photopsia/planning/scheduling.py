"""Which phosphene to fire when, so that they draw a picture. One train runs at a time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
from scipy.spatial import KDTree

from photopsia.common.arrays import Floats, Integers
from photopsia.common.seeds import Stream, generator
from photopsia.planning.canvas import Canvas
from photopsia.planning.dictionary import Dictionary
from photopsia.planning.doses import Budget

REACH_DEG = 3.0
"""A place counts as reached if a phosphene is predicted this near it."""

# The assumed periods of the head's sweep, across and up. They differ, so it fills its square.
_SWEEP_MS = np.array([4000.0, 6472.0])
_CAMERA_FRAME_MS = 40.0
_COVERED = 0.5
# A share of the light that a typical phosphene would put on the ink from the best place.
_LEAST_ON_INK = 0.25
# The light that undrawn ink counts as having, in typical phosphenes.
_DARKNESS = 0.5

Chooser = Callable[[Floats, np.ndarray], int | None]
"""From the head's direction, and which phosphenes are allowed, to the one to fire, if any."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """Each train's start, its row in the dictionary, and the head's (x, y) direction then."""

    times_ms: Floats
    phosphenes: Integers
    heads_deg: Floats

    def __len__(self) -> int:
        return len(self.times_ms)


def head_deg(time_ms: Floats | float, scan_deg: float) -> Floats:
    """The (..., 2) direction of a head that sweeps up to `scan_deg` to each side."""
    return scan_deg * np.sin(2 * np.pi * np.asarray(time_ms)[..., None] / _SWEEP_MS)


class _HitTest:
    """Goes round the dictionary, and fires each phosphene whose centre the picture covers."""

    def __init__(self, dictionary: Dictionary, canvas: Canvas, seed: int) -> None:
        self._places, self._canvas = dictionary.places_deg, canvas
        self._queue = generator(seed, Stream.ORDER).permutation(len(dictionary))

    def __call__(self, head: Floats, allowed: np.ndarray) -> int | None:
        covered = self._canvas.at(self._places[self._queue] + head) >= _COVERED
        hits = np.flatnonzero(covered & allowed[self._queue])
        if not len(hits):
            return None
        self._queue = np.roll(self._queue, -hits[0] - 1)
        return int(self._queue[-1])


class _Optimised:
    """Fires whichever is expected to put most light, for its time, on ink that is still dark.

    That climbs the sum over the ink of log(light), which rewards covering all of it evenly.
    """

    def __init__(self, dictionary: Dictionary, canvas: Canvas, seed: int) -> None:
        self._dictionary, self._canvas, self._spreads = dictionary, canvas, dictionary.spreads_deg
        (x, y), usual = canvas.axes_deg, np.median(self._spreads, axis=0)[None]
        down = canvas.profiles(np.column_stack([y, y]), usual)[0]
        across = canvas.profiles(np.column_stack([x, x]), usual)[1]
        self._least_on_ink = _LEAST_ON_INK * (down @ canvas.ink @ across.T).max()
        self._light = np.full_like(canvas.ink, _DARKNESS * down.max() * across.max())
        self._aim(np.zeros(2))

    def __call__(self, head: Floats, allowed: np.ndarray) -> int | None:
        if (head != self._head).any():
            self._aim(head)
        if not allowed[self._on_ink].any():
            return None
        seen, slots = self._dictionary.seen_probabilities, self._dictionary.slots_ms
        gain = np.einsum("ij,ij->i", self._down @ (self._canvas.ink / self._light), self._across)
        best = np.where(allowed[self._on_ink], gain * (seen / slots)[self._on_ink], -1).argmax()
        chosen = int(self._on_ink[best])
        self._light += seen[chosen] * np.outer(self._down[best], self._across[best])
        return chosen

    def _aim(self, head: Floats) -> None:
        down, across = self._canvas.profiles(self._dictionary.places_deg + head, self._spreads)
        on_ink = np.einsum("ij,ij->i", down @ self._canvas.ink, across) >= self._least_on_ink
        self._head, self._on_ink = head, np.flatnonzero(on_ink)
        self._down, self._across = down[on_ink], across[on_ink]


STRATEGIES: Mapping[str, Callable[[Dictionary, Canvas, int], Chooser]] = MappingProxyType(
    {"optimised": _Optimised, "hit-test": _HitTest}
)


def schedule(
    dictionary: Dictionary,
    canvas: Canvas,
    strategy: str,
    time_ms: float,
    scan_deg: float,
    seed: int,
) -> Schedule:
    """Trains that end, with the rest after each, within `time_ms` and their contacts' totals."""
    choose, budget = STRATEGIES[strategy](dictionary, canvas, seed), Budget(dictionary, time_ms)
    now, starts, chosen = 0.0, [], []
    while now < time_ms and canvas.ink.any() and not budget.exhausted:
        phosphene = choose(head_deg(now, scan_deg), budget.allows(now))
        if phosphene is None:
            now = now + _CAMERA_FRAME_MS if scan_deg else budget.next_rested_ms(now)
            continue
        if now + dictionary.slots_ms[phosphene] > time_ms:
            break
        budget.spend(phosphene, now)
        starts.append(now)
        chosen.append(phosphene)
        now += dictionary.slots_ms[phosphene]
    times = np.array(starts)
    return Schedule(times, np.array(chosen, dtype=int), head_deg(times, scan_deg))


def reached(dictionary: Dictionary, canvas: Canvas, time_ms: float, scan_deg: float) -> np.ndarray:
    """Whether any phosphene comes near each cell of the canvas, as the head sweeps."""
    moments = np.arange(0, min(time_ms, 60_000) if scan_deg else 1, _CAMERA_FRAME_MS)
    places = (dictionary.places_deg + head_deg(moments, scan_deg)[:, None]).reshape(-1, 2)
    cells = np.stack(np.meshgrid(*canvas.axes_deg), axis=-1)
    tree = KDTree(places, balanced_tree=False, compact_nodes=False)
    return tree.query(cells, distance_upper_bound=REACH_DEG)[0] <= REACH_DEG
