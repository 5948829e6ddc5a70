"""The benchmarks page, on which each part owns the text between two marks."""

import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"


def blocks():
    """Each part's present text, by its name."""
    return dict(re.findall(r"<!-- (\S+) -->\n(.*?)<!-- /\1 -->", PAGE.read_text("utf-8"), re.S))


def rewrite(name, text):
    """Put this in place of a part's text."""
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    old, new = (f"{start}{inner}{end}" for inner in (blocks()[name], f"\n{text.strip()}\n\n"))
    PAGE.write_text(PAGE.read_text("utf-8").replace(old, new), "utf-8")
