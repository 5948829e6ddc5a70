import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photopsia import Device, InputError, Limits, Stimulus, Window
from photopsia.core.stimulus import by_frame

WINDOW = Window((0, 0), (3, 2), 0.1)
AREA_MM2 = 0.01


def device(**options):
    return Device(("A1", "A2", "B1"), [-1, 1, -1], [0.5, 0.5, -0.5], AREA_MM2, WINDOW, 1, **options)


trains = st.tuples(
    st.sampled_from(["A1", "a2", "B1"]),
    st.floats(0, 5000),
    st.sampled_from([25, 100, 450, 4000, 40_000]),
    st.integers(1, 400),
    st.sampled_from([0.7, 10, 30, 333, 5000]),
    st.sampled_from([0, 0.1, 33.3, 100, 199.99, 250]),
)
stimuli = st.lists(trains, min_size=1, max_size=8).map(
    lambda rows: Stimulus(*zip(*rows, strict=True))
)


def pulse_times(stimulus, offset_ms=0):
    columns = (
        stimulus.contact,
        stimulus.current_ua,
        stimulus.time_ms,
        stimulus.pulses,
        stimulus.frequency_hz,
    )
    return [
        (name, current, round(offset_ms + start + 1000 * pulse / rate, 4))
        for name, current, start, count, rate in zip(*columns, strict=True)
        for pulse in range(count)
    ]


@settings(max_examples=40)
@given(stimuli, st.sampled_from([100, 1000 / 3, 2500]))
def test_frames_hold_every_pulse_once_and_at_its_time(stimulus, frame_ms):
    frames = list(
        by_frame(stimulus, frame_ms, int(max(t for *_, t in pulse_times(stimulus)) / frame_ms) + 2)
    )
    found = [pulse for at, one in enumerate(frames) for pulse in pulse_times(one, at * frame_ms)]
    assert sorted(found) == sorted(pulse_times(stimulus))
    assert all(0 <= time < frame_ms for one in frames for *_, time in pulse_times(one))


@settings(max_examples=100)
@given(stimuli, st.floats(5, 20_000), st.floats(10, 2000), st.booleans())
def test_whatever_is_asked_the_device_keeps_its_limits(stimulus, budget_hz, density, works):
    limits = Limits(max_charge_density_uc_cm2=density, by_contact={"B1": {"max_current_ua": 7}})
    ours = device(limits=limits, pulse_budget_hz=budget_hz, working=[True, works, True])
    table = (found := ours.limited(stimulus)).table
    charge_uc, area_cm2 = table.current_ua * table.duration_us / 1e6, AREA_MM2 / 100
    assert (charge_uc / area_cm2 <= density * (1 + 1e-9)).all()
    assert (np.log10(charge_uc**2 / area_cm2 + 1e-300) < 1.85).all()
    busy_ms = (table.pulses * table.duration_us / 500).groupby(
        [table.contact, table.time_ms // 100]
    )
    assert ((busy_ms.sum() <= 100.001) | (busy_ms.size() == 1)).all()
    assert (table.current_ua[table.contact == "B1"] <= 7).all()
    assert works or "A2" not in set(table.contact)
    assert (table.groupby(table.time_ms // 100).pulses.sum() <= budget_hz / 10).all()
    assert ((table.pulses == 1) | (2 * table.duration_us * table.frequency_hz <= 1e6 + 1e-3)).all()
    last_ms = table.time_ms + 1000 * (table.pulses - 1) / table.frequency_hz
    assert (last_ms // 100 == table.time_ms // 100).all()
    assert found.charge_nc @ found.pulses <= stimulus.charge_nc @ stimulus.pulses * (1 + 1e-9)
    assert ours.check(found).table.equals(table)
    assert ours.limited(found).table.equals(table)


def test_pulses_that_are_listed_one_by_one_are_thinned_evenly():
    in_turn = Stimulus(["A1", "A2"] * 20, 5, 100, time_ms=np.arange(40))
    assert np.bincount(device(pulse_budget_hz=200).limited(in_turn).electrode).tolist() == [10, 10]
    crowded = Stimulus("A1", 5, 500, time_ms=np.linspace(0, 99, 120))
    assert device().limited(crowded).pulses.sum() == 100


def test_what_a_device_could_not_keep_to_is_refused():
    edited = Stimulus("A1", 5, 100)
    edited.current_ua[0] = np.nan
    for attempt, message in (
        (lambda: device().check(edited), "it is NaN"),
        (lambda: device().limited(Stimulus("A1", 5, 100, drives="ON")), "polarity = separate"),
        (lambda: device().check(Stimulus("A1", 0.01, 60_000)), "must fit in a frame"),
        (lambda: device(limits={"max_duty_cycle": 0.5}).limited(edited[:0]), "one frame at a time"),
        (
            lambda: device(limits={"contact_area_mm2": 1e-6}).check(Stimulus("A1", 50, 100)),
            "Shannon",
        ),
        (lambda: device(frequency_hz=5), "multiple of 10 Hz"),
        (lambda: device(working=["yes", "no", "no"]), "True or False"),
    ):
        with pytest.raises(InputError, match=message):
            attempt()


def test_the_budget_is_shared_evenly():
    found = device(pulse_budget_hz=100).limited(Stimulus(["A1", "A2", "B1"], 5, 100, 20, 200))
    assert sorted(found.pulses) == [3, 3, 4]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"current_ua": [1, np.nan]}, "row 2, column current_ua: it is NaN"),
        ({"current_ua": [-1, 1]}, "row 1, column current_ua: it must be 0 or more"),
        ({"duration_us": [100, 0]}, "row 2, column duration_us"),
        ({"pulses": [1, 2]}, "row 2, column frequency_hz: a train of several"),
        ({"pulses": [1.5, 1], "frequency_hz": 20}, "row 1, column pulses"),
        ({"time_ms": [0, np.inf]}, "row 2, column time_ms"),
        ({"current_ua": [1, 2, 3]}, "differ in length"),
        ({"current_ua": ["a", "b"]}, "must be a list of numbers"),
        ({"current_ua": np.ones((2, 2))}, "one value a train"),
    ],
)
def test_a_bad_value_is_refused_by_its_row(columns, message):
    with pytest.raises(InputError, match=message):
        Stimulus(**{"contact": ["A1", "A2"], "current_ua": 1, "duration_us": 100} | columns)


