import numpy as np
import pytest
from pulse2percept import implants, topography

from photopsia import Design, Electrodes, InputError, see
from photopsia.retina import retinal_map
from photopsia.retina.eye import bundles
from photopsia.retina.eye.displacement import somas_of_fields
from tests.pulse2percept_reference import (
    INFERIOR_CONSTANT,
    SITES_DEG,
    axon_map,
    streak_directions_deg,
)

DEVICES = {"argus-i": "ArgusI", "argus-ii": "ArgusII", "imie": "IMIE"}


def test_bundles_agree(tmp_path):
    model = axon_map(implants.retina.ArgusI(), tmp_path, step=5, n_axons=10).spatial
    radii = np.linspace(4, 50, 500)
    for start in (65, 100, 121, 150, 175, -65, -100, -140, -175):
        theirs = model._jansonius2009(start, beta_inf=INFERIOR_CONSTANT) * (1, -1)
        ours = bundles.path(np.array(abs(start)), radii, np.sign(start))
        assert (
            np.isfinite(ours[:, 0]).sum() == pytest.approx(len(theirs), abs=1) or len(theirs) == 500
        )
        np.testing.assert_allclose(ours[: len(theirs) - 1], theirs[:-1], atol=1e-3)


@pytest.mark.parametrize("eye", ["right", "left"])
def test_somas_are_displaced_alike_between_the_tabled_places(eye):
    fields = np.random.default_rng(0).normal(0, 6, (5000, 2))
    theirs = np.transpose(topography.retina.Montesano2020Map(eye=eye).dva_to_ret(*fields.T))
    apart = somas_of_fields(fields, eye) - retinal_map.places_deg(theirs * (1, -1))
    assert np.sqrt(np.square(apart).sum(axis=1).mean()) < 0.03
    assert np.linalg.norm(apart, axis=1).max() < 0.2


@pytest.mark.parametrize(("site", "eye"), list(zip(SITES_DEG, ["right", "left"] * 3, strict=True)))
def test_streaks_point_the_same_way(site, eye, tmp_path):
    ours, _, upright = streak_directions_deg(site, eye, tmp_path)
    assert abs((ours - upright + 180) % 360 - 180) < 2


@pytest.mark.parametrize("eye", ["right", "left"])
@pytest.mark.parametrize("name", DEVICES)
def test_devices_are_laid_out_alike(name, eye):
    ours, theirs = (
        Electrodes(array).layout
        for array in (name, getattr(implants.retina, DEVICES[name])(eye=eye))
    )
    order = [theirs.names.index(electrode) for electrode in ours.names]
    np.testing.assert_allclose(
        ours.placed_um((0, 0), 0, eye), theirs.placed_um((0, 0), 0, eye)[order], atol=1e-3
    )
    # For the left eye it renames Argus I's electrodes, and leaves their two sizes where they were.
    swapped = (name, eye) == ("argus-i", "left")
    np.testing.assert_allclose(
        750 - ours.diameter_um if swapped else ours.diameter_um, theirs.diameter_um[order]
    )


def test_subretinal_implants_are_refused():
    with pytest.raises(InputError, match="subretinal"):
        Design().replace(array=implants.retina.AlphaAMS())


def test_an_exported_stimulus_lights_the_same_corner(tmp_path):
    picture = np.full((30, 30), 0.46)
    picture[:10, :10] = 1
    result = see(picture, array="4x4", axons=False, y_deg=3)
    implant, stimulus, percept = result.to_pulse2percept()
    assert Design().replace(array=implant, y_deg=3).window_deg == result.design.window_deg
    rows = result.stimulation
    charge = np.trapezoid(np.abs(stimulus.data), stimulus.time).sum() / 2
    assert charge == pytest.approx((rows.current_ua * rows.pulses).sum() * 0.1, rel=0.03)
    assert percept.data[..., 0] * 255 == pytest.approx(result.percept, abs=1e-3)
    assert (percept.xdva.mean(), percept.ydva.mean()) == pytest.approx((-10, 3), abs=1e-3)

    model = axon_map(implant, tmp_path, xrange=(-13, -7), yrange=(0, 6), rho=100, lam=50)
    drive = type(stimulus)(np.abs(stimulus.data).mean(axis=1), electrodes=stimulus.electrodes)
    theirs = model.predict_percept(drive)
    row, column = np.unravel_index(theirs.data.argmax(), theirs.data.shape[:2])
    assert theirs.xdva[column] < -10.3
    assert theirs.ydva[::-1][row] > 3.3
