import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from photopsia import InputError, encode, predict, volunteer
from photopsia.cli import main
from photopsia.planning.canvas import Canvas
from photopsia.planning.scheduling import STRATEGIES
from tests.patients import PLACE, quick_fit, true_places

PREDICTED = ["predicted_x_deg", "predicted_y_deg"]
ELL = np.zeros((60, 40), np.uint8)
ELL[5:55, 5:12] = ELL[48:55, 5:35] = 255


@pytest.fixture(scope="module")
def person():
    return volunteer(trials=120, seed=1)


@pytest.fixture(scope="module")
def fitted(person):
    return quick_fit(person)


@pytest.fixture(scope="module")
def drawn(fitted):
    return encode(fitted, ELL)


@pytest.fixture(scope="module")
def known(drawn):
    return drawn.dictionary


def test_the_dictionary_is_what_predict_says_with_honest_deviations(person, fitted, drawn):
    table = drawn.phosphenes
    np.testing.assert_allclose(table[PREDICTED], predict(fitted, table).table[PLACE], atol=0.006)
    missed = true_places(person.person, table) - table[PREDICTED].to_numpy()
    inside = np.abs(missed) < 1.645 * table[["x_deviation_deg", "y_deviation_deg"]].to_numpy()
    assert 0.7 < inside.mean() < 0.99
    assert table.chance_seen.min() >= 0.9


@given(st.sampled_from(list(STRATEGIES)), st.floats(1, 3000), st.sampled_from([0, 3, 20]))
def test_trains_rest_between_them_and_end_in_time(known, strategy, time_ms, scan_deg):
    table = encode(known, ELL, strategy=strategy, time_ms=time_ms, scan_deg=scan_deg).schedule
    ends = table.time_ms + (table.pulses - 1) / table.frequency_hz * 1000 + table.duration_us / 500
    assert (ends + 100 <= table.time_ms.shift(-1, fill_value=time_ms)).all()
    assert len(table) > 0 or time_ms < 1000 or scan_deg == 20


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_spot_in_the_upper_left_is_drawn_there(person, known, strategy):
    picture = np.zeros((40, 40))
    picture[2:14, 2:14] = 1
    result = encode(known, picture, strategy=strategy, x_deg=0, y_deg=0, size_deg=30)
    x, y = true_places(person.person, result.schedule).mean(axis=0)
    assert x < -3
    assert y > 3
    left, right, bottom, top = result.drawing.view.extent_deg
    for image in (result.target, result.percept):
        row, column = np.unravel_index(image.argmax(), image.shape)
        assert -15 < left + (right - left) * column / image.shape[1] < -3
        assert 15 > top - (top - bottom) * row / image.shape[0] > 3


def test_the_hit_test_fires_all_that_the_picture_covers_in_turn(known):
    options = {"ink": "light", "x_deg": 0, "y_deg": 0, "size_deg": 12, "time_ms": 20_000}
    result = encode(known, np.ones((8, 8)), strategy="hit-test", **options)
    covered = result.phosphenes.phosphene[(np.abs(known.places_deg) < 6).all(axis=1)]
    fired = result.schedule.phosphene
    assert sorted(fired[: len(covered)]) == covered.tolist()
    assert fired[len(covered) :].tolist() == fired[: -len(covered)].tolist()


def test_optimised_puts_more_true_light_on_the_picture_than_the_hit_test(person, known):
    def likeness(strategy, letter):
        result = encode(known, letter=letter, strategy=strategy, scan_deg=8, time_ms=4000)
        view, table = result.drawing.view, result.schedule
        places = true_places(person.person, table) + table[["head_x_deg", "head_y_deg"]].to_numpy()
        return np.sum(view.ink * np.sqrt(view.light(places, np.full_like(places, 2))))

    ours, theirs = (sum(likeness(name, letter) for letter in "LTO") for name in STRATEGIES)
    assert ours > theirs


def test_scanning_reaches_what_a_still_head_cannot(known):
    beside = {"x_deg": known.places_deg[:, 0].max() + 12, "size_deg": 6}
    still, scanning = (encode(known, ELL, scan_deg=scan, **beside) for scan in (0, 25))
    assert (len(still.schedule), still.drawing.unreached_share) == (0, 1)
    assert "no phosphene lands on it" in str(still)
    assert scanning.drawing.unreached_share == 0
    assert scanning.schedule.predicted_x_deg.mean() == pytest.approx(beside["x_deg"], abs=2)


