"""Rows that a table marks as painful, or as not to be used."""

from collections.abc import Collection, Iterator

import numpy as np

from photopsia.common.tables.columns import Column
from photopsia.common.tables.table import Table, is_missing, yes_or_no
from photopsia.patient.files.stacks import Stack

PAIN = "pain"
_PAIN = (PAIN, "painful", "discomfort", "uncomfortable", "adverse")
_EXCLUDE = ("exclude", "excluded", "exclusion", "invalid", "reject", "rejected", "discard", "omit")
_INCLUDE = ("include", "included", "valid")
_NOTHING = ("none", "no pain", "f")


def marking_columns(table: Table, with_pain: bool) -> list[Column]:
    """The columns that mark rows, whatever else their headings say."""
    headings = table.mentioning((*_PAIN * with_pain, *_EXCLUDE, *_INCLUDE))
    return [Column(heading, (heading,)) for heading in headings]


def painful_rows(table: Stack, notes: list[str]) -> np.ndarray:
    """Any mark but a no or a zero counts, so that no way of writing it can pass for harmless."""
    painful = np.concatenate([_marked(part, _PAIN) for part in table.parts])
    if painful.any():
        notes.append(
            f"Marked as painful, so nothing as strong will be proposed: {table.lines(painful)}."
        )
    return painful


def excluded_rows(table: Stack, notes: list[str]) -> np.ndarray:
    """Those that a column excludes, and those that are struck out or hidden in a workbook."""
    excluded = np.zeros(len(table.rows), dtype=bool)
    by_part = [dict(_exclusions(part)) for part in table.parts]
    for reason in by_part[0]:
        rows = np.concatenate([found[reason] for found in by_part]) & ~excluded
        if rows.any():
            notes.append(f"Left out, as they are {reason}: {table.lines(rows)}.")
        excluded |= rows
    return excluded


def _exclusions(table: Table) -> Iterator[tuple[str, np.ndarray]]:
    marked = _marked(table, _EXCLUDE)
    for texts in table.mentioning(_INCLUDE).values():
        marked |= np.array(list(map(_says_no, texts)), dtype=bool)
    yield "marked as excluded", marked
    yield "struck out", table.among(table.formatting.struck)
    yield (
        "hidden (to use them, unhide them or clear the filter)",
        table.among(table.formatting.hidden),
    )


def _marked(table: Table, headings: Collection[str]) -> np.ndarray:
    marked = np.zeros(len(table.rows), dtype=bool)
    for texts in table.mentioning(headings).values():
        marked |= np.array([not (is_missing(t) or _says_no(t)) for t in texts], dtype=bool)
    return marked


def _says_no(text: str) -> bool:
    return yes_or_no(text) is False or text.casefold() in _NOTHING
