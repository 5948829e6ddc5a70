"""The sheets of a workbook, whose size is checked before they are laid out in memory."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from photopsia.common.errors import InputError
from photopsia.common.files.archives import check_unpacked
from photopsia.common.tables import formatting
from photopsia.common.tables.formatting import CellRange, Formatting

MAX_UNPACKED_MB = 300
MAX_CELLS = 20_000_000
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# A cell that has only a format closes its own tag, and takes no room.
_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>/]*>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(\s[^<>]*)?>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d+)"')


def is_workbook(content: bytes) -> bool:
    """By its content, since instruments write text under .xls and people rename files."""
    return content.startswith((_ZIP, _OLD_EXCEL))


def sheets(content: bytes, path: Path) -> Iterator[tuple[str, list[list[Any]], Formatting]]:
    """Each sheet's name, its rows from the first, and its formatting. Merged cells are filled."""
    try:
        if content.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                _check_archive(archive, path)
                is_ods = "content.xml" in archive.namelist()
                formats = formatting.of_ods(archive) if is_ods else formatting.of_xlsx(archive)
        else:
            is_ods, formats = False, formatting.of_xls(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
            _check_extent(path, *(last + 1 for last in sheet.end or (0, 0)))
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            own = formats.get(about.name, Formatting())
            _fill_merged(rows, own.merged if is_ods else sheet.merged_cell_ranges)
            if about.visible != SheetVisibleEnum.Visible:
                own.hidden.update(range(1, len(rows) + 1))
            yield about.name, rows, own
    except InputError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        raise InputError(
            f"{path} is not a readable workbook ({error}). Save it as .xlsx without a password, "
            "or as CSV."
        ) from None


def _fill_merged(rows: list[list[Any]], ranges: list[CellRange]) -> None:
    """A row that holds nothing else stays empty, as under a contact merged too far down."""
    filled = 0
    for (top, left), (bottom, right) in ranges:
        block = rows[top : bottom + 1]
        if block and left < len(block[0]):
            width = len(block[0][left : right + 1])
            if (filled := filled + width * len(block)) > MAX_CELLS:
                raise ValueError("its merged cells overlap")
            for row in block:
                if row.count("") < len(row):
                    row[left : right + 1] = [block[0][left]] * width


def _check_archive(archive: zipfile.ZipFile, path: Path) -> None:
    """Calamine allocates a sheet's whole rectangle, and aborts the process if it cannot."""
    check_unpacked(archive, path, MAX_UNPACKED_MB)
    for name in archive.namelist():
        if name.endswith("workbook.bin"):
            raise ValueError("it is in the binary format .xlsb")
        extents = _ods_extents if name == "content.xml" else _xlsx_extents
        for rows, columns in extents(archive.read(name)):
            _check_extent(path, rows, columns)


def _xlsx_extents(xml: bytes) -> Iterator[tuple[int, int]]:
    rows, letters = 0, set()
    for cell in _FILLED_CELL.finditer(xml):
        rows = max(rows, int(cell[2]))
        letters.add(cell[1])
    yield rows, max(map(_column_number, letters), default=0)


def _ods_extents(xml: bytes) -> Iterator[tuple[int, int]]:
    row = column = widest = 0
    for kind, attributes in (tag.groups(b"") for tag in _ODS_TAG.finditer(xml)):
        count = int(repeats[1]) if (repeats := _ODS_REPEATS.search(attributes)) else 1
        if kind == b"table":
            row = widest = 0
        elif kind == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value-type" in attributes:
                yield row, (widest := max(widest, column))


def _column_number(letters: bytes) -> int:
    return sum(26**at * (letter % 32) for at, letter in enumerate(reversed(letters[:8])))


def _check_extent(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{path} has a sheet that reaches row {rows:,} and column {columns:,}; the limit is "
            f"{MAX_CELLS:,} cells. Clear any stray cell far from the table."
        )
