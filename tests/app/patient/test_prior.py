import numpy as np
import pandas as pd
import pytest

from photopsia import InputError, load_model, predict, update, volunteer
from photopsia.app.patient.files.models import model_files
from photopsia.cli import main
from tests.patients import PLACE, quick_fit, true_places


@pytest.fixture(scope="module")
def person():
    return volunteer(trials=350, mechanism="smooth", seed=6)


@pytest.fixture(scope="module")
def twin(person):
    """Other trials of the same nerve, in a patient who needs twice the current."""
    return person.table[800:].assign(patient="twin").eval("current_ua = 2 * current_ua")


@pytest.fixture(scope="module")
def alike(twin):
    return quick_fit(twin)


@pytest.fixture(scope="module")
def borrowed(person, alike):
    return quick_fit(person.table[:100], prior=alike)


def errors(person, result):
    fresh = person.table[400:800]
    truth = true_places(person.person, fresh)
    tables = (predict(result, fresh, model=name).table for name in ("gp", "gp-alone"))
    return [np.square(table[PLACE] - truth).sum(axis=1).mean() for table in tables]


def test_a_similar_patient_cuts_the_true_error(person, borrowed):
    with_it, alone = errors(person, borrowed)
    assert with_it < 0.6 * alone
    assert "Starting from twin" in str(borrowed)
    plain = quick_fit(person.table[:100]).errors.query("model == 'gp'").rmse
    np.testing.assert_allclose(borrowed.errors.query("model == 'gp-alone'").rmse, plain)


def test_a_patient_whose_map_is_the_opposite_is_left_behind(person, twin):
    opposite = quick_fit(twin.assign(x_deg=-twin.x_deg, y_deg=-twin.y_deg))
    result = quick_fit(person.table[:400], prior=[opposite])
    with_it, alone = errors(person, result)
    assert with_it < 1.05 * alone
    assert "0% on 0; 0% on 90; 0% on 180; 0% on 270" in str(result)


def test_a_model_keeps_its_prior_when_saved_and_updated(person, alike, borrowed, tmp_path, undrawn):
    trials, loaded = person.table, load_model(borrowed.save(tmp_path))
    pd.testing.assert_frame_equal(*(predict(m, trials[:40]).table for m in (borrowed, loaded)))
    both = update(loaded, trials[100:160]), quick_fit(trials[:160], prior=alike)
    pd.testing.assert_frame_equal(*(predict(m, trials[:40]).table[PLACE] for m in both), atol=1e-6)


def test_nothing_is_borrowed_once_trials_are_plenty(alike):
    plenty = volunteer(trials=480, mechanism="smooth", seed=7).table.query("contact == '0'")
    assert "their maps weigh 0% on 0." in str(quick_fit(plenty, prior=alike))


def test_contacts_that_no_earlier_patient_had(person, borrowed, tmp_path):
    trials = person.table[100:200].replace({"contact": {"0": "A"}})
    assert "none on A, which they lack" in str(quick_fit(trials, prior=borrowed, models="mean"))
    fitted = quick_fit(trials, prior=borrowed)
    for name, content in model_files(fitted.model).items():
        (tmp_path / name).write_bytes(content)
    assert predict(tmp_path, trials).table.equals(predict(fitted, trials).table)


def test_a_prior_that_cannot_be_used_says_why(person, twin, alike):
    for trials, options, message in (
        (twin, {}, "fitted to these same trials"),
        (person, {"pool": True}, "leave out --pool"),
        (person, {"targets": "brightness"}, "Give trials with x_deg and y_deg"),
        (person, {"prior": [alike] * 21}, "can have 20 patients"),
        (person, {"prior": [alike] * 2}, "twice"),
        (person, {"prior": "nowhere"}, "nowhere holds no model.json"),
    ):
        with pytest.raises(InputError, match=message):
            quick_fit(trials, **{"prior": alike} | options)


def test_the_commands_close_the_loop(alike, tmp_path, monkeypatch, capsys, undrawn):
    monkeypatch.chdir(tmp_path)
    alike.save("earlier")
    fit = "--targets x_deg,y_deg --models mean --folds 2 --repeats 1 --jobs 1 --prior earlier"
    limits = "--max-current-ua 3000 --max-charge-nc 300 --durations-us 50,200 --max-pulses 9 "
    limits += "--frequencies-hz 40,160 --contacts 0,90"
    for command in (
        f"suggest {limits} -o search.csv",
        "volunteer --answer search.csv -o day0.csv",
        f"fit day0.csv {fit}",
        f"suggest photopsia-fit {limits} -o first.csv",
        "volunteer --answer first.csv -o day1.csv",
        f"fit day1.csv {fit} --force",
        "suggest photopsia-fit --count 7",
        "volunteer --answer suggestions.csv -o day2.csv",
        f"fit day1.csv day2.csv {fit} --force",
    ):
        assert main(command.split()) == 0
    assert len(load_model("photopsia-fit").history.stimuli) == 57
    assert main(["suggest", "photopsia-fit"]) == 2
    assert "suggestions.csv already exists" in capsys.readouterr().err
