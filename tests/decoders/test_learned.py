import csv
import re
from importlib import resources

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

from photopsia import Bayes, Design, Eye, Learned, NaturalPrior, to_grey, to_light
from photopsia.core.window import centred
from photopsia.decoders import learned, unrolled
from photopsia.decoders.convolution import convolve
from photopsia.evaluation.patches import cut
from photopsia.evaluation.scores import Scorer
from tests.scenes import dead_leaves
from training import examples, eyes, fitting, photos, scenes

SMALL = Design().replace(size_deg=1, optics="foveal")


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_the_convolution_is_scipys(height, width, seed):
    random = np.random.default_rng(seed)
    planes, kernel = random.normal(size=(2, height, width, 3)), random.normal(size=(3, 3, 3, 2))
    expected = ndimage.correlate(planes, kernel[None, ..., 1], mode="constant")[..., 1]
    np.testing.assert_allclose(convolve(planes, kernel)[..., 1], expected, atol=1e-4)


def test_the_weights_are_small_and_of_the_training_scripts_shape():
    assert (
        len(resources.files("photopsia.decoders").joinpath(learned.WEIGHTS_FILE).read_bytes())
        < 2 * 10**6
    )
    shapes = {name: array.shape for name, array in learned.shipped_weights().items()}
    assert shapes == unrolled.shapes(fitting.STAGES, fitting.CHANNELS)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"x_deg": 0},
        {"x_deg": -15},
        {"luminance_cd_m2": 10},
        {"luminance_cd_m2": 0.03},
        {"luminance_cd_m2": 10_000},
        {"noise": False},
        {"dpi": 58, "size_deg": 3},
        {"x_deg": -35, "optics": "field", "size_deg": 1.55},
        {"distance_m": 1},
        {"dpi": 40, "size_deg": 3},
        {"x_deg": 12.5, "size_deg": 1.5},
    ],
    ids=str,
)
def test_it_beats_bayes_on_any_design(camera, settings):
    eye = Eye(SMALL.replace(**settings))
    centres = np.random.default_rng(0).integers(100, 400, (12, 2))
    frames = np.array([cut(camera, centre, eye.viewing.frame_px) for centre in centres])
    absorptions, targets = eye.absorb(to_light(frames)), centred(frames, max(eye.window.shape))
    ours, theirs = (
        np.square(decoder.predict(absorptions) - targets.astype(float)).mean()
        for decoder in (Learned(eye), Bayes(eye))
    )
    assert ours < theirs


@pytest.mark.parametrize(
    ("settings", "least", "most"),
    [
        ({}, 0, 0.02),
        ({"noise": False}, 0, 0.02),
        ({"dpi": 58, "size_deg": 2}, 0.3, 0.7),
        ({"dpi": 58, "size_deg": 2, "noise": False}, 0.95, 1),
        ({"luminance_cd_m2": 1e-4, "rods": True}, 0.85, 1),
    ],
    ids=str,
)
def test_it_defers_to_bayes_only_in_eyes_that_lose_next_to_nothing_or_everything(
    settings, least, most
):
    assert least <= learned.EyeSummary(Eye(SMALL.replace(**settings))).share_of_bayes <= most


def test_a_nearly_exact_picture_is_not_spoiled(camera):
    eye = Eye(SMALL.replace(dpi=58, size_deg=2, noise=False))
    absorptions = eye.absorb(to_light(cut(camera, (200, 250), eye.viewing.frame_px)))
    ours, theirs = (kind(eye).predict(absorptions).astype(int) for kind in (Learned, Bayes))
    np.testing.assert_allclose(ours, theirs, atol=1)


def test_flat_pictures_stay_flat_and_batches_change_nothing():
    eye = Eye(SMALL)
    decoder, levels = Learned(eye), np.array([0, 30, 128, 255], np.uint8)
    absorptions = np.outer(to_light(levels), eye.white_absorptions)
    percepts = decoder.predict(absorptions)
    np.testing.assert_allclose(percepts.mean(axis=(1, 2)), levels, atol=2)
    assert percepts.std(axis=(1, 2)).max() < 1.5
    np.testing.assert_allclose(decoder.predict(absorptions[2]), percepts[2], atol=1)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 99))
def test_the_network_has_no_way_up(rows, columns, seed):
    planes = np.random.default_rng(seed).random((2, rows, columns, 1 + unrolled.HINTS), np.float32)
    upright, turned = (
        unrolled.restore(learned.shipped_weights(), one[..., 0], one[..., 1:], lambda x: 0.9 * x)
        for one in (planes, planes[:, ::-1, ::-1])
    )
    np.testing.assert_allclose(upright, turned[:, ::-1, ::-1], atol=1e-4)


