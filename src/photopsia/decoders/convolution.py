"""A 3 × 3 convolution in NumPy, by Winograd's method (Lavin & Gray 2016).

A tile of 4 × 4 outputs takes 36 products of channels where the plain way takes 144.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from photopsia.common.arrays import Floats

_POINTS = (0, 1, -1, 2, -0.5)
_SPAN = len(_POINTS) + 1
_TILE = _SPAN - 2


def _evaluation(terms: int) -> Floats:
    """From a polynomial's coefficients to its values at the points and at infinity."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


_FROM_PLANES = np.linalg.inv(_evaluation(_SPAN)).T.astype(np.float32, "C")
_FROM_KERNEL = np.kron(_evaluation(3), _evaluation(3)).astype(np.float32)
_TO_TILE = _evaluation(_TILE).T.astype(np.float32, "C")


def convolve(planes: Floats, kernel: Floats) -> Floats:
    """The correlation of (batch, height, width, channels), which are zero beyond the edge."""
    batch, height, width, channels = planes.shape
    down, across = -(-height // _TILE), -(-width // _TILE)
    taps = (_FROM_KERNEL @ kernel.reshape(9, -1)).reshape(_SPAN, _SPAN, channels, -1)
    whole = np.empty((batch, down, _TILE, across, _TILE, kernel.shape[-1]), np.float32)
    rows = np.zeros((batch, _SPAN, across * _TILE + 2, channels), np.float32)
    inside = rows[:, :, 1 : width + 1].reshape(batch, _SPAN, -1, copy=False)
    spans = sliding_window_view(rows, _SPAN, axis=2)[:, :, ::_TILE].swapaxes(-1, -2)
    tiles = np.empty((_SPAN, _SPAN, batch, across, channels), np.float32)
    # One row of tiles at a time stays in the processor's cache.
    for at in range(down):
        top = at * _TILE - 1
        given = planes[:, max(top, 0) : top + _SPAN]
        weights = _FROM_PLANES[:, max(-top, 0) :][:, : given.shape[1]]
        np.matmul(weights, given.reshape(*given.shape[:2], -1), out=inside)
        np.matmul(_FROM_PLANES, spans, out=tiles.transpose(2, 0, 3, 1, 4))
        products = tiles.reshape(_SPAN, _SPAN, -1, channels) @ taps
        halfway = _TO_TILE @ products.reshape(_SPAN, _SPAN, -1).swapaxes(0, 1)
        halfway = halfway.reshape(_SPAN, _TILE, batch, across, -1)
        np.matmul(_TO_TILE, halfway.transpose(2, 1, 3, 0, 4), out=whole[:, at])
    return whole.reshape(batch, down * _TILE, across * _TILE, -1)[:, :height, :width]
