import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from photopsia import Design, Implant, Midgets, Mosaic, Selectivity, midgets_per_deg2

DESIGN = Design()
CONES = Mosaic.simulated(DESIGN)
SELECTIVITY = Selectivity(DESIGN, CONES)


def test_densities_are_watsons(shared):
    table = pd.read_csv(shared / "reference" / "midget_density.csv")
    directions = {"temporal": (1, 0), "superior": (0, 1), "nasal": (-1, 0), "inferior": (0, -1)}
    for name, (x, y) in directions.items():
        both = 2 * midgets_per_deg2(x * table.ecc_deg, y * table.ecc_deg)
        np.testing.assert_allclose(both, table[f"mrgc_{name}_field_deg2"], rtol=1e-5)


def test_the_raphe_has_watsons_396_fields_a_square_degree_in_either_eye():
    assert 2 * midgets_per_deg2(-10, 0) == pytest.approx(396, abs=1)
    assert midgets_per_deg2(10, 3, "left") == midgets_per_deg2(-10, 3)


@pytest.mark.parametrize(
    "settings", [{}, {"x_deg": 0, "size_deg": 0.6}, {"eye": "left", "y_deg": 9, "size_deg": 3}]
)
def test_each_mosaic_has_that_density_and_each_cone_its_nearest_cell(settings):
    design = DESIGN.replace(**settings)
    cones, size = Mosaic.simulated(design), design.implant.size_deg
    x, y = np.meshgrid(*(at + size * np.linspace(-0.495, 0.495, 100) for at in design.centre_deg))
    expected = midgets_per_deg2(x, y, design.observer.eye).mean() * size**2
    on, off = (Midgets.over(design, cones, polarity) for polarity in ("ON", "OFF"))
    for cells in (on, off):
        away = np.abs(np.column_stack([cells.x_deg, cells.y_deg]) - design.centre_deg).max(axis=1)
        assert (away <= size / 2).sum() == pytest.approx(expected, rel=0.05)
        distances = np.hypot(
            cones.x_deg[:99, None] - cells.x_deg, cones.y_deg[:99, None] - cells.y_deg
        )
        assert (distances.argmin(axis=1) == cells.cell_of_cone[:99]).all()
    assert not np.isin(on.x_deg, off.x_deg).any()


@given(
    st.lists(st.floats(0, 1), min_size=2, max_size=2).map(sorted),
    st.sampled_from(["random", "clustered"]),
    st.integers(0, 99),
)
def test_lower_selectivities_contain_the_losses_of_higher_ones(shares, pattern, draw):
    low, high = (SELECTIVITY.loss(Implant(selectivity=s, loss=pattern), draw) for s in shares)
    assert (low.cones >= high.cones).all()
    for lost in low.unreachable:
        assert abs(lost.sum() - (1 - shares[0]) * len(lost)) < 1 + 1e-9


def test_a_cone_is_silenced_by_either_of_two_independent_cells():
    losses = [SELECTIVITY.loss(Implant(selectivity=0.8), draw).cones for draw in range(30)]
    assert np.mean(losses) == pytest.approx(1 - 0.8**2, abs=0.01)
    assert len({lost.tobytes() for lost in losses}) == 30


def test_less_than_one_cell_is_lost_in_that_share_of_draws():
    losses = [SELECTIVITY.loss(Implant(selectivity=0.9995), draw) for draw in range(300)]
    assert np.mean([loss.unreachable[0] for loss in losses]) == pytest.approx(0.0005, rel=0.25)


def test_clustered_losses_are_neighbours():
    cells = SELECTIVITY.mosaics[0]
    places = np.column_stack([cells.x_deg, cells.y_deg])
    neighbour = KDTree(places).query(places, 2)[1][:, 1]

    def beside_a_lost_cell(pattern):
        lost = SELECTIVITY.loss(Implant(selectivity=0.9, loss=pattern)).unreachable[0]
        return lost[neighbour][lost].mean()

    assert beside_a_lost_cell("random") < 0.25
    assert beside_a_lost_cell("clustered") > 0.6
