"""Cone absorptions back to a picture."""

from typing import Protocol

from numpy.typing import ArrayLike

from photopsia.common.arrays import Grey
from photopsia.common.errors import unknown


class Decoder(Protocol):
    """What studies ask of a decoder once it is built or fitted."""

    def predict(self, absorptions: ArrayLike) -> Grey:
        """Percepts (..., window, window) from absorptions (..., cones)."""


REGRESSIONS = ("least-squares", "ridge")
NETWORKS = ("mlp", "cnn")
TRAINED = (*REGRESSIONS, *NETWORKS)
"""The decoders that learn from simulated examples."""

NAMES = (*REGRESSIONS, "bayes", *NETWORKS, "learned")


def checked_name(name: object) -> str:
    """A decoder's name as `NAMES` spells it."""
    spelt = str(name).strip().lower().replace("_", "-")
    if spelt not in NAMES:
        raise unknown("decoder", name, NAMES)
    return spelt
