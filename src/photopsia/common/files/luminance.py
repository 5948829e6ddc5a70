"""Decoded pixels, to 8-bit grey as a viewer would show them."""

import io
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from PIL import Image, ImageCms

from photopsia.common.arrays import Floats, Grey
from photopsia.common.colour_spaces import ColourSpace
from photopsia.common.files import sample_ranges
from photopsia.common.srgb import to_grey, to_light

_ORIENTATION_TAG = 274
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_STRIP_ROWS = 64
# A large picture is first averaged in whole blocks, to no less than so many times its final size.
_REDUCING_GAP = 3


def grey_of(image: Image.Image, zoom: float = 1) -> Grey:
    """Upright, on white, and scaled by `zoom`."""
    image.load()
    colour, space = _managed(image)

    def light(rows: slice) -> Floats:
        strip = colour.crop((0, rows.start, colour.width, rows.stop))
        if strip.mode == "L" and space == ColourSpace():
            return to_light(np.asarray(strip))
        return space.luminance(np.asarray(strip.convert("RGBA" if "A" in strip.mode else "RGB")))

    if colour.mode == "L" and space == ColourSpace() and zoom == 1:
        grey = np.asarray(colour)
    else:
        grey = grey_by_strips(light, colour.size[::-1], scaled(colour.size[::-1], zoom))
    # Pillow's exif_transpose rewrites all the metadata, and so fails on any odd tag.
    with suppress(Exception):
        turn = _TURNS[image.getexif()[_ORIENTATION_TAG]]
        return np.asarray(Image.fromarray(grey).transpose(turn))
    return grey


def scaled(shape: tuple[float, ...], zoom: float) -> tuple[int, int]:
    """Rows and columns, at least one of each."""
    rows, columns = (max(round(side * zoom), 1) for side in shape)
    return rows, columns


def grey_by_strips(
    light: Callable[[slice], Floats], stored: tuple[int, int], shape: tuple[int, int]
) -> Grey:
    """From the `light` of some rows at a time, since colour in floats takes much memory."""
    starts = range(0, stored[0], _STRIP_ROWS)
    strips = [slice(start, min(start + _STRIP_ROWS, stored[0])) for start in starts]
    if shape == stored:
        return np.vstack([to_grey(light(rows)) for rows in strips])
    whole = Image.new("F", stored[::-1], None)
    for rows in strips:
        whole.paste(Image.fromarray(light(rows)), (0, rows.start))
    small = whole.resize(shape[::-1], Image.Resampling.BICUBIC, reducing_gap=_REDUCING_GAP)
    return to_grey(np.asarray(small))


def _managed(image: Image.Image) -> tuple[Image.Image, ColourSpace]:
    """With its range, gamma and profile applied, and the space that its levels are then in."""
    profile, codes = image.info.get("icc_profile"), image.info.get("nclx_profile")
    gamma, alpha = _own_gamma(image), None
    if image.mode.startswith(("I", "F")):
        image, gamma = Image.fromarray(sample_ranges.deep_levels(image, gamma)), None
    else:
        sample_ranges.check_colour_range(image)
    if image.has_transparency_data:
        in_grey = Image.getmodebase(image.mode) == "L" and image.mode != "PA"
        layers = image.convert("LA" if in_grey else "RGBA")
        image, alpha = layers.convert("L" if in_grey else "RGB"), layers.getchannel("A")
    elif image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if gamma:
        levels = sample_ranges.as_levels(np.arange(256), 0, 255, gamma)
        image = image.point(levels.tolist() * len(image.getbands()))
    if profile:
        # Viewers ignore a profile that is damaged or does not suit the pixels.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
    if alpha:
        image.putalpha(alpha)
    if profile or not codes:
        return image, ColourSpace()
    return image, ColourSpace(codes["color_primaries"], codes["transfer_characteristics"])


def _own_gamma(image: Image.Image) -> float | None:
    """A PNG's gamma, unless a profile overrides it or it is the 1/2.2 that stands for sRGB."""
    gamma = image.info.get("gamma")
    overridden = image.info.get("icc_profile") or {"srgb", "nclx_profile"} & set(image.info)
    return gamma if gamma and not overridden and abs(gamma * 2.2 - 1) > 0.05 else None
