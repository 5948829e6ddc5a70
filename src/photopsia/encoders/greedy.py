"""Pulses chosen one by one, each lowering the percept's expected error most (Shah et al. 2019)."""

import numpy as np

from photopsia.common.arrays import Floats, Integers
from photopsia.common.compiling import compiler

_NUMBER_BITS = 0x7FFF

Loads = tuple[Integers, Integers, Floats]
"""A compressed-column matrix: what each pulse adds to some quantities that have one cap."""


@compiler(fastmath=True)
def improve(
    counts: Floats,
    gains: Floats,
    load: Floats,
    gram: Floats,
    loads: Loads,
    cap: float,
    budget: int,
    taken_back: float,
) -> None:
    """Take back the least useful share of the pulses, then add pulses while any helps and fits.

    `gains` is how much one more of each would lower the error, and `load` what the `counts` add up
    to. All three are single precision, and are kept up to date.
    """
    starts, rows, values = loads
    used, given = np.flatnonzero(counts), int(counts.sum())
    costs = 2 * np.diag(gram)
    for _ in range(int(taken_back * given)):
        worst, least = -1, np.inf
        for pulse in used:
            if counts[pulse] and gains[pulse] + costs[pulse] < least:
                worst, least = int(pulse), gains[pulse] + costs[pulse]
        _give(worst, -1, counts, gains, gram, loads, load)
        given -= 1
    allowed = np.full(len(gains), ~_NUMBER_BITS, np.int32)
    while given < budget:
        best, highest = _best(gains, allowed), np.float32(0)
        if best < 0:
            break
        for at in range(starts[best], starts[best + 1]):
            highest = max(highest, load[rows[at]] + values[at])
        if highest > cap:
            allowed[best] = 0
        else:
            _give(best, 1, counts, gains, gram, loads, load)
            given += 1


@compiler()
def _best(gains: Floats, allowed: Integers) -> int:
    """The allowed pulse with most gain, or -1 if none gains.

    Positive floats sort as their bits do. With the pulse's number in the lowest bits, the search is
    a plain maximum, which vectorises.
    """
    bits, top = gains.view(np.int32), np.int32(0)
    for pulse in range(len(bits)):
        top = max(top, np.int32(bits[pulse] & allowed[pulse] | pulse))
    return int(top) & _NUMBER_BITS if top > _NUMBER_BITS else -1


@compiler(fastmath=True)
def _give(
    pulse: int,
    times: int,
    counts: Floats,
    gains: Floats,
    gram: Floats,
    loads: Loads,
    load: Floats,
) -> None:
    starts, rows, values = loads
    counts[pulse] += times
    overlaps, twice = gram[pulse], np.float32(2 * times)
    for other in range(len(gains)):
        gains[other] -= twice * overlaps[other]
    for at in range(starts[pulse], starts[pulse + 1]):
        load[rows[at]] += np.float32(times) * values[at]
