import numpy as np
import pandas as pd
import pytest

from photopsia import InputError
from photopsia.app.patient.files.trials import Layout, read_trials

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
    frame.to_excel(tmp_path / "a.xlsx", startrow=3, index=False)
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
    text = CLEAN.replace("x_deg,y_deg", "X pos,Y pos") + "0,0,25,1,,0,,,\n0,0,,,,1,,,"
    trials = read(tmp_path, text)
    sham, position, columns = trials.notes
    assert (trials.shams, len(trials.stimuli)) == ((1, 2), 3)
    assert "false-alarm rate of 50%" in sham
    assert sham.endswith("lines 5-6.")
    assert position == "Position was not fitted: there are no columns x_deg and y_deg."
    assert columns.endswith("trials.csv that were not used: X pos, Y pos.")


def with_column(heading, *cells):
    return "\n".join(map(",".join, zip(CLEAN.splitlines(), [heading, *cells], strict=True)))


@pytest.mark.parametrize(
    ("heading", "calm", "mark"),
    [
        ("pain", "0", "1"),
        ("Pain (0-10)", "0.0", "3"),
        ("Discomfort?", "No", "mild"),
        ("painful", "", "x"),
        ("pain_score", "none", "0.5"),
    ],
)
def test_any_mark_of_pain_counts(tmp_path, heading, calm, mark):
    trials = read(tmp_path, with_column(heading, calm, calm, mark))
    assert trials.painful.values.tolist() == [[300, 25, 17, 40]]
    assert len(trials.stimuli) == 3
    assert trials.notes == ("Marked as painful, so nothing as strong will be proposed: line 4.",)


@pytest.mark.parametrize(
    ("heading", "kept", "mark"),
    [("exclude", "", "x"), ("Excluded", "0", "artefact"), ("Valid", "1", "no")],
)
def test_an_excluded_row_is_listed_and_not_even_read(tmp_path, heading, kept, mark):
    trials = read(tmp_path, with_column(heading, kept, mark, kept).replace("80.5", "oops"))
    assert trials.stimuli.values[:, 0].tolist() == [1250, 300]
    assert trials.notes == ("Left out, as they are marked as excluded: line 3.",)


@pytest.mark.parametrize("place", ["-99,-99", "176.3,4", "-99,4", "3,-999", "90,70"])
def test_a_place_outside_the_visual_field_is_named_and_not_fitted(tmp_path, place):
    trials = read(tmp_path, CLEAN.replace("-3,4", place))
    assert trials.reported(next(iter(trials.reports))).tolist() == [0]
    assert "outside the visual field or is a code for missing: line 4" in trials.notes[0]


def test_places_in_pixels_are_refused(tmp_path):
    rows = "".join(f"0,300,25,1,,1,{30 * n},20,red\n" for n in range(20))
    with pytest.raises(InputError, match=r"line 6, column x_deg: .* is it in degrees"):
        read(tmp_path, HEADER + rows)


def test_eccentricity_and_angle(tmp_path):
    def table(heading, first, second):
        text = CLEAN.replace("x_deg,y_deg", f"Eccentricity,{heading}")
        return text.replace("1.5,-2.25", f"2,{first}").replace("-3,4", f"5,{second}")

    for text in (table("Polar angle", 90, 210), table("angle_rad", np.pi / 2, np.radians(-150))):
        trials = read(tmp_path, text)
        places = next(iter(trials.reports.values()))[[0, 2]]
        np.testing.assert_allclose(places, [[0, 2], [-2.5 * 3**0.5, -2.5]], atol=1e-8)
        assert ["anticlockwise from the right" in note for note in trials.notes] == [True]
    with pytest.raises(InputError, match="degrees or in radians"):
        read(tmp_path, table("angle", 1.57, 3))


def test_cathodic_currents_and_a_trains_length(tmp_path):
    text = "contact,current_ua,duration_us,Train duration (ms),frequency_hz,seen\n"
    trials = read(tmp_path, text + "A,-20,100,50,50,1\nA,-30,100,250,20,0\nA,-9,100,,,1")
    # 50 Hz for 50 ms has pulses at 0, 20 and 40 ms.
    assert trials.stimuli.values[:, [0, 2]].tolist() == [[20, 3], [30, 5], [9, 1]]
    assert "read as their sizes" in trials.notes[-1]
    with pytest.raises(InputError, match="a train's length needs its frequency"):
        read(tmp_path, text + "A,20,100,50,,1")
    with pytest.raises(InputError, match="states no known unit"):
        read(tmp_path, text.replace(" (ms)", "") + "A,20,100,50,50,1")


