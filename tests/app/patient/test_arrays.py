"""The clinic's loop for an array: thresholds, a map, a model of the person, and a schedule."""

import json

import numpy as np
import pandas as pd
import pytest

import photopsia
from photopsia import InputError, encode, fit, suggest, volunteer
from photopsia.cli import main
from photopsia.core.trains import STIMULUS
from photopsia.fitting.inputs import GroupedInputs
from photopsia.fitting.models.updating import mapped_places
from tests.browser import shown_text

QUICK = {"models": "mean", "jobs": 1, "progress": False}
PLACE = ["x_deg", "y_deg"]
TRAIN = {"durations_us": [170], "min_pulses": 50, "max_pulses": 50, "frequencies_hz": [300]}
SEARCH = {"goal": "thresholds", "array": "icvp", "max_current_ua": 140, **TRAIN}


def with_coordinates(made):
    layout, table = made.person.design.electrodes.layout, made.table.drop(columns="fade_s")
    table[["Electrode X (mm)", "Electrode Y (mm)"]] = (
        layout.places_um[layout.numbers(table.contact)] / 1000
    )
    return table


@pytest.fixture(scope="module")
def utah():
    made = volunteer(array="utah", seed=2)
    return made.person, fit(with_coordinates(made), **QUICK)


@pytest.fixture(scope="module")
def argus(tmp_path_factory):
    made = volunteer(array="argus-ii", seed=3, trials=3)
    result = fit(made.table[:150], array="argus-ii", **QUICK)
    return made.person, result, result.save(tmp_path_factory.mktemp("argus"))


def map_errors(person, result):
    trials = pd.DataFrame(result.model.history.places, columns=PLACE)
    means = trials.groupby(result.model.history.stimuli.groups).mean().dropna()
    stimuli = GroupedInputs(
        np.tile([60.0, 170, 75, 300], (len(means), 1)), means.index.to_numpy(str)
    )
    truth = pd.DataFrame(person.truth(stimuli.values, stimuli.groups))[PLACE].to_numpy()
    guesses = mapped_places(result.model, stimuli)[0], means.to_numpy()
    return [np.sqrt((one - truth).var(axis=0).sum()) for one in guesses]


def test_neighbours_help_a_smooth_map_and_do_not_blur_a_scrambled_one(utah):
    ours, plain = map_errors(*utah)
    assert ours < 0.7 * plain
    made = volunteer(array="utah", mechanism="scrambled", seed=2)
    ours, plain = map_errors(made.person, fit(with_coordinates(made), targets=PLACE, **QUICK))
    assert ours <= plain


def test_thresholds_have_intervals_that_hold_and_dead_electrodes_have_none(utah):
    person, result = utah
    table = result.thresholds
    truth = person.threshold_ua(table[list(STIMULUS[1:])].to_numpy(), table.contact.to_numpy(str))
    live = table[np.isfinite(truth) & (table.status != "no threshold")]
    inside = (live.threshold_ua_low < truth[live.index]) & (
        truth[live.index] < live.threshold_ua_high
    )
    assert 0.8 < inside.mean() < 0.99
    assert (table.status[np.isinf(truth)] == "no threshold").mean() > 0.7
    assert live.threshold_nc.to_numpy() == pytest.approx(0.17 * live.threshold_ua.to_numpy())


def test_the_report_and_files_are_by_electrode_and_can_be_replaced(utah, tmp_path):
    folder = utah[1].save(tmp_path)
    page = shown_text(folder / "report.html")[0]
    assert all(words in page for words in ("The map", "Drift between sessions", "No threshold was"))
    assert len(pd.read_csv(utah[1].save(folder, force=True) / "thresholds.csv")) == 96
    loaded, stimuli = photopsia.load_model(folder), utah[1].model.history.stimuli
    pd.testing.assert_frame_equal(
        *(pd.DataFrame(m.predict(stimuli)) for m in (loaded, utah[1].model))
    )
    assert (loaded.notes, json.loads((folder / "model.json").read_text())["trial_count"]) == (
        utah[1].notes,
        480,
    )
    assert np.nanmin(loaded.predict(stimuli)["area_deg2_low"]) > 0


