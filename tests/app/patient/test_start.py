"""A new patient: the search for thresholds, and the first trials that follow from them."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.loop.start import Scaled
from benchmarks.loop.volunteers import answers
from photopsia import (
    InputError,
    Threshold,
    encode,
    fit,
    perception_threshold_ua,
    suggest,
    update,
    volunteer,
)
from photopsia.core.trains import STIMULUS
from tests.patients import PLACE, STIMULATOR, quick_fit

ONE_PULSE = {"max_current_ua": 600, "max_charge_nc": 500, "durations_us": 975, "max_pulses": 1}
WAVEFORM = ["contact", *STIMULUS[1:]]


def answered(asked, threshold_ua):
    """By a person who sees what reaches their threshold. The rest of a series is left empty."""
    table = asked.table
    seen = (table.current_ua >= threshold_ua).astype(float)
    run = seen.groupby(table.series).cumsum() == seen if "series" in table else True
    return table.assign(seen=seen.where(seen.notna() & run))


def paper_multiples(table):
    trains = (table[name] for name in STIMULUS[1:])
    return table.current_ua / perception_threshold_ua(*trains, table.contact.to_numpy(str))


@pytest.mark.parametrize("step_ua", [0.1, 1, 4])
def test_a_search_starts_low_and_rises_in_small_steps_on_one_waveform(step_ua):
    asked = suggest(**STIMULATOR, current_step_ua=step_ua)
    table = asked.table
    assert table.series.is_monotonic_increasing
    assert table.groupby("series").ngroups == len(table[WAVEFORM].drop_duplicates()) == 12
    for _, own in table.groupby("series"):
        now, then = own.current_ua.to_numpy()[:-1], own.current_ua.to_numpy()[1:]
        assert now[0] <= 5
        assert ((now < then) & (then <= np.maximum(1.25 * now, now + step_ua) + 1e-9)).all()
        assert then[-1] == pytest.approx(min(3000, 3e5 / own.duration_us.max()), abs=step_ua)
    assert table[["seen", "pain", *PLACE]].isna().all(axis=None)
    assert "go past what was tested" in str(asked)
    assert "All lie within" not in str(asked)


@pytest.mark.parametrize("scale", [0.1, 3])
def test_the_search_stops_near_the_threshold_and_leads_to_a_map(scale):
    asked, highest = suggest(**STIMULATOR), []
    for seed in range(30, 50):
        person = Scaled("summation", seed, scale)
        search = answers(person, asked)
        highest.append(person.multiples(search).max())
    assert np.mean(np.array(highest) <= 1.6) >= 0.95
    first = answers(person, suggest(search, **STIMULATOR))
    assert person.multiples(first).max() < 8
    assert first.groupby("contact").duration_us.nunique().min() == 3
    fitted = quick_fit([search, first])
    assert len(fitted.model.mapped) == 4
    assert not suggest(fitted).table.extrapolated.any()


def test_fit_suggest_and_update_all_take_a_search(tmp_path):
    search = answered(suggest(contacts="C3", **ONE_PULSE), 25)
    first = suggest(search, **ONE_PULSE).table
    fitted = fit(search, jobs=1)
    assert "no map yet" in str(fitted)
    assert b"Cross-validation" not in fitted.files()[fitted.shown_file]
    own = fitted.model.transformer.threshold.current_ua(np.array([975.0, 1, 1]), "C3")
    assert own == pytest.approx(25, rel=0.2)
    pd.testing.assert_frame_equal(suggest(fitted.save(tmp_path), **ONE_PULSE).table, first)
    assert 22 <= first.current_ua[0] <= 26
    assert 125 < first.current_ua.max() <= 6 * 26
    assert (first.current_ua <= 1.25 * first.current_ua.cummax().shift(fill_value=26)).all()
    with pytest.raises(InputError, match="has no positions"):
        encode(fitted, letter="T")
    later = update(fitted, first.assign(seen=1, x_deg=np.log(first.current_ua), y_deg=first.trial))
    assert "All lie within" in str(suggest(later))


def test_no_dose_rests_on_the_papers_constants():
    """This person needs the same current at any phase, where the paper's needed six times more."""
    measured = pd.DataFrame([{"contact": "A", "duration_us": 400, "pulses": 1, "threshold_ua": 30}])
    limits = STIMULATOR | {"max_pulses": 1}
    table = suggest(thresholds=measured, **limits).table
    assert table.current_ua[0] == 18
    assert table.current_ua.max() <= 6 * 30
    assert (
        table.current_ua <= 1.25 * table.current_ua.cummax().clip(30).shift(fill_value=30)
    ).all()
    trusting = suggest(thresholds=measured, paper_threshold=True, **limits)
    assert trusting.table.current_ua.max() > 20 * 30


