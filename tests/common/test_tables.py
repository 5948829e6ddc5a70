import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photopsia import InputError, read_mosaic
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
        ("x_um,y_um\n1,2", "no column x_deg or y_deg. Its columns seem to be: x_um, y_um"),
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


@given(st.binary(max_size=60), st.integers(0, len(CLEAN)))
def test_any_bytes_give_cones_or_a_message(tmp_path_factory, junk, at):
    path = tmp_path_factory.mktemp("fuzz") / "cones.csv"
    path.write_bytes(CLEAN[:at].encode() + junk + CLEAN[at:].encode())
    try:
        outcome = np.isfinite(read_mosaic(path).x_deg).all()
    except InputError as error:
        outcome = "cones.csv" in str(error)
    assert outcome
