"""A CSV file, a workbook or a data frame as numbered rows of cells."""

import csv
import hashlib
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from python_calamine import CellError

from photopsia.common.errors import InputError
from photopsia.common.files.text import decode_with_kind, read_bytes, user_path
from photopsia.common.tables import workbooks
from photopsia.common.tables.formatting import Formatting

if TYPE_CHECKING:
    import pandas as pd

type TableSource = str | os.PathLike[str] | pd.DataFrame
Cell = str | float
Row = tuple[int, list[Cell]]

MAX_TABLE_MB = 100
MAX_LINES = 3_000_000
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Sheet:
    """Rows of cells. Only a workbook's sheets have names."""

    rows: Iterator[Row]
    separator: str = ","
    name: str = ""
    formatting: Formatting = field(default_factory=Formatting)
    is_unicode: bool = True


def layouts(source: TableSource) -> Iterator[Sheet]:
    """Each way to see the source as rows: by each separator, or sheet by sheet."""
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "notna") or not hasattr(source, "columns"):
            hint = " Give its .table." * hasattr(source, "table")
            kind = type(source).__name__
            raise InputError(f"A table is a path or a data frame, not {kind}.{hint}")
        cells = source.astype(object).where(source.notna(), "").to_numpy().tolist()
        # Numbered as pandas numbers them: the first row is 0.
        yield Sheet(_typed_rows([list(source.columns), *cells], first=-1))
        return
    path = user_path(source)
    content = read_bytes(path, MAX_TABLE_MB)
    if workbooks.is_workbook(content):
        for name, rows, formatting in workbooks.sheets(content, path):
            yield Sheet(_typed_rows(rows, first=1), name=name, formatting=formatting)
        return
    text, is_unicode = decode_with_kind(content, path)
    _check_size(text, path)
    for separator in _SEPARATORS:
        yield Sheet(_text_rows(text, separator, path), separator, is_unicode=is_unicode)


def digest(source: TableSource) -> str:
    """The SHA-256 of a file, or of a data frame as CSV."""
    if isinstance(source, str | os.PathLike):
        return hashlib.sha256(read_bytes(user_path(source), MAX_TABLE_MB)).hexdigest()
    return hashlib.sha256(source.to_csv(index=False).encode(errors="replace")).hexdigest()


def _check_size(text: str, path: Path) -> None:
    """Short cells take many times their size in memory."""
    lines = max(map(text.count, "\r\n"))
    cells = lines + max(map(text.count, _SEPARATORS))
    for count, limit, what in ((lines, MAX_LINES, "lines"), (cells, workbooks.MAX_CELLS, "cells")):
        if count > limit:
            raise InputError(f"{path} has {count:,} {what}; the limit is {limit:,}.")


def _typed_rows(rows: Iterable[Sequence[Any]], first: int) -> Iterator[Row]:
    for line, cells in enumerate(rows, start=first):
        yield line, [float(c) if isinstance(c, int | float) else _text(c) for c in cells]


def _text(cell: object) -> str:
    return cell.value if isinstance(cell, CellError) else str(cell).strip()


def _text_rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, list(map(str.strip, cells))
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}: {error}. Is a quote left open above it?"
        ) from None
