"""A network of format 1, trained behind an array before its anatomy and settings last changed."""

from pathlib import Path

import numpy as np
import pytest

from photopsia import Design, InputError, Viewer
from photopsia.core.window import centred
from tests.scenes import dead_leaves

STORED = Path(__file__).parents[2] / "stored/network-1-behind-array.npz"
DESIGN = Design().replace(array="2x2", pitch_um=60, y_deg=3, brain="adapted", lost_cell_share=0.3)


@pytest.mark.parametrize("later", [{}, {"max_shannon_k": 10}])
def test_it_still_explains_most_of_a_picture(later):
    viewer = Viewer(DESIGN, decoder=STORED, **later)
    windows = centred(np.array([dead_leaves(48, seed) for seed in range(40)]), DESIGN.window_shape)
    assert np.square(viewer.percepts(windows) - windows.astype(float)).mean() < windows.var() / 2
    assert "newly trained" in viewer.notes[0]


@pytest.mark.parametrize(
    ("other", "message"),
    [({"lost_cell_share": 0.2}, "another array"), ({"seed": 1}, "another eye")],
)
def test_it_is_refused_for_another_design(other, message):
    with pytest.raises(InputError, match=message):
        Viewer(DESIGN, decoder=STORED, **other)
