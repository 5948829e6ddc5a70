"""Putting new files in a folder, so that it holds all of the old or all of the new."""

import os
import shutil
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from photopsia.common.errors import InputError

ASIDE = ".writing-"

Content = bytes | Callable[[BinaryIO], object]
"""A file's bytes, or what writes them. Files are written in their order."""


def write_atomically(
    folder: Path, files: Mapping[str, Content], removed: Collection[str] = ()
) -> None:
    """Write every file aside, and only then put them in place of the old and the `removed` ones.

    The last file lists the others. It changes after the old have gone and before the new come, so
    even a kill never leaves it beside a file of another run.
    """
    # Not a temporary folder, whose files would keep its private permissions on Windows.
    aside = folder / f"{ASIDE}{uuid.uuid4().hex[:12]}"
    with writing(folder):
        aside.mkdir(parents=True)
        try:
            for number, (name, content) in enumerate(files.items()):
                (folder / name).parent.mkdir(exist_ok=True)
                with (aside / f"new-{number}").open("wb") as file:
                    file.write(content) if isinstance(content, bytes) else content(file)
                    file.flush()
                    os.fsync(file.fileno())
            _swap(folder, aside, list(files), removed)
        except BaseException:
            # Old files that could not be moved back stay there.
            if not any(aside.glob("old-*")):
                shutil.rmtree(aside, ignore_errors=True)
            raise
        shutil.rmtree(aside, ignore_errors=True)


def _swap(folder: Path, aside: Path, names: list[str], removed: Collection[str]) -> None:
    *coming, last = ((aside / f"new-{at}", folder / name) for at, name in enumerate(names))
    old = [folder / name for name in (*names[:-1], *removed) if os.path.lexists(folder / name)]
    going = [(file, aside / f"old-{at}-{file.name}") for at, file in enumerate(old)]
    if listed := last[1].exists() and bool(coming or going):
        shutil.copy2(last[1], aside / "listing")
    done: list[tuple[Path, Path]] = []
    try:
        # Windows refuses this for a file that is open in a spreadsheet. Nothing has changed yet.
        for source in old:
            source.replace(target := source)
        for source, target in (*going, last, *coming):
            source.replace(target)
            done.append((source, target))
    except BaseException as error:
        for move in reversed(done):
            if move == last and listed:
                (aside / "listing").replace(last[1])
            else:
                move[1].replace(move[0])
        if isinstance(error, OSError):
            file = source if source in old else target
            raise InputError(
                f"Cannot replace {file}: {error.strerror or error}. If another program has it "
                "open, close it there. Nothing was changed."
            ) from None
        raise


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """The system's reason for a failure becomes a message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from None
