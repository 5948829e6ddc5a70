import numpy as np
import pandas as pd
import pytest

from photopsia import InputError
from photopsia.patient.files.trials import Layout, read_trials

HEADER = "contact,current_ua,duration_us,pulses,frequency_hz,seen,x_deg,y_deg,colour\n"
CLEAN = (
    HEADER
    + "90,1250,100,1,80,1,1.5,-2.25,red\n90,80.5,200,4,160,0,,,\n0,300,25,17,40,1,-3,4,blue\n"
)


def read(folder, text, **layout):
    (folder / "trials.csv").write_text(text, encoding="utf-8")
    return read_trials(folder / "trials.csv", Layout(**layout))


def assert_clean(trials):
    assert trials.stimuli.groups.tolist() == ["90", "90", "0"]
    assert trials.stimuli.values[:, :3].ravel() == pytest.approx(
        [1250, 100, 1, 80.5, 200, 4, 300, 25, 17]
    )
    assert trials.stimuli.values[1:, 3] == pytest.approx([160, 40])
    assert trials.seen.tolist() == [True, False, True]
    position, colour = trials.reports
    np.testing.assert_array_equal(trials.reports[position], [[1.5, -2.25], [np.nan] * 2, [-3, 4]])
    assert colour.classes == ("blue", "red")
    assert trials.reports[colour][0].tolist() == [0, 1]
    assert not trials.notes


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("blue", "\uff42lue."),
        CLEAN.replace("-2.25", "\uff0d\uff12\uff0e\uff12\uff15"),
        CLEAN.upper().replace(",", "\t"),
        "Patient 3; day 1\n\n" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\n;;;\n"),
        CLEAN.replace("90,1250,100,1,80", '90°,"1,250",100,1,').replace("0,,,", "0,NaN,n/a,-"),
        CLEAN.replace("1,80,1", "1,0,1").replace("4,160", "4.0000001,160.00000007"),
        "Electrode,Current (mA),pulse width [ms],Number of pulses,Freq (kHz),"
        "Seen (y/n),X (°),Y (°),Color\n"
        "90 deg,1.25,0.1,1,,Yes,1.5,−2.25,Red\n"
        "90.0,0.0805,0.2,4,0.16,no,,,\n0°,0.3,0.025,17,0.04,y,-3,4,BLUE",
        CLEAN.replace(
            HEADER,
            "contact,current,duration,pulses,frequency,seen,x,y,colour\n,µA,µs,,Hz,,deg,deg,\n",
        ),
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    assert_clean(read(tmp_path, text))


def test_a_workbook_and_a_data_frame(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    frame = pd.read_csv(tmp_path / "a.csv").astype({"seen": bool})
    frame.to_excel(tmp_path / "a.xlsx", startrow=3)
    assert_clean(read_trials(tmp_path / "a.xlsx", Layout()))
    assert_clean(read_trials(frame, Layout()))
    frame.loc[2, "current_ua"] = np.nan
    with pytest.raises(InputError, match="row 2, column current_ua: the cell is empty or NaN"):
        read_trials(frame, Layout())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("80.5", "NaN", "line 3, column current_ua: 'NaN' is not a number"),
        ("80.5", "-80.5", "line 3, column current_ua: .* without a sign"),
        ("200,4", "0.2,4", "line 3, column duration_us: 0.2 µs is outside"),
        ("200,4", "200,4.5", "line 3, column pulses: .*whole number"),
        ("4,160", "4,", "line 3, column frequency_hz: a train .* needs a frequency"),
        ("160,0", "160,maybe", "line 3, column seen: write 1 or 0"),
        ("\n0,300", "\n,300", "line 4, column contact: the cell is empty"),
        ("-3,4", "-3,4..1", "line 4, column y_deg: '4..1' is not a number"),
        ("-3,4", "-999,4", "line 4, column x_deg: it is beyond 180°"),
        ("current_ua", "Current", "'Current' states no known unit"),
        ("current_ua", "current (V)", "states no known unit"),
        ("current_ua", "current (?A)", "states no known unit"),
        ("duration_us", "duration (\ufffds)", "states no known unit"),
        ("y_deg", "why", "needs both x_deg and y_deg"),
        ("160,0", "160,-1", "line 3, column seen: write 1 or 0"),
        ("200,4", "50000,4", "line 3, column duration_us: a pulse cannot outlast its period"),
        ("\n0,300", "\nn/a,300", "line 4, column contact: the cell is empty or marked missing"),
        ("-2.25,red", '-2.25,"red', "a quote is left open"),
        ("pulses", "bursts", "no column pulses"),
    ],
)
def test_a_bad_cell_is_named_by_line_and_column(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


def test_reports_that_cannot_be_used_are_named(tmp_path):
    trials = read(tmp_path, CLEAN.replace("0,,,", "0,0,0,").replace("-3,4", "-3,"))
    assert trials.notes == (
        "Not used for x_deg and y_deg, as the cell is empty or marked missing: line 4.",
        "Not used for x_deg and y_deg, as the trial was not seen: line 3.",
    )
    assert trials.reported(next(iter(trials.reports))).tolist() == [0]


def test_sham_trials_and_unknown_columns_are_named(tmp_path):
    text = CLEAN.replace("x_deg,y_deg", "X pos,Y pos") + "0,0,25,1,,0,,,"
    assert read(tmp_path, text).notes == (
        "Not used, as they are sham trials without current: line 5.",
        "Position was not fitted: there are no columns x_deg and y_deg.",
        "Columns that were not used: X pos, Y pos.",
    )


def test_trials_on_several_sheets_are_not_cut_short(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for day in ("Day1", "Day2"):
            pd.read_csv(tmp_path / "a.csv").to_excel(book, sheet_name=day)
    with pytest.raises(InputError, match="sheets Day1, Day2"):
        read_trials(tmp_path / "a.xlsx", Layout())


def test_patients_in_one_table_are_never_mixed(tmp_path):
    lines = CLEAN.splitlines()
    trials = read(
        tmp_path, "\n".join(map(",".join, zip(lines, ["Patient ID", "A", "a", "B"], strict=True)))
    )
    assert trials.stimuli.groups.tolist() == ["A/90", "A/90", "B/0"]


def test_any_other_implants_columns(tmp_path):
    text = "Site,Amp,Size,Kind\nv1,1,100,blob\nV1,2,0,Line\nv2,3,10,blob\n"
    layout = {
        "inputs": ["amp"],
        "targets": ["size", "kind"],
        "group": ["site"],
        "log_targets": True,
    }
    trials = read(tmp_path, text, **layout)
    size, kind = trials.reports
    np.testing.assert_array_equal(trials.reports[size][:, 0], [2, np.nan, 1])
    assert kind.classes == ("blob", "line")
    assert trials.groups == ("v1", "v2")
    assert "has no logarithm: line 3" in trials.notes[0]
    with pytest.raises(InputError, match="amp is named twice"):
        read(tmp_path, text, inputs=["amp"], targets=["Amp"])


def test_too_many_contacts_are_refused(tmp_path):
    with pytest.raises(InputError, match="5,001 different values of contact; the limit is 5,000"):
        read(tmp_path, HEADER + "".join(f"{n},300,25,1,,1,2,3,red\n" for n in range(5001)))
