"""Numbers as spreadsheets in any country write them."""

import re
from collections.abc import Iterable

# Typeset minus signs, and the full-width signs of East Asian keyboards, whose digits \d matches.
_SPELLINGS = str.maketrans("−–\uff0d\uff0b\uff0e\uff0c", "---+.,")
is_plain = re.compile(r"-?(?:\d{1,20}(?:\.(?:\d\d?|\d{4,}))?|0\.\d{3})").fullmatch
"""Whether a cell means what `float` makes of it in any country, as most of a large table do."""
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(?!\d))")
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\{other}\d{{3}})+)(?:\{mark}\d*)?|\{mark}\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def readings(text: str) -> dict[str, float]:
    """A cell's value under each decimal mark that can explain it. "1,234" has two."""
    cell = _SPACED_THOUSANDS.sub("", text.translate(_SPELLINGS))
    return {
        mark: float(cell.replace(other, "").replace(mark, "."))
        for mark, other in (".,", ",.")
        if _PATTERNS[mark].fullmatch(cell)
    }


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that a table's own numbers settle on, or a point if nothing hints at a comma."""
    proven, seen = set(), set()
    for cell in cells:
        if marks := {".", ","}.intersection(cell):
            found = {".": 0.0} if is_plain(cell) else readings(cell)
            seen |= marks if found else set()
            if len(found) == 1:
                proven |= set(found)
    if proven:
        return proven.pop() if len(proven) == 1 else None
    return "." if separator != ";" and seen <= {"."} else None
