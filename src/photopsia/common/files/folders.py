"""Result folders: checked before the work, and written so that a failure loses nothing."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from photopsia import __version__
from photopsia.common.build import code_digest
from photopsia.common.errors import InputError
from photopsia.common.files.text import read_bytes, user_path

RECORD = "run.json"
DESIGNS, ASIDE = "designs", ".writing-"
FORMAT_VERSION = 1
MAX_JSON_MB = 100
_MIN_FREE_BYTES = 4 * 2**20

Content = bytes | Callable[[BinaryIO], object]
"""A file's bytes, or what writes them. Files are written in their order."""


def run_record(
    command: str, settings: Mapping[str, Any], inputs: Mapping[str, Any]
) -> dict[str, Any]:
    """All that decides a run's results."""
    return {
        "format": FORMAT_VERSION,
        "photopsia": __version__,
        "code": code_digest(),
        "command": command,
        "settings": dict(settings),
        "inputs": dict(inputs),
    }


def json_bytes(value: object) -> bytes:
    """An indented JSON file."""
    return (json.dumps(value, indent=2) + "\n").encode()


def read_json(path: Path) -> Any:
    """Damage of any kind is a `ValueError`."""
    try:
        return json.loads(read_bytes(path, MAX_JSON_MB))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def earlier_record(folder: Path) -> dict[str, Any] | None:
    """The record of the results in a folder, if it holds any of photopsia's."""
    try:
        record = read_json(folder / RECORD)
    except ValueError:
        return None
    names = record.get("files") if isinstance(record, dict) and "photopsia" in record else None
    return record if isinstance(names, list) and all(isinstance(n, str) for n in names) else None


def holds_run(path: str | os.PathLike[str], record: Mapping[str, Any]) -> bool:
    """Whether a folder holds all the files of this very run."""
    folder = user_path(path)
    earlier = earlier_record(folder)
    return (
        earlier is not None
        and not earlier.get("failed")
        and all(earlier.get(key) == value for key, value in json.loads(json_bytes(record)).items())
        and all(os.path.isfile(folder / name) for name in earlier["files"])
    )


def with_record(files: Mapping[str, Content], record: Mapping[str, Any]) -> dict[str, Content]:
    """A run's files, and last its record."""
    return {**files, RECORD: json_bytes({**record, "files": list(files)})}


def check_writable(path: str | os.PathLike[str], names: Collection[str], force: bool) -> None:
    """Refuse a folder that cannot take a run's files, or where they would replace others."""
    _check(user_path(path), (*names, RECORD), force)


def check_file_writable(path: str | os.PathLike[str], force: bool) -> None:
    """`check_writable` for one CSV file."""
    file = user_path(path)
    if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".tsv"):
        raise InputError(f"{file}: results are written as CSV. End the name with .csv.")
    _check(file.parent, [file.name], force)


def write_results(
    path: str | os.PathLike[str],
    files: Mapping[str, Content],
    record: Mapping[str, Any],
    force: bool,
) -> Path:
    """Write a run's files and its record to a folder."""
    with claimed(user_path(path)):
        check_writable(path, files, force)
        folder = user_path(path)
        earlier = earlier_record(folder) or {}
        write_atomically(folder, with_record(files, record))
        # What the replaced run wrote would pass for this one's. A trained network is worth keeping.
        replaced = earlier["files"] if earlier.get("command") == record["command"] else ()
        for file in folder.iterdir():
            if file.name in replaced and file.name not in files and file.suffix != ".npz":
                with _writing(folder):
                    file.unlink()
    return user_path(path)


@contextmanager
def claimed(folder: Path, create: bool = False) -> Iterator[None]:
    """Keep other runs out of a folder that has a study's designs. A kill frees it."""
    if not (create or os.path.isdir(folder / DESIGNS)):
        yield
        return
    from filelock import FileLock, Timeout

    with _writing(folder):
        (folder / DESIGNS).mkdir(parents=True, exist_ok=True)
        lock = FileLock((folder / DESIGNS / ".lock").resolve(), timeout=0, is_singleton=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is writing to {folder}. Wait, or choose another -o."
            ) from None
    try:
        yield
    finally:
        lock.release()


def write_file(path: str | os.PathLike[str], content: bytes, force: bool) -> Path:
    """Write one CSV file."""
    check_file_writable(path, force)
    file = user_path(path)
    write_atomically(file.parent, {file.name: content})
    return file


def _check(folder: Path, names: Collection[str], force: bool) -> None:
    with _writing(folder):
        existing = next(path for path in (folder, *folder.parents, Path()) if path.exists())
        if not existing.is_dir():
            raise InputError(f"{existing} is a file, so {folder} cannot be a folder for results.")
        for file in (folder / name for name in names):
            if file.exists() and not file.is_file():
                raise InputError(f"{file} is not a plain file. Choose another place with -o.")
            if not force and file.exists():
                raise InputError(
                    f"{file} already exists. Choose another place with -o, or replace the "
                    "earlier results with --force (force=True in Python)."
                )
        if not os.access(existing, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write to {existing}: permission denied.")
        if shutil.disk_usage(existing).free < _MIN_FREE_BYTES:
            raise InputError(f"Cannot write to {folder}: the disk is full.")


def write_atomically(folder: Path, files: Mapping[str, Content]) -> None:
    """Write every file aside, and move them into place only when all are whole."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=ASIDE, dir=folder) as aside:
            for number, (name, content) in enumerate(files.items()):
                (folder / name).parent.mkdir(exist_ok=True)
                with Path(aside, str(number)).open("wb") as file:
                    file.write(content) if isinstance(content, bytes) else content(file)
                    file.flush()
                    os.fsync(file.fileno())
            for number, name in enumerate(files):
                Path(aside, str(number)).replace(folder / name)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from None
