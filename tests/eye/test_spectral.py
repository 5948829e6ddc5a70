import numpy as np
import pytest

from photopsia import (
    WAVELENGTHS_NM,
    Design,
    Eye,
    InputError,
    SpectralEye,
    foveal_otf,
    to_bands,
    to_light,
    white_radiance,
)
from tests.brute_force import brute_force_absorptions, central, relative_rms

DESIGN = Design().replace(size_deg=0.6, optics="foveal")


@pytest.fixture(scope="module")
def eye():
    return SpectralEye(DESIGN)


@pytest.fixture(scope="module")
def light(camera):
    return to_light(central(camera, DESIGN.frame_px)).astype(float)


def test_a_d65_scene_agrees_with_the_display_path(eye, light):
    spectral = eye.forward(light[..., None] * white_radiance(100))
    assert relative_rms(spectral, Eye(DESIGN).forward(light)) < 0.01


@pytest.mark.parametrize("wavelength_nm", [410, 550, 680])
def test_a_single_wavelength_matches_brute_force(eye, light, wavelength_nm):
    spectrum = 0.01 * (wavelength_nm == WAVELENGTHS_NM)
    mirrored = np.pad(light, len(light) // 2, mode="symmetric")
    reference = brute_force_absorptions(DESIGN, eye.mosaic, mirrored, spectrum)
    assert relative_rms(eye.forward(light[..., None] * spectrum), reference) < 0.005


def test_the_retinal_image_of_a_grating_has_the_transfer_functions_contrast(eye):
    side, cycles = DESIGN.frame_px, 5
    grating = 1 + np.cos(2 * np.pi * cycles * (np.arange(side) + 0.5) / side)
    image = eye.optics.forward(np.broadcast_to(grating[:, None], (side, side, 31)))
    spectrum = np.abs(np.fft.rfft(image[0], axis=0))
    otf = foveal_otf([cycles / side / DESIGN.display.pixel_deg])[:, 0]
    assert np.allclose(2 * spectrum[cycles] / spectrum[0], np.abs(otf), atol=0.007)


def test_each_stage_has_its_adjoint(eye):
    random = np.random.default_rng(0)
    scene = random.normal(size=(DESIGN.frame_px, DESIGN.frame_px, 31))
    for stage, given in ((eye.optics, scene), (eye.cones, eye.optics.forward(scene)), (eye, scene)):
        result = stage.forward(given)
        probe = random.normal(size=result.shape)
        assert np.vdot(result, probe) == pytest.approx(np.vdot(given, stage.adjoint(probe)), 1e-9)


def test_noise_counts_whole_photons(eye, light):
    scene = light[..., None] * white_radiance(100)
    counts, mean = eye.absorb(scene), eye.forward(scene)
    assert np.array_equal(counts, np.rint(counts))
    assert np.std((counts - mean) / np.sqrt(mean)) == pytest.approx(1, abs=0.15)


def test_other_wavelength_grids_keep_their_energy():
    fine = np.arange(380, 781)
    line = to_bands(fine == 543, fine)
    assert WAVELENGTHS_NM[line > 0].tolist() == [540]
    assert line.sum() * 10 == pytest.approx(1)
    assert np.allclose(to_bands(np.ones(21), np.arange(380, 781, 20)), 1)
    with pytest.raises(InputError, match="nanometres"):
        to_bands([1, 1], [0.4, 0.7])


def test_a_huge_retinal_image_is_refused():
    with pytest.raises(InputError, match="Lower size_deg"):
        SpectralEye(Design().replace(size_deg=15))
