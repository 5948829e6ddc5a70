"""The readout of a person who has lived with an implant: it learns to correct its decoder."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from photopsia.common.arrays import Floats, Grey
from photopsia.core.stages import Decoder
from photopsia.decoders.regression import Ridge

_BLURS_PX = (0, 1, 2, 4, 8)
_PICTURES_FOR_BLURS = 256


class _RidgeOnLevels(Ridge):
    def _targets(self, levels: Grey) -> Floats:
        return levels.astype(np.float32)

    def _grey(self, predicted: Floats) -> Grey:
        return _levels(predicted)


class Relearned:
    """The best mix of blurs of the `healthy` percept, plus a ridge regression of what that misses.

    The examples are as in `Regression.fit`.
    """

    def __init__(
        self, healthy: Decoder, spikes: Floats, pictures: Grey, photos: np.ndarray
    ) -> None:
        self._healthy = healthy
        some = slice(None, None, 1 + len(pictures) // _PICTURES_FOR_BLURS)
        blurs = self._blurs(spikes[some]).reshape(len(_BLURS_PX) + 1, -1).astype(float)
        self._mix = np.linalg.lstsq(blurs @ blurs.T, blurs @ pictures[some].ravel())[0]
        parts = np.array_split(spikes, 1 + len(spikes) // _PICTURES_FOR_BLURS)
        missed = pictures - np.concatenate([self._mixed(part) for part in parts])
        # Regressions take 8-bit pictures, and half the difference of two is one.
        self._ridge = _RidgeOnLevels().fit(spikes, _levels(128 + missed / 2), photos)

    def predict(self, absorptions: ArrayLike) -> Grey:
        """Percepts (..., rows, columns) from spike counts (..., cells)."""
        missed = 2 * (self._ridge.predict(absorptions) - np.float32(128))
        return _levels(self._mixed(absorptions) + missed)

    def _mixed(self, spikes: ArrayLike) -> Floats:
        return np.tensordot(self._mix.astype(np.float32), self._blurs(spikes), 1)

    def _blurs(self, spikes: ArrayLike) -> Floats:
        percepts = self._healthy.predict(spikes).astype(np.float32)
        blurs = [ndimage.gaussian_filter(percepts, px, axes=(-2, -1)) for px in _BLURS_PX]
        return np.array([*blurs, np.ones_like(percepts)])


def _levels(values: Floats) -> Grey:
    return np.rint(np.clip(values, 0, 255)).astype(np.uint8)
