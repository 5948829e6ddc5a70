"""Study files in TOML, and the presets that have the same form."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from photopsia.common.errors import InputError, as_list, unknown
from photopsia.common.files.text import decode, read_bytes, user_path
from photopsia.retina.design import SETTINGS
from photopsia.retina.design.array_tables import names_a_file
from photopsia.retina.studies.presets import PRESETS

_PATH_KEYS = ("photos", "mosaic")
_KEYS = (*_PATH_KEYS, "train", "test", "draws", "decoders", "seed", "design", "sweep")


def preset_name(source: object) -> str | None:
    """The preset that `source` names, if it does."""
    return source.lower() if isinstance(source, str) and source.lower() in PRESETS else None


def read_study(source: str | os.PathLike[str], eye: str) -> dict[str, Any]:
    """A preset's or a file's keys. A preset follows `eye`; paths are relative to the file."""
    if preset := preset_name(source):
        return PRESETS[preset](eye)
    path = user_path(source)
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder. To study the photos in it, use --photos {path}.")
    if not path.suffix and not os.path.exists(path):
        raise unknown("preset or study file", str(source), PRESETS)
    text = decode(read_bytes(path, limit_mb=1), path)
    try:
        return _checked(_tidied(tomllib.loads(text)), path.parent)
    except tomllib.TOMLDecodeError as error:
        hint = " Put Windows paths in single quotes." if "\\" in text else ""
        raise InputError(f"{path} is not valid TOML: {error}.{hint}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _tidied(value: Any) -> Any:
    """Keys may be written in any case, and with the hyphens of their command options."""
    if isinstance(value, list):
        return [_tidied(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    tidy = {key.lower().replace("-", "_"): _tidied(item) for key, item in value.items()}
    if len(tidy) < len(value):
        raise InputError(f"One of these keys is given twice: {', '.join(value)}.")
    return tidy


def _beside(folder: Path, given: Any) -> Any:
    if isinstance(given, list):
        return [_beside(folder, one) for one in given]
    return folder / user_path(given) if names_a_file(given) else given


def _checked(study: dict[str, Any], folder: Path) -> dict[str, Any]:
    for key in study:
        if key in SETTINGS:
            raise InputError(f"{key} belongs under [design] or [[sweep]].")
        if key not in _KEYS:
            raise unknown("key", key, _KEYS)
    if not isinstance(study.get("design", {}), Mapping):
        raise InputError("Write the base design as one [design] table.")
    study["sweep"] = as_list(study.get("sweep", []))
    for table in (study.get("design", {}), *study["sweep"]):
        for key in table if isinstance(table, Mapping) else ():
            if key in _KEYS:
                raise InputError(f"{key} belongs at the top of the file, above every [table].")
            if key in SETTINGS and "source" in SETTINGS[key].metadata:
                table[key] = _beside(folder, table[key])
    for key in set(_PATH_KEYS) & set(study):
        if not isinstance(study[key], str):
            raise InputError(f"{key} must be a path in quotes, not {study[key]!r}.")
        study[key] = folder / user_path(study[key])
    return study
