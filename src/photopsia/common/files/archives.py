"""Files of plain arrays (.npz), which may have been damaged or edited since they were written."""

import zipfile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from photopsia.common.errors import InputError
from photopsia.common.files.text import reading

MAX_ARRAYS_MB = 2000


def check_unpacked(archive: zipfile.ZipFile, name: object, limit_mb: int) -> None:
    """A small archive can unpack to more than there is memory."""
    if sum(part.file_size for part in archive.infolist()) > limit_mb * 10**6:
        raise InputError(f"{name} unpacks to more than the limit of {limit_mb:,} MB.")


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """All of a file's arrays. Damage of any kind is a `ValueError` that gives the cause alone."""
    with reading(path) as file:
        try:
            return _arrays(file, path)
        except InputError:
            raise
        except Exception as error:  # Zip files and array headers fail with every kind of error.
            raise ValueError(str(error)) from None


def _arrays(file: BinaryIO, path: Path) -> dict[str, np.ndarray]:
    arrays = {}
    with zipfile.ZipFile(file) as archive:
        check_unpacked(archive, path, MAX_ARRAYS_MB)
        for name in archive.namelist():
            with archive.open(name) as part:
                arrays[name.removesuffix(".npy")] = values = np.lib.format.read_array(part)
                if values.dtype.kind == "U":
                    values.tolist()  # Bytes that are no text fail only when they are used.
                # The checksum is tested only at the end, which a damaged header may not reach.
                if part.read(1):
                    raise ValueError(f"{name} is longer than its header says")
    return arrays
