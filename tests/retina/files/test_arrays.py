import numpy as np
import pandas as pd
import pytest

from photopsia import Design, Electrodes, InputError, Physiology, see
from photopsia.retina.implant.curves import Site
from photopsia.retina.workflows.study import plan_study

CLEAN = "electrode,x_um,y_um,diameter_um\na,0,0,50.5\nb,200,0,50.5\nc,0,100,20\n"


def layout_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "array.csv").write_text(text, encoding)
    return Electrodes(tmp_path / "array.csv").layout


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "My array\n\nName;X (mm);Y (mm);Radius (µm)\n"
            "a;0;0;25,25\n\nb;0,2;0;25,25\nc;0;0,1;10\n",
            "cp1252",
        ),
        (CLEAN.replace(",", "\t").replace("_um", " [um]"), "utf-16"),
    ],
)
def test_arrays_as_people_save_them(tmp_path, text, encoding):
    clean, saved = layout_of(tmp_path, CLEAN), layout_of(tmp_path, text, encoding)
    assert saved.names == clean.names == ("a", "b", "c")
    np.testing.assert_allclose(saved.places_um, [(-100, -50), (100, -50), (-100, 50)])
    np.testing.assert_allclose(saved.diameter_um, clean.diameter_um)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("b,200", "b,20", "Electrodes a and b overlap"),
        ("b,200", "b,NaN", "line 3"),
        ("b,200", "a,200", "used twice"),
        (",20\n", ",0\n", "diameter above 0"),
        ("c,0,100", "Total,0,100", "a summary"),
        ("x_um", "x", "unit"),
        ("diameter_um", "colour", "diameter_um or radius_um"),
    ],
)
def test_bad_tables(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        layout_of(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"array": "PRIMA"}, "subretinal"),
        ({"array": "argus-iii"}, "Did you mean"),
        ({"array": "100x100"}, "2,048 electrodes"),
        ({"array": "argus-ii", "pitch_um": 200}, "overlap"),
        ({"array": "imie", "x_deg": -40}, "off the modelled retina"),
        ({"array": "argus-ii", "x_deg": 10}, "optic disc"),
        ({"array": "argus-ii", "x_deg": -10, "eye": "left"}, "optic disc"),
        ({"array": "2x2", "lift_um": float("nan")}, "must be a number"),
        ({"array": "2x2", "signal": "cones"}, "must be ganglion"),
        ({"strategy": "optimised"}, "no effect without an array"),
        ({"rest_hz": 5}, "no effect without signal"),
    ],
)
def test_bad_designs(settings, message):
    with pytest.raises(InputError, match=message):
        see(np.zeros((9, 9)), **settings)


def test_an_array_sets_the_window_and_turns_anticlockwise():
    design = Design().replace(array="Stanford 512")
    assert (design.observer.signal, design.display.dpi) == ("ganglion", 58)
    assert design.window_deg == pytest.approx((32.5 * 60 / 270, 16 * 60 / 270), rel=0.02)
    assert design.replace(rotation_deg=90).window_deg[::-1] == pytest.approx(
        design.window_deg, rel=0.02
    )
    assert design.replace(array=None) == Design()
    np.testing.assert_allclose(
        Electrodes("1x2").layout.placed_um((0, 0), 90, "right")[1], (0, 100), atol=1e-9
    )


def test_measured_curves_replace_the_assumed_law():
    gap, current = (
        values.ravel() for values in np.meshgrid([0, 20, 60], np.geomspace(0.5, 40, 30))
    )
    chance = 1 / (1 + ((2 + gap / 10) / current) ** 6)
    table = pd.DataFrame({"distance_um": gap, "current_ua": current, "probability": chance})
    soma, axon = (Site(name, Physiology(activation_curves=table)) for name in ("soma", "axon"))
    np.testing.assert_allclose(soma.threshold_ua(np.array([0, 25, 65]), 5, 0), [2, 4, 8], rtol=1e-3)
    assert (soma.slope, axon.threshold_ua(0, 5, 0)) == pytest.approx((6, 3), rel=1e-3)
    result = see(np.ones((9, 9)), array="2x2", diameter_um=30, activation_curves=table)
    assert result.prosthesis.activation.pulses.current_ua.max() == pytest.approx(4 * 2, rel=1e-3)
    with pytest.raises(InputError, match="falls as the current rises"):
        Physiology(activation_curves=table.assign(probability=1 - chance))
    with pytest.raises(InputError, match="both sides of 0"):
        Physiology(activation_curves=table[table.probability < 0.4])


def test_a_study_file_finds_its_array_and_notices_a_change(tmp_path, photo_folder):
    (tmp_path / "a.toml").write_text('[[sweep]]\narray = ["array.csv", "2x2"]\n')
    records = []
    for text in (CLEAN, CLEAN.replace("200", "300")):
        layout_of(tmp_path, text)
        records.append(
            plan_study(tmp_path / "a.toml", None, {}, {"photos": photo_folder}, 1).record
        )
    assert records[0]["inputs"]["arrays"] != records[1]["inputs"]["arrays"]
