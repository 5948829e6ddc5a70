from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photopsia import InputError, Threshold, Volunteer, perception_threshold_ua
from photopsia.fitting.models.threshold_fit import Evidence, fit_threshold
from tests.published_trials import published

OTHER = Threshold({"A1": 0.2, "B7": 5.0}, 12, 100, 0.4, 220, 28)


@pytest.mark.parametrize(
    ("train", "expected"),
    [
        ((400, 1, None), 310.47),
        ((100, 1, 7), 622.42),
        ((100, 5, 100), 136.31),
        ((100, 17, 160), 73.68),
    ],
)
def test_the_papers_thresholds(train, expected):
    gains = np.array([0.636, 0.812, 1.178, 1.374])
    found = perception_threshold_ua(*train, [0, "90°", 180.0, "270"])
    assert found / gains == pytest.approx(expected, abs=0.006)


@given(st.floats(10, 2000), st.integers(1, 60), st.floats(1, 1000))
def test_at_threshold_recruitment_times_the_leaky_count_is_the_criterion(duration, pulses, hz):
    model = Threshold()
    count = np.exp((np.arange(1, pulses + 1) - pulses) / (0.039 * hz)).sum()
    assert model.pulse_count(np.array(pulses), np.array(hz)) == pytest.approx(count)
    stimulus = np.array([perception_threshold_ua(duration, pulses, hz, 90), duration, pulses, hz])
    assert model.recruited(stimulus, 90) * count == pytest.approx(0.47)
    assert model.chance_seen(stimulus, 90) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((100, 5, 100, 45), "only for 0, 90, 180, 270"),
        ((-1, 5, 100, 0), "duration_us must be positive"),
        ((100, 2.5, 100, 0), "whole number"),
        ((100, 5, None, 0), "frequency_hz must be positive"),
    ],
)
def test_impossible_trains_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        perception_threshold_ua(*arguments)


def trains_and_thresholds(count, random):
    trains = np.column_stack(
        [
            np.exp(random.uniform(3, 6.5, count)),
            random.integers(1, 18, count),
            random.uniform(30, 320, count),
        ]
    )
    contacts = random.choice(["A1", "B7"], count)
    return trains, contacts, OTHER.current_ua(trains, contacts)


def test_constants_are_recovered_from_measured_thresholds():
    random = np.random.default_rng(0)
    trains, contacts, truth = trains_and_thresholds(300, random)
    measured = truth * random.lognormal(0, 0.02, 300)
    found = fit_threshold([], Evidence(np.column_stack([measured, trains]), contacts))
    assert found.current_ua(trains, contacts) == pytest.approx(truth, rel=0.015)
    assert (found.membrane_us, found.leak_ms) == pytest.approx((220, 28), rel=0.05)


def test_constants_are_recovered_from_seen_and_unseen_trials():
    random = np.random.default_rng(0)
    trains, contacts, truth = trains_and_thresholds(1500, random)
    stimuli = np.column_stack([truth * random.lognormal(0.2, 0.5, 1500), trains])
    seen = random.random(1500) < replace(OTHER, steepness=5).chance_seen(stimuli, contacts)
    found = fit_threshold(["untested"], Evidence(stimuli, contacts, seen))
    assert np.abs(np.log(found.current_ua(trains, contacts) / truth)).mean() < 0.05
    assert found.steepness == pytest.approx(5, rel=0.2)
    assert 0.2 < found.gains["untested"] < 5


def test_a_few_unseen_trials_already_improve_on_the_papers_constants():
    misses = []
    for seed in range(4):
        person = Volunteer("summation", seed)
        table = person.trials(200)
        stimuli = np.column_stack([table[name] for name in list(table)[1:5]])
        fitted = fit_threshold([], Evidence(stimuli, table["contact"], table["seen"] == 1))
        truth, *others = (
            m.current_ua(stimuli[:, 1:], table["contact"])
            for m in (person.threshold, fitted, Threshold())
        )
        misses.append([np.abs(np.log(other / truth)).mean() for other in others])
    fitted, paper = np.mean(misses, axis=0)
    assert fitted < paper / 2


def test_the_form_fits_a_retinal_implants_thresholds(shared):
    table, _ = published(shared / "trials")["Horsager"]
    stimuli = table[["stim_amp", "pulse_dur", "pulses", "stim_freq"]].to_numpy() * [1, 1000, 1, 1]
    contacts = (table.subject + table.electrode).to_numpy(dtype=str)
    folds, errors = np.random.default_rng(0).permutation(400) % 10, []
    for held in (folds == fold for fold in range(10)):
        found = fit_threshold([], Evidence(stimuli[~held], contacts[~held]))
        errors += list(
            np.log10(found.current_ua(stimuli[held, 1:], contacts[held]) / stimuli[held, 0])
        )
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(0.094, abs=0.01)
