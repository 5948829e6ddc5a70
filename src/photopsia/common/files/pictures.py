"""Pictures as users have them, to 8-bit grey as a viewer would show them."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageCms, UnidentifiedImageError

from photopsia.common.arrays import Floats, Grey
from photopsia.common.errors import InputError
from photopsia.common.files.text import user_path
from photopsia.common.srgb import SRGB_LUMINANCE, to_grey, to_light

PictureSource = str | os.PathLike[str] | Image.Image | ArrayLike

MAX_PIXELS = 120_000_000
_ORIENTATION_TAG, _PHOTOMETRIC_TAG = 274, 262
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
_READ_SUFFIXES = ".jpg .jpeg .jpe .jfif .png .tif .tiff .webp .bmp .gif .pgm .ppm .pbm .jp2 .avif"
_UNREAD_SUFFIXES = ".heic .heif .jxl .dng .cr2 .cr3 .nef .arw .raf .orf .rw2 .psd .svg"
SUFFIXES = frozenset(f"{_READ_SUFFIXES} {_UNREAD_SUFFIXES}".split())
"""What looks like a picture. Those that cannot be read get a message, not silence."""


@dataclass(frozen=True, eq=False)
class Picture:
    """A picture whose size is known. A file's pixels are decoded only on request."""

    name: str
    size: tuple[int, int]
    sha256: str
    _content: Path | Grey

    @classmethod
    def open(cls, source: PictureSource, name: str) -> "Picture":
        """From a path, a Pillow image or an array. An error's message gives only the cause."""
        if isinstance(source, str | os.PathLike):
            path = user_path(source)
            with opened(path) as image, path.open("rb") as file:
                return cls(name, image.size, hashlib.file_digest(file, "sha256").hexdigest(), path)
        grey = _grey(source if isinstance(source, Image.Image) else _array_image(source))
        height, width = grey.shape
        return cls(name, (width, height), hashlib.sha256(grey.tobytes()).hexdigest(), grey)

    @property
    def short_side_px(self) -> int:
        """The shorter of its stored width and height."""
        return min(self.size)

    def grey(self, draft_short_side_px: int | None = None) -> Grey:
        """Upright and whole. With a draft size, a JPEG may decode smaller, but not below it."""
        if not isinstance(self._content, Path):
            return self._content
        with opened(self._content) as image:
            if draft_short_side_px:
                image.draft(None, (draft_short_side_px, draft_short_side_px))
            return _grey(image)

    def shows(self, grey: Grey) -> bool:
        """Whether it has exactly these pixels."""
        with suppress(InputError):
            return sorted(self.size) == sorted(grey.shape) and np.array_equal(self.grey(), grey)
        return False

    def read(self, short_side_px: int) -> Grey:
        """Upright, and scaled so that its short side has this length."""
        grey = self.grey(short_side_px)
        scale = short_side_px / min(grey.shape)
        return resized(grey, (round(grey.shape[0] * scale), round(grey.shape[1] * scale)))


def read_picture(source: PictureSource) -> Grey:
    """A path, Pillow image or array as 8-bit grey luminance, upright, on white."""
    return load_picture(source).grey()


def load_picture(source: PictureSource | Picture) -> Picture:
    """A picture with its pixels decoded. Any error names it."""
    if isinstance(source, Picture):
        return source
    is_path = isinstance(source, str | os.PathLike)
    try:
        picture = Picture.open(source, Path(str(source)).name if is_path else "array")
        return replace(picture, _content=picture.grey())
    except InputError as error:
        raise InputError(f"{source if is_path else 'The picture'}: {error}") from None


def resized(
    grey: Grey, shape: tuple[int, int], box: tuple[float, float, float, float] | None = None
) -> Grey:
    """The picture, or its (left, top, right, bottom) `box`, resampled in linear light."""
    if shape == grey.shape and box is None:
        return grey
    light = Image.fromarray(to_light(grey))
    return to_grey(np.asarray(light.resize(shape[::-1], Image.Resampling.BICUBIC, box=box)))


def png_bytes(grey: Grey) -> bytes:
    """An 8-bit grey PNG file."""
    file = io.BytesIO()
    Image.fromarray(grey).save(file, "PNG")
    return file.getvalue()


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """A picture file. Whatever goes wrong within the block is told as its cause alone."""
    Image.init()
    formats = [name for name in _FORMATS if name in Image.OPEN]
    try:
        # Given a path, Pillow maps the file into memory, which garbles a rotated TIFF.
        with path.open("rb") as file, Image.open(file, formats=formats) as image:
            check_size(*image.size)
            yield image
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_large("it is too large") from None
    except UnidentifiedImageError:
        raise InputError(f"{_why_unidentified(path)}. Save it as PNG or JPEG.") from None
    except Exception as error:  # Decoders raise every kind of error for a damaged file.
        system = getattr(error, "strerror", None)
        raise InputError(f"{system}." if system else f"it is damaged ({error}).") from None


