import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photopsia import InputError, read_mosaic
from photopsia.common.files.text import decode
from photopsia.common.tables.numbers import readings

CLEAN = "x_deg,y_deg,kind,aperture_um\n-10.125,0.5,L,8.25\n-9.875,-0.25,S,8\n"


def read(folder, text, encoding="utf-8"):
    (folder / "cones.csv").write_bytes(text.encode(encoding))
    return read_mosaic(folder / "cones.csv")


def assert_clean(mosaic):
    assert mosaic.x_deg.tolist() == pytest.approx([-10.125, -9.875])
    assert mosaic.y_deg.tolist() == [0.5, -0.25]
    assert mosaic.kind.tolist() == ["L", "S"]
    assert mosaic.aperture_um.tolist() == pytest.approx([8.25, 8])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "x,y,kind,aperture\narcmin,deg,-,mm\n-607.5,0.5,L,0.00825\n-592.5,-0.25,S,8e-3",
        CLEAN.replace(",", " , ").swapcase(),
        "Cones of subject 3, März\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        'Type,note,"X (°)",Y [deg],Aperture (µm)\nL,"a, b","-10,125","0,5","8,25"\n'
        'S,,"-9,875","-0,25",8',
        "x (arcmin),y,kind,diameter mm\n-607.5,0.5,L,0.00825\n-592.5,-0.25,S,8e-3",
    ],
)
def test_tables_as_people_save_them(tmp_path, text, encoding):
    assert_clean(read(tmp_path, text, encoding))


def test_workbooks_and_data_frames(tmp_path):
    (tmp_path / "cones.csv").write_text(CLEAN)
    frame = pd.read_csv(tmp_path / "cones.csv")
    with pd.ExcelWriter(tmp_path / "cones.xlsx") as book:
        pd.DataFrame({"About": ["notes"]}).to_excel(book, sheet_name="first")
        frame.to_excel(book, sheet_name="second", startrow=2, startcol=1)
    assert_clean(read_mosaic(tmp_path / "cones.xlsx"))
    assert_clean(read_mosaic(frame))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("x_px,y_px\n1,2", "no column x_deg or y_deg. Its columns seem to be: x_px, y_px"),
        ("x,y\n", "no rows"),
        ("x,y,X (deg)\n1,2,3", "could each be x_deg"),
        ("x,y,aperture (nm)\n1,2,3000", r"aperture \(nm\).* unit"),
        ("title\n\nx,y\n1,2\n3,\n", "line 5, column y: the cell is empty"),
        ("x,y\n1,NaN", "line 2, column y: 'NaN' is not a number"),
        ("x,y,kind\n1,2,rod", "line 2, column kind: 'ROD' is not L, M or S"),
        ("x,y\n1,5,2,5", "unquoted decimal comma"),
        ("x;y\n1,234;2", "could be 1234 or 1.234"),
        ("x;y\n1.234;2", "could be 1.234 or 1234"),
        ("x,y\n1,2\n1,2", "line 3, column x: line 2 has a cone in the same place"),
        pytest.param("x,y,kind\n1,2," + "L" * 501, "line 2, column kind: it has 501", id="long"),
        ("x,y\n100,2", "from -60 to 60"),
    ],
)
def test_a_bad_table_is_refused_by_line_and_column(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@given(st.floats(-1e9, 1e9))
def test_numbers_read_back_in_either_convention(value):
    english = f"{value:,.2f}"
    german, french = (english.translate(str.maketrans(",.", marks)) for marks in (".,", "\u202f,"))
    assert readings(english) == {".": float(f"{value:.2f}")}
    assert readings(german) == readings(french) == {",": float(f"{value:.2f}")}


@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")))
def test_utf_8_is_never_taken_for_another_encoding(text):
    for whole in (text, CLEAN.replace("-", "−") + text):
        assert decode(whole.encode(), "a.csv") == whole


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "mac_roman"])
def test_other_code_pages_keep_their_numbers_and_micrometres(tmp_path, encoding):
    assert_clean(read(tmp_path, CLEAN.replace("_um", " (µm)"), encoding))


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (CLEAN.replace("_um", " (μm)"), "shift_jis", "states no known unit"),
        (CLEAN.replace("_um", " (μm)"), "gbk", "states no known unit"),
        ("Síť\n" + CLEAN, "cp1250", "Save it as UTF-8"),
    ],
)
def test_what_another_code_page_garbles_is_refused(tmp_path, text, encoding, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, encoding)


def workbook(path, **cells):
    book = openpyxl.Workbook()
    for line in ["Cones", *CLEAN.splitlines()]:
        book.active.append(line.split(","))
    book.active.merge_cells("A1:D1")
    book.active["XFD1048576"].number_format = "0.0"
    for place, value in cells.items():
        book.active[place] = value
    book.save(path)
    return path


def test_the_content_tells_a_workbook_from_text(tmp_path):
    (tmp_path / "text.xls").write_text(CLEAN.replace(",", "\t"))
    for path in (
        tmp_path / "text.xls",
        workbook(tmp_path / "a.csv"),
        workbook(tmp_path / "B.XLSX"),
    ):
        assert_clean(read_mosaic(path))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"A3": "#DIV/0!"}, "line 3, column x_deg: '#DIV/0!' is not a number"),
        ({"A3": date(2024, 5, 1)}, "line 3, column x_deg: '2024-05-01' is not a number"),
        ({"A3": "=1+1"}, "line 3, column x_deg: the cell is empty"),
        ({"XFD1048576": "stray"}, "row 1,048,576 and column 16,384; the limit is 20,000,000"),
    ],
)
def test_a_workbooks_odd_cells_are_named(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        read_mosaic(workbook(tmp_path / "a.xlsx", **cells))


def test_a_stray_cell_in_an_open_document_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="999999"/><table:table-row>'
            '<table:table-cell table:number-columns-repeated="89"/>'
            '<table:table-cell office:value-type="float" office:value="1"/>',
        )
    with pytest.raises(InputError, match="row 1,000,000 and column 90"):
        read_mosaic(tmp_path / "a.ods")


@pytest.mark.parametrize(
    ("piece", "times", "message"),
    [
        (None, 100 * 10**6 + 1, "larger than the limit of 100 MB"),
        ("\n", 3_000_001, "lines; the limit is 3,000,000"),
        (",", 20_000_001, "cells; the limit is 20,000,000"),
        ("a,", 1001, "limit of 1,000 columns"),
    ],
)
def test_a_table_beyond_a_limit_is_refused(tmp_path, piece, times, message):
    with (tmp_path / "a.csv").open("w") as file:
        file.write(piece * times) if piece else file.truncate(times)
    with pytest.raises(InputError, match=message):
        read_mosaic(tmp_path / "a.csv")


def test_a_workbook_that_unpacks_beyond_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(workbook(tmp_path / "a.xlsx"), "a") as archive:
        archive.writestr("more", "")
        archive.getinfo("more").file_size = 300 * 10**6
    with pytest.raises(InputError, match="unpacks to more than the limit of 300 MB"):
        read_mosaic(tmp_path / "a.xlsx")
