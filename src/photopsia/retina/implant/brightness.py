"""The strategy `brightness`: each electrode pulses as often as its patch of picture is bright."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from photopsia.common.arrays import Floats, Grey
from photopsia.common.srgb import to_grey
from photopsia.retina.design import Design
from photopsia.retina.eye.displacement import fields_of_somas
from photopsia.retina.eye.perspective import on_display
from photopsia.retina.implant.activation import STEPS, Activation, Pulses
from photopsia.retina.implant.caps import Caps
from photopsia.retina.implant.dictionary import LIGHT_PER_LEVEL, RESTING_LEVEL, Dictionary

# As shares of the most pulses that an electrode may give, for the whole range of levels.
_GAINS = np.geomspace(1 / 32, 32, 21)
_OFFSETS = np.arange(0, 256, 15.0)

Point = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Brightness:
    """Windows to whole counts (frames, pulses), all at one `step` of current.

    A count is `gain` × (the patch's mean level − `offset`), within the caps. If ON and OFF cells
    can be driven apart, the levels below the offset drive the OFF cells, with `dark_gain`.
    """

    patches: sparse.csr_array
    pulses: Pulses
    working: np.ndarray
    caps: Caps
    step: float = 0
    offset: float = RESTING_LEVEL
    gain: float = 0
    dark_gain: float = 0

    @classmethod
    def untuned(cls, design: Design, activation: Activation, working: np.ndarray) -> "Brightness":
        """It gives no pulses yet."""
        return cls(_patches(design, activation), activation.pulses, working, Caps.of(design))

    def tuned(self, effects: Dictionary, examples: Grey) -> "Brightness":
        """With the least expected error on the examples, in levels, for the fixed brain."""
        gains, separate = _GAINS * self._most / 255, "OFF" in self.pulses.drives
        axes: dict[str, Any] = {"step": range(len(STEPS)), "offset": _OFFSETS, "gain": gains}
        axes["dark_gain"] = gains if separate else [0]
        levels = examples.reshape(len(examples), -1).astype(np.float32)

        def at(point: Point) -> Brightness:
            values = {name: axes[name][i] for name, i in zip(axes, point, strict=True)}
            return replace(self, **values)

        @cache
        def error(point: Point) -> float:
            counts = at(point)(examples)
            inside = np.square(to_grey(effects.light(counts)) - levels).sum(dtype=float)
            return inside + effects.unwanted(counts).sum() / LIGHT_PER_LEVEL**2

        coarse = product(range(len(STEPS)), (4, 8, 12), range(2, len(gains), 4))
        start = min(((*point, point[-1] * separate) for point in coarse), key=error)
        return at(_descended(error, start, [len(axis) for axis in axes.values()]))

    def __call__(self, targets: Grey) -> Floats:
        above = (self.patches @ targets.reshape(len(targets), -1).T).T - self.offset
        wanted = np.stack([self.gain * above, -self.dark_gain * above], axis=1)
        wanted = wanted.clip(0, self._most) * self.working
        total = np.maximum(wanted.sum(axis=(1, 2), keepdims=True), 1e-9)
        wanted = (wanted * np.minimum(self.caps.pulses / total, 1)).reshape(len(targets), -1)
        whole = np.rint(wanted)
        # Rounding may pass the budget. The counts that it raised most then go back down.
        rank = np.argsort(np.argsort(wanted - whole, axis=1), axis=1)
        whole -= rank < whole.sum(axis=1, keepdims=True) - self.caps.pulses
        counts = np.zeros((len(targets), len(self.pulses)), np.float32)
        mine = np.flatnonzero(self.pulses.step == self.step)
        counts[:, mine] = whole[:, : len(mine)]
        return counts

    @property
    def _most(self) -> int:
        return min(int(self.caps.evoked + 1e-9), self.caps.on_electrode)


def _descended(error: Callable[[Point], float], point: Point, shape: Sequence[int]) -> Point:
    """Downhill on a grid, until no step along one axis or two is better."""

    def near(centre: Point) -> Iterator[Point]:
        for move in product((0, -1, 1), repeat=len(shape)):
            if np.count_nonzero(move) <= 2:
                yield tuple(np.clip(np.add(centre, move), 0, np.subtract(shape, 1)).tolist())

    while (best := min(near(point), key=error)) != point:
        point = best
    return point


def _patches(design: Design, activation: Activation) -> sparse.csr_array:
    """(electrodes, pixels) means, about where the somas under each electrode look."""
    down, across = np.indices(design.window_shape).reshape(2, -1) + 0.5
    height, width = design.window_shape
    pixels = np.c_[across - width / 2, height / 2 - down]
    placement = activation.placement
    fields = on_display(design, fields_of_somas(placement.places_deg, placement.eye))
    pitch_px = placement.pitch_deg / design.display.pixel_deg
    count = int(np.clip(round(pitch_px**2), 1, len(pixels)))
    near = KDTree(pixels).query(fields, range(1, count + 1))[1]
    entries = (np.full(near.size, 1 / count), near.ravel(), np.arange(0, near.size + 1, count))
    return sparse.csr_array(entries, (len(fields), len(pixels)), np.float32)
