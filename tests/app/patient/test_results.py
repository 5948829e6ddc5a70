import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from photopsia import InputError, Limits, Stimulus, encode, predict, suggest, update, volunteer
from photopsia.core.trains import STIMULUS
from photopsia.planning import doses, envelope
from tests.patients import PLACE, STIMULATOR, quick_fit

TRAINS = Stimulus(["90", "0"], [300, 80], 100, [1, 5], 160)


@pytest.fixture(scope="module")
def results():
    person = volunteer(trials=30, seed=2)
    trials, search = person.table, volunteer(answer=suggest(**STIMULATOR))
    fitted, searched = quick_fit(trials[:100], models="linear,gp"), quick_fit(search)
    other = quick_fit(trials, models="linear", inputs="current_ua", targets="brightness")
    words = quick_fit(trials, models="mean", targets="colour")
    return {
        "volunteer": person,
        "fit": fitted,
        "update": update(fitted, trials[100:]),
        "predict": predict(fitted, TRAINS),
        "suggest": suggest(fitted, 8),
        "encode": encode(fitted, letter="T", time_ms=2000),
        "blank": encode(fitted, np.zeros((8, 8))),
        "search": searched,
        "search update": update(searched, volunteer(trials=2)),
        "search predict": predict(searched, TRAINS),
        "other": other,
        "other predict": predict(other, TRAINS),
        "words": words,
        "words predict": predict(words, TRAINS),
    }


def test_every_result_draws_on_given_axes_and_has_a_figure_a_dataset_and_a_repr(results):
    for name, result in results.items():
        figure = Figure()
        axes, untouched = figure.subplots(1, 2)
        assert result.plot(ax=axes) is axes
        assert (axes.has_data(), untouched.has_data(), len(figure.axes)) == (True, False, 2), name
        assert axes.get_xlabel(), name
        result.figure().savefig(file := io.BytesIO(), format="svg")
        assert b"<svg" in file.getvalue()
        dataset = result.to_xarray()
        assert set(dataset.dims) <= set(dataset.coords), name
        assert len(repr(result)) < 100, name
    held = (results["fit"].model, results["encode"].dictionary, results["volunteer"].person)
    assert all(len(repr(one)) < 100 for one in held)


def test_the_panels_show_the_tables_numbers(results):
    def points(name):
        drawn = results[name].plot(Figure().add_subplot()).collections
        return {tuple(point) for one in drawn for point in one.get_offsets().tolist()}

    for name in ("predict", "volunteer"):
        assert set(map(tuple, results[name].table[PLACE].dropna().to_numpy())) <= points(name)
    asked = results["suggest"].table
    assert points("suggest") == set(zip(asked.trial, asked.current_ua, strict=True))
    errors = results["fit"].errors.query("target == 'position' and model == 'linear'")
    bars = results["fit"].plot(Figure().add_subplot()).patches
    assert bars[0].get_width() ** 2 == pytest.approx(np.average(errors.rmse**2, weights=errors.n))


def test_the_datasets_have_coordinates_and_units(results):
    errors, row = results["fit"].to_xarray(), results["fit"].errors.iloc[-8]
    assert errors.rmse.sel(group=row.group, model=row.model, target=row.target) == row.rmse
    assert errors["units"].sel(target="position") == "degrees"
    predicted = results["predict"].to_xarray()
    assert predicted.x_deg_low.current_ua.values.tolist() == [300, 80]
    assert (predicted.x_deg_low.units, predicted.current_ua.units) == ("degrees", "µA")
    drawn, schedule = results["encode"].to_xarray(), results["encode"].schedule
    assert drawn.current_ua.sel(time_ms=schedule.time_ms[3]) == schedule.current_ua[3]
    for axis in PLACE:
        centre = drawn[axis].weighted(drawn.percept).mean()
        assert centre == pytest.approx(schedule[f"predicted_{axis}"].mean(), abs=1)


def test_a_stimulus_is_predicted_and_answered_as_its_table_is(results):
    fitted = results["fit"]
    for result, table in (
        (results["suggest"], results["suggest"].table),
        (results["encode"], results["encode"].schedule),
    ):
        columns = ["contact", *STIMULUS]
        pd.testing.assert_frame_equal(result.stimulus.table[columns], table[columns])
        expected = predict(fitted, table[columns]).table.x_deg.tolist()
        assert predict(fitted, result.stimulus).table.x_deg.tolist() == expected
        assert fitted.model.predict(result.stimulus)["x_deg"].tolist() == expected
        answered = volunteer(answer=result.stimulus, seed=2)
        assert answered.csv() == volunteer(answer=table[columns], seed=2).csv()
    assert results["encode"].stimulus.time_ms.tolist() == table.time_ms.tolist()
    assert len(results["blank"].stimulus) == 0
    with pytest.raises(InputError, match="unknown contact 'A1'"):
        predict(fitted, TRAINS.replace(contact="A1"))


def test_a_stimulus_serves_a_model_whose_contacts_have_another_heading(results):
    trials = results["volunteer"].table[:100].rename(columns={"contact": "site"})
    fitted = quick_fit(trials, group="site")
    assert predict(fitted, TRAINS).table.x_deg.equals(results["predict"].table.x_deg)


def test_a_model_reads_a_data_frames_headings_and_units(results):
    model, expected = results["fit"].model, results["predict"].table.x_deg.to_numpy()
    table = pd.DataFrame(
        {
            "Rate note": "any",
            "Amplitude (mA)": [0.3, 0.08],
            "Electrode": [90.0, 0.0],
            "Pulse width (ms)": 0.1,
            "pulses": [1, 5],
            "freq": [None, 160],
        }
    )
    assert model.predict(table)["x_deg"] == pytest.approx(expected)
    trials = results["volunteer"].table[:100]
    assert model.predict(model.history.stimuli)["x_deg"] == pytest.approx(
        model.predict(trials)["x_deg"]
    )
    with pytest.raises(InputError, match="unit"):
        model.predict(table.rename(columns={"Amplitude (mA)": "Amplitude"}))


def test_the_users_limits_stop_what_a_faulty_planner_lets_through(results, monkeypatch):
    fitted, limits = results["fit"], Limits(max_duty_cycle=0.01)
    limits.check(kept := encode(fitted, letter="T", limits=limits).stimulus)
    assert len(kept) > 1
    monkeypatch.setattr(doses.Budget, "spend", lambda *_: None)
    with pytest.raises(AssertionError, match="max_duty_cycle"):
        encode(fitted, letter="T", limits=limits)
    monkeypatch.setattr(envelope, "highest_charge_nc", lambda *_: np.inf)
    with pytest.raises(AssertionError, match="max_charge_density_uc_cm2"):
        suggest(fitted, contact_area_mm2=0.2, max_charge_density_uc_cm2=5)


def test_suggested_trials_keep_their_own_limits_as_a_stimulus(results):
    limits = Limits(max_duty_cycle=0.01)
    stimulus = suggest(results["fit"], 12, limits=limits).stimulus
    limits.check(stimulus)
    assert np.diff(stimulus.time_ms).min() > 1000


def test_predictions_never_fall_out_of_line_with_their_rows(results):
    with pytest.raises(InputError, match="Only 2 of the 3 rows"):
        results["fit"].model.predict(TRAINS.table.reindex([0, 5, 1]))
