"""CSV files in which users' text stays text, even in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from photopsia.common.tables.numbers import readings

if TYPE_CHECKING:
    import pandas as pd

Columns = Mapping[str, Sequence[Any] | np.ndarray]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_bytes(columns: Columns) -> bytes:
    """UTF-8 with commas. NaN is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_written(columns))
    writer.writerows(zip(*map(_written, columns.values()), strict=True))
    return text.getvalue().encode(errors="replace")


def data_frame(columns: Columns) -> "pd.DataFrame":
    """Pandas is imported only when a table is asked for, since that takes half a second."""
    import pandas as pd

    return pd.DataFrame(columns)


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    """Rows that all have the same keys, column by column."""
    return {name: [row[name] for row in rows] for name in rows[0]}


def unguarded(text: str) -> str:
    """Text without the apostrophe that `csv_bytes` put before a would-be formula."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text


def _written(values: Iterable[Any]) -> list[Any]:
    plain = values.tolist() if isinstance(values, np.ndarray) else values
    return [
        (f"{value:.10g}" if value == value else "")
        if isinstance(value, float)
        else f"'{value}"
        if isinstance(value, str) and value.startswith(_FORMULA_STARTS) and not readings(value)
        else value
        for value in plain
    ]