def test_a_spot_holds_all_its_light_and_has_its_width():
    canvas = Canvas(np.zeros((80, 60)), (1, 2), 0.5)
    light = canvas.light(np.array([[3.0, -1.0]]), np.array([[1.0, 2.0]]))
    x, y = canvas.axes_deg
    moments = light.sum(), light.sum(axis=0) @ x, light.sum(axis=1) @ (y + 1) ** 2
    assert moments == pytest.approx((1, 3, 4))


def test_dark_on_light_faint_or_large_is_the_same_drawing(known, drawn):
    for picture in (255 - ELL, 100 + ELL // 5):
        pd.testing.assert_frame_equal(encode(known, picture).schedule, drawn.schedule)
    thin = np.full((3000, 2000), 255, np.uint8)
    thin[250:2750, 420] = thin[2580, 420:1750] = 0
    assert np.corrcoef(encode(known, thin).percept.flat, drawn.percept.flat)[0, 1] > 0.8


def test_a_picture_cropped_to_its_ink_gets_a_note(known, drawn):
    cropped = ELL[5:55, 5:35]
    assert "no plain border" in encode(known, cropped).notes[0]
    assert not drawn.notes
    assert not encode(known, cropped, ink="light").notes


def test_an_outline_is_hollow(known):
    block = np.pad(np.ones((60, 60)), 20)
    filled, hollow = (encode(known, block, outline=on).drawing.canvas.ink for on in (False, True))
    assert (filled[32, 32], hollow[32, 32], hollow[32, 2]) == (1, 0, 0)
    assert hollow[32, 12] > 0.8


@pytest.mark.parametrize("level", [0, 128, 250])
def test_a_blank_picture_gives_an_empty_schedule(known, drawn, level):
    noise = np.random.default_rng(0).integers(0, 5, (30, 50))
    for outline in (False, True):
        result = encode(known, (level + noise).astype(np.uint8), outline=outline)
        assert list(result.schedule) == list(drawn.schedule)
        assert result.schedule.empty
        assert not result.percept.any()
        assert "blank" in str(result)


def test_the_commands_files(fitted, drawn, tmp_path, capsys):
    Image.fromarray(ELL).save(tmp_path / "ell.png")
    command = ["encode", str(fitted.save(tmp_path / "m")), "-o", str(out := tmp_path / "out")]
    assert main([*command, str(tmp_path / "ell.png")]) == 0
    assert "simulated" in capsys.readouterr().out
    table = pd.read_csv(out / "schedule.csv", dtype={"contact": str})
    pd.testing.assert_frame_equal(table, drawn.schedule, check_dtype=False)
    with Image.open(io.BytesIO((out / "animation.gif").read_bytes())) as movie:
        assert movie.n_frames == len(table)
        assert movie.info["duration"] == pytest.approx(table.time_ms[1], abs=5)
    record = json.loads((out / "run.json").read_text())
    assert (record["settings"]["strategy"], record["basis"]) == ("optimised", "simulated")
    assert main([*command, "--letter", " "]) == 2
    assert main([*command, "--letter", " ", "--force", "--max-pulses", "5"]) == 0
    assert pd.read_csv(out / "schedule.csv").empty
    assert pd.read_csv(out / "phosphenes.csv").pulses.max() == 5


def test_a_model_without_positions_gets_a_message(person):
    with pytest.raises(InputError, match=r"no positions, which encode needs.* x_deg and y_deg"):
        encode(quick_fit(person, targets="brightness", models="mean"), ELL)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give one thing to draw"),
        ({"picture": ELL, "letter": "L"}, "Give one thing to draw"),
        ({"picture": "missing.png"}, "missing.png: No such file"),
        ({"letter": "电"}, "The font has no"),
        ({"letter": "A", "strategy": "hit"}, "Unknown strategy"),
        ({"letter": "A", "time_ms": 1e9}, "time_ms must be a number from 1 to 600,000"),
        ({"letter": "A", "max_current_ua": 100}, "A dictionary has its own"),
    ],
)
def test_what_cannot_be_drawn_gets_a_message(known, options, message):
    with pytest.raises(InputError, match=message):
        encode(known, **options)
