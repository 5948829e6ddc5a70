"""A user's decoder, made ready: a copy is fitted if it learns, and its percepts are checked."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from photopsia.common.arrays import Floats, Grey
from photopsia.common.errors import InputError
from photopsia.core.stages import Decoder

Examples = tuple[Floats, Grey, np.ndarray]
"""The training patches' counts, their pictures, and the photo that each was cut from."""


def has_fit(decoder: Any) -> bool:
    """Whether a user's decoder learns from examples."""
    return callable(getattr(decoder, "fit", None))


def made_ready(decoder: Any, examples: Callable[[], Examples]) -> Decoder:
    """The user's own object never changes, so one design's training cannot leak into another's."""
    if not has_fit(decoder):
        return _Fixed(getattr(decoder, "predict", decoder))
    fitted, (counts, targets, photos) = copy.deepcopy(decoder), examples()
    if hasattr(fitted, "get_params"):  # scikit-learn takes a row of targets for each example.
        targets = targets.reshape(len(targets), -1).astype(np.float32)
    knows_photos = "photos" in inspect.signature(fitted.fit).parameters
    # Other decoders learn from the same arrays.
    fitted.fit(counts.copy(), targets.copy(), **({"photos": photos} if knows_photos else {}))
    return _Fixed(fitted.predict, learnt_levels=True)


@dataclass(frozen=True, eq=False)
class _Fixed:
    decode: Callable[[Floats], Any]
    learnt_levels: bool = False

    def predict(self, counts: Floats) -> np.ndarray:
        percepts = np.asarray(self.decode(counts.copy()))
        if percepts.dtype.kind not in "iuf":
            raise InputError("A decoder's predict must return an array of levels from 0 to 255.")
        is_fractional = percepts.dtype.kind == "f" and percepts.size and 0 < percepts.max() <= 1
        if is_fractional and not self.learnt_levels:
            raise InputError(
                "The decoder's percepts all lie between 0 and 1. They must be levels from 0 to "
                "255, so multiply them by 255, or return uint8."
            )
        return percepts
