"""Which stored values mean black and white, and so the 8-bit levels of deeper pictures."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from PIL import Image

from photopsia.common.arrays import Grey
from photopsia.common.errors import InputError
from photopsia.common.srgb import to_grey

_BITS_TAG, _PHOTOMETRIC_TAG, _MAX_TAG, _FORMAT_TAG = 258, 262, 281, 339
_SIGNED_MIN_TAG, _SIGNED_MAX_TAG = 340, 341
_SIGNED = 2
# Resampling and arithmetic leave floats a rounding error outside their range.
_ROUNDING = 1e-6


def as_levels(values: np.ndarray, black: float, white: float, gamma: float | None = None) -> Grey:
    """8-bit sRGB. Values outside the range are refused. `gamma` is a PNG's, if it is not sRGB."""
    if not _holds(values, black, white):
        raise InputError(
            f"{values.dtype} values must be sRGB from {black:,} to {white:,}, but these run from "
            f"{values.min():g} to {values.max():g}. Rescale them, or use uint8 for 0 to 255."
        )
    if values.dtype == np.uint8 and not gamma:
        return values
    shares = np.subtract(values, black, dtype=np.float32)
    shares /= white - black
    return to_grey(shares ** (1 / gamma)) if gamma else np.rint(255 * shares).astype(np.uint8)


def deep_levels(image: Image.Image, gamma: float | None) -> Grey:
    """For grey of more than 8 bits, which Pillow's own conversion clips instead of scaling."""
    tags, stored = _tags(image), np.asarray(image)
    unsigned = image.mode == "I" and tags and _first(tags, _FORMAT_TAG) != _SIGNED
    values = stored.view(np.uint32) if unsigned else stored
    ranges = list(_ranges(image))
    black, white = next((ends for ends in ranges if _holds(values, *ends)), ranges[-1])
    levels = as_levels(values, black, white, gamma)
    levels = 255 - levels if tags.get(_PHOTOMETRIC_TAG) == 0 else levels
    clear = image.info.get("transparency")
    return levels if clear is None else np.where(values == clear, np.uint8(255), levels)


def check_colour_range(image: Image.Image) -> None:
    """Pillow keeps the upper 8 bits of 16-bit colour, which is too few if the top ones are idle."""
    tags = _tags(image)
    white = _sensor_white(tags) if _first(tags, _BITS_TAG) == 16 else None
    if white and white < 65535 and np.asarray(image)[..., :3].max() <= white >> 8:
        raise InputError(
            f"it is a colour TIFF that uses {white.bit_length()} of its 16 bits, which is not "
            "supported. Save it in grey, or with its full range."
        )


def range_notes(image: Image.Image) -> list[str]:
    """Names the range that is assumed where a picture states none."""
    if not _unranged(image) or _SIGNED_MAX_TAG in _tags(image):
        return []
    return [
        "its 32-bit integers state no range, so white is taken as the first of 255, 65,535 and "
        "the largest such integer that no pixel exceeds."
    ]


def _ranges(image: Image.Image) -> Iterator[tuple[float, float]]:
    """Black and white, the likeliest first. Writers leave tags that their pixels contradict."""
    tags = _tags(image)
    if image.mode == "F":
        yield 0, 1
    black, white = (_first(tags, tag) for tag in (_SIGNED_MIN_TAG, _SIGNED_MAX_TAG))
    if white is not None and white > (black or 0) and not image.mode.startswith("I;16"):
        yield black or 0, white
    if image.mode == "F":
        return
    if sensor_white := _sensor_white(tags):
        yield 0, sensor_white
    if _unranged(image):
        yield from ((0, 255), (0, 65535))
    # Pillow stretches Netpbm and JPEG 2000 to 16 bits, but leaves a TIFF's values as they are.
    bits = _first(tags, _BITS_TAG) or (31 if _unranged(image) else 16)
    yield 0, 2 ** (bits - (_first(tags, _FORMAT_TAG) == _SIGNED)) - 1


def _unranged(image: Image.Image) -> bool:
    """Such pictures hold 8-bit or 16-bit levels far more often than 32-bit ones."""
    return image.mode == "I" and image.format != "PPM" and _first(_tags(image), _BITS_TAG) != 16


def _sensor_white(tags: Mapping[int, Any]) -> int | None:
    """A largest value such as 4,095. Any other is only a statistic of the pixels."""
    largest = _first(tags, _MAX_TAG) or _first(tags, _SIGNED_MAX_TAG)
    return int(largest) if largest in [2**bits - 1 for bits in range(8, 17)] else None


def _holds(values: np.ndarray, black: float, white: float) -> bool:
    return bool(values.min() >= black - _ROUNDING and values.max() <= white + _ROUNDING)


def _tags(image: Image.Image) -> Mapping[int, Any]:
    return getattr(image, "tag_v2", {})


def _first(tags: Mapping[int, Any], tag: int) -> Any:
    value = tags.get(tag)
    return value[0] if isinstance(value, tuple) else value
