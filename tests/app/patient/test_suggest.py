import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern

from photopsia import (
    InputError,
    fit,
    load_model,
    perception_threshold_ua,
    predict,
    suggest,
    update,
    volunteer,
)
from photopsia.core.trains import STIMULUS
from photopsia.fitting.inputs import GroupedInputs
from photopsia.fitting.models.updating import map_of
from photopsia.fitting.regressors.gaussian import Kernel
from tests.patients import PLACE, STIMULATOR, quick_fit


@pytest.fixture(scope="module")
def person():
    return volunteer(trials=100, seed=5)


@pytest.fixture(scope="module")
def fitted(person):
    return quick_fit(person.table[:200])


def multiples(table):
    trains = (table[name] for name in STIMULUS[1:])
    return table.current_ua / perception_threshold_ua(*trains, table.contact.to_numpy(str))


def test_the_summary_shows_how_a_list_was_read(fitted):
    summary = str(suggest(fitted, 200, durations_us="62,50", frequencies_hz=80, max_pulses=4))
    assert "Phases last 50 to 62 µs. Trains have up to 4 pulses, at 80 Hz." in summary
    assert "All are single pulses." in str(suggest(fitted, max_pulses=1))


def test_one_slip_does_not_close_the_faint_end_before_the_threshold_is_known(person):
    trials = person.table[:200].query("seen == 1 and contact == '0'").copy()
    trials.loc[(multiples(trials) - 3).abs().idxmin(), "seen"] = 0
    asked = multiples(suggest(quick_fit(trials), 40).table)
    assert multiples(trials).min() <= asked.min() < 1.5


def test_a_batch_is_varied_shuffled_seeded_and_likely_to_be_seen(person, fitted):
    table = suggest(fitted, 42).table
    assert sorted(table.contact.value_counts()) == [10, 10, 11, 11]
    assert not table.duplicated(["contact", *STIMULUS]).any()
    assert (table.contact != table.contact.shift()).sum() > 20
    stimuli, contacts = table[list(STIMULUS)].to_numpy(), table.contact.to_numpy(str)
    assert person.person.threshold.chance_seen(stimuli, contacts).mean() > 0.9
    pd.testing.assert_frame_equal(table, suggest(fitted, 42).table)
    assert not table.equals(suggest(fitted, 42, seed=1).table)
    assert set(suggest(fitted, 3, contacts="90°").table.contact) == {"90"}


def test_a_batch_leaves_less_variance_than_any_random_one_by_scikit_learn(person, fitted):
    model, random = fitted.model, np.random.default_rng(0)
    process = map_of(model, "90")
    ours = Kernel.of(process.state["log_constants"])
    kernel = ours.signal * Matern(1 / ours.relevance, nu=2.5) + ours.trend / 6 * DotProduct(6**0.5)
    # A plan must also allow for a faint map that the fit missed, and that varies with recruitment.
    kernel += 0.15 * Matern([3, 3, 3, 3, 0.5, 0.5], nu=2.5)

    def inputs(values):
        stimuli = GroupedInputs(values, np.full(len(values), "90"))
        return process.scaled(model.transformer.matrix("physiological", stimuli))

    everywhere = inputs(person.person.stimuli(90, 400, random))

    def variance(batch):
        x = np.vstack([process.state["anchors"], inputs(batch)])
        theirs = GaussianProcessRegressor(kernel, alpha=ours.noise, optimizer=None)
        return np.mean(theirs.fit(x, np.zeros(len(x))).predict(everywhere, True)[1] ** 2)

    # The random batches span the stimulator's range, so this one may too.
    asked = suggest(fitted, 15, contacts=[90], beyond_tested=True, max_thresholds=6, **STIMULATOR)
    chosen = asked.table[list(STIMULUS)].to_numpy()
    assert variance(chosen) < min(variance(person.person.stimuli(90, 15, random)) for _ in range(9))


def test_a_table_filled_in_partly_in_a_spreadsheet_goes_back_into_fit(person, fitted, tmp_path):
    table = pd.read_csv(suggest(fitted, 8, contact_area_mm2=0.2).save(tmp_path / "next.csv"))
    table = table.astype({"seen": object})
    table.loc[0, ["seen", *PLACE]] = "yes", 1.5, -2.25
    table.loc[1, "seen"] = "no"
    table.loc[2, PLACE] = 3, 4
    table.to_csv(tmp_path / "next.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    table.to_excel(tmp_path / "next.xlsx", index=False)
    for name in ("next.csv", "next.xlsx"):
        result = quick_fit([person.table[:200], tmp_path / name], targets=None, models="mean")
        history = result.model.history
        assert history.seen[200:].tolist() == [1, 0, 1]
        assert history.places[[200, 202]].tolist() == [[1.5, -2.25], [3, 4]]
        assert f"not run, as they have no answer: lines 5-9 of {tmp_path / name}" in result.notes[0]
        assert not any("Columns" in note for note in result.notes)
    with pytest.raises(InputError, match="has no answers yet"):
        fit(suggest(fitted, 8).table)
    with pytest.raises(InputError, match=r"not SuggestResult. Give its .table"):
        update(fitted, suggest(fitted, 8))


def test_an_update_is_the_fit_of_all_the_trials(person, fitted, tmp_path):
    trials = person.table
    updated = update(load_model(fitted.save(tmp_path)), [trials[200:300], trials[300:]])
    ours, whole = (predict(model, trials).table for model in (updated, quick_fit(trials)))
    pd.testing.assert_frame_equal(ours[[*PLACE, "seen"]], whole[[*PLACE, "seen"]], atol=1e-6)
    assert not ours.extrapolated.any()
    for new, message in (
        (trials[:100], "holds trials that the model has"),
        (trials[200:].assign(patient="B"), "is not about simulated"),
        (trials[200:].assign(contact=45), "no contact '45'"),
    ):
        with pytest.raises(InputError, match=message):
            update(fitted, new)


def test_any_fit_of_positions_will_do(person, fitted):
    expected = suggest(fitted, 8).table
    for options in ({"models": "linear"}, {"models": "mean", "pool": True}):
        pd.testing.assert_frame_equal(
            suggest(quick_fit(person.table[:200], **options), 8).table, expected
        )


def test_a_patient_far_from_the_papers_threshold_who_saw_everything(person):
    trials = person.table[:200].dropna().drop(columns="seen").eval("current_ua = 9 * current_ua")
    table = suggest(quick_fit(trials)).table
    assert multiples(table).min() >= multiples(trials).min() > 7
    assert "chance_seen" not in table


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t, {"targets": "brightness"}, "has no map of positions yet"),
        (lambda t: t, {"inputs": "current_ua,pulses"}, "has other inputs than current"),
        (lambda t: t, {"group": "session"}, "is not by contact"),
        (lambda t: t.assign(patient=t.session), {}, "is of several patients"),
    ],
)
def test_a_model_that_cannot_guide_says_why(person, change, options, message):
    with pytest.raises(InputError, match=message):
        suggest(quick_fit(change(person.table[:200]), models="mean", **options))


def test_the_volunteer_answers_in_order_and_only_its_own_table(person, fitted):
    asked = suggest(fitted, 200)
    answered = volunteer(answer=asked, seed=5).table
    columns = ["contact", *STIMULUS[:3]]
    pd.testing.assert_frame_equal(answered[columns], asked.table[columns], check_dtype=False)
    assert answered.y_deg.corr(predict(fitted, answered).table.y_deg) > 0.5
    with pytest.raises(InputError, match="is for simulated-recruitment-5, not"):
        volunteer(answer=asked)
