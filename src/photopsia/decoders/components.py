"""Principal components of the counts, and leave-one-photo-out predictions in closed form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from photopsia.common.arrays import Floats, Integers

# Weaker components are the rounding error of single-precision absorptions.
_RANK_TOLERANCE = 1e-13


@dataclass(frozen=True)
class PrincipalComponents:
    """Each example's unit-length score on each component, strongest component first."""

    scores: Floats
    energies: Floats

    @classmethod
    def of(cls, centred: Floats) -> "PrincipalComponents":
        wide = centred.shape[1] > len(centred)
        long_side = centred.T if wide else centred
        # In double precision, as squaring halves the digits; in blocks, to spare memory.
        gram = np.zeros((long_side.shape[1],) * 2)
        for start in range(0, len(long_side), 4096):
            block = long_side[start : start + 4096].astype(float)
            gram += block.T @ block
        energies, vectors = linalg.eigh(gram, overwrite_a=True, driver="evd")
        kept = np.flatnonzero(energies > _RANK_TOLERANCE * energies[-1])[::-1][: len(centred) - 1]
        energies, vectors = energies[kept], vectors[:, kept]
        return cls(vectors if wide else centred @ (vectors / np.sqrt(energies)), energies)

    def left_out(self, centred: Floats, groups: list[Integers], kept: Floats) -> Iterator[Floats]:
        """For each row of `kept`, every example's prediction from the other photos alone."""
        loadings = self.scores.T @ centred
        for shares in kept:
            used = np.count_nonzero(shares)
            residuals = centred - self.scores[:, :used] @ (shares[:, None] * loadings)[:used]
            for rows in groups:
                shrunk = self.scores[rows, :used] * np.sqrt(shares[:used])
                leverage = shrunk @ shrunk.mT + 1 / len(centred)
                # The 1e-12 keeps it solvable when a component belongs to one photo alone.
                free = (1 + 1e-12) * np.eye(rows.shape[1]) - leverage
                residuals[rows] = np.linalg.solve(free, residuals[rows])
            yield centred - residuals


def rows_by_photo(photos: Integers) -> list[Integers]:
    """Each photo's rows, with photos of equally many rows stacked, to be solved at once."""
    _, photo, counts = np.unique(photos, return_inverse=True, return_counts=True)
    if len(counts) == 1:
        return [np.arange(len(photos))[:, None]]
    order = np.argsort(photo, kind="stable")
    return [order[counts[photo[order]] == count].reshape(-1, count) for count in np.unique(counts)]
