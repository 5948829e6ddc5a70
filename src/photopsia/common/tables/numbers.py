"""Numbers as spreadsheets in any country write them."""

import re
from collections.abc import Iterable

_SPELLINGS = str.maketrans({"−": "-", "–": "-"})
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
    for cell in set(cells):
        if marks := {".", ","}.intersection(cell):
            found = readings(cell)
            seen |= marks if found else set()
            if len(found) == 1:
                proven |= set(found)
    if proven:
        return proven.pop() if len(proven) == 1 else None
    return "." if separator != ";" and seen <= {"."} else None
