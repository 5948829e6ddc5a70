"""Visual acuity: the finest Landolt C, and the finest grating, whose direction can be told.

The observer reads the percept. It knows the four shapes and their size, and not their place or
phase, and picks the likeliest in white noise. It does not know the implant's distortions: one that
did could tell shapes apart by their aliases, at sizes where nobody would recognise them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import signal
from scipy.special import expit

from photopsia.common.arrays import Floats, Grey, Integers
from photopsia.common.parallel import Workers
from photopsia.common.seeds import Stream, generator
from photopsia.common.srgb import to_grey
from photopsia.core.window import centred
from photopsia.eye.viewing import Viewing

CHANCE = 0.25
CRITERION = (1 + CHANCE) / 2
ARGUS_II_BEST_LOGMAR = float(np.log10(1260 / 20))
"""On gratings, with head scanning: Humayun et al. 2012, Ophthalmology 119:779."""

_STEP_LOGMAR = 0.1
_SUBPIXELS = 3
_TRIALS_AT_ONCE = 16
_GUESSING, _STEPS_OF_GUESSING = 0.4, 2
_LAPSES = 0.02
_HALF_CHI_SQUARED_95 = 1.92

Percepts = Callable[[Grey, int], Grey]
"""Frames, and the number of the first one's noise, to percepts."""


def logmar(detail_deg: float) -> float:
    """The logMAR of a gap, or a bar, of this width."""
    return float(np.log10(60 * detail_deg))


class _Optotype(ABC):
    """White on black, in four directions. `span` is the details that must fit in the window."""

    name: str
    span: float
    finest_px: float

    def __init__(self, viewing: Viewing, detail_px: float) -> None:
        self._viewing, self._detail = viewing, detail_px

    def frames(self, directions: Integers, shifts: Floats) -> Grey:
        """`shifts` is (trials, 2), from -1 to 1."""
        pairs = zip(directions, shifts, strict=True)
        return to_grey([self._light(self._viewing.frame_shape, *pair) for pair in pairs])

    def answers(self, percepts: Grey) -> Integers:
        """The direction that matches each best."""
        return self._matches(percepts - percepts.mean(axis=(1, 2), keepdims=True)).argmax(axis=0)

    def _light(self, shape: tuple[int, int], direction: int, shift: Floats) -> Floats:
        lit = self._lit(_places(shape, _SUBPIXELS), direction, shift)
        rows = lit.reshape(shape[0], _SUBPIXELS, -1).sum(axis=1, dtype=np.uint8)
        return rows.reshape(*shape, _SUBPIXELS) @ np.full(_SUBPIXELS, _SUBPIXELS**-2.0)

    @abstractmethod
    def _lit(self, places: np.ndarray, direction: int, shift: Floats) -> np.ndarray: ...

    @abstractmethod
    def _matches(self, percepts: Floats) -> Floats: ...


class _LandoltC(_Optotype):
    name, span, finest_px = "Landolt C", 5, 1

    def _lit(self, places: np.ndarray, direction: int, shift: Floats) -> np.ndarray:
        ring = (places - complex(*shift * self._room / 2)) * complex(1j**-direction / self._detail)
        gap = (ring.real > 0) & (np.abs(ring.imag) < 0.5)
        return (np.abs(np.abs(ring) - 2) <= 0.5) & ~gap

    def _matches(self, percepts: Floats) -> Floats:
        side = int(np.ceil(self.span * self._detail))
        shapes = (self._light((side, side), direction, np.zeros(2)) for direction in range(4))
        found = (signal.fftconvolve(percepts, s[None, ::-1, ::-1], "same", (1, 2)) for s in shapes)
        places = tuple(np.minimum(self._room[::-1].astype(int) + 3, percepts.shape[1:]))
        return np.array([centred(match, places).max(axis=(1, 2)) for match in found])

    @property
    def _room(self) -> Floats:
        """The width and height over which its centre varies: half of what the window allows."""
        return (
            np.maximum(np.array(self._viewing.window.shape[::-1]) - self.span * self._detail, 0) / 2
        )


