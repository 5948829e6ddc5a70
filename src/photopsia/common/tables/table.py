"""A table that has been found: its columns by their names, with errors given by line."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import compress

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.common.tables.columns import Column, parts
from photopsia.common.tables.formatting import Formatting
from photopsia.common.tables.numbers import (
    has_fixed_decimals,
    is_plain,
    mixes_thousands,
    proven_marks,
    readings,
)
from photopsia.common.tables.sheets import Cell, Row

_MAX_SIZE = 1e30
MAX_NAME_LENGTH = 500
NOT_UNICODE = (
    "is not Unicode, so it was read as Windows-1252, which garbles other alphabets. Save it as "
    'UTF-8 (in Excel, "CSV UTF-8")'
)
_MISSING = frozenset(("", "nan", "na", "n/a", "#n/a", "null", "-", "–", "—", "?"))
_YES = ("1", "true", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "si", "sí")
_NO = ("0", "false", "no", "n", "falsch", "nein", "faux", "non", "falso")
_ANSWERS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)


def yes_or_no(text: str) -> bool | None:
    """What a cell says, in the usual languages of spreadsheets. None if it says neither."""
    return _ANSWERS.get(re.sub(r"(?<=^[01])[.,]0+$", "", text.casefold()))


def is_missing(cell: Cell) -> bool:
    """Whether a cell is empty, or says in a usual way that it has no value."""
    return isinstance(cell, str) and cell.lower() in _MISSING


@dataclass(frozen=True)
class Table:
    """The rows under a header, each with its number: its line in a file, or row in a data frame.

    `notes` name what was passed over in finding it.
    """

    source: str
    header: list[Cell]
    rows: list[Row]
    separator: str
    row_word: str
    formatting: Formatting = field(default_factory=Formatting, kw_only=True)
    is_unicode: bool = field(default=True, kw_only=True)
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    def has(self, column: Column) -> bool:
        """Whether the header names this column."""
        return self._position(column) is not None

    def left_out(self, used: Iterable[Column]) -> list[str]:
        """Notes that name whatever a reader of these columns passes over."""
        known, notes = list(used), list(self.notes)
        read = [at for at, h in enumerate(self.header) if any(c.factor(h) for c in known)]
        others = [
            str(heading) or f"column {at + 1}, which has no heading"
            for at, heading in enumerate(self.header)
            if at not in read and (heading != "" or not all(map(is_missing, self._cells_at(at))))
        ]
        if others:
            notes.append(f"Columns of {self.source} that were not used: {', '.join(others)}.")
        cells = (cell for at in read for cell in self._cells_at(at) if isinstance(cell, str))
        names = (c for c in cells if not (c.isascii() or is_missing(c) or readings(c.rstrip("°"))))
        if not self.is_unicode and (name := next(names, None)):
            notes.append(f"{self.source} {NOT_UNICODE} if a name such as {name!r} is wrong.")
        return notes

    def among(self, lines: set[int]) -> np.ndarray:
        """Whether each row's number is one of these."""
        return np.array([line in lines for line, _ in self.rows], dtype=bool)

    def with_columns(self, columns: dict[str, Floats]) -> "Table":
        """The table with more columns, in which NaN is an empty cell."""
        width, added = len(self.header), np.column_stack(list(columns.values())).tolist()
        rows = [
            (line, [*(cells + [""] * width)[:width], *(v if v == v else "" for v in values)])
            for (line, cells), values in zip(self.rows, added, strict=True)
        ]
        return replace(self, header=[*self.header, *columns], rows=rows)

    def texts(self, column: Column) -> list[str]:
        """A column's cells, as written."""
        texts = list(map(_text, self._cells(column)))
        # An array of names is as wide as the longest of them.
        if len(longest := max(texts, key=len, default="")) > MAX_NAME_LENGTH:
            problem = f"it has {len(longest):,} characters; the limit is {MAX_NAME_LENGTH}"
            raise self.error(texts.index(longest), column, problem)
        return texts

    def mentioning(self, wanted: Collection[str]) -> dict[str, list[str]]:
        """The cells, as written, of each column whose heading has one of these words."""
        found: dict[str, list[str]] = {}
        for at, heading in enumerate(map(str, self.header)):
            if not set(parts(heading)).isdisjoint(wanted):
                found[heading + " " * (heading in found)] = list(map(_text, self._cells_at(at)))
        return found

    def holds_words(self, column: Column) -> bool:
        """Whether none of a column's cells is, or starts with, a number."""
        return not any(re.match(r"[-+−.,]*\d", text) for text in self.texts(column))

    def without(self, unwanted: np.ndarray) -> "Table":
        """The table less some rows."""
        return replace(self, rows=list(compress(self.rows, ~unwanted)))

    def numbers(self, column: Column, missing_ok: bool = False) -> Floats:
        """A column in the product's unit. A cell that is no number is refused, or may be NaN."""
        cells = self._cells(column)
        mark = cache(lambda: self._decimal_mark(cells))

        @cache
        def number(cell: Cell) -> float:
            value = math.nan if missing_ok and is_missing(cell) else _number(cell, mark)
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
                mark = cache(partial(self._decimal_mark, cells))
                numbers: dict[Cell, Cell] = {
                    c: n for c in marked if isinstance(n := _number(c, mark), float)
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
            check_units(self.source, self.header, [column])
        found = [at for at in found if str(self.header[at]).lower() == column.name.lower()] or found
        # A heading that is merged over two columns stands above both.
        found = [at for at in found if at == found[0] or not self._repeats(at, found[0])]
        if len(found) > 1:
            both = " and ".join(repr(self.header[at]) for at in found)
            raise InputError(f"{self.source}: {both} could each be {column.name}. Keep one.")
        return found[0] if found else None

    def _repeats(self, at: int, first: int) -> bool:
        pairs = zip(self._cells_at(at), self._cells_at(first), strict=True)
        return self.header[at] == self.header[first] and all(a in ("", b) for a, b in pairs)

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
    def _proven_marks(self) -> set[str]:
        return proven_marks(c for _, cells in self.rows for c in cells if isinstance(c, str))

    def _decimal_mark(self, column: list[Cell]) -> str | None:
        """The table's own numbers settle it. Failing that, commas between cells suggest a point."""
        if mixes_thousands(map(_text, column), self._proven_marks):
            return None
        if self._proven_marks:
            return min(self._proven_marks) if len(self._proven_marks) == 1 else None
        return "." if self.separator == "," and has_fixed_decimals(map(_text, column)) else None


def check_units(source: str, header: Iterable[Cell], columns: Iterable[Column]) -> None:
    """Refuse a heading that names one of the columns, but not in a known unit."""
    for column in columns:
        for problem in filter(None, map(column.unit_problem, header)):
            raise InputError(f"{source}: {problem}")


def _text(cell: Cell) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else cell


def _number(cell: Cell, decimal_mark: Callable[[], str | None]) -> float | str:
    """The value, or else what is wrong."""
    found = readings(cell) if isinstance(cell, str) else {".": cell}
    if len(set(found.values())) > 1:
        if mark := decimal_mark():
            return found[mark]
        return (
            f"{cell!r} could be {found['.']:g} or {found[',']:g}; "
            "use one decimal mark and no thousands separators"
        )
    value = next(iter(found.values()), math.nan)
    if abs(value) < _MAX_SIZE:
        return value
    if math.isfinite(value):
        return f"{value:g} is too large to be a measurement"
    return "the cell is empty or NaN" if cell == "" else f"{cell!r} is not a number"
