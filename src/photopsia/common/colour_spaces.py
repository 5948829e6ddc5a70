"""Luminance from the levels of a colour space that a file names by its ITU-T H.273 codes."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.srgb import SRGB_LUMINANCE, decode_srgb

_GAMMA_28, _LINEAR, _SRGB, _PQ, _HLG = 5, 8, 13, 16, 18
# The share of red, green and blue in luminance, for BT.2020 and Display P3.
_WIDE_LUMINANCE = {9: (0.2627, 0.6780, 0.0593), 12: (0.2290, 0.6917, 0.0793)}
# In cd/m²: HDR's reference white (ITU-R BT.2408), and the peaks of PQ and HLG (BT.2100).
_REFERENCE_WHITE, _PQ_PEAK, _HLG_PEAK = 203, 10_000, 1_000
_HLG_SYSTEM_GAMMA = 1.2


@dataclass(frozen=True)
class ColourSpace:
    """By default sRGB, which also stands for ordinary video, as it does in browsers."""

    primaries: int = 1
    transfer: int = _SRGB

    @property
    def needs_16_bits(self) -> bool:
        """Whether 8-bit levels would be coarser than sRGB's."""
        return self.transfer in (_LINEAR, _PQ, _HLG)

    def luminance(self, levels: np.ndarray) -> Floats:
        """As a share of white, from uint8 or uint16 (..., RGB or RGBA), shown on white."""
        white = np.iinfo(levels.dtype).max
        if levels.shape[-1] == 4:
            opacity = levels[..., 3:] / np.float32(white)
            levels = np.rint(white - opacity * (white - levels[..., :3])).astype(levels.dtype)
        shares = np.array(_WIDE_LUMINANCE.get(self.primaries, SRGB_LUMINANCE), np.float32)
        light = _light_of_levels(self.transfer, white).take(levels) @ shares
        if self.transfer == _PQ:
            return _tone_mapped(_PQ_PEAK * light)
        if self.transfer == _HLG:
            return _tone_mapped(_HLG_PEAK * light**_HLG_SYSTEM_GAMMA)
        return light


@cache
def _light_of_levels(transfer: int, white: int) -> Floats:
    signal = np.arange(white + 1) / white
    light: Floats
    if transfer == _PQ:
        root = signal ** (32 / 2523)
        light = (np.maximum(root - 107 / 128, 0) / ((2413 - 2392 * root) / 128)) ** (8192 / 1305)
    elif transfer == _HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper)
    elif transfer in (_GAMMA_28, _LINEAR):
        light = signal ** (2.8 if transfer == _GAMMA_28 else 1)
    else:
        light = decode_srgb(signal)
    return light.astype(np.float32)


def _tone_mapped(candelas: Floats) -> Floats:
    """Linear up to half of reference white. Above, an assumed hyperbola keeps highlights apart."""
    light = candelas / _REFERENCE_WHITE
    return np.where(light <= 0.5, light, 1 - 0.25 / np.maximum(light, 0.5))