def test_encode_takes_its_scale_from_the_map_and_fires_all_under_the_letter(utah):
    drawn = encode(utah[1], letter="T")
    under = drawn.drawing.canvas.at(drawn.dictionary.places_deg) >= 0.5
    assert len(drawn.dictionary) > 75
    assert under.sum() > 10
    assert set(np.flatnonzero(under) + 1) <= set(drawn.schedule.phosphene)
    assert encode(drawn.dictionary, letter="T", size_deg=8).drawing.unreached_share > 0.5


@pytest.mark.parametrize("at_once", [3, 64])
def test_trains_run_together_and_no_two_pulses_coincide(utah, at_once):
    trains = encode(utah[1], letter="H", at_once=at_once, interphase_us=60, time_ms=2000).stimulus
    starts = np.sort(trains.pulse_times_ms()[1])
    assert np.diff(starts).min() >= 0.4 - 1e-9
    assert 1 < np.sum(trains.time_ms < 100) <= at_once


def test_schedules_carry_the_waveform_that_was_tested_and_follow_a_channel_map():
    trials = volunteer(trials=20).table.assign(**{"Polarity": "Cathodic first", "IPG (ms)": 0.05})
    patient = fit(trials, targets=PLACE, folds=2, repeats=1, **QUICK)
    channels = pd.DataFrame({"electrode": [0, 90, 180, 270], "channel": [7, 5, 3, 1]})
    table = encode(patient, letter="T", return_electrode="case", channel_map=channels).schedule
    assert (table.stimulator_channel.astype(int) == 7 - table.contact.astype(int) // 45).all()
    assert table[["polarity", "interphase_us", "return_electrode"]].iloc[0].tolist() == [
        "cathodic-first",
        "50",
        "case",
    ]
    for given, message in (
        ({"polarity": "anodic-first"}, "has not been tested"),
        ({"channel_map": channels.assign(channel=1)}, "in the map twice"),
        ({"channel_map": channels[:1]}, "has no channel for"),
    ):
        with pytest.raises(InputError, match=message):
            encode(patient, letter="T", **given)


def test_the_adaptive_search_starts_low_rises_gently_and_finds_the_thresholds():
    person, tables = volunteer(array="icvp", seed=1, trials=1).person, []
    for _ in range(7):
        asked = suggest(pd.concat(tables) if tables else None, 48 if tables[1:] else None, **SEARCH)
        tables.append(
            volunteer(array="icvp", seed=1, answer=asked).table[["contact", *STIMULUS, "seen"]]
        )
    trials = pd.concat(tables, ignore_index=True)
    before = trials.groupby("contact").current_ua.transform(lambda one: one.cummax().shift())
    assert (trials.current_ua <= np.fmax(1.25 * before, before + 1).fillna(5)).all()
    assert trials.current_ua.max() <= 140
    table = fit(trials, **QUICK).thresholds.dropna()
    truth = person.threshold_ua(table[list(STIMULUS[1:])].to_numpy(), table.contact.to_numpy(str))
    assert np.median(np.abs(np.log(table.threshold_ua / truth))) < 0.1


def test_the_adaptive_search_keeps_below_pain_and_does_not_trust_a_leap():
    trials = pd.DataFrame({"contact": list("1111222"), "current_ua": [5, 6, 7, 8, 5, 6, 60]})
    trials = trials.assign(
        duration_us=170, pulses=50, frequency_hz=300, seen=0, pain=[0, 0, 0, 1, 0, 0, 0]
    )
    trials.loc[3, "seen"] = 1
    asked = suggest(trials, contacts="1,2", **SEARCH).table.groupby("contact").current_ua
    assert asked.max().get("1", 0) <= 0.9 * 8
    assert asked.min()["2"] == 7


def test_a_personal_model_finds_the_person(argus):
    person, result, folder = argus
    found, true = photopsia.load_model(folder).design.settings, person.design.settings
    assert [found[name] for name in PLACE] == pytest.approx([true[name] for name in PLACE], abs=0.7)
    assert found["rotation_deg"] == pytest.approx(true["rotation_deg"], abs=3)
    assert [found["rho_um"], found["lambda_um"]] == pytest.approx(
        [true["rho_um"], true["lambda_um"]], rel=0.25
    )
    errors = result.errors.query("target == 'position'").set_index("model").rmse
    assert errors["device"] < errors["mean"]
    assert "Fitted to this person are: place to the right" in str(result)


def test_every_command_takes_that_person(argus, tmp_path):
    _, result, folder = argus
    design = result.model.design
    seen = photopsia.see(np.eye(9), patient=folder, dpi=30)
    assert np.array_equal(seen.percept, photopsia.see(np.eye(9), design, dpi=30).percept)
    drawn = encode(folder, letter="T", at_once=3, interphase_us=0, time_ms=1500)
    assert (drawn.schedule.shannon_k < 1.85).all()
    assert photopsia.stimulate(drawn.stimulus, patient=result, dpi=30).percept.values.max() > 0.1
    assert (
        main(
            [
                "acuity",
                "--patient",
                str(folder),
                "--tasks",
                "grating",
                "--trials",
                "16",
                "-o",
                str(tmp_path),
            ]
        )
        == 0
    )
    assert len(suggest(folder, 20).table) == 20
    with pytest.raises(InputError, match="their own array"):
        photopsia.see(np.eye(9), patient=folder, array="utah")


def test_what_the_trials_do_not_show_stays_typical_and_what_is_given_is_kept():
    trials = volunteer(array="argus-i", seed=1).table[["contact", *STIMULUS, "seen"]]
    model = fit(trials, array="argus-i", rho_um=200, **QUICK).model
    assert set(model.person["fitted"]) <= {"thresholds", "dead_electrodes"}
    assert (model.design.person.rho_um, model.design.centre_deg) == (200, (0, 0))
    with pytest.raises(InputError, match="which the array lacks"):
        fit(trials, array="icvp", **QUICK)


def test_a_cortical_person_gets_their_own_map_and_size():
    made = volunteer(array="utah", seed=4, trials=3)
    design = fit(made, array="utah", **QUICK).model.design
    true = made.person.design
    assert design.person.phosphene_scale == pytest.approx(true.person.phosphene_scale, rel=0.2)
    apart = np.linalg.norm(design.device().places_deg - true.device(4).places_deg, axis=1)
    assert np.median(apart) < 0.08 * np.hypot(*true.centre_deg)


def test_an_optic_nerve_patient_is_shown_a_picture_and_told_when_the_map_is_no_use(tmp_path):
    trials = volunteer(trials=20).table.drop(columns="seen").dropna(subset=PLACE)
    trials[PLACE] = np.random.default_rng(0).normal(0, 5, (len(trials), 2))
    result = fit(trials, targets=PLACE, models="mean,gp", folds=3, repeats=1, jobs=1)
    seen = photopsia.see(np.eye(9), patient=result.save(tmp_path))
    assert seen.percept.max() == 255
    assert "no better than each contact's mean" in seen.notes[0]
    assert all("only if" in str(one) for one in (result, seen, photopsia.predict(result, trials)))


def test_intervals_allow_for_a_new_session():
    random = np.random.default_rng(0)
    trials = pd.DataFrame(
        {
            "contact": "A",
            "session": np.arange(120) // 30,
            "current_ua": random.integers(50, 200, 120),
        }
    )
    trials = trials.assign(duration_us=450, pulses=5, frequency_hz=20)
    trials[PLACE] = random.normal(0, 0.5, (120, 2)) + np.outer(trials.session, (1.4, 0))
    later, covered = trials[90:], []
    for folds in (None, 10):
        found = fit(trials[:90], folds=folds, **QUICK).model.predict(later)
        away = sum(np.square((later[one] - found[one]) / found[f"region_{one}"]) for one in PLACE)
        covered.append(np.mean(away <= 1))
    assert covered[0] > 0.85 > 0.5 > covered[1]


def test_rows_can_be_chosen_but_pain_is_never_filtered_out():
    trials = volunteer(trials=30).table.assign(task=["Map", "other"] * 60, pain=0)
    trials.loc[1, "pain"] = 1
    model = fit(
        trials, where=["task=map|rate", "pulses>=1"], targets=PLACE, folds=2, pool=True, **QUICK
    ).model
    assert (len(model.history.stimuli), len(model.history.painful)) == (60, 1)
    for where, message in (
        ("task", "Write where like"),
        ("tsk=map", "no column"),
        ("pulses>99", "No row"),
        ("pulses>x", "needs a number"),
    ):
        with pytest.raises(InputError, match=message):
            fit(trials, where=where, **QUICK)


def searched(rows, **more):
    trials = pd.DataFrame(rows, columns=["contact", "current_ua", "seen"])
    trials = trials.assign(duration_us=170, pulses=50, frequency_hz=300)
    return suggest(trials, contacts="1", **SEARCH | more).table.current_ua.tolist()


def test_an_electrode_that_was_seen_rises_only_after_misses():
    others = [(name, ua, int(ua > 80)) for name in "2345" for ua in (60, 70, 90, 100)]
    assert searched([(1, 5, 1), (1, 6, 1), *others]) in ([4], [5])
    assert searched([(1, 100, 1)]) == [100]
    assert searched([(1, 5, 1), (1, 5, 0), *others]) == [6]
    assert searched([(1, 5, 1), (1, 5, 0), (1, 6, 0), *others])[:3] == [7, 8, 10]
    measured = pd.DataFrame(
        {"contact": [1], "threshold_ua": 20, "duration_us": 170, "pulses": 50, "frequency_hz": 300}
    )
    assert (
        suggest(
            contacts="1", thresholds=measured, max_thresholds=2, **SEARCH
        ).table.current_ua.max()
        == 40
    )


@pytest.mark.parametrize("goal", ["map", "thresholds"])
def test_a_search_in_a_stronger_waveform_keeps_far_below_pain(goal):
    trials = pd.DataFrame(
        {"contact": ["E1", "e01"], "current_ua": [5, 90], "seen": [0, None], "pain": [0, 1]}
    )
    trials = trials.assign(duration_us=400, pulses=10, frequency_hz=300)
    limits = SEARCH | {"goal": goal, "array": None, "max_charge_nc": 100}
    assert suggest(trials, contacts="E1", **limits).table.current_ua.max() <= 0.9 * 90 / 5


def test_an_electrodes_only_trial_is_not_trusted_far_above_the_others():
    trials = volunteer(array="icvp", seed=1).table[["contact", *STIMULUS, "seen", *PLACE]]
    slip = trials.query("seen == 1").dropna()[:1].eval("current_ua = 10 * current_ua")
    result = fit(pd.concat([trials[trials.contact != slip.contact.item()], slip]), **QUICK)
    assert any("Mend any typing slip" in note for note in result.notes)
    for proposed in (suggest(result).table, encode(result, letter="T").phosphenes):
        assert proposed.current_ua.max() <= trials.current_ua.max()
    with pytest.raises(InputError, match="Give interphase_us"):
        encode(result, letter="T", at_once=2)


def test_a_device_model_that_fails_says_so_wherever_it_is_used():
    trials = volunteer(array="argus-i", mechanism="scrambled", seed=1).table[
        ["contact", *STIMULUS, "seen", *PLACE]
    ]
    result = fit(
        trials[trials.contact != "A1"], array="argus-i", rho_um=400, lambda_um=100, **QUICK
    )
    assert "not theirs" in " ".join(photopsia.see(np.eye(9), patient=result, dpi=30).notes)
    assert "A1" in photopsia.update(result, trials[trials.contact == "A1"]).model.groups


def test_nothing_is_proposed_on_an_electrode_that_is_declared_dead(tmp_path, undrawn):
    trials = volunteer(array="icvp", seed=1).table.drop(
        columns=["area_deg2", "brightness", "fade_s"]
    )
    dead = str(trials.query("seen == 1").contact.mode()[0])
    folder = fit(trials, array="icvp", dead_electrodes=dead, **QUICK).save(tmp_path)
    planned, drawn = suggest(folder, 40), encode(folder, letter="T")
    assert dead not in {*planned.stimulus.contact, *drawn.phosphenes.contact}
    assert f"declared dead: contact {dead}." in " ".join(planned.notes)
    with pytest.raises(InputError, match="declared dead"):
        suggest(folder, contacts=dead)
    # A model from before they were listed has them only among its settings.
    stored = (folder / "model.json").read_text("utf-8")
    assert '"declared_dead"' in stored
    (folder / "model.json").write_text(stored.replace('"declared_dead"', '"unread"'), "utf-8")
    assert dead not in {
        *suggest(folder, 40).stimulus.contact,
        *encode(folder, letter="T").phosphenes.contact,
    }
