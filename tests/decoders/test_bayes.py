import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photopsia import Bayes, Design, Eye, InputError, Mosaic, NaturalPrior, score, to_grey, to_light
from photopsia.common import memory
from photopsia.core.window import centred
from photopsia.decoders import tiles
from photopsia.decoders.field import FieldMean
from tests.scenes import dead_leaves

FOVEAL = Design().replace(optics="foveal")


def scenes(eye, count=12):
    frames = np.array([dead_leaves(eye.viewing.frame_px, seed) for seed in range(count)])
    return eye.absorb(to_light(frames)), centred(frames, max(eye.window.shape)).astype(float)


def dense_posterior_mean(eye, prior, absorptions):
    """The textbook formula on the whole frame, with the operator taken from its adjoint."""
    side = eye.viewing.frame_px
    rows = eye.adjoint(np.eye(len(eye.mosaic)))
    lags = np.minimum(np.arange(2 * side), 2 * side - np.arange(2 * side))
    kernel = np.fft.rfft2(prior.covariance(side + 1)[np.ix_(lags, lags)])
    spread = np.fft.irfft2(np.fft.rfft2(rows, (2 * side,) * 2) * kernel)[:, :side, :side]
    expected = prior.mean * eye.white_absorptions
    among_cones = np.tensordot(rows, spread, ((1, 2), (1, 2))) + np.diag(expected)
    pull = np.linalg.solve(among_cones, (absorptions - expected).T).T
    return prior.mean + np.tensordot(pull, centred(spread, max(eye.window.shape)), 1)


@pytest.mark.parametrize(
    "settings",
    [
        {"size_deg": 1.0},
        {"size_deg": 0.3, "x_deg": 0},
        {"size_deg": 1.0, "distance_m": 0.5, "x_deg": -20},
        {"size_deg": 1.0, "luminance_cd_m2": 1},
    ],
    ids=str,
)
def test_tiles_are_as_good_as_the_dense_solution(settings):
    eye, prior = Eye(FOVEAL.replace(**settings)), NaturalPrior()
    absorptions, targets = scenes(eye)
    tiled = to_grey(Bayes(eye, prior).linear_estimate(absorptions)).astype(float)
    dense = to_grey(dense_posterior_mean(eye, prior, absorptions))
    error = np.mean((dense - targets) ** 2)
    assert np.mean((tiled - targets) ** 2) == pytest.approx(error, rel=0.03)
    assert np.mean((tiled - dense) ** 2) < 0.05 * error


def test_a_whole_field_in_near_darkness_stays_near_the_prior():
    design = Design().replace(size_deg=0.8, luminance_cd_m2=0.01, integration_ms=0.1)
    eye, prior = Eye(design), NaturalPrior()
    for photons in (0, 1):
        caught = np.zeros(len(eye))
        caught[:photons] = 1
        assert FieldMean(eye, prior)(caught).mean() == pytest.approx(
            dense_posterior_mean(eye, prior, caught[None]).mean(), abs=0.05
        )


@pytest.mark.parametrize("x_deg", [-1, -15])
def test_single_precision_changes_no_level_by_more_than_one(monkeypatch, x_deg):
    eye = Eye(Design().replace(size_deg=0.8, x_deg=x_deg))
    absorptions, _ = scenes(eye, 2)
    single = Bayes(eye)
    monkeypatch.setattr(tiles, "SINGLE_PRECISION_UP_TO", 0)
    double = Bayes(eye)
    # Their rounding differs, so the first did work in single precision.
    assert (single.linear_estimate(absorptions) != double.linear_estimate(absorptions)).any()
    assert np.abs(single.predict(absorptions).astype(int) - double.predict(absorptions)).max() <= 1


def test_local_contrast_improves_on_the_linear_estimate():
    eye = Eye(FOVEAL)
    absorptions, targets = scenes(eye)
    decoder = Bayes(eye)
    full, linear = (
        score(np.hstack(targets), np.hstack(percepts))
        for percepts in (
            decoder.predict(absorptions),
            to_grey(decoder.linear_estimate(absorptions)),
        )
    )
    assert full["mse"] < linear["mse"]
    assert full["ssim"] > linear["ssim"] + 0.03