class _Grating(_Optotype):
    # Finer bars would beat against the pixels.
    name, span, finest_px = "grating", 2, 1.5

    def _lit(self, places: np.ndarray, direction: int, shift: Floats) -> np.ndarray:
        return np.cos(self._phases(places, direction) + np.pi * float(shift[0])) > 0

    def _matches(self, percepts: Floats) -> Floats:
        places = _places(self._viewing.window.shape, 1)
        waves = np.exp(1j * np.array([self._phases(places, direction) for direction in range(4)]))
        return np.abs(np.tensordot(waves, percepts, ((1, 2), (1, 2))))

    def _phases(self, places: np.ndarray, direction: int) -> Floats:
        return (places * complex(np.pi / 1j ** (direction / 2) / self._detail)).real


def _places(shape: tuple[int, int], subpixels: int) -> np.ndarray:
    """x + iy in pixels from the middle."""
    down, across = ((np.arange(side * subpixels) + 0.5) / subpixels - side / 2 for side in shape)
    return across.astype(np.complex64) - 1j * down[:, None].astype(np.float32)


@dataclass(frozen=True, eq=False)
class Acuity:
    """One optotype's `correct` answers of `trials`, from the largest size down.

    `examples` has a frame's window and its percept, at each size.
    """

    optotype: str
    logmars: Floats
    correct: Integers
    trials: int
    examples: Grey

    @property
    def bound(self) -> str:
        """Says "worse than" or "better than" if the threshold lies beyond the sizes shown."""
        passed = self.correct / self.trials >= CRITERION
        return "worse than" if not passed.any() else "better than" if passed[-1] else ""

    @property
    def threshold(self) -> tuple[float, float, float]:
        """Where a fitted logistic curve meets the criterion, and its 95% likelihood interval."""
        if self.bound:
            return float(self.logmars[0 if self.bound == "worse than" else -1]), np.nan, np.nan
        places = np.arange(self.logmars[-1] - 0.3, self.logmars[0] + 0.3, 0.005)
        widths = np.geomspace(0.01, 0.5, 30)[:, None, None]
        chance = CHANCE + (1 - CHANCE - _LAPSES) * expit((self.logmars - places[:, None]) / widths)
        fit = np.log(chance) @ self.correct + np.log1p(-chance) @ (self.trials - self.correct)
        fit = fit.max(axis=0)
        likely = places[fit >= fit.max() - _HALF_CHI_SQUARED_95]
        return float(places[fit.argmax()]), float(likely[0]), float(likely[-1])


def acuities(
    viewing: Viewing, percepts: Percepts, trials: int, seed: int, workers: Workers
) -> Iterator[Acuity]:
    """Sizes fall from the largest that fits, until the pixels or the answers fail."""
    pixel_logmar = logmar(viewing.window.pixel_deg)
    for number, kind in enumerate((_LandoltC, _Grating)):
        room = np.log10(min(viewing.window.shape) / kind.span)
        finest = np.log10(kind.finest_px)
        steps = np.arange(max(room, finest), finest - 1e-9, -_STEP_LOGMAR)
        correct: list[int] = []
        examples = []
        for step, size in enumerate(steps):
            optotype = kind(viewing, 10**size)
            shifts = generator(seed, Stream.OPTOTYPES, number, step).uniform(-1, 1, (trials, 2))
            first_draw = (number * 100 + step) * trials
            right, example = _sitting(optotype, shifts, percepts, first_draw, workers)
            correct.append(right)
            examples.append(example)
            last = correct[-_STEPS_OF_GUESSING:]
            if len(last) == _STEPS_OF_GUESSING and max(last) < _GUESSING * trials:
                break
        tried = pixel_logmar + steps[: len(correct)]
        yield Acuity(kind.name, tried, np.array(correct), trials, np.array(examples))


def _sitting(
    optotype: _Optotype, shifts: Floats, percepts: Percepts, first_draw: int, workers: Workers
) -> tuple[int, Grey]:
    """The right answers at one size, and the first window with its percept."""

    def run(start: int) -> tuple[int, Grey]:
        some = shifts[start : start + _TRIALS_AT_ONCE]
        directions = (start + np.arange(len(some))) % 4
        frames = optotype.frames(directions, some)
        seen = percepts(frames, first_draw + start)
        example = np.array([centred(frames[0], seen.shape[1:]), seen[0]])
        return int((optotype.answers(seen) == directions).sum()), example

    found = list(workers.map(run, range(0, len(shifts), _TRIALS_AT_ONCE), optotype.name))
    return sum(right for right, _ in found), found[0][1]
