import numpy as np
import pytest
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

import photopsia
from photopsia import GanglionCells, InputError, Midgets, Mosaic, Window
from photopsia.anatomy.cone_drawing import CONE_COLOURS

WINDOW = Window((-8, 3), (0.6, 0.4), pixel_deg=0.05)
CONES = Mosaic.simulated(WINDOW)
CELLS = {
    "cones": CONES,
    "ganglion cells": GanglionCells.within(WINDOW, "right"),
    "midget cells": Midgets.over(WINDOW, CONES, "OFF"),
}


@pytest.mark.parametrize("name", CELLS)
def test_each_cell_is_drawn_at_its_place_on_the_given_axes(name):
    cells, axes = CELLS[name], Figure().subplots()
    assert cells.plot(axes) is axes
    assert axes.get_title() == f"{len(cells)} {name}"
    assert sorted(axes.collections[0].get_offsets().tolist()) == sorted(cells.places_deg.tolist())
    low, high = np.transpose([axes.get_xlim(), axes.get_ylim()])
    assert ((low < cells.places_deg) & (cells.places_deg < high)).all()


def test_cones_have_the_colour_of_their_kind():
    drawn = CONES.plot(Figure().subplots()).collections[0].get_facecolors()
    assert np.array_equal(drawn, to_rgba_array([CONE_COLOURS[kind] for kind in CONES.kind]))


def test_very_many_cones_are_an_upright_map_of_their_density():
    x, y = np.random.default_rng(0).random((2, 100_000)) * [[4], [2]]
    kept = (x > 2) | (y < 1)
    cones = Mosaic(x, y, np.full(len(x), "L"), np.full(len(x), 3))[kept]
    axes = cones.plot(Figure().subplots())
    (image,) = axes.images
    density = np.asarray(image.get_array())
    assert (len(axes.collections), image.origin) == (0, "lower")
    assert image.get_extent() == pytest.approx((0, 4, 0, 2), abs=0.01)
    assert density[-5:, :5].max() == 0
    assert density[:5].mean() == pytest.approx(100_000 / 8, rel=0.05)


def test_no_cells_and_a_lone_cell_can_be_shown():
    none = GanglionCells.within(Window((15.5, -1.5), (1, 1), 0.05), "right")
    lone = Midgets(np.ones(1), np.ones(1), np.zeros(2, int))
    titles = [cells.plot(Figure().subplots()).get_title() for cells in (none, lone)]
    assert titles == ["0 ganglion cells", "1 midget cell"]
    assert repr(none).startswith("GanglionCells(0 cells")


def test_an_unknown_polarity_is_refused():
    with pytest.raises(InputError, match="ON or OFF, not 'both'"):
        Midgets.over(WINDOW, CONES, "both")


def test_reprs_are_one_short_line_that_names_the_class():
    viewing = photopsia.Viewing(WINDOW)
    eye, selectivity = photopsia.Eye(viewing), photopsia.Selectivity(WINDOW, CONES)
    for one in (
        *CELLS.values(),
        viewing,
        eye,
        selectivity,
        selectivity.loss(photopsia.Implant(selectivity=0.9)),
        photopsia.Retina(viewing),
        photopsia.SpectralEye(viewing),
        *(kind(eye) for kind in (photopsia.Bayes, photopsia.Learned, photopsia.Mlp, photopsia.Cnn)),
        photopsia.Ridge(5),
        photopsia.LeastSquares(),
        photopsia.DEVICES["imie"](),
    ):
        text = repr(one)
        assert text.startswith(f"{type(one).__name__}(")
        assert len(text) < 130
        assert not any(sign in text for sign in ("\n", "array(", " at 0x"))
