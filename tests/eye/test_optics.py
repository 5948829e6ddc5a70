import numpy as np
import pandas as pd
import pytest

from photopsia import WAVELENGTHS_NM, Observer, foveal_otf, white_radiance
from photopsia.eye import optics, pigments
from tests import isetbio


def williams(frequency):
    return 0.3481 + 0.6519 * np.exp(-0.1212 * frequency)


@pytest.mark.parametrize("pupil_mm", [1, 3, 8])
def test_in_focus_it_is_the_diffraction_limit(pupil_mm):
    frequency = np.linspace(0, 120, 50)
    share = np.minimum(frequency * 580e-9 / (pupil_mm * 1e-3 * np.tan(np.radians(1))), 1)
    airy = 2 / np.pi * (np.arccos(share) - share * np.sqrt(1 - share**2))
    in_focus = foveal_otf(frequency, pupil_mm)[WAVELENGTHS_NM == 580][0]
    assert np.allclose(in_focus, airy * williams(frequency), atol=2e-4)


@pytest.mark.parametrize(("wavelength_nm", "pupil_mm"), [(430, 3), (660, 3), (400, 8)])
def test_out_of_focus_it_is_the_pupils_autocorrelation(wavelength_nm, pupil_mm):
    radius, samples = pupil_mm / 2000, 1000
    y, x = np.ogrid[-1 : 1 : (samples + 1) * 1j, -1 : 1 : (samples + 1) * 1j]
    defocus = 1.7312 - 0.63346 / (wavelength_nm / 1000 - 0.2141)
    waves = radius**2 / 2 * defocus / (1 + 0.017 * defocus) / (wavelength_nm * 1e-9)
    pupil = (x**2 + y**2 <= 1) * np.exp(2j * np.pi * waves * (x**2 + y**2))
    shifts = np.array([2, 5, 20, 60, 200])
    overlap = [
        np.vdot(pupil[:, s:], pupil[:, :-s]).real / np.vdot(pupil, pupil).real for s in shifts
    ]
    frequency = 2 * shifts / samples * radius * np.tan(np.radians(1)) / (wavelength_nm * 1e-9)
    ours = foveal_otf(frequency, pupil_mm)[wavelength_nm == WAVELENGTHS_NM][0]
    assert np.allclose(ours, overlap * williams(frequency), atol=1e-3)


def test_blur_grows_with_eccentricity_only_for_field_optics():
    frequency, places = np.array([0, 5.0]), np.array([0, 10, 20, 40.0])
    loss = optics.peripheral_loss(frequency, places, Observer())
    assert np.allclose(loss[:, 0], 1)
    assert loss[0, 1] == 1
    assert loss[1, 1] == pytest.approx(0.7754, abs=1e-3)  # Navarro's curves at 10° and 0°.
    assert (np.diff(loss[:, 1]) < 0).all()
    assert (optics.peripheral_loss(frequency, places, Observer(optics="foveal")) == 1).all()


def test_navarros_constants_are_interpolated_at_five_degrees():
    def curve(a, b, c):
        return (1 - c) * np.exp(-10 * a) + c * np.exp(-10 * b)

    loss = optics.peripheral_loss(np.array([10.0]), np.array([5.0]), Observer())
    assert loss[0, 0] == pytest.approx(curve(0.2085, 0.039, 0.21) / curve(0.172, 0.037, 0.22))


def test_transfer_function_matches_the_exact_table(shared):
    assert isetbio.otf_error(shared / "reference") < 1e-4


def test_pigments_match_isetbio(shared):
    table = pd.read_csv(shared / "reference/spectra.csv")
    assert np.allclose(pigments.lens_transmittance(), table.lens_T, atol=0.012)
    assert np.allclose(pigments.macular_transmittance(np.zeros(1))[0], table.macular_T, atol=0.006)
    ours = pigments.cone_efficiency(np.arange(3), np.zeros(3))
    assert np.allclose(ours.T, table[["qe_retina_L", "qe_retina_M", "qe_retina_S"]], atol=0.006)


def test_irradiance_matches_isetbio_at_infinity(shared):
    table = pd.read_csv(shared / "reference/irradiance_d65.csv")
    ours = white_radiance(100) * optics.irradiance_per_radiance(3)
    assert ours.sum() / table.irradiance_infinity.sum() == pytest.approx(1.008, abs=0.004)
