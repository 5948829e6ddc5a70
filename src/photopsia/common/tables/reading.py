"""Tables as people save them, with the header found by its names and errors given by line."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, compress, islice, pairwise, zip_longest

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.common.tables.columns import Column
from photopsia.common.tables.numbers import decimal_mark, is_plain, readings
from photopsia.common.tables.sheets import Cell, Row, TableSource, layouts

_HEADER_WITHIN_ROWS = 50
_MAX_SIZE = 1e30
MAX_COLUMNS = 1000
MAX_NAME_LENGTH = 500
_MISSING = frozenset(("", "nan", "na", "n/a", "#n/a", "null", "-", "–", "—", "?"))


def is_missing(cell: Cell) -> bool:
    """Whether a cell is empty, or says in a usual way that it has no value."""
    return isinstance(cell, str) and cell.lower() in _MISSING


@dataclass(frozen=True)
class Table:
    """The rows under a header, each with its number: its line in a file, or row in a data frame."""

    source: str
    header: list[Cell]
    rows: list[Row]
    separator: str
    row_word: str

    def has(self, column: Column) -> bool:
        """Whether the header names this column."""
        return self._position(column) is not None

    def left_out(self, used: Iterable[Column]) -> list[str]:
        """Notes that name whatever a reader of these columns passes over."""
        known = list(used)
        others = [str(h) for h in self.header if h != "" and not any(c.factor(h) for c in known)]
        return [f"Columns of {self.source} that were not used: {', '.join(others)}."] * bool(others)

    def texts(self, column: Column) -> list[str]:
        """A column's cells, as written."""
        texts = [f"{c:.15g}" if isinstance(c, float) else c for c in self._cells(column)]
        # An array of names is as wide as the longest of them.
        if len(longest := max(texts, key=len, default="")) > MAX_NAME_LENGTH:
            problem = f"it has {len(longest):,} characters; the limit is {MAX_NAME_LENGTH}"
            raise self.error(texts.index(longest), column, problem)
        return texts

    def holds_words(self, column: Column) -> bool:
        """Whether none of a column's cells is, or starts with, a number."""
        return not any(re.match(r"[-+−.,]*\d", text) for text in self.texts(column))

    def without(self, unwanted: np.ndarray) -> "Table":
        """The table less some rows."""
        return replace(self, rows=list(compress(self.rows, ~unwanted)))

    def numbers(self, column: Column, missing_ok: bool = False) -> Floats:
        """A column in the product's unit. A cell that is no number is refused, or may be NaN."""
        cells = self._cells(column)

        @cache
        def number(cell: Cell) -> float:
            value = math.nan if missing_ok and is_missing(cell) else self._number(cell)
            if isinstance(value, str):
                raise self.error(cells.index(cell), column, value)
            return value

        values = (float(c) if isinstance(c, str) and is_plain(c) else number(c) for c in cells)
        return (column.factor(self.heading(column)) or 1.0) * np.fromiter(values, float)

    def echo(self) -> Iterator[tuple[str, list[Cell]]]:
        """Each column as it was given, except that numbers with a decimal comma lose it."""
        for at, heading in enumerate(self.header):
            cells = self._cells_at(at)
            if heading != "" or any(cell != "" for cell in cells):
                marks = "," if self.separator == "," else ",."
                marked = (
                    c for c in set(cells) if isinstance(c, str) and any(m in c for m in marks)
                )
                numbers: dict[Cell, Cell] = {
                    c: n for c in marked if isinstance(n := self._number(c), float)
                }
                yield str(heading), [numbers.get(cell, cell) for cell in cells]

    def error(self, row: int, column: Column, problem: str) -> InputError:
        """The error for one cell, by its line and heading."""
        where = f"{self.row_word} {self.rows[row][0]}, column {self.heading(column)}"
        return InputError(f"{self.source}, {where}: {problem}.")

    def refuse(self, wrong: np.ndarray, column: Column, problem: str) -> None:
        """Raise the error for the first wrong row, if there is one."""
        if count := np.count_nonzero(wrong):
            others = f" (and {count - 1:,} more)" if count > 1 else ""
            raise self.error(int(wrong.argmax()), column, problem + others)

    def lines(self, chosen: np.ndarray) -> str:
        """Some rows' numbers, with runs joined: "lines 2-5, 9"."""
        numbers = np.array([self.rows[row][0] for row in np.flatnonzero(chosen)])
        runs = np.split(numbers, 1 + np.flatnonzero(np.diff(numbers) > 1))
        listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)
        return f"{self.row_word}{'s' * (len(numbers) > 1)} {listed}"

    def _position(self, column: Column) -> int | None:
        found = [at for at, heading in enumerate(self.header) if column.factor(heading)]
        if not found:
            _check_units(self.source, self.header, [column])
        found = [at for at in found if str(self.header[at]).lower() == column.name.lower()] or found
        if len(found) > 1:
            both = " and ".join(repr(self.header[at]) for at in found)
            raise InputError(f"{self.source}: {both} could each be {column.name}. Keep one.")
        return found[0] if found else None

    def heading(self, column: Column) -> str:
        """A column's heading as it is written."""
        at = self._position(column)
        return column.name if at is None else str(self.header[at])

    def _cells(self, column: Column) -> list[Cell]:
        at = self._position(column)
        return [""] * len(self.rows) if at is None else self._cells_at(at)

    def _cells_at(self, at: int) -> list[Cell]:
        return [cells[at] if at < len(cells) else "" for _, cells in self.rows]

    @cached_property
    def _decimal_mark(self) -> str | None:
        texts = (cell for _, cells in self.rows for cell in cells if isinstance(cell, str))
        return decimal_mark(texts, self.separator)

    def _number(self, cell: Cell) -> float | str:
        """The value, or else what is wrong."""
        found = readings(cell) if isinstance(cell, str) else {".": cell}
        if len(set(found.values())) > 1:
            if self._decimal_mark is None:
                return (
                    f"{cell!r} could be {found['.']:g} or {found[',']:g}; "
                    "use one decimal mark and no thousands separators"
                )
            return found[self._decimal_mark]
        value = next(iter(found.values()), math.nan)
        if abs(value) < _MAX_SIZE:
            return value
        if math.isfinite(value):
            return f"{value:g} is too large to be a measurement"
        return "the cell is empty or NaN" if cell == "" else f"{cell!r} is not a number"


