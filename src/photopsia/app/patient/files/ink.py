"""What to draw, from a picture or a letter: ink from 0 to 1 on a small grid, with row 0 on top."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from photopsia.common.arrays import Floats, Grey
from photopsia.common.errors import InputError

INKS = ("auto", "light", "dark")
CELLS = 64

# Less contrast than this, in sRGB levels, is a scanner's or a JPEG's noise.
_LEAST_CONTRAST = 16
_PLAIN_SHARE = 0.75
_WORKING_PX = 4 * CELLS
_FAINT = 0.15
_MAX_LETTERS = 8


def ink_of(grey: Grey, ink: str, outline: bool, notes: list[str]) -> tuple[Floats, str]:
    """The ink, and whether it was light or dark. `auto` takes the border to be the background."""
    background = 0 if ink == "light" else 255
    if ink == "auto":
        border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]).astype(int)
        background = int(np.median(border))
        ink, other = ("light", "dark") if _stands_out(grey, background) > 0 else ("dark", "light")
        if not outline and np.mean(np.abs(border - background) < _LEAST_CONTRAST) < _PLAIN_SHARE:
            notes.append(
                f"The picture has no plain border to show its background. Its {ink} parts are "
                f"drawn; --ink {other} draws the others."
            )
    contrast = (np.arange(256) - background) * (1 if ink == "light" else -1)
    contrast = np.where(contrast >= _LEAST_CONTRAST, contrast, 0)
    if outline:
        smooth = _fitted(grey, _WORKING_PX)
        edges = ndimage.gaussian_gradient_magnitude(smooth, 3)
        # A step of height h has a greatest slope of h / (σ √2π).
        values = np.where(edges * 3 * np.sqrt(2 * np.pi) >= _LEAST_CONTRAST, edges, 0)
    else:
        values = np.asarray(Image.fromarray(grey).point(contrast.tolist()))
    return _full_strength(_fitted(values, CELLS)), ink


def letter_picture(text: str) -> Grey:
    """Some letters, light on dark and without a margin."""
    from matplotlib import ft2font, get_data_path

    path = str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    if not (isinstance(text, str) and 1 <= len(text) <= _MAX_LETTERS):
        raise InputError(f"letter must be from 1 to {_MAX_LETTERS} characters, not {text!r}.")
    for character in text:
        if not ft2font.FT2Font(path).get_char_index(ord(character)):
            raise InputError(f"The font has no {character!r}. Give a picture of it instead.")
    font = ImageFont.truetype(path, _WORKING_PX)
    image = Image.new("L", (2 * _WORKING_PX * (len(text) + 1), 2 * _WORKING_PX))
    ImageDraw.Draw(image).text((_WORKING_PX, _WORKING_PX // 2), text, 255, font)
    return np.asarray(image.crop(image.getbbox()))


def _stands_out(grey: Grey, background: int) -> float:
    """Positive if more stands out above the background than below it."""
    gap = np.arange(256) - background
    counts = np.array(Image.fromarray(grey).histogram())
    return float(counts @ np.where(np.abs(gap) >= _LEAST_CONTRAST, gap, 0))


def _fitted(values: np.ndarray, long_side: int) -> Floats:
    """Averaged over boxes, so that no thin line falls between two samples."""
    size = np.maximum(np.rint(np.array(values.shape) * long_side / max(values.shape)), 1)
    image = Image.fromarray(values).convert("F")
    resized = image.resize((int(size[1]), int(size[0])), Image.Resampling.BOX)
    return np.asarray(resized, dtype=float)


def _full_strength(values: Floats) -> Floats:
    """Scaled so that half of the ink is at full strength, however thin or faint its lines are."""
    ordered = np.sort(values, axis=None)
    if ordered[-1] <= 0:
        return values
    scaled = values / ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)]
    return np.where(scaled >= _FAINT, np.minimum(scaled, 1), 0)
