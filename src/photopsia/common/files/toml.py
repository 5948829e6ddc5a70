"""TOML files as people type them."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from photopsia.common.errors import InputError
from photopsia.common.files.text import decode, read_bytes

MAX_TOML_MB = 1
SINGLE_QUOTES = " Put Windows paths in single quotes."
_HINTS = {
    "\\": SINGLE_QUOTES,
    "“”„«»\u2018’": " Replace curly quotes with straight ones.",
    "\u00a0\u3000": " Replace no-break and wide spaces with plain ones.",
}


def read_toml[Meaning](path: Path, interpret: Callable[[dict[str, Any]], Meaning]) -> Meaning:
    """What `interpret` makes of a file's content. Any mistake names the file."""
    text = decode(read_bytes(path, MAX_TOML_MB), path)
    try:
        return interpret(tomllib.loads(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ValueError as error:
        hints = "".join(hint for marks, hint in _HINTS.items() if set(marks) & set(text))
        raise InputError(f"{path} is not valid TOML: {error}.{hints}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None


def tidy_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys may be written in any case, and with the hyphens of their command options."""
    tidy = {key.lower().replace("-", "_"): item for key, item in table.items()}
    if len(tidy) < len(table):
        raise InputError(f"One of these keys is given twice: {', '.join(table)}.")
    return tidy
