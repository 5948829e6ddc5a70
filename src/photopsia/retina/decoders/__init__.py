"""Absorptions or spikes back to a picture."""

from typing import Protocol

from numpy.typing import ArrayLike

from photopsia.common.arrays import Grey


class Decoder(Protocol):
    """What studies ask of a decoder once it is built or fitted."""

    def predict(self, absorptions: ArrayLike) -> Grey:
        """Percepts (..., window, window) from absorptions (..., cones)."""
