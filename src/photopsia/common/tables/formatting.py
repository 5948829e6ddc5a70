"""What a workbook says by its formatting: rows that are hidden or struck out, and merged cells."""

import io
import posixpath
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, iterparse, parse

CellRange = tuple[tuple[int, int], tuple[int, int]]
"""Its first and its last (row, column), counted from 0."""

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


@dataclass
class Formatting:
    """One sheet's. Rows are numbered from 1, and one struck-out cell marks its whole row."""

    hidden: set[int] = field(default_factory=set)
    struck: set[int] = field(default_factory=set)
    merged: list[CellRange] = field(default_factory=list)


def of_xls(content: bytes) -> dict[str, Formatting]:
    """By sheet name, for Excel's old binary format."""
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
    struck = {at for at, xf in enumerate(book.xf_list) if book.font_list[xf.font_index].struck_out}
    return {
        sheet.name: Formatting(
            {row + 1 for row, about in sheet.rowinfo_map.items() if about.hidden},
            {
                row + 1
                for row in range(sheet.nrows if struck else 0)
                if any(cell.xf_index in struck and cell.value != "" for cell in sheet.row(row))
            },
        )
        for sheet in book.sheets()
    }


def of_xlsx(archive: zipfile.ZipFile) -> dict[str, Formatting]:
    """By sheet name."""
    book = next(p for kind, p in _related(archive, "").values() if kind == "officeDocument")
    parts = _related(archive, book)
    paths = dict(parts.values())
    styles, strings = set[str](), set[str]()
    if "styles" in paths:
        root = _root(archive, paths["styles"])
        fonts = _numbers_of_struck(root.findall("{*}fonts/{*}font"))
        formats = enumerate(root.findall("{*}cellXfs/{*}xf"))
        styles = {str(at) for at, one in formats if one.get("fontId") in fonts}
    if "sharedStrings" in paths and b"strike" in archive.read(paths["sharedStrings"]):
        strings = _numbers_of_struck(list(_root(archive, paths["sharedStrings"])))
    found = {}
    for sheet in _root(archive, book).findall("{*}sheets/{*}sheet"):
        key = next(value for name, value in sheet.items() if name.endswith("}id"))
        found[sheet.attrib["name"]] = _of_worksheet(archive.read(parts[key][1]), styles, strings)
    return found


def _root(archive: zipfile.ZipFile, path: str) -> Element:
    with archive.open(path) as file:
        return parse(file).getroot()


def _related(archive: zipfile.ZipFile, path: str) -> dict[str, tuple[str, str]]:
    """The kind and the path of each part that a part refers to."""
    folder, name = posixpath.split(path)
    return {
        link.attrib["Id"]: (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
        )
        for link in _root(archive, posixpath.join(folder, "_rels", f"{name}.rels"))
    }


def _is_struck(element: Element) -> bool:
    return any(one.get("val") not in ("0", "false") for one in element.iterfind(".//{*}strike"))


def _numbers_of_struck(elements: list[Element]) -> set[str]:
    return {str(at) for at, element in enumerate(elements) if _is_struck(element)}


def _of_worksheet(xml: bytes, styles: set[str], strings: set[str]) -> Formatting:
    found, line = Formatting(), 0
    # Most sheets have neither, and are not worth parsing a second time.
    if not (styles or strings or any(m in xml for m in (b'hidden="1', b'hidden="t', b"strike"))):
        return found
    for _, row in iterparse(io.BytesIO(xml)):
        if row.tag.endswith("}row"):
            line = int(row.get("r", line + 1))
            if row.get("hidden") in ("1", "true"):
                found.hidden.add(line)
            if _is_struck(row) or any(
                cell.get("s") in styles or (cell.get("t") == "s" and cell[0].text in strings)
                for cell in row
                if len(cell)
            ):
                found.struck.add(line)
            row.clear()
    return found


def of_ods(archive: zipfile.ZipFile) -> dict[str, Formatting]:
    """By sheet name, with the merged cells, which calamine gives for the other formats."""
    found, struck = defaultdict[str, Formatting](Formatting), set[str | None]()
    name, line, column_styles = "", 0, list[tuple[int, str | None]]()
    with archive.open("content.xml") as file:
        for event, element in iterparse(file, ("start", "end")):
            kind = element.tag.removeprefix(_TABLE)
            if event == "start":
                if kind == "table":
                    name, line, column_styles = element.get(f"{_TABLE}name", ""), 0, []
            elif kind == f"{_STYLE}style":
                if any(
                    p.get(f"{_STYLE}text-line-through-style", "none") != "none" for p in element
                ):
                    struck.add(element.get(f"{_STYLE}name"))
            elif kind == "table-column":
                start = column_styles[-1][0] if column_styles else 0
                end = start + _count(element, "columns-repeated")
                column_styles.append((end, element.get(f"{_TABLE}default-cell-style-name")))
            elif kind == "table-row":
                first, line = line, line + _count(element, "rows-repeated")
                for column, cell in _filled_cells(element):
                    sheet, lines = found[name], range(first + 1, line + 1)
                    if element.get(f"{_TABLE}visibility", "visible") != "visible":
                        sheet.hidden.update(lines)
                    usual = next((style for end, style in column_styles if column < end), None)
                    styles = {part.get(f"{_TEXT}style-name") for part in cell.iter()}
                    if struck & {cell.get(f"{_TABLE}style-name", usual), *styles}:
                        sheet.struck.update(lines)
                    down, across = (_count(cell, f"{way}-spanned") for way in ("rows", "columns"))
                    if down * across > 1:
                        sheet.merged.append(
                            ((first, column), (first + down - 1, column + across - 1))
                        )
                element.clear()
    return found


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _filled_cells(row: Element) -> Iterator[tuple[int, Element]]:
    column = 0
    for cell in row:
        if any(name.endswith("value-type") for name in cell.attrib):
            yield column, cell
        column += _count(cell, "columns-repeated")