def _why_unidentified(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(4)
    if not start:
        return "the file is empty"
    if start in (b"II*\0", b"MM\0*"):
        return (
            "it is a TIFF with an unsupported pixel format, such as floating-point colour or "
            "CMYK with alpha, or it is damaged"
        )
    if path.suffix.lower() in _UNREAD_SUFFIXES.split():
        return f"{path.suffix[1:].upper()} files are not supported"
    return "it is not a picture in a supported format"


def _too_large(how: str) -> InputError:
    return InputError(f"{how}; the limit is {MAX_PIXELS // 10**6} megapixels. Shrink it.")


def check_size(width: int, height: int) -> None:
    """Refuse more than `MAX_PIXELS`."""
    if width * height > MAX_PIXELS:
        raise _too_large(f"it has {width:,} × {height:,} pixels")


def _array_image(source: ArrayLike) -> Image.Image:
    values = np.asarray(source)
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    shaped = values.ndim == 2 or (values.ndim == 3 and values.shape[2] <= 4)
    if not (shaped and values.size and values.dtype.kind in "biuf"):
        raise InputError(
            "an array must hold numbers in the shape (height, width) or (height, width, 1 to 4 "
            f"channels), not {values.dtype} in {values.shape}."
        )
    check_size(values.shape[1], values.shape[0])
    white = 65535 if values.dtype == np.uint16 else 1 if values.dtype.kind in "bf" else 255
    return Image.fromarray(_levels(values, white))


def _levels(values: np.ndarray, white: int) -> Grey:
    low, high = values.min(), values.max()
    # Resampling and arithmetic leave floats a rounding error outside their range.
    if not (low >= -1e-6 and high <= white + 1e-6):
        raise InputError(
            f"{values.dtype} values must be sRGB from 0 to {white:,}, but these run from "
            f"{low:g} to {high:g}. Rescale them, or use uint8 for 0 to 255."
        )
    if values.dtype == np.uint8:
        return values
    return np.rint(values * np.float32(255 / white)).astype(np.uint8)


def _upright(image: Image.Image) -> Image.Image:
    # Pillow's exif_transpose rewrites all the metadata, and so fails on any odd tag.
    with suppress(Exception):
        return image.transpose(_TURNS[image.getexif()[_ORIENTATION_TAG]])
    return image


def _grey(image: Image.Image) -> Grey:
    image.load()
    white_is_zero = getattr(image, "tag_v2", {}).get(_PHOTOMETRIC_TAG) == 0
    image = _upright(image)
    profile = image.info.get("icc_profile")
    gamma = _own_gamma(image)
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips these modes instead of scaling them.
        values = np.asarray(image)
        # Mode I has no range of its own. It holds 8-bit levels as often as 16-bit ones.
        deep = image.mode != "I" or values.max() > 255
        levels = _levels(values, 1 if image.mode == "F" else 65535 if deep else 255)
        if gamma and deep:
            levels, gamma = _as_srgb(65535, gamma)[values], None
        levels = 255 - levels if white_is_zero else levels
        clear = image.info.get("transparency", -1)
        image = Image.fromarray(np.where(values == clear, np.uint8(255), levels))
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if gamma:
        image = image.point(_as_srgb(255, gamma).tolist() * len(image.getbands()))
    if profile:
        # Viewers ignore a profile that is damaged or does not suit the pixels.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
    if image.mode == "L":
        return np.asarray(image)
    # In strips, since a phone photo in floats takes many times its own memory.
    width, height = image.size
    strips = (image.crop((0, at, width, min(at + 64, height))) for at in range(0, height, 64))
    return np.vstack([to_grey(_luminance(np.asarray(strip.convert("RGB")))) for strip in strips])


def _own_gamma(image: Image.Image) -> float | None:
    """A PNG's gamma, unless a profile overrides it or it is the 1/2.2 that stands for sRGB."""
    gamma = image.info.get("gamma")
    overridden = image.info.get("icc_profile") or "srgb" in image.info
    return gamma if gamma and not overridden and abs(gamma * 2.2 - 1) > 0.05 else None


def _as_srgb(white: int, gamma: float) -> Grey:
    return to_grey(np.linspace(0, 1, white + 1) ** (1 / gamma))


def _luminance(colour: Grey) -> Floats:
    return to_light(colour) @ np.array(SRGB_LUMINANCE, dtype=np.float32)
