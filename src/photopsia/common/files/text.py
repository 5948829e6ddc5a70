"""Reading a user's file, with a clear message where that fails."""

import os
from pathlib import Path

import charset_normalizer

from photopsia.common.errors import InputError


def user_path(given: str | os.PathLike[str]) -> Path:
    """A path with ~ expanded. An empty one is a slip, not the current folder."""
    if given == "":
        raise InputError("A path is empty.")
    return Path(os.path.expanduser(given))


def read_bytes(path: Path, limit_mb: int) -> bytes:
    """A file's content, if it is within the limit."""
    try:
        with path.open("rb") as file:
            content = file.read(limit_mb * 10**6 + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(content) > limit_mb * 10**6:
        raise InputError(f"{path} is larger than the limit of {limit_mb} MB.")
    return content


def decode(content: bytes, name: object) -> str:
    """Text as editors and spreadsheets save it."""
    encodings = ["ascii", "utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1).best()
    if match is None:
        raise InputError(f"{name} is not a text file. Save it as UTF-8.")
    return str(match)
