import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import photopsia
from photopsia import Design, InputError, see
from photopsia.retina.design import ARRAY_SETTINGS, CELL_SETTINGS, LOSS_SETTINGS, SETTINGS
from tests.scenes import dead_leaves

SCENE = dead_leaves(120, 3)
OTHER_VALUES = {
    "selectivity": 0.8,
    "loss": "clustered",
    "brain": "adapted",
    "distance_m": 0.4,
    "dpi": 96,
    "luminance_cd_m2": 5,
    "eye": "left",
    "pupil_mm": 5,
    "integration_ms": 100,
    "optics": "foveal",
    "noise": False,
    "x_deg": -4,
    "y_deg": 8,
    "size_deg": 0.8,
    "size_y_deg": 0.8,
    "fixations": 3,
    "signal": "ganglion",
    "spike_window_ms": 50,
    "lost_cell_share": 0.3,
    "array": "2x4",
    "rotation_deg": 30,
    "lift_um": 20,
    "pitch_um": 80,
    "diameter_um": 10,
    "dead_electrode_share": 0.5,
    "strategy": "brightness",
    "axons": False,
    "polarity": "separate",
    "pulse_budget_hz": 50,
    "rate_cap_hz": 50,
    "charge_limit_mc_cm2": 0.05,
    "rest_hz": 20,
    "peak_hz": 60,
    "midget_gain_hz": 30,
    "parasol_gain_hz": 50,
    "off_gain_ratio": 1,
    "surround_weight": 0.1,
    "soma_threshold_ua": 30,
    "axon_threshold_ratio": 1,
    "spread_um": 40,
    "threshold_scatter": 0.1,
    "calibration_error": 0.3,
    "soma_slope": 4,
    "axon_slope": 4,
}


@pytest.mark.parametrize("eye", ["right", "left"])
def test_a_spot_in_the_upper_left_stays_there(tmp_path, eye):
    picture = np.zeros((56, 56))
    picture[8:14, 18:24] = 1
    result = see(picture, eye=eye)
    result.save(tmp_path)
    with Image.open(tmp_path / "percept.png") as percept:
        assert percept.mode == "L"
        assert np.argwhere(np.asarray(percept) > 200).mean(axis=0) == pytest.approx(
            (10.5, 20.5), abs=0.5
        )
    cones = pd.read_csv(tmp_path / "cones.csv")
    assert list(cones) == ["x_deg", "y_deg", "kind", "aperture_um", "absorptions"]
    lit = cones.nlargest(10, "absorptions")
    expected = (result.design.implant.x_deg - 7 * 0.0303, 17 * 0.0303)
    assert (lit.x_deg.mean(), lit.y_deg.mean()) == pytest.approx(expected, abs=0.03)
    with Image.open(tmp_path / "figure.png") as figure:
        grey = np.asarray(figure.convert("L"))
    for panel in (0, 2, 3):
        area = np.array_split(grey, 4, axis=1)[panel]
        rows, columns = (np.flatnonzero((area < 90).mean(axis) > 0.4) for axis in (1, 0))
        inside = area[rows[5] : rows[-5], columns[5] : columns[-5]]
        assert (np.argwhere(inside > 200).mean(axis=0) / inside.shape < (0.3, 0.45)).all()


def test_saved_scores_are_those_of_the_saved_pictures(tmp_path):
    see(SCENE, size_deg=1).save(tmp_path)
    target, percept = (photopsia.read_picture(tmp_path / f"{n}.png") for n in ("target", "percept"))
    assert json.loads((tmp_path / "scores.json").read_text()) == photopsia.score(target, percept)
    assert json.loads((tmp_path / "run.json").read_text())["settings"]["size_deg"] == 1


@cache
def scores_of(design):
    return see(SCENE, design).scores


@pytest.mark.parametrize("name", [name for name in SETTINGS if name != "activation_curves"])
def test_every_setting_changes_the_result(name):
    small = Design().replace(size_deg=0.5, selectivity=0.9 if name in LOSS_SETTINGS else 1)
    if name in ARRAY_SETTINGS:
        small = Design().replace(array="3x3", pitch_um=60, y_deg=1)
    elif name in CELL_SETTINGS:
        small = small.replace(signal="ganglion", dpi=58)
    assert scores_of(small.replace(**{name: OTHER_VALUES[name]})) != scores_of(small)


def test_the_seed_alone_decides(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, again, other = (
        see(SCENE, size_deg=0.5, seed=s, jobs=j) for s, j in ((1, 1), (1, 2), (2, 1))
    )
    assert np.array_equal(first.percept, again.percept)
    assert not np.array_equal(first.percept, other.percept)
    assert not list(tmp_path.iterdir())


def test_a_window_partly_without_cones_says_so():
    assert "% of the window has no cones" in str(see(SCENE, x_deg=12.8, size_deg=1))
    assert "no cones" not in str(see(SCENE, x_deg=0, size_deg=1))


def test_a_uniform_grey_stays_uniform():
    result = see(np.full((3, 5), 0.5), noise=False, size_deg=1)
    assert np.abs(result.percept.astype(int) - 128).max() <= 1
    assert result.absorptions.min() > 0


def test_the_picture_fills_the_window_unless_its_width_is_given():
    wide = SCENE[:33]
    assert np.array_equal(see(wide, size_deg=1).target, wide[:, 44:77])
    result = see(SCENE, size_deg=1, photo_deg=120 * Design().display.pixel_deg)
    assert np.array_equal(result.target, SCENE[44:77, 44:77])
    assert "3.64° wide" in result.scale
    assert "mirrored" in see(SCENE, size_deg=1, photo_deg=0.5).scale
    assert np.ptp(see(SCENE[:2, :2], size_deg=0.5, photo_deg=170).target) <= 1


def test_saved_cones_can_be_given_back_as_measured_ones(tmp_path):
    first = see(SCENE, size_deg=1, noise=False)
    first.save(tmp_path)
    again = see(SCENE, size_deg=1, noise=False, mosaic=tmp_path / "cones.csv", seed=5)
    assert np.allclose(again.absorptions, first.absorptions, rtol=1e-5)
    fewer = see(SCENE, size_deg=1, noise=False, mosaic=first.cones[::4])
    assert len(fewer.cones) == len(first.cones[::4])
    assert fewer.scores["mse"] > 1.3 * first.scores["mse"]


@pytest.mark.parametrize("decoder", ["least-squares", "ridge"])
def test_a_trained_decoder_never_learns_the_picture_it_shows(decoder):
    path = photopsia.built_in_photos()[2]
    result = see(photopsia.read_picture(path), decoder=decoder, size_deg=0.5, optics="foveal")
    assert len(result.record["inputs"]["photos"]) == 8
    assert path.name not in result.record["inputs"]["photos"]
    assert result.scores["mse"] < 0.4 * result.target.var()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decoder": "baies"}, "Did you mean 'bayes'"),
        ({"photo_deg": -1}, "photo_deg must be a number from"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"jobs": 0}, "jobs must be a whole number"),
        ({"design": "ridge"}, "must be a photopsia.Design"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        see(SCENE, **options)


def test_a_function_can_follow_the_progress_and_stop_the_work(camera):
    told = []
    see(camera, size_deg=1, progress=lambda *step: told.append(step))
    assert [done for stage, done, total in told if total == 9] == list(range(10))
    with pytest.raises(ZeroDivisionError):
        see(camera, size_deg=1, progress=lambda stage, done, total: 1 / (3 - done))