def read_table(source: TableSource, columns: Sequence[Column]) -> Table:
    """The table whose header has the required columns. Titles and empty rows are passed over."""
    is_file = isinstance(source, str | os.PathLike)
    name = str(source) if is_file else "The table"
    required = [column for column in columns if column.required]
    nearest: tuple[int, list[Cell], list[Column]] = (-1, [], required)
    tables: dict[str, Table] = {}
    for sheet in layouts(source):
        filled = (row for row in sheet.rows if row[1].count("") < len(row[1]))
        top = list(islice(filled, _HEADER_WITHIN_ROWS))
        if any(len(cells) - cells.count("") > MAX_COLUMNS for _, cells in top):
            raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")
        for header, height in _possible_headers(top):
            names = {cell for cell in header if isinstance(cell, str)}
            missing = [column for column in required if not any(map(column.factor, names))]
            if not missing:
                if height < len(top) and _holds_units(top[height][1], header, required):
                    header, height = _with_units(header, top[height][1]), height + 1
                body = _body(name, header, chain(top[height:], filled), sheet.separator)
                tables[sheet.name] = Table(
                    name, header, body, sheet.separator, "line" if is_file else "row"
                )
                break
            # Matched names count first; among equals, the row with most cells is likeliest.
            merit = 1000 * (len(required) - len(missing)) + min(len(header), 999)
            if merit > nearest[0]:
                nearest = (merit, header, missing)
        if "" in tables:
            break
    if tables:
        return _only(name, tables)
    _, header, missing = nearest
    _check_units(name, header, missing)
    found = ", ".join(str(cell)[:30] for cell in header[:20])
    raise InputError(
        f"{name} has no column {' or '.join(column.name for column in missing)}. "
        + (f"Its columns seem to be: {found}." if found else "It is empty.")
    )


def _possible_headers(top: list[Row]) -> Iterator[tuple[list[Cell], int]]:
    """Each row, then each row with units on the next one; and where the body would start."""
    for at, (_, cells) in enumerate(top):
        yield cells, at + 1
    for at, ((_, names), (_, units)) in enumerate(pairwise(top)):
        yield _with_units(names, units), at + 2


def _with_units(names: list[Cell], units: list[Cell]) -> list[Cell]:
    pairs = zip_longest(names, units, fillvalue="")
    return [name if is_missing(unit) else f"{name} ({unit})" for name, unit in pairs]


def _holds_units(row: list[Cell], header: list[Cell], required: list[Column]) -> bool:
    """Whether the row under a header that could stand alone gives the units of its columns."""
    changed = set(_with_units(header, row)) - set(header)
    measured = [column for column in required if column.units]
    return bool(measured) and all(any(map(column.factor, changed)) for column in measured)


def _check_units(source: str, header: Iterable[Cell], columns: Iterable[Column]) -> None:
    for column in columns:
        for problem in filter(None, map(column.unit_problem, header)):
            raise InputError(f"{source}: {problem}")


def _only(name: str, tables: dict[str, Table]) -> Table:
    filled = {sheet: table for sheet, table in tables.items() if table.rows}
    if not filled:
        raise InputError(f"{name} has a header but no rows.")
    if len(filled) > 1:
        raise InputError(
            f"{name}: the sheets {', '.join(filled)} all have these columns. Put the rows on one."
        )
    return filled.popitem()[1]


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
