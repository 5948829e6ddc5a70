"""Finding a table in a file as people save it: under titles, or on some of many sheets."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise, zip_longest

from photopsia.common.errors import InputError
from photopsia.common.tables.columns import Column
from photopsia.common.tables.numbers import readings
from photopsia.common.tables.sheets import Cell, Row, Sheet, TableSource, layouts
from photopsia.common.tables.table import Table, check_units, is_missing

HEADER_WITHIN_ROWS = 50
MAX_COLUMNS = 1000


@dataclass(frozen=True)
class _NearMiss:
    """The row of a sheet that is most like the header, and the columns that it lacks."""

    header: list[Cell]
    missing: list[Column]
    has_numbers: bool = False

    @property
    def merit(self) -> tuple[int, int]:
        """Matched names count first; among equals, the row with most cells is likeliest."""
        return -len(self.missing), len(self.header)

    def __str__(self) -> str:
        return f"has no column {' or '.join(column.name for column in self.missing)}"


def read_table(source: TableSource, columns: Sequence[Column], name_hidden: bool = True) -> Table:
    """The one table whose header has the required columns, less any rows that are struck out."""
    tables = read_sheets(source, columns)
    if len(tables) > 1:
        raise InputError(
            f"{source}: the sheets {', '.join(tables)} all have these columns. Put the rows on one."
        )
    (table,) = tables.values()
    struck = table.among(table.formatting.struck)
    if struck.all():
        raise InputError(f"{table.source}: every row has a cell that is struck out.")
    notes = list(table.notes)
    if struck.any():
        notes.append(f"Left out of {table.source}, as struck out: {table.lines(struck)}.")
    if name_hidden and (hidden := table.among(table.formatting.hidden) & ~struck).any():
        notes.append(f"Read from {table.source}, though hidden: {table.lines(hidden)}.")
    return replace(table.without(struck) if struck.any() else table, notes=tuple(notes))


def read_sheets(
    source: TableSource, columns: Sequence[Column], absent_ok: bool = False
) -> dict[str, Table]:
    """Every sheet that has the required columns, by name. The first one's notes name the others."""
    is_file = isinstance(source, str | os.PathLike)
    name = str(source) if is_file else "The table"
    required = [column for column in columns if column.required]
    tables, misses = dict[str, Table](), list[tuple[str, _NearMiss]]()
    for sheet in layouts(source):
        found = _find(sheet, name, required, "line" if is_file else "row")
        if isinstance(found, _NearMiss):
            misses.append((sheet.name, found))
        else:
            tables[sheet.name] = found
            if not sheet.name:
                break
    if absent_ok and not any(table.rows for table in tables.values()):
        return {}
    if not tables:
        nearest = max(
            (m for _, m in misses), key=lambda m: m.merit, default=_NearMiss([], required)
        )
        check_units(name, nearest.header, nearest.missing)
        headings = ", ".join(str(cell)[:30] for cell in nearest.header[:20])
        raise InputError(
            f"{name} {nearest}. "
            + (f"Its columns seem to be: {headings}." if headings else "It is empty.")
        )
    tables = {sheet: table for sheet, table in tables.items() if table.rows}
    if not tables:
        raise InputError(f"{name} has a header but no rows.")
    if len(tables) > 1:
        tables = {s: replace(table, source=f"{name}, sheet {s}") for s, table in tables.items()}
    notes = [_passed_over(name, sheet, miss) for sheet, miss in misses if sheet and miss.header]
    first = next(iter(tables))
    return tables | {first: replace(tables[first], notes=tuple(notes))}


def _passed_over(name: str, sheet: str, miss: _NearMiss) -> str:
    """A sheet that lacks only a unit is surely one of the tables, so it must not be lost."""
    if miss.has_numbers and all(
        any(map(column.unit_problem, miss.header)) for column in miss.missing
    ):
        check_units(f"{name}, sheet {sheet}", miss.header, miss.missing)
    return f"The sheet {sheet} of {name} was not read: it {miss}."


def _find(sheet: Sheet, name: str, required: list[Column], row_word: str) -> Table | _NearMiss:
    filled = (row for row in sheet.rows if row[1].count("") < len(row[1]))
    top = list(islice(filled, HEADER_WITHIN_ROWS))
    if any(len(cells) - cells.count("") > MAX_COLUMNS for _, cells in top):
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")
    nearest = _NearMiss([], required)

    def lacks(cells: list[Cell]) -> list[Column]:
        names = {cell for cell in cells if isinstance(cell, str)}
        return [column for column in required if not any(map(column.factor, names))]

    for header, height in _possible_headers(top):
        missing = lacks(header)
        if missing:
            below = (cell for _, cells in top[height : height + 2] for cell in cells)
            miss = _NearMiss(header, missing, any(readings(str(cell)) for cell in below))
            nearest = max(nearest, miss, key=lambda miss: miss.merit)
            continue
        # Under headings that are merged over two rows, the lower row is the more exact.
        if sheet.name and height < len(top) and not lacks(top[height][1]):
            header, height = top[height][1], height + 1
        if height < len(top) and _holds_units(top[height][1], header, required):
            header, height = _with_units(header, top[height][1]), height + 1
        body = _body(name, header, chain(top[height:], filled), sheet.separator)
        table = Table(name, header, body, sheet.separator, row_word, formatting=sheet.formatting)
        return replace(table, is_unicode=sheet.is_unicode)
    return nearest


def _possible_headers(top: list[Row]) -> Iterator[tuple[list[Cell], int]]:
    """Each row, then each row with units on the next one; and where the body would start."""
    for at, (_, cells) in enumerate(top):
        yield cells, at + 1
    for at, ((_, names), (_, units)) in enumerate(pairwise(top)):
        yield _with_units(names, units), at + 2


def _with_units(names: list[Cell], units: list[Cell]) -> list[Cell]:
    pairs = zip_longest(names, units, fillvalue="")
    # A heading that is merged over both rows stands in both.
    return [n if is_missing(unit) or unit == n else f"{n} ({unit})" for n, unit in pairs]


def _holds_units(row: list[Cell], header: list[Cell], required: list[Column]) -> bool:
    """Whether the row under a header that could stand alone gives the units of its columns."""
    changed = set(_with_units(header, row)) - set(header)
    measured = [column for column in required if column.units]
    return bool(measured) and all(any(map(column.factor, changed)) for column in measured)


def _body(name: str, header: list[Cell], rows: Iterable[Row], separator: str) -> list[Row]:
    body = [row for row in rows if row[1] != header]
    for (before, _), (line, cells) in pairwise([(0, header), *body]):
        for cell in map(str, cells) if line > before + 1 else ():
            if "\n" in cell and cell.count(separator) >= max(len(header) - 1, 1):
                start = line - cell.count("\n")
                raise InputError(
                    f"{name}, line {start}: a quote is left open, and hides the next rows."
                )
    for line, cells in body:
        if len(cells) > len(header) and any(cell != "" for cell in cells[len(header) :]):
            raise InputError(
                f"{name}, line {line}: there are {len(cells)} cells under {len(header)} headings. "
                "Is there an unquoted decimal comma?"
            )
    return body
