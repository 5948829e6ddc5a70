"""Trials in workbooks, as people lay them out."""

import zipfile

import numpy as np
import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from photopsia import InputError, read_mosaic, volunteer
from photopsia.app.patient.files.trials import Layout, read_trials
from photopsia.fitting.models.protocol import Protocol

HEADER = ["contact", "current_ua", "duration_us", "pulses", "seen", "pain"]
ROWS = [
    HEADER,
    *([contact, 10 * n, 100, 1, 1, int(n == 3)] for n, contact in enumerate("AAAAB", 1)),
]
DAYS = volunteer(trials=6).table.drop(columns="session").astype(object)
DAYS = [list(DAYS.columns), *DAYS.where(DAYS.notna(), None).to_numpy().tolist()]


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def read(book, folder, **layout):
    book.save(folder / "a.xlsx")
    return read_trials(folder / "a.xlsx", Layout(**layout))


def xlsx(path):
    book = book_of(Day=ROWS)
    book.active.merge_cells("A2:A5")
    book.active["B3"].font = Font(strike=True)
    book.active.row_dimensions[4].hidden = True
    book.save(path)


def xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Day")
    sheet.write_merge(1, 4, 0, 0, "A")
    for at, row in enumerate(ROWS):
        for column, cell in enumerate(row):
            if cell != "A":
                struck = "font: struck_out on" * ((at, column) == (2, 1))
                sheet.write(at, column, cell, xlwt.easyxf(struck))
    sheet.row(3).hidden = True
    book.save(path)


def ods(path):
    def cell(at, column, value):
        if value == "A" and at > 1:
            return "<table:covered-table-cell/>"
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        kind += ' table:number-rows-spanned="4"' * (value == "A")
        kind += ' table:style-name="ce1"' * ((at, column) == (2, 1))
        text = f"<text:p>{value}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"

    hidden = ' table:visibility="filter"'
    rows = "".join(
        f"<table:table-row{hidden * (at == 3)}>"
        + "".join(cell(at, *pair) for pair in enumerate(row))
        + "</table:table-row>"
        for at, row in enumerate(ROWS)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "style", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><style:style style:name="ce1">'
            '<style:text-properties style:text-line-through-style="solid"/></style:style>'
            f'<table:table table:name="Day">{rows}</table:table></office:document-content>',
        )


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_merged_cells_fill_and_hidden_or_struck_rows_keep_only_their_pain(tmp_path, write):
    write(tmp_path / "book")
    trials = read_trials(tmp_path / "book", Layout())
    assert trials.stimuli.values[:, 0].tolist() == [10, 40, 50]
    assert trials.stimuli.groups.tolist() == ["A", "A", "B"]
    assert (trials.painful.values[:, 0].tolist(), trials.painful.groups.tolist()) == ([30], ["A"])
    assert "struck out: line 3." in trials.notes[1]
    assert "clear the filter): line 4." in trials.notes[2]


def test_text_that_is_struck_out_within_its_cell_and_a_hidden_sheet(tmp_path):
    book = book_of(Day=ROWS, Old=[HEADER, ["A", 900, 100, 1, 1, 0]])
    book["Day"]["A2"] = CellRichText(TextBlock(InlineFont(strike=True), "A"))
    book["Old"].sheet_state = "hidden"
    assert read(book, tmp_path).stimuli.values[:, 0].tolist() == [20, 30, 40, 50]


def test_another_table_loses_only_its_struck_rows_and_says_so(tmp_path):
    book = book_of(
        Cones=[["x_deg", "y_deg", "aperture_um"], *([x, 0, 5] for x in (1, 2, 3))],
        About=[["Subject 3"]],
    )
    book["Cones"]["A2"].font = Font(strike=True)
    book["Cones"].row_dimensions[3].hidden = True
    book.save(tmp_path / "a.xlsx")
    mosaic = read_mosaic(tmp_path / "a.xlsx")
    assert mosaic.x_deg.tolist() == [2, 3]
    for words in ("sheet About", "struck out: line 2", "though hidden: line 3"):
        assert words in " ".join(mosaic.notes)


def test_each_sheet_is_a_session_and_any_other_is_named(tmp_path):
    book = book_of(Mon=DAYS[:11], Notes=[["Slept badly"]], Tue=[DAYS[0], *DAYS[11:]], Empty=[])
    trials = read(book, tmp_path, by_session=True)
    assert np.unique(trials.sessions, return_counts=True)[1].tolist() == [10, 14]
    assert len(trials.notes) == 1
    assert "sheet Notes" in trials.notes[0]
    assert "has no column current_ua" in trials.notes[0]
    book["Tue"]["B3"] = "much"
    with pytest.raises(InputError, match="sheet Tue, line 3, column current_ua"):
        read(book, tmp_path)
    book["Tue"]["B1"] = "current"
    with pytest.raises(InputError, match="sheet Tue: the column 'current' states no known unit"):
        read(book, tmp_path)


def test_a_sheet_that_repeats_another_is_named_and_held_out_with_it(tmp_path):
    trials = read(book_of(Mon=DAYS, Copy=DAYS), tmp_path)
    assert "hold the same trials" in trials.notes[0]
    first, second = Protocol().units(trials, np.arange(48)).reshape(2, 24)
    assert first.tolist() == second.tolist()
    assert len(set(first)) == 24


@pytest.mark.parametrize(
    ("upper", "lower", "merged"),
    [
        (["Electrode", "Stimulus", None, None, "Seen"], [None, *HEADER[1:4]], "A1:A2 B1:D1 E1:E2"),
        (
            ["Electrode", "Current", "Pulse width", "Pulses", "Seen"],
            [None, "µA", "µs"],
            "A1:A2 D1:D2 E1:E2",
        ),
        ([*HEADER[:4], "Report"], [None] * 4 + ["seen"], "A1:A2 B1:B2 C1:C2 D1:D2"),
    ],
)
def test_a_header_merged_over_two_rows(tmp_path, upper, lower, merged):
    book = book_of(Day=[upper, lower, *(row[:5] for row in ROWS[1:])])
    for cells in merged.split():
        book.active.merge_cells(cells)
    trials = read(book, tmp_path)
    assert trials.stimuli.values[:, 0].tolist() == [10, 20, 30, 40, 50]
    assert trials.seen.tolist() == [1] * 5