def test_a_rating_may_fall_just_below_zero_but_a_code_is_refused(tmp_path):
    trials = read(tmp_path, with_column("brightness", "-0.36", "", "12"))
    feature = next(one for one in trials.reports if one.name == "brightness")
    assert trials.reports[feature][0] == -0.36
    assert not feature.never_negative
    for first, last in (("-1", "12"), ("-0.36", "-99")):
        with pytest.raises(InputError, match="column brightness: it is negative"):
            read(tmp_path, with_column("brightness", first, "", last))


def test_a_counter_headed_n_is_never_the_pulse_count(tmp_path):
    counted = with_column("N", "1", "2", "3")
    for text in (counted, counted.replace("pulses", "Number of pulses")):
        trials = read(tmp_path, text)
        assert trials.stimuli.values[:, 2].tolist() == [1, 4, 17]
        assert trials.notes[0].endswith("not used: N.")
    with pytest.raises(InputError, match="'N' could be the pulses in a train, but seems to count"):
        read(tmp_path, counted.replace("pulses", "bursts"))
    assert "N was read as the pulses" in read(tmp_path, CLEAN.replace("pulses", "N")).notes[0]


@pytest.mark.parametrize("separator", ["\t", ",", ";", "|"])
def test_a_point_that_may_mark_thousands_is_refused(tmp_path, separator):
    text = "contact,current_ua,duration_us,pulses,seen\nA,1.200,100,1,1\nA,130,100,1,0"
    with pytest.raises(
        InputError, match=r"line 2, column current_ua: '1.200' could be 1.2 or 1200"
    ):
        read(tmp_path, text.replace(",", separator))
    settled = read(tmp_path, text.replace("130", "0.5").replace(",", separator))
    assert settled.stimuli.values[:, 0].tolist() == [1.2, 0.5]


def test_names_that_differ_never_merge_or_turn_into_numbers(tmp_path):
    def named(first, second, encoding):
        text = CLEAN.replace("\n90,", f"\n{first},").replace("\n0,", f"\n{second},")
        (tmp_path / "a.csv").write_text(text, encoding)
        return read_trials(tmp_path / "a.csv", Layout())

    for names in (("№1", "No1"), ("E¹", "E1"), ("①", "1"), ("ウ", "テ")):
        trials = named(*names, "utf-8")
        assert (set(trials.groups), trials.notes) == (set(names), ())
    trials = named("№1", "11", "cp1251")
    assert len(trials.groups) == 2
    assert "read as Windows-1252" in trials.notes[0]
    with pytest.raises(InputError, match=r"read as Windows-1252.*CSV UTF-8.*may be two names"):
        named("ウ", "テ", "shift_jis")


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


def marked(heading, *cells):
    lines = CLEAN.splitlines()
    return "\n".join(f"{line},{cell}" for line, cell in zip(lines, (heading, *cells), strict=True))


@pytest.mark.parametrize(
    ("column", "kept", "painful"),
    [
        (("Valid", "valid", "invalid", ""), 2, 0),
        (("isExcluded", "0", "1", "include"), 2, 0),
        (("PainScore", "0/10", "3/10", "None reported"), 3, 1),
    ],
)
def test_marks_are_read_however_they_are_worded(tmp_path, column, kept, painful):
    trials = read(tmp_path, marked(*column))
    assert (len(trials.stimuli), len(trials.painful)) == (kept, painful)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (marked("Pain free", "", "no", ""), "could be read either way"),
        (marked("Do not include", "", "1", ""), "could be read either way"),
        (marked("Include", "", "perhaps", ""), "line 3, column Include: write 1 or 0"),
        (marked("area_deg2", "4", "", "999"), "line 4, column area_deg2: it looks like a code"),
        (marked("brightness", "-0.36", "50", "-9"), "line 4, column brightness: it is negative"),
        (CLEAN.replace("1250", "1.250").replace("80.5", "80"), "'1.250' could be 1.25 or 1250"),
    ],
)
def test_what_could_mislead_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_rounded_length_adds_no_pulse(tmp_path):
    pulses = np.arange(2, 18)
    for decimals in (0, 1):
        rows = "".join(f"0,100,25,{round(n / 0.32, decimals)},320,1\n" for n in pulses)
        trials = read(
            tmp_path, f"contact,current_ua,duration_us,train_ms,frequency_hz,seen\n{rows}"
        )
        assert trials.stimuli.values[:, 2].tolist() == pulses.tolist()


def test_codes_for_missing_are_known_in_polar_places(tmp_path):
    text = CLEAN.replace("x_deg,y_deg", "eccentricity_deg,angle_deg").replace("-3,4", "99,10")
    trials = read(tmp_path, text.replace("1.5,-2.25", "5,-99"))
    assert "code for missing: lines 2, 4" in " ".join(trials.notes)
