"""Limits, checked by plain pandas that shares nothing with the product's own check."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, event, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from photopsia import InputError, encode, predict, suggest, volunteer
from photopsia.patient.loop.limits import shannon
from tests.patients import STIMULATOR, quick_fit

DURATIONS = (25, 33.3, 100, 400, 2000)
FREQUENCIES = (5.00000007, 50, 160, 333)


def some_of(values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=4, unique=True)


@st.composite
def tables(draw):
    """Each contact has its own settings, so that one's limits would be unsafe on another."""
    random, parts = np.random.default_rng(draw(st.integers(0, 999))), []
    step = draw(st.sampled_from([0.1, 1, 25, None]))
    for contact in draw(some_of(("0", "270", "=A1"))):
        count = draw(st.integers(14, 22))
        fewest, most = sorted(draw(st.tuples(st.integers(1, 30), st.integers(1, 30))))
        duration = random.choice(draw(some_of(DURATIONS)), count)
        current = draw(st.sampled_from([3, 300, 5000])) * np.exp(random.normal(0, 0.6, count))
        current = current * (100 / duration) ** draw(st.sampled_from([0, 1]))
        part = {
            "contact": contact,
            "current_ua": np.ceil(current / step) * step if step else current,
            "duration_us": duration,
            "pulses": random.integers(fewest, most + 1, count) if draw(st.booleans()) else 1,
            "frequency_hz": random.choice(draw(some_of(FREQUENCIES)), count),
            "seen": (current.argsort().argsort() >= draw(st.integers(0, 4))).astype(int),
            "x_deg": 5 * np.log(current) + random.normal(0, 2, count) - 25,
            "y_deg": random.normal(0, 9, count),
        }
        parts.append(pd.DataFrame(part))
    return pd.concat(parts, ignore_index=True)


LIMITS = st.fixed_dictionaries(
    {},
    optional={
        "max_current_ua": st.floats(100, 9000),
        "max_charge_nc": st.floats(20, 900),
        "max_train_charge_nc": st.floats(100, 9000),
        "max_pulses": st.integers(10, 40),
        "max_thresholds": st.floats(2, 50),
        "durations_us": some_of((50, 100, 700)),
        "frequencies_hz": some_of((20, 160, 2000)),
    },
)


def with_charges(table):
    charge = table.current_ua * table.duration_us / 1000
    trains = table.frequency_hz.where(table.pulses > 1)
    return table.assign(charge_nc=charge, train_charge_nc=charge * table.pulses, rate=trains)


def assert_within(proposed, trials, limits):
    proposed, trials = with_charges(proposed), with_charges(trials)
    for contact, own in proposed.groupby("contact"):
        tested = trials[trials.contact == contact]
        for name in ("current_ua", "pulses", "charge_nc", "train_charge_nc"):
            assert own[name].max() <= limits.get(f"max_{name}", tested[name].max()) * (1 + 1e-9)
            assert own[name].min() >= tested[name].min() * (1 - 1e-9)
        for name, option in (("duration_us", "durations_us"), ("rate", "frequencies_hz")):
            used = own[name].dropna()
            assert used.isin(limits.get(option, trials[name])).all()
            assert option in limits or used.between(tested[name].min(), tested[name].max()).all()
    assert (proposed.pulses % 1 == 0).all()
    assert (proposed.rate.notna() == (proposed.pulses > 1)).all()
    assert not (2 * proposed.duration_us * proposed.rate > 1e6).any()
    for step in (0.1, 1, 25):
        if np.allclose(trials.current_ua / step, (trials.current_ua / step).round(), 0, 1e-6):
            steps = proposed.current_ua / step
            assert np.allclose(steps, steps.round(), 0, 1e-6)


@settings(max_examples=30)
@given(tables(), LIMITS, arrays(np.uint8, array_shapes(min_dims=2, max_dims=2)), st.booleans())
def test_nothing_is_proposed_outside_the_limits(trials, limits, picture, scanning):
    model = quick_fit(trials, models="mean").model
    for given_limits in ({}, limits):
        proposals = []
        with suppress(InputError):
            proposals.append(suggest(model, 30, **given_limits).table)
            options = {"ink": "dark", "time_ms": 3000, "scan_deg": 8 * scanning}
            drawn = encode(model, picture, **options, **given_limits)
            again = encode(drawn.dictionary, picture, strategy="hit-test", **options)
            proposals += [drawn.phosphenes, drawn.schedule, again.schedule]
        event(f"limits given: {bool(given_limits)}, tables: {len(proposals)}")
        # Only the user's limits, or phases too long for their period, can leave nothing.
        assert len(proposals) == 4 or given_limits or trials.duration_us.max() == 2000
        for proposed in proposals:
            assert_within(proposed, trials, given_limits)
            assert given_limits or not proposed.extrapolated.any()


