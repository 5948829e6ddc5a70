import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from photopsia import Design, Eye, InputError, Mosaic, to_light
from photopsia.eye import sampling
from tests import isetbio
from tests.brute_force import brute_force_absorptions, central, relative_rms

SMALL = Design().replace(size_deg=0.5)

designs = st.builds(
    SMALL.replace,
    x_deg=st.floats(-25, 10),
    y_deg=st.floats(-25, 25),
    pupil_mm=st.floats(1, 8),
    dpi=st.floats(50, 300),
    optics=st.sampled_from(["field", "foveal"]),
)


@pytest.mark.parametrize(
    "settings",
    [
        {"x_deg": 0},
        {"x_deg": -5, "optics": "foveal"},
        {"x_deg": -10, "y_deg": 3, "eye": "left", "pupil_mm": 6},
        {"x_deg": -15},
        {"dpi": 100, "size_deg": 2},
    ],
    ids=str,
)
def test_absorptions_match_brute_force(camera, settings):
    eye = Eye(Design().replace(**settings))
    design, some = eye.viewing, slice(None, None, 1 + len(eye.mosaic) // 1000)
    light = to_light(central(camera[:400, 60:460], 190 + design.frame_px % 2)).astype(float)
    ours = eye.forward(central(light, design.frame_px))[some]
    reference = brute_force_absorptions(design, eye.mosaic[some], light, oversampling=4)
    for kind in "LMS":
        chosen = eye.mosaic.kind[some] == kind
        assert relative_rms(ours[chosen], reference[chosen]) < 0.01


@given(designs)
def test_superposition_and_adjoint_hold_to_rounding(design):
    eye, random = Eye(design), np.random.default_rng(0)
    first, second = random.random((2, *eye.sampler.shape))
    summed = 2 * eye.forward(first) + 3 * eye.forward(second)
    assert np.allclose(eye.forward(2 * first + 3 * second), summed, rtol=1e-12, atol=0)
    values = random.normal(size=len(eye.mosaic))
    assert eye.forward(first) @ values == pytest.approx(np.vdot(first, eye.adjoint(values)), 1e-10)


@given(designs)
def test_no_light_is_lost_to_the_blur(design):
    eye = Eye(design)
    assert np.allclose(eye.forward(np.ones(eye.sampler.shape)), eye.white_absorptions, rtol=1e-5)


def test_cell_responses_are_the_forward_operator(camera):
    eye = Eye(SMALL)
    light = to_light(central(camera, SMALL.frame_px))
    mirrored = np.pad(light, 150, mode="symmetric")
    edges = np.arange(1.0, len(mirrored)) - 150
    sampler = eye.sampler
    shares = (sampler.shares(places, edges) for places in (sampler.rows_px, sampler.columns_px))
    responses = sampling.responses(sampler.weights, *shares)
    assert relative_rms(np.tensordot(responses, mirrored, 2), eye.forward(light)) < 0.005


def test_absorptions_scale_with_light_time_and_pupil_but_not_distance():
    def white(**settings):
        return Eye(SMALL.replace(**settings)).white_absorptions

    assert np.allclose(white(luminance_cd_m2=50, integration_ms=30, pupil_mm=6), 6 * white())
    assert np.allclose(white(distance_m=1), white())


def test_white_gives_about_isetbios_absorptions():
    # ISETBio: 22.1 per µm² of L cone at 10°. The physical outer-segment law adds about 12%.
    eye = Eye(SMALL)
    per_um2 = eye.white_absorptions / (np.pi / 4 * eye.mosaic.aperture_um**2)
    assert per_um2[eye.mosaic.kind == "L"].mean() == pytest.approx(22.1 * 1.12, rel=0.01)


def test_noise_is_poisson_and_each_picture_has_its_own_draw():
    eye = Eye(SMALL)
    frames = np.full((400, *eye.sampler.shape), 0.1, dtype=np.float32)
    counts, mean = eye.absorb(frames), 0.1 * eye.white_absorptions
    assert np.array_equal(counts, np.rint(counts))
    assert (counts.mean(axis=0) / mean).mean() == pytest.approx(1, abs=0.002)
    assert (counts.var(axis=0) / mean).mean() == pytest.approx(1, abs=0.02)
    assert np.array_equal(eye.absorb(frames[:3], draw=7), counts[7:10])
    assert not np.array_equal(Eye(SMALL, mosaic=eye.mosaic, seed=1).absorb(frames[0]), counts[0])


def test_wrong_frames_are_refused():
    eye = Eye(SMALL)
    with pytest.raises(InputError, match="must have shape"):
        eye.forward(np.ones((16, 16)))
    with pytest.raises(InputError, match="NaN"):
        eye.forward(np.full(eye.sampler.shape, np.nan))
    with pytest.raises(InputError, match="to_light"):
        eye.absorb(np.full(eye.sampler.shape, 128))


def test_absorptions_per_area_are_near_isetbios(shared):
    ratios = isetbio.absorption_ratios(shared / "reference")
    assert len(ratios) == 12
    assert all(abs(ratio - 1) < 0.15 for ratio in ratios.values())


def test_a_photograph_correlates_with_isetbios(shared):
    assert min(isetbio.camera_correlations(shared / "reference").values()) > 0.999


def test_gratings_lose_the_contrast_that_the_formulas_give(shared):
    for row in pd.read_csv(shared / "reference/grating_formulas.csv").itertuples():
        design = isetbio.FOVEAL.replace(x_deg=row.ecc_x_deg, size_deg=0.1, dpi=1200)
        aperture = 8.444918 if row.ecc_x_deg else 1.913253
        eye = Eye(design, mosaic=Mosaic([row.ecc_x_deg] * 3, [0] * 3, list("LMS"), [aperture] * 3))
        x_deg = (np.arange(design.frame_px) - (design.frame_px - 1) / 2) * design.display.pixel_deg
        grating = np.broadcast_to(np.cos(2 * np.pi * row.cpd * x_deg), eye.sampler.shape)
        expected = [row.L_published_otf, row.M_published_otf, row.S_published_otf]
        # ISETBio's degree is 13% longer on the retina, so its apertures blur a little less.
        assert eye.forward(grating) / eye.white_absorptions == pytest.approx(expected, abs=0.025)