def test_a_stronger_train_than_was_measured_gets_less_current_in_proportion():
    measured = pd.DataFrame([{"contact": "A", "duration_us": 50, "pulses": 1, "threshold_ua": 90}])
    table = suggest(thresholds=measured, **STIMULATOR).table
    multiples = table.current_ua * np.maximum(table.duration_us / 50, 1) * table.pulses / 90
    assert 4 < multiples.max() <= 6
    assert (multiples <= 1.25 * multiples.cummax().clip(1).shift(fill_value=1) + 1e-9).all()


def test_the_papers_threshold_sets_doses_only_when_asked():
    asked = suggest(**STIMULATOR, paper_threshold=True)
    assert "belong to another volunteer" in str(asked)
    for _, own in asked.table.groupby("contact"):
        multiples = paper_multiples(own)
        assert multiples.iloc[0] < 0.7 < 5.5 < multiples.max() <= 6
        assert (multiples <= 1.3 * multiples.cummax().shift(fill_value=0.6)).all()
    assert asked.table.contact[:8].value_counts().tolist() == [2] * 4
    assert quick_fit(volunteer(answer=asked)).model.has_own_threshold


def test_a_search_that_was_cut_short_goes_on_from_where_it_ended():
    begun = answered(suggest(count=20, contacts="A", **ONE_PULSE), 100)
    assert suggest(begun, **ONE_PULSE).table.current_ua[0] == begun.current_ua.max()
    begun.loc[19, "current_ua"] *= 10
    assert suggest(begun, **ONE_PULSE).table.current_ua[0] == begun.current_ua[18]
    with pytest.raises(InputError, match="Nothing within the limits is left to search"):
        suggest(answered(suggest(contacts="A", **ONE_PULSE), 1000), **ONE_PULSE)


def test_a_slip_in_the_seen_row_raises_no_first_trial():
    search = answered(suggest(contacts="A", **ONE_PULSE), 25)
    search.loc[search.seen == 1, "current_ua"] *= 10
    assert suggest(search, **ONE_PULSE).table.current_ua[0] < 25


def test_pain_in_a_search_ends_it_on_that_contact():
    asked = suggest(contacts="A,B", **ONE_PULSE)
    search = answered(asked, asked.table.contact.map({"A": 25, "B": 1000}))
    search = search.drop(search.query("contact == 'B' and current_ua > 41").index)
    search.loc[search.index[-1], "pain"] = 1
    first = suggest(search, **ONE_PULSE)
    assert set(first.table.contact) == {"A"}
    assert "--contacts B" in first.notes[-1]
    with pytest.raises(InputError, match="marked as painful"):
        suggest(search, contacts="B", **ONE_PULSE)


def test_a_contact_without_a_map_gets_trials_only_when_it_is_named():
    trials = volunteer(trials=30).table
    dead = trials.contact == "180"
    fitted = quick_fit(trials.assign(seen=trials.seen * ~dead))
    for result in (suggest(fitted, **STIMULATOR), encode(fitted, letter="T")):
        assert "no map yet: contact 180" in result.notes[0]
        assert "All lie within" in str(result)
    assert suggest(fitted, contacts=180, **STIMULATOR).table.current_ua[0] == 1


