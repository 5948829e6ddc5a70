"""What each pulse adds to the percept of a brain that still reads the healthy code."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from photopsia.common.arrays import Floats
from photopsia.common.srgb import decode_srgb, to_grey
from photopsia.retina.eye.firing import ADAPTED_LIGHT
from photopsia.retina.implant.thrown import Thrown

RESTING_LEVEL = int(to_grey(ADAPTED_LIGHT))
LIGHT_PER_LEVEL = float(np.ptp(decode_srgb((RESTING_LEVEL + np.array([-0.5, 0.5])) / 255)))
"""The slope of sRGB at the level that is seen without pulses."""

_ROWS_AT_ONCE = 4096


class Reader(Protocol):
    """A linear decoder of the window's cells."""

    def __call__(self, absorptions: Floats) -> Floats: ...

    def pictures(self, planes: Floats, absorptions: Floats) -> Floats: ...

    def changes(self, counts: sparse.csr_array) -> Floats: ...

    def energies(self) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Dictionary:
    """All in linear light. Errors are squared, and summed over pixels.

    `percepts` is (pulses, pixels), added to `resting`. `thrown` is (squares, pulses), scaled so
    that a square counts as a pixel. `variances` is the error that chance adds with each pulse.
    """

    resting: Floats
    percepts: Floats
    thrown: sparse.csr_array
    variances: Floats

    @classmethod
    def of(
        cls, chances: sparse.csc_array, resting: Floats, reader: Reader, thrown: Thrown, noise: bool
    ) -> "Dictionary":
        """`resting` has the count of each cell in the window, and those lead `chances`."""
        by_cell, inside = sparse.csr_array(chances), len(resting)
        light = thrown.light * np.float32(thrown.pixels_each**0.5)
        energies = np.r_[reader.energies(), light.power(2).sum(axis=0)]
        return cls(
            reader.pictures(reader(resting), resting).ravel(),
            np.ascontiguousarray(reader.changes(by_cell[:inside]).T),
            light @ by_cell[inside:],
            noise * energies @ (by_cell - by_cell.power(2)),
        )

    @cached_property
    def gram(self) -> Floats:
        """The overlap of every two pulses' percepts, inside the window and outside."""
        gram = self.percepts @ self.percepts.T
        for start in range(0, self.thrown.shape[0], _ROWS_AT_ONCE):
            block = self.thrown[start : start + _ROWS_AT_ONCE].toarray()
            gram += block.T @ block
        return gram

    def light(self, counts: Floats) -> Floats:
        """The mean percept (frames, pixels) for (frames, pulses) counts."""
        used = np.flatnonzero(counts.any(axis=0))
        return self.resting + counts[:, used] @ self.percepts[used]

    def unwanted(self, counts: Floats) -> Floats:
        """Each frame's error from chance, and from what it throws outside the window."""
        return counts @ self.variances + np.square(self.thrown @ counts.T).sum(axis=0)
