"""Opening a picture file: its format, the picture in it that counts, and what else it holds."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from PIL import Image, UnidentifiedImageError

from photopsia.common.errors import InputError, check_extra

MAX_PIXELS = 120_000_000
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "JPEG2000", "AVIF", "HEIF")
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_READ_SUFFIXES = (
    ".jpg .jpeg .jpe .jfif .mpo .png .apng .tif .tiff .webp .bmp .gif .pgm .ppm .pbm .pnm .jp2 "
    ".j2k .avif .heic .heif .hif"
)
_UNREAD_SUFFIXES = ".jxl .dng .cr2 .cr3 .nef .arw .raf .orf .rw2 .psd .svg"
SUFFIXES = frozenset(f"{_READ_SUFFIXES} {_UNREAD_SUFFIXES}".split())
"""What looks like a picture. Those that cannot be read get a message, not silence."""

_HEAD_BYTES = 2**16
_HEIC_BRAND = re.compile(rb"....ftyp(?:....){0,8}?he[iv][cxms]", re.DOTALL)
# Pillow reads neither a PNG's cICP chunk nor an AVIF's nclx box.
_COLOUR_CODES = {
    "PNG": re.compile(rb"\0\0\0\x04cICP(.)(.)", re.DOTALL),
    "AVIF": re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL),
}
_SUBFILE_TAG, _MP_ENTRIES_TAG = 254, 0xB002


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """A picture file. Whatever goes wrong within the block is told as its cause alone."""
    try:
        # Given a path, Pillow maps the file into memory, which garbles a rotated TIFF.
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            with Image.open(file, formats=_formats_for(head)) as image:
                _pass_previews(image)
                check_size(*image.size)
                _add_colour_codes(image, head)
                yield image
    except InputError, MemoryError:
        raise
    except Image.DecompressionBombError:
        raise _too_large("it is too large") from None
    except UnidentifiedImageError:
        raise InputError(f"{_why_unidentified(path, head)}. Save it as PNG or JPEG.") from None
    except Exception as error:  # Decoders raise every kind of error for a damaged file.
        system = getattr(error, "strerror", None)
        cause = str(error).strip()
        raise InputError(f"{system}." if system else f"it is damaged ({cause}).") from None


def check_size(width: int, height: int) -> None:
    """Refuse more than `MAX_PIXELS`."""
    if width * height > MAX_PIXELS:
        raise _too_large(f"it has {width:,} × {height:,} pixels")


def frame_numbers(image: Image.Image) -> range:
    """The frames that a viewer plays, which are none for a format that does not move."""
    count = getattr(image, "n_frames", 1) if image.format in _ANIMATED else 0
    return range(int(image.info.get("default_image", False)), count)


def cover_notes(image: Image.Image) -> list[str]:
    """Names the still that an animated PNG may hold for programs that cannot play it."""
    covered = frame_numbers(image).start
    return ["its cover picture, which is not part of the animation, is left out."] * covered


def still_notes(image: Image.Image) -> list[str]:
    """Names what is left out when a file is read as one still picture."""
    kind, count = "frames", len(frame_numbers(image))
    if image.format == "MPO":
        # Cameras also put previews and gain maps here, which are not pictures of their own.
        entries = getattr(image, "mpinfo", {})[_MP_ENTRIES_TAG]
        views = sum(entry["Attribute"]["MPType"].startswith("Multi") for entry in entries[1:])
        kind, count = "views", 1 + views
    elif image.format == "TIFF" and getattr(image, "is_animated", False):
        # Pillow cannot count pages past one whose pixel format it does not know.
        return ["only its first page is read."]
    elif image.format == "HEIF" and (count := getattr(image, "n_frames", 1)) > 1:
        return [f"only the main one of its {count:,} pictures is read."]
    return cover_notes(image) + [f"only the first of its {count:,} {kind} is read."] * (count > 1)


def _formats_for(head: bytes) -> list[str]:
    Image.init()
    if _HEIC_BRAND.match(head):
        check_extra("heic", "pillow_heif", "a HEIC picture")
        from pillow_heif import register_heif_opener

        register_heif_opener()
    return [name for name in _FORMATS if name in Image.OPEN]


def _pass_previews(image: Any) -> None:
    """Some TIFFs, and the camera raw files that are built on TIFF, start with a small preview."""
    with suppress(EOFError):
        while image.format == "TIFF" and image.tag_v2.get(_SUBFILE_TAG, 0) & 1:
            image.seek(image.tell() + 1)
        return
    raise InputError(
        "only a preview of it can be read, as with a camera's raw file. Save it as PNG or JPEG."
    )


def _add_colour_codes(image: Image.Image, head: bytes) -> None:
    """Under the key that pillow-heif uses for them."""
    pattern = _COLOUR_CODES.get(image.format or "")
    if pattern and (found := pattern.search(head)):
        primaries, transfer = map(ord, found.groups())
        codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
        image.info["nclx_profile"] = codes
        if image.format == "PNG":  # Here alone, the codes outrank a profile.
            image.info.pop("icc_profile", None)


def _why_unidentified(path: Path, head: bytes) -> str:
    if not head:
        return "the file is empty"
    if path.suffix.lower() in _UNREAD_SUFFIXES.split():
        return f"{path.suffix[1:].upper()} files are not supported"
    if head.startswith((b"II*\0", b"MM\0*")):
        return (
            "it is a TIFF with an unsupported pixel format, such as floating-point colour or "
            "CMYK with alpha, or it is damaged"
        )
    if _HEIC_BRAND.match(head):
        return "it is a HEIC file that is damaged or holds no still picture"
    return "it is not a picture in a supported format"


def _too_large(how: str) -> InputError:
    return InputError(f"{how}; the limit is {MAX_PIXELS // 10**6} megapixels. Shrink it.")