@pytest.mark.parametrize(
    ("name", "kept", "broken"),
    [
        ("max_current_ua", 50, 49.9),
        ("min_current_ua", 10, 10.1),
        ("max_pulses", 4, 3),
        ("max_train_ms", 200, 199),
        ("max_charge_nc", 10, 9.99),
        ("max_train_charge_nc", 40, 39.9),
        ("max_total_charge_nc", 42, 41.9),
        ("max_charge_density_uc_cm2", 100, 99.9),
        ("max_shannon_k", 0, -0.01),
        ("max_duty_cycle", 0.2, 0.19),
        ("durations_us", [100, 200], [100]),
        ("frequencies_hz", [20], [10]),
        ("current_step_ua", 10, 25),
    ],
)
def test_each_limit_binds_at_its_value_on_a_cuff_and_on_an_array(name, kept, broken):
    stimulus = Stimulus("A1", [50, 10], [200, 100], [4, 2], 20, [0, 1000])
    for check in (
        lambda limits: Limits(contact_area_mm2=AREA_MM2, **limits).check(stimulus),
        lambda limits: device(limits=Limits(by_contact={"a1": limits})).check(stimulus),
    ):
        check({name: kept})
        with pytest.raises(InputError, match=f"row [12].*{name}"):
            check({name: broken})


def test_trains_that_cannot_all_be_given_are_refused():
    with pytest.raises(InputError, match=r"row 2.*do not fit in the 100 ms from 100 ms"):
        device().check(Stimulus(["B1", "A1", "A1"], 1, 300, 100, 1000, 100))
    with pytest.raises(InputError, match="over 10 pulses in the 100 ms from 200 ms"):
        device(pulse_budget_hz=100).check(Stimulus(["A1", "A2"], 1, 100, 30, 60, [0, 200]))
    with pytest.raises(InputError, match="two phases must end"):
        device().check(Stimulus("A1", 1, 600, 2, 1000))


def test_an_electrode_samples_its_own_part_of_the_picture():
    picture = np.zeros(WINDOW.shape)
    picture[:10, 15:] = 1
    assert device().sample(picture).round(1).tolist() == [0, 1, 0]


def test_no_stage_can_change_a_devices_limits():
    ours = device()
    for name in ("area_mm2", "max_current_ua", "working", "threshold_ua"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(ours, name)[0] = 1000
