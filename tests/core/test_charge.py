import numpy as np
import pytest

from photopsia.core.charge import charge_density_uc_cm2, charge_nc_at_k, shannon_k


def test_the_charge_at_a_k_is_shannons_for_a_disc():
    diameter_cm, k = np.array([10e-4, 225e-4, 0.2]), np.array([[1.5], [1.85]])
    area_mm2, charge_nc = 25 * np.pi * diameter_cm**2, 500 * diameter_cm * np.sqrt(np.pi * 10**k)
    np.testing.assert_allclose(charge_nc_at_k(k, area_mm2), charge_nc)
    np.testing.assert_allclose(shannon_k(charge_nc, area_mm2), k.repeat(3, axis=1))


def test_a_microcoulomb_on_a_square_centimetre_is_the_unit():
    assert charge_density_uc_cm2(1000, 100) == pytest.approx(1)
    assert shannon_k([1000, 0], 100).tolist() == [0, -np.inf]
