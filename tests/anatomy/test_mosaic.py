import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from photopsia import Design, InputError, Mosaic, cones_per_mm2, deg_to_um
from photopsia.anatomy import topography
from photopsia.anatomy.retinal_map import um_per_deg


def mosaic_at(seed=0, **settings):
    return Mosaic.simulated(Design().replace(**settings), seed)


def places(mosaic):
    return np.column_stack([mosaic.x_deg, mosaic.y_deg])


def test_local_scale_is_the_maps_own_jacobian():
    ring_um2 = deg_to_um(20.001) ** 2 - deg_to_um(19.999) ** 2
    assert um_per_deg(20) ** 2 == pytest.approx(ring_um2 / (20.001**2 - 19.999**2))


def test_the_retina_is_inverted():
    # Curcio at 20°: temporal 5,501, nasal 7,029, superior 5,235 and inferior 5,296 cones/mm².
    assert cones_per_mm2([-20, 20, 0, 0], [0, 0, -20, 20]).tolist() == [5501, 7029, 5235, 5296]
    assert cones_per_mm2(20, 0, eye="left") == 5501


def test_densities_are_curcios(shared):
    table = pd.read_csv(shared / "reference/cone_density.csv").query("ecc_deg > 0.1")
    far, zero = table.ecc_deg.to_numpy(), np.zeros(len(table))
    ours = cones_per_mm2([-far, far, zero, zero], [zero, zero, -far, far])
    assert np.allclose(ours.T, table.iloc[:, 2:], rtol=2e-4)
    assert np.allclose(deg_to_um(far), 1000 * table.ecc_mm, rtol=1e-5)


@given(st.floats(0, 40), st.floats(0, 2 * np.pi), st.sampled_from(["left", "right"]))
def test_counts_follow_the_density_anywhere(eccentricity, angle, eye):
    x, y = 0.999 * eccentricity * np.cos(angle), 0.999 * eccentricity * np.sin(angle)
    across = np.linspace(-0.6, 0.6, 101)
    assume(not topography.in_blind_spot(x + across, y + across[:, None], eye).any())
    expected = topography.cones_per_deg2(x + across, y + across[:, None], eye).mean() * 1.2**2
    assert len(mosaic_at(x_deg=x, y_deg=y, eye=eye, size_deg=1.2)) == pytest.approx(expected, 0.03)


def test_the_raphe_has_curcios_count():
    assert len(mosaic_at()) == pytest.approx(9938 * (1.7 * 0.2715) ** 2, rel=0.01)


@pytest.mark.parametrize("x_deg", [0, -10, -35])
def test_cones_are_evenly_packed_and_do_not_overlap(x_deg):
    mosaic = mosaic_at(x_deg=x_deg)
    distances, neighbours = KDTree(places(mosaic)).query(places(mosaic), 7)
    assert (distances[:, 1] > mosaic.aperture_deg).all()
    offsets = (places(mosaic)[neighbours[:, 1:]] - places(mosaic)[:, None]) @ [1, 1j]
    assert np.median(np.abs(np.exp(6j * np.angle(offsets)).mean(axis=1))) > 0.6


def test_kinds_have_their_shares_and_the_centre_has_no_s_cones():
    mosaic = mosaic_at(x_deg=0)
    assert np.bincount(mosaic.kind_index) / len(mosaic) == pytest.approx([0.6, 0.3, 0.1], abs=0.015)
    assert 0.15 <= mosaic.eccentricity_deg[mosaic.kind == "S"].min() < 0.16


def test_one_seed_is_one_retina():
    small, large = mosaic_at(size_deg=0.5), mosaic_at(size_deg=2, x_deg=-10.4)
    distance, same = KDTree(places(large)).query(places(small))
    assert distance.max() < 1e-4
    assert np.array_equal(small.kind, large.kind[same])
    assert np.median(KDTree(places(mosaic_at(seed=1))).query(places(small))[0]) > 0.005


def test_measured_cones_get_apertures_from_their_spacing():
    simulated = mosaic_at()
    measured = Mosaic.measured(simulated.x_deg, simulated.y_deg)
    assert np.median(measured.aperture_um / simulated.aperture_um) == pytest.approx(1, abs=0.08)
    assert set(measured.kind) == {"L", "M", "S"}
    with pytest.raises(InputError, match=r"around x_deg = -(9\.9|10\.0)"):
        measured.within(Design().replace(x_deg=5))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([0, np.nan], [0, 0], ["L", "M"], [2, 2]), "cone 2 has nan"),
        (([0, 1], [0, 0], ["L", "rod"], [2, 2]), "L, M or S"),
        (([0, 1], [0], ["L", "M"], [2, 2]), "one value for each"),
        (([0, 1], [0, 0], ["L", "M"], [2, 0.002]), "aperture_um must be from"),
    ],
)
def test_impossible_cones_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        Mosaic(*columns)