@pytest.fixture(scope="module")
def summary():
    return learned.EyeSummary(
        Eye(SMALL.replace(x_deg=-20, size_deg=eyes.SIDE * SMALL.window.pixel_deg))
    )


@pytest.fixture(scope="module")
def pool():
    return np.array([dead_leaves(scenes.SIDE, seed) for seed in range(3)])


@pytest.fixture(scope="module")
def batch(summary, pool):
    trained, key = eyes.as_arrays(summary), jax.random.key(0)
    shown = examples.frames(pool, key, 2)
    return fitting.stacked([examples.examples(trained, examples.matrix_of(trained), shown, key)])


def test_training_simulates_the_real_eye_and_its_noise(summary, pool):
    eye, trained, key = summary.eye, eyes.as_arrays(summary), jax.random.key(0)
    shown = np.array(examples.frames(pool, key, 8))
    beyond = (eye.viewing.surround_px - eyes.MARGIN,) * 2
    light = np.pad(to_light(shown), ((0, 0), beyond, beyond), mode="symmetric")
    clean = summary.linear(eye.forward(light))
    quiet = trained._replace(has_photon_noise=np.False_)
    np.testing.assert_allclose(examples.decoded(quiet, shown, key), clean, atol=5e-3)
    noise = np.std(summary.linear(eye.absorb(light)) - clean)
    assert np.std(examples.decoded(trained, shown, key) - clean) == pytest.approx(noise, rel=0.05)


def test_each_eye_of_a_step_decodes_its_own_pictures(batch, pool):
    other, key = eyes.as_arrays(eyes.random_eye(np.random.default_rng(3))), jax.random.key(1)
    shown = examples.frames(pool, key, 2)
    second = fitting.stacked([examples.examples(other, examples.matrix_of(other), shown, key)])
    both = jax.tree.map(lambda *arrays: np.concatenate(arrays), batch, second)
    weights = {
        name: array if name.startswith("enter") else array[:1]
        for name, array in learned.shipped_weights().items()
    }
    restored = jax.jit(fitting.restored)
    alone = np.concatenate([restored(weights, one) for one in (batch, second)])
    np.testing.assert_allclose(restored(weights, both), alone, atol=1e-4)


@pytest.mark.parametrize("mean", [0.03, 2, 9.9, 10, 300])
def test_trainings_photons_are_poissons(mean):
    counts = np.array(examples.poisson(jax.random.key(0), np.full(10**5, mean, np.float32)))
    values = np.arange(2 * mean + 20)
    shares = np.searchsorted(np.sort(counts), values, side="right") / len(counts)
    np.testing.assert_allclose(shares, stats.poisson.cdf(values, mean), atol=6e-3)


def test_training_scores_the_network_that_ships_as_the_package_does(summary, batch):
    weights, linear = learned.shipped_weights(), np.array(batch.linear[0])
    hints = np.broadcast_to(summary.hints, (*linear.shape, unrolled.HINTS))
    light = unrolled.restore(weights, linear, hints, summary.as_decoded, both_ways_up=False)
    np.testing.assert_allclose(jax.jit(fitting.restored)(weights, batch)[0], light, atol=2e-3)
    percepts = to_grey(light)
    mse, ssim, _ = Scorer(np.array(batch.targets[0])).score(percepts)
    in_jax = np.ravel(jax.jit(fitting.scores)(weights, batch))
    np.testing.assert_allclose(in_jax, [mse.mean(), ssim.mean()], rtol=0.01)


def test_training_improves_a_network(summary, pool, batch):
    first = fitting.first_weights(np.random.default_rng(1), stages=1, channels=8)
    *_, (last, _) = fitting.train(first, [eyes.as_arrays(summary)], pool, 60, frames_an_eye=2)
    loss = jax.jit(fitting.loss)
    assert loss(last, batch) < loss(first, batch)


def test_it_is_trained_only_on_photos_that_ask_no_more_than_credit():
    with photos.LIST.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len({row["file"] for row in rows}) == len(rows)
    trained = [row for row in rows if row["use"] == "train"]
    assert len(trained) > 100
    for row in trained:
        assert re.fullmatch(r"public-domain|CC0-1\.0|CC-BY-\d\.\d", row["licence"])
        assert row["by"] or "BY" not in row["licence"]


def test_generated_scenes_have_a_photographs_spectrum():
    random = np.random.default_rng(0)
    textures = scenes.textures_of([dead_leaves(scenes.SIDE, 0)])
    made = np.array([scenes.leaves_scene(textures, random) for _ in range(6)])
    assert 1.5 < NaturalPrior.estimate([to_light(made)]).exponent < 3
