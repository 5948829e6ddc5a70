"""Result folders: checked before the work, and written so that a failure loses nothing."""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from photopsia import __version__
from photopsia.common.build import code_digest
from photopsia.common.errors import InputError
from photopsia.common.files.replacing import Content as Content
from photopsia.common.files.replacing import write_atomically, writing
from photopsia.common.files.text import read_bytes, user_path

RECORD = "run.json"
DESIGNS = "designs"
FORMAT_VERSION = 1
MAX_JSON_MB = 100
_MIN_FREE_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Protection:
    """What not even `force` replaces: a run's own inputs, and tables of a person's answers."""

    inputs: tuple[Path, ...] = ()
    holds_answers: Callable[[Path], bool] | None = None

    def reason(self, file: Path) -> str | None:
        """Why an existing file must stay, if it must."""
        for source in self.inputs:
            with suppress(OSError, ValueError):
                if file.samefile(source):
                    return "is an input of this run"
        if self.holds_answers and self.holds_answers(file):
            return "may hold a person's answers"
        return None


_UNPROTECTED = Protection()


def paths_among(*given: object) -> tuple[Path, ...]:
    """The arguments, and the items of lists among them, that could be paths."""
    items = (x for one in given for x in (one if isinstance(one, list | tuple) else [one]))
    paths = (user_path(x) for x in items if isinstance(x, str | os.PathLike) and x != "")
    return tuple(path.absolute() for path in paths)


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


def check_writable(
    path: str | os.PathLike[str],
    names: Collection[str],
    force: bool,
    protection: Protection = _UNPROTECTED,
) -> None:
    """Refuse a folder that cannot take a run's files, or where they would replace others."""
    folder = user_path(path)
    _check(folder, (*names, RECORD), force, protection, _writers(folder))


def check_file_writable(
    path: str | os.PathLike[str], force: bool, protection: Protection = _UNPROTECTED
) -> None:
    """`check_writable` for one file."""
    file = user_path(path)
    if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".tsv"):
        raise InputError(f"{file}: results are written as CSV. End the name with .csv.")
    _check(file.parent, [file.name], force, protection, [file.name])


def write_results(
    path: str | os.PathLike[str],
    files: Mapping[str, Content],
    record: Mapping[str, Any],
    force: bool,
    protection: Protection = _UNPROTECTED,
    outdated: Iterable[str] = (),
) -> Path:
    """Write a run's files and its record to a folder.

    What earlier runs of its command and of the `outdated` commands wrote there is removed, since
    it would pass for this run's. A trained network is worth keeping.
    """
    folder, commands = user_path(path), (record["command"], *outdated)
    with claimed(folder):
        check_writable(path, files, force, protection)
        writers = _writers(folder)
        with writing(folder):
            there = {file.name for file in folder.glob("*") if file.is_file()} - {*files, RECORD}
        others = {name: command for name, command in writers.items() if name in there}
        stale = [
            name
            for name, command in others.items()
            if command in commands
            and not (name.endswith(".npz") or protection.reason(folder / name))
        ]
        kept = {name: command for name, command in others.items() if name not in stale}
        whole = with_record(files, {**record, "earlier_files": kept} if kept else record)
        write_atomically(folder, whole, stale)
    return folder


def _writers(folder: Path) -> dict[str, object]:
    """The command that wrote each file that the folder's record vouches for."""
    record = earlier_record(folder)
    if record is None:
        return {}
    kept = record.get("earlier_files")
    own = dict.fromkeys([*record["files"], RECORD], record.get("command"))
    return (kept if isinstance(kept, dict) else {}) | own


@contextmanager
def claimed(folder: Path, create: bool = False) -> Iterator[None]:
    """Keep other runs out of a folder that has a study's designs. A kill frees it."""
    if not (create or os.path.isdir(folder / DESIGNS)):
        yield
        return
    from filelock import FileLock, Timeout

    with writing(folder):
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


def write_file(
    path: str | os.PathLike[str], content: bytes, force: bool, protection: Protection = _UNPROTECTED
) -> Path:
    """Write one file."""
    check_file_writable(path, force, protection)
    file = user_path(path)
    write_atomically(file.parent, {file.name: content})
    return file


def _is_there(path: Path) -> bool:
    """Unlike `Path.exists`, it raises the system's error for a name that cannot be looked up."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


def _check(
    folder: Path,
    names: Collection[str],
    force: bool,
    protection: Protection,
    replaceable: Collection[str],
) -> None:
    elsewhere = "Choose another place with -o"
    with writing(folder):
        existing = next(path for path in (folder, *folder.parents, Path()) if _is_there(path))
        if not existing.is_dir():
            raise InputError(f"{existing} is a file, so {folder} cannot be a folder for results.")
        there = {name: folder / name for name in names if _is_there(folder / name)}
        for name, file in there.items():
            if not file.is_file():
                raise InputError(f"{file} is not a plain file. {elsewhere}.")
            if reason := protection.reason(file):
                raise InputError(f"{file} {reason}, so it is never replaced. {elsewhere}.")
            if name not in replaceable:
                raise InputError(
                    f"{file} already exists, and no earlier run there recorded it in {RECORD}, so "
                    f"it is never replaced. {elsewhere}, or move it away."
                )
        for file in () if force else there.values():
            raise InputError(
                f"{file} already exists. {elsewhere}, or replace the earlier results with --force "
                "(force=True in Python)."
            )
        if not os.access(existing, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write to {existing}: permission denied.")
        if shutil.disk_usage(existing).free < _MIN_FREE_BYTES:
            raise InputError(f"Cannot write to {folder}: the disk is full.")