@pytest.mark.parametrize("settings", [{}, {"noise": False}, {"x_deg": -30}, {"dpi": 900}], ids=str)
def test_uniform_pictures_come_back_unchanged(settings):
    eye = Eye(Design().replace(size_deg=1, **settings))
    levels = np.array([0, 3, 10, 20, 64, 128, 250, 255], dtype=np.uint8)
    percepts = Bayes(eye).predict(np.outer(to_light(levels), eye.white_absorptions))
    assert np.abs(percepts.astype(int) - levels[:, None, None]).max() <= 1


def test_in_near_darkness_it_is_no_worse_than_a_blank():
    eye = Eye(FOVEAL.replace(size_deg=1, luminance_cd_m2=0.01, integration_ms=0.1))
    absorptions, targets = scenes(eye, 40)
    blank = np.mean((to_grey(NaturalPrior().mean) - targets) ** 2)
    assert np.mean((Bayes(eye).predict(absorptions) - targets) ** 2) < 1.05 * blank


def test_pixels_far_finer_than_the_cones_are_pooled_and_stay_in_place():
    coarse, fine = (Eye(FOVEAL.replace(size_deg=1, dpi=dpi, noise=False)) for dpi in (192, 1344))
    percepts = []
    for eye in coarse, fine:
        along = (
            np.linspace(-1, 1, eye.viewing.frame_px) * eye.viewing.frame_px / max(eye.window.shape)
        )
        light = 0.5 + 0.4 * np.sin(5 * along) * np.cos(7 * along[:, None] + 1)
        percepts.append(Bayes(eye).linear_estimate(eye.forward(light)))
        inner = max(eye.window.shape) * 4 // 5
        assert np.abs(centred(percepts[-1], inner) - centred(light, inner)).max() < 0.03
    assert percepts[1].shape == (231, 231)


def test_a_design_too_large_to_hold_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "limit_bytes", lambda: 10**6)
    with pytest.raises(InputError, match="Lower size_deg"):
        Bayes(Eye())


def test_without_noise_the_fovea_recovers_the_picture():
    eye = Eye(FOVEAL.replace(x_deg=0, size_deg=0.7, noise=False))
    absorptions, targets = scenes(eye)
    assert np.mean(centred(Bayes(eye).predict(absorptions) - targets, 19) ** 2) < 5


def test_the_blind_spot_is_filled_smoothly_and_as_well_as_by_the_dense_solution():
    eye, prior = Eye(FOVEAL.replace(x_deg=12.75, y_deg=-1.5, size_deg=1.4)), NaturalPrior()
    assert eye.unseen_share == pytest.approx(0.45, abs=0.04)
    absorptions, targets = scenes(eye, 30)
    percepts = Bayes(eye, prior).predict(absorptions).astype(float)
    dense = to_grey(dense_posterior_mean(eye, prior, absorptions))
    assert np.mean((percepts - targets) ** 2) < 1.08 * np.mean((dense - targets) ** 2)
    assert np.abs(np.diff(percepts[..., -12:], axis=1)).max() <= 8


def test_one_cone_is_enough_to_tell_dark_from_light():
    eye = Eye(FOVEAL.replace(size_deg=0.3), mosaic=Mosaic([-10], [0], ["L"], [8]))
    dark, light = Bayes(eye).predict(np.outer([0, 1], eye.white_absorptions))[:, 5, 5]
    assert dark < 60 < 230 < light


@given(st.floats(1.0, 3.0), st.floats(0.05, 0.3))
def test_the_prior_is_recovered_from_its_own_samples(exponent, deviation):
    truth = NaturalPrior(0.4, deviation, exponent)
    frequency = np.hypot(np.fft.fftfreq(1024)[:, None], np.fft.rfftfreq(1024))
    white = np.fft.rfft2(np.random.default_rng(0).normal(size=(1024, 1024)))
    field = np.fft.irfft2(white * np.sqrt(truth.power(frequency)))
    found = NaturalPrior.estimate((0.4 + field - field.mean()).reshape(2, 2, 256, 1024))
    assert found.mean == pytest.approx(0.4)
    assert found.exponent == pytest.approx(exponent, abs=0.05)
    assert found.deviation == pytest.approx(deviation, rel=0.08)


def test_impossible_priors_are_refused():
    with pytest.raises(InputError, match="positive deviation"):
        NaturalPrior(deviation=0)
