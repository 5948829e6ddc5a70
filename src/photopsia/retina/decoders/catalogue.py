"""The named decoders, and how each is made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType

import numpy as np

from photopsia.common.arrays import Floats, Grey
from photopsia.common.parallel import Workers
from photopsia.retina.decoders import Decoder
from photopsia.retina.decoders.bayes import Bayes
from photopsia.retina.decoders.learned import Learned
from photopsia.retina.decoders.networks import BY_NAME, Network
from photopsia.retina.decoders.prior import NaturalPrior
from photopsia.retina.decoders.regression import LeastSquares, Regression, Ridge
from photopsia.retina.eye.encoder import Encoder


@dataclass(frozen=True)
class Materials:
    """All that a decoder may be made from. None of it comes from test windows.

    `examples` gives the training windows' counts, pictures and photos, to those in `TRAINED`.
    `behind` tells the array that evoked those counts, if one did. `once` is as in `Bayes`.
    """

    eye: Encoder
    prior: NaturalPrior
    examples: Callable[[], tuple[Floats, Grey, np.ndarray]]
    behind: str
    once: bool
    workers: Workers


def _regression(kind: type[Regression], given: Materials) -> Decoder:
    examples = given.examples()
    with given.workers.bar("Fitting the regression", 1):
        return kind().fit(*examples)


def _network(kind: type[Network], given: Materials) -> Decoder:
    network = kind(given.eye, workers=given.workers)
    network.behind = given.behind
    return network.fit(*given.examples())


DECODERS: Mapping[str, Callable[[Materials], Decoder]] = MappingProxyType(
    {
        "least-squares": partial(_regression, LeastSquares),
        "ridge": partial(_regression, Ridge),
        "bayes": lambda given: Bayes(
            given.eye, given.prior, once=given.once, workers=given.workers
        ),
        **{name: partial(_network, kind) for name, kind in BY_NAME.items()},
        "learned": lambda given: Learned(given.eye, workers=given.workers),
    }
)
NAMES = tuple(DECODERS)
REGRESSIONS, NETWORKS = ("least-squares", "ridge"), tuple(BY_NAME)
TRAINED = (*REGRESSIONS, *NETWORKS)
"""The decoders that learn from simulated examples."""
