import json

import numpy as np
import pytest

import photopsia
from photopsia import Design, InputError, see
from photopsia.app.studies.sweeps import Study
from tests.scenes import dead_leaves

SCENE = dead_leaves(120, 3)


def test_saved_scores_are_those_of_the_saved_pictures(tmp_path):
    see(SCENE, size_deg=1).save(tmp_path)
    target, percept = (photopsia.read_picture(tmp_path / f"{n}.png") for n in ("target", "percept"))
    assert json.loads((tmp_path / "scores.json").read_text()) == photopsia.score(target, percept)
    assert json.loads((tmp_path / "run.json").read_text())["settings"]["size_deg"] == 1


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
def test_a_trained_decoder_never_learns_the_picture_it_shows(decoder, monkeypatch):
    monkeypatch.setattr(Study, "train", 640)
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
