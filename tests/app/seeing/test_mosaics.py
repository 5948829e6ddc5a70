import numpy as np
import pandas as pd
import pytest

from photopsia import Design, InputError, Mosaic, deg_to_um, read_mosaic

CONES = Mosaic.simulated(Design().replace(size_deg=0.5, y_deg=4))
IN_DEGREES = pd.DataFrame({"x_deg": CONES.x_deg, "y_deg": CONES.y_deg})
X_UM, Y_UM = CONES.places_deg.T * deg_to_um(CONES.eccentricity_deg) / CONES.eccentricity_deg


@pytest.mark.parametrize("heading", ["Cone spectral type", "spectral_class", "Cone type"])
def test_measured_kinds_are_kept(heading):
    read = read_mosaic(IN_DEGREES.assign(**{heading: [f"{kind}-cone" for kind in CONES.kind]}))
    assert read.kind.tolist() == CONES.kind.tolist()
    assert not read.notes


@pytest.mark.parametrize("mark", ["NC", "nc", "unclassified", None, "?"])
def test_only_unclassified_cones_are_drawn(mark):
    read = read_mosaic(IN_DEGREES.assign(kind=["S"] * 20 + [mark] * (len(CONES) - 20)))
    assert set(read.kind[:20]) == {"S"}
    assert np.bincount(read.kind_index[20:]) / (len(read) - 20) == pytest.approx(
        [0.6, 0.3, 0.1], abs=0.1
    )
    assert f"drawn at random for {len(CONES) - 20} of the {len(CONES)} cones" in read.notes[0]


@pytest.mark.parametrize(
    ("heading", "scale"), [("{}_um", 1), ("Cone {} location (µm)", 1), ("{} [mm]", 1e-3)]
)
def test_places_on_the_retina_go_through_the_eyes_own_map(heading, scale):
    table = pd.DataFrame({heading.format("x"): scale * X_UM, heading.format("y"): scale * Y_UM})
    np.testing.assert_allclose(read_mosaic(table).places_deg, CONES.places_deg)


def test_a_patch_with_its_own_origin_is_placed_or_told_how():
    patch = pd.DataFrame({"x_um": X_UM - X_UM[0], "y_um": Y_UM - Y_UM[0]})
    for table in (patch, IN_DEGREES - CONES.places_deg[0]):
        placed = read_mosaic(table, origin_deg=CONES.places_deg[0])
        np.testing.assert_allclose(placed.places_deg, CONES.places_deg)
    with pytest.raises(InputError, match=r"None of the given cones.*from the fovea.*origin_deg"):
        read_mosaic(patch).within(Design())


def test_degrees_are_preferred_and_never_mixed_with_micrometres():
    both = read_mosaic(IN_DEGREES.assign(x_um=0, y_um=0, kind="L"))
    np.testing.assert_array_equal(both.places_deg, CONES.places_deg)
    assert "x_um, y_um" in both.notes[0]
    with pytest.raises(InputError, match="both in degrees, or both in micrometres"):
        read_mosaic(pd.DataFrame({"x_deg": CONES.x_deg, "y_um": Y_UM}))
    with pytest.raises(InputError, match="over 60° from the fovea"):
        read_mosaic(pd.DataFrame({"x_mm": X_UM, "y_mm": Y_UM}))
