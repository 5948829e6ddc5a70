from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photopsia import InputError, volunteer
from photopsia.app.patient.files.trials import Layout, read_trials

TRIALS = volunteer(trials=10).table.drop(columns="session")
FIRST = (
    "contact,current_ua,duration_us,pulses,seen,x_deg,y_deg\nA,250.5,100,1,1,1.5,2\nA,9,25,1,0,,"
)
SECOND = "Day 2\nY;X;Electrode;Current (mA);pw (ms);N;Colour\n-2,5;3;a;0,3;0,1;1;Red\n"


def read(folder, *texts, **layout):
    paths = [folder / f"day{number}.csv" for number in range(1, len(texts) + 1)]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return read_trials(paths, Layout(**layout))


@given(st.sets(st.integers(1, 39), max_size=4))
def test_a_table_cut_anywhere_reads_as_the_whole(cuts):
    edges = [0, *sorted(cuts), 40]
    parts = [TRIALS[start:end] for start, end in pairwise(edges)]
    whole, stacked = read_trials(TRIALS, Layout()), read_trials(parts, Layout())
    np.testing.assert_equal(vars(stacked.stimuli), vars(whole.stimuli))
    np.testing.assert_equal((stacked.reports, stacked.seen), (whole.reports, whole.seen))


def test_each_table_has_its_own_headings_units_and_decimal_mark(tmp_path):
    trials = read(tmp_path, FIRST, SECOND, by_session=True)
    assert trials.stimuli.groups.tolist() == ["A"] * 3
    assert trials.stimuli.values[:, :2].tolist() == [[250.5, 100], [9, 25], [300, 100]]
    position, colour = trials.reports.values()
    assert (position[2].tolist(), colour[2].tolist()) == ([3, -2.5], [1])
    assert len(set(trials.sessions)) == 2
    # The second table never says what was not seen, so it is no evidence of the threshold.
    np.testing.assert_equal(trials.seen, [1, 0, np.nan])


def test_a_bad_cell_is_named_by_its_own_file_and_line(tmp_path):
    with pytest.raises(InputError, match=r"day2.csv, line 3, column N: pulses must be a whole"):
        read(
            tmp_path,
            FIRST,
            SECOND.replace(";1;Red", ";1,5;Red").replace("Colour", "f").replace("Red", "50"),
        )
    with pytest.raises(InputError, match=r"day2.csv has no column contact"):
        read(tmp_path, FIRST, SECOND.replace("Electrode", "Site"))


def test_tables_that_do_not_belong_together(tmp_path):
    with pytest.raises(InputError, match="Table 1 and Table 2 hold the same trials"):
        read_trials([TRIALS[:20], TRIALS], Layout())
    with pytest.raises(InputError, match="differ in unit"):
        read(tmp_path, "amp (V),size\n1,2", "amp (mV),size\n1,3", inputs=["amp"], targets=["size"])
    trials = read_trials(
        [TRIALS[:20].assign(patient="A"), TRIALS[20:].assign(patient="B")], Layout()
    )
    assert len(trials.groups) == 8
