import dataclasses

import numpy as np
import pytest

from photopsia import Design, Display, Implant, InputError, Observer


def test_default_window_is_the_papers():
    design = Design()
    assert design.display.pixel_deg == pytest.approx(0.030319, abs=1e-6)
    assert design.window_px == 56
    assert design.replace(distance_m=0.5).window_px == 112


def test_implant_follows_the_raphe_until_it_is_placed():
    assert Design().implant.x_deg == -10
    assert Design(observer=Observer(eye="left")).implant.x_deg == 10
    assert Design().replace(size_deg=1).replace(eye="Left").implant.x_deg == 10
    assert Design().replace(x_deg=-10).replace(eye="left").implant.x_deg == -10


def test_designs_are_frozen_values():
    assert Design().replace(x_deg=np.int64(-10), dpi=192) == Design()
    assert len({Design(), Design(Display(), Observer(), Implant(x_deg=-10))}) == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        Design().implant.x_deg = 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"x_deg": 35, "y_deg": 35}, "49.5 degrees from the fovea"),
        ({"distance_m": 9}, "makes a pixel"),
        ({"pupil_mm": float("nan")}, "from 1 to 8 millimetres"),
        ({"pupil_mm": True}, "must be a number"),
        ({"size_deg": "big"}, "must be a number"),
        ({"size_deg": 20, "distance_m": 1}, "Lower size_deg"),
        ({"size_deg": 0.05}, "Raise size_deg"),
        ({"noise": "no"}, "true or false"),
        ({"eye": "rigth"}, "Did you mean 'right'"),
        ({"distance": 1}, "Did you mean 'distance_m'"),
    ],
)
def test_mistakes_name_the_unit_and_range(settings, message):
    with pytest.raises(InputError, match=message):
        Design().replace(**settings)