@given(LIMITS, st.integers(1, 60), st.sampled_from([1, 10]))
def test_first_trials_keep_to_the_users_limits(limits, count, step):
    limits = STIMULATOR | {"durations_us": [100]} | limits | {"current_step_ua": step}
    assume(2 * min(limits["durations_us"]) * min(limits["frequencies_hz"]) <= 1e6)
    table = with_charges(suggest(count=count, **limits).table)
    assert len(table) == count
    for name in ("current_ua", "pulses", "charge_nc", "train_charge_nc"):
        assert table[name].max() <= limits.get(f"max_{name}", np.inf) * (1 + 1e-9)
    assert table.duration_us.isin(limits["durations_us"]).all()
    assert table.frequency_hz.isin(limits["frequencies_hz"]).all()
    assert (table.current_ua % step == 0).all()


@pytest.fixture(scope="module")
def gentle():
    trials = volunteer(trials=120, seed=3).table.query("current_ua < 400 and pulses < 9")
    return trials, quick_fit(trials)


def test_only_the_users_limits_widen_and_that_is_marked(gentle):
    trials, fitted = gentle
    strong = quick_fit(volunteer(trials=20, seed=4))
    planned = suggest(count=40, **STIMULATOR).table.assign(current_ua=2999, pulses=17)
    assert_within(suggest(quick_fit([trials, planned], prior=strong), 80).table, trials, {})
    wider = suggest(fitted, 80, max_current_ua=1000, max_pulses=12)
    beyond = (wider.table.current_ua >= 400) | (wider.table.pulses > 8)
    assert beyond.sum() > 10
    assert wider.table.extrapolated[beyond].all()
    assert wider.table.extrapolated.equals(predict(fitted, wider.table).table.extrapolated)
    assert "lie outside what their contact was tested with" in str(wider)


def test_no_train_is_further_above_threshold_than_any_tested(gentle):
    trials, fitted = gentle

    def multiples(table):
        trains = table[["duration_us", "pulses", "frequency_hz"]].to_numpy(float)
        threshold = fitted.model.encoding.threshold.current_ua(trains, table.contact.to_numpy(str))
        return (table.current_ua / threshold).groupby(table.contact).max()

    assert (multiples(suggest(fitted, 200).table) <= multiples(trials) + 1e-9).all()
    assert multiples(suggest(fitted, 200, max_thresholds=2).table).between(1.8, 2).all()


def test_charge_density_and_shannons_k(gentle):
    # 1 µC on 1 mm² is 100 µC/cm², and log10(100) + log10(1) is 2.
    assert np.ravel(shannon(np.array([1000.0]), 1)) == pytest.approx([100, 2])
    result = suggest(gentle[1], 20, contact_area_mm2=0.001)
    table = result.table
    charge_uc = table.current_ua * table.duration_us * 1e-6
    np.testing.assert_allclose(table.charge_density_uc_cm2, charge_uc / 1e-5, atol=1e-3)
    np.testing.assert_allclose(table.shannon_k, np.log10(charge_uc**2 / 1e-5), atol=1e-3)
    assert "Shannon k of 1.85 or more" in result.notes[0]
    assert "shannon_k" not in suggest(gentle[1], 4).table


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"max_current": 5}, "Did you mean 'max_current_ua'"),
        ({"max_current_ua": float("nan")}, "max_current_ua must be a number from"),
        ({"max_current_ua": 0.3}, "No stimulus within the limits .* their units"),
        ({"max_pulses": 2.5}, "whole number"),
        ({"durations_us": "100,wide"}, "not 'wide'"),
        ({"durations_us": []}, "durations_us must be a number"),
        ({"min_pulses": 5, "max_pulses": 2}, "min_pulses is above max_pulses"),
        ({"contact_area_mm2": 0}, "contact_area_mm2 must be"),
        ({"contacts": "45"}, "no contact '45', only 0, "),
    ],
)
def test_a_limit_that_cannot_be_gets_a_message(gentle, limits, message):
    with pytest.raises(InputError, match=message):
        suggest(gentle[1], **limits)
    with pytest.raises(InputError, match=message):
        encode(gentle[1], letter="L", **limits)
