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


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of the numbers that can be read in only one way."""
    proven = set()
    for cell in cells:
        if "." in cell or "," in cell:
            found = {".": 0.0} if is_plain(cell) else readings(cell)
            if len(found) == 1:
                proven |= set(found)
    return proven


def has_fixed_decimals(cells: Iterable[str]) -> bool:
    """Whether every number has a point, as in 1.200 and 2.350, but not in 1.200 and 350."""
    return all("." in cell and "," not in cell for cell in cells if readings(cell))


def mixes_thousands(cells: Iterable[str], marks: set[str]) -> bool:
    """Whether a column is like 910 and 1.910, where other columns have that decimal mark."""
    texts = set(cells)
    hundreds = any(re.fullmatch(r"-?[1-9]\d\d", text) for text in texts)
    marked = [text for text in texts if any(mark in text for mark in marks)]
    return hundreds and bool(marked) and not proven_marks(marked)