def test_the_start_needs_the_users_limits_and_a_low_current():
    with pytest.raises(InputError, match=r"Give --max-charge-nc, --durations-us, --max-pulses, "):
        suggest(max_current_ua=100)
    with pytest.raises(InputError, match="starts at 5 µA or less"):
        suggest(**STIMULATOR, min_current_ua=200)
    assert suggest(**ONE_PULSE).table.frequency_hz.isna().all()


def test_the_volunteer_stops_each_series_when_it_is_seen():
    table = volunteer(answer=suggest(**STIMULATOR)).table
    series = table.groupby(WAVEFORM, dropna=False).seen
    assert series.sum().tolist() == series.last().tolist() == [1] * 12
    values = table[table.seen == 1]
    chances = Threshold().chance_seen(
        values[list(STIMULUS)].to_numpy(), values.contact.to_numpy(str)
    )
    assert 0.2 < chances.mean() < 0.8


@pytest.mark.parametrize("marks", [{}, {"exclude": [0, 1]}])
def test_a_mistyped_or_excluded_threshold_raises_no_first_trial(marks):
    rows = {"contact": "C3", "threshold_ua": [25, 250], "duration_us": 975, "pulses": 1}
    both = suggest(thresholds=pd.DataFrame(rows | marks), **ONE_PULSE)
    alone = suggest(thresholds=pd.DataFrame(rows)[:1], **ONE_PULSE)
    pd.testing.assert_frame_equal(both.table, alone.table)
    assert len(both.notes) == len(alone.notes) + 1


def test_a_contact_whose_rows_are_all_excluded_keeps_its_pain():
    search = answered(suggest(contacts="A,B", **ONE_PULSE), 25)
    on_b = search.contact == "B"
    search = search.assign(exclude=on_b, pain=on_b & (search.current_ua == 10))
    assert "contact B" in " ".join(suggest(search, **ONE_PULSE).notes)
    assert suggest(search, contacts="B", **ONE_PULSE).table.current_ua.max() == 9
    assert suggest(search, contacts="new", **ONE_PULSE).table.current_ua[0] == 1


def test_no_step_lifts_a_searchs_start():
    with pytest.raises(InputError, match="starts at 5 µA or less"):
        suggest(min_current_ua=5, current_step_ua=4, **ONE_PULSE)


def test_multiples_of_threshold_are_never_another_volunteers():
    trials = volunteer(trials=40).table.query("seen == 1").drop(columns="seen")
    weak = trials.assign(current_ua=trials.current_ua / 10)
    asked = suggest(weak, beyond_tested=True, **STIMULATOR | {"max_thresholds": 2})
    assert paper_multiples(asked.table).max() < 0.4
    assert "faintest trial that was seen" in " ".join(asked.notes)


def test_rows_with_only_codes_for_missing_are_not_tested():
    trials = volunteer(trials=40).table[["contact", *STIMULUS, "seen", "x_deg", "y_deg"]]
    trials = trials.astype({"seen": float})
    strong = trials.current_ua > 400
    trials.loc[strong, ["seen", "x_deg", "y_deg"]] = np.nan, -99, -99
    assert suggest(trials).table.current_ua.max() <= 400


def test_several_slips_and_a_slip_in_pulses_widen_nothing():
    trials = volunteer(trials=40).table.query("contact == '0'").reset_index(drop=True)
    slipped = trials.copy()
    slipped.loc[np.argsort(paper_multiples(trials))[-3:], "current_ua"] *= 10
    slipped.loc[trials.pulses.idxmax(), "pulses"] = 50
    asked = suggest(slipped, 200).table
    assert asked.current_ua.max() <= trials.current_ua.max()
    assert asked.pulses.max() <= trials.pulses.max()
