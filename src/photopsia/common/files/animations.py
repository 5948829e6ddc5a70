"""The frames of an animated picture, as a viewer plays them."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from PIL import Image
from PIL.PngImagePlugin import Blend, Disposal

from photopsia.common.files.picture_formats import frame_numbers

UNTIMED_S = Fraction(1, 10)
"""Browsers show a frame this long if it has no time, or in a GIF less than `SHORTEST_GIF_S`."""
SHORTEST_GIF_S = Fraction(2, 100)


def first_frame(image: Image.Image) -> Image.Image:
    """The picture itself, unless that is only the cover of an animation."""
    return next(played(image))[0] if frame_numbers(image).start else image


def played(image: Image.Image) -> Iterator[tuple[Image.Image, Fraction]]:
    """Each frame, which lasts only until the next is asked for, and its duration in seconds."""
    layered = image.format == "PNG" and image.has_transparency_data and image.mode != "I;16"
    canvas = Image.new("RGBA", image.size) if layered else None
    for number in frame_numbers(image):
        image.seek(number)
        frame = _drawn_on(canvas, image) if canvas else image
        frame.load()
        duration = Fraction(image.info.get("duration") or 0).limit_denominator() / 1000
        too_short = image.format == "GIF" and duration < SHORTEST_GIF_S
        yield frame, UNTIMED_S if too_short or not duration else duration


def _drawn_on(canvas: Image.Image, png: Any) -> Image.Image:
    """Pillow would draw the first frame over the cover, and blend opacity as if it were colour."""
    png.blend_op = Blend.OP_SOURCE
    box, frame = png.info["bbox"], canvas.copy()
    layer = png.convert("RGBA").crop(box)
    if png.info["blend"] == Blend.OP_OVER:
        frame.alpha_composite(layer, box[:2])
    else:
        frame.paste(layer, box)
    if png.info["disposal"] == Disposal.OP_NONE:
        canvas.paste(frame)
    elif png.info["disposal"] == Disposal.OP_BACKGROUND:
        canvas.paste((0, 0, 0, 0), box)
    frame.info = {key: value for key, value in png.info.items() if key != "transparency"}
    return frame.convert("LA") if png.mode in ("L", "LA") else frame
