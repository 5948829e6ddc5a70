"""The encoder `brightness`: each electrode pulses as often as its patch of picture is bright."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from photopsia.common.arrays import Floats, Grey
from photopsia.common.srgb import to_grey
from photopsia.core.camera import patch_means
from photopsia.encoders.response_model import (
    LIGHT_PER_LEVEL,
    RESTING_LEVEL,
    LadderEncoder,
    ResponseModel,
)
from photopsia.tissue.ladder import STEPS

# As shares of the most pulses that an electrode may give, for the whole range of levels.
_GAINS = np.geomspace(1 / 32, 32, 21)
_OFFSETS = np.arange(0, 256, 15.0)

Point = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Brightness(LadderEncoder):
    """All its pulses are at one `step` of the ladder.

    A count is `gain` × (the patch's mean level − `offset`), within the limits. If ON and OFF cells
    can be driven apart, the levels below the offset drive the OFF cells, with `dark_gain`.
    """

    patches: sparse.csr_array
    model: ResponseModel
    step: float = 0
    offset: float = RESTING_LEVEL
    gain: float = 0
    dark_gain: float = 0

    @classmethod
    def tuned(cls, model: ResponseModel, places_deg: Floats, examples: Grey) -> "Brightness":
        """With the least expected error on the examples, in levels, for the fixed brain.

        `places_deg` are where the somas under each electrode look.
        """
        device = model.ladder.device
        untuned = cls(patch_means(device.window, places_deg, device.pitch_deg), model)
        gains, separate = _GAINS * untuned._most / 255, "OFF" in model.ladder.drives
        axes: dict[str, Any] = {"step": range(len(STEPS)), "offset": _OFFSETS, "gain": gains}
        axes["dark_gain"] = gains if separate else [0]
        levels = examples.reshape(len(examples), -1).astype(np.float32)

        def at(point: Point) -> Brightness:
            values = {name: axes[name][i] for name, i in zip(axes, point, strict=True)}
            return replace(untuned, **values)

        @cache
        def error(point: Point) -> float:
            counts = at(point).counts(examples)
            inside = np.square(to_grey(model.light(counts)) - levels).sum(dtype=float)
            return inside + model.unwanted(counts).sum() / LIGHT_PER_LEVEL**2

        coarse = product(range(len(STEPS)), (4, 8, 12), range(2, len(gains), 4))
        start = min(((*point, point[-1] * separate) for point in coarse), key=error)
        return at(_descended(error, start, [len(axis) for axis in axes.values()]))

    def counts(self, targets: Grey) -> Floats:
        ladder = self.model.ladder
        working, budget = ladder.device.working, ladder.device.max_pulses_in_frame
        above = (self.patches @ targets.reshape(len(targets), -1).T).T - self.offset
        wanted = np.stack([self.gain * above, -self.dark_gain * above], axis=1)
        wanted = wanted.clip(0, self._most) * working
        total = np.maximum(wanted.sum(axis=(1, 2), keepdims=True), 1e-9)
        wanted = (wanted * np.minimum(budget / total, 1)).reshape(len(targets), -1)
        whole = np.rint(wanted)
        # Rounding may pass the budget. The counts that it raised most then go back down.
        rank = np.argsort(np.argsort(wanted - whole, axis=1), axis=1)
        whole -= rank < whole.sum(axis=1, keepdims=True) - budget
        counts = np.zeros((len(targets), len(ladder)), np.float32)
        mine = np.flatnonzero(ladder.step == self.step)
        counts[:, mine] = whole[:, : len(mine)]
        return counts

    @property
    def _most(self) -> int:
        return min(
            int(self.model.max_evoked + 1e-9), self.model.ladder.device.max_pulses_on_electrode
        )


def _descended(error: Callable[[Point], float], point: Point, shape: Sequence[int]) -> Point:
    """Downhill on a grid, until no step along one axis or two is better."""

    def near(centre: Point) -> Iterator[Point]:
        for move in product((0, -1, 1), repeat=len(shape)):
            if np.count_nonzero(move) <= 2:
                yield tuple(np.clip(np.add(centre, move), 0, np.subtract(shape, 1)).tolist())

    while (best := min(near(point), key=error)) != point:
        point = best
    return point
