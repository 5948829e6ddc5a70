import json

import numpy as np
import pandas as pd
import pytest

from photopsia import Design, InputError, Viewer, see, study
from photopsia.app.seeing.workflows.study import plan_study
from photopsia.app.studies import presets
from tests.browser import shown_text
from tests.scenes import dead_leaves

CURVES = pd.DataFrame({"distance_um": 0, "current_ua": [1, 2, 4], "probability": [0.1, 0.5, 0.9]})
SMALL = Design().replace(array="6x8", pitch_um=60, diameter_um=10)
SCENE = dead_leaves(64, 3)


@pytest.fixture(scope="module")
def ablation(photo_folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(presets, "VARIED_CONSTANTS", {"spread_um": (20, 30)})
        return study("electrodes", photos=photo_folder, design=SMALL, train=64, test=64)


def test_what_helps_an_array(ablation):
    table = ablation.table.query("spread_um == 25")
    keys = ["y_deg", "polarity", "axons", "strategy", "brain"]
    r2 = table.query("decoder == 'bayes'").set_index(keys).test_r2.sort_index()
    fixed = r2.xs("fixed", level="brain")
    assert (
        fixed.xs("optimised", level="strategy") > fixed.xs("brightness", level="strategy")
    ).all()
    assert (fixed.xs("separate", level="polarity") > fixed.xs("mixed", level="polarity")).all()
    assert (r2.xs("adapted", level="brain") > fixed).all()
    assert fixed[4, "mixed", False, "optimised"] > fixed[4, "mixed", True, "optimised"]
    assert fixed.max() < table.query("decoder == 'healthy'").test_r2.min()
    thrown = (
        table.query("decoder == 'bayes' and strategy == 'optimised'")
        .groupby(["brain", "y_deg", "axons"])
        .test_thrown_mse.mean()
    )
    assert thrown["fixed", 4, True] > 3 * thrown["fixed", 4, False]
    assert not thrown["adapted"].any()


def test_the_report_answers_the_question(ablation, tmp_path):
    rows = ablation.table.query("y_deg == 4 and strategy == 'optimised' and brain == 'fixed'")
    r2 = (
        rows.query("decoder == 'bayes'")
        .set_index(["polarity", "axons", "spread_um"])
        .test_r2.sort_index()
    )
    lead = r2["separate", True] - r2["mixed", False]
    assert f"less R² without axons is {lead[25]:.2f}" in str(ablation).replace("−", "-")
    assert f"runs from {lead[[20, 30]].min():.2f}" in str(ablation).replace("−", "-")
    (page,) = shown_text(ablation.save(tmp_path) / "report.html")
    assert all(
        text in page
        for text in ("healthy vision", "a blank picture", "own mean", "constant is changed")
    )


def test_losses_arrays_and_signals_share_one_study(photo_folder):
    sweeps = [
        {"dead_electrode_share": [0, 0.7, 1]},
        {"lost_cell_share": [0, 0.7, 1], "brain": ["fixed", "adapted"]},
        {"array": ["3x3", "6x8"]},
    ]
    options = {"photos": photo_folder, "train": 40, "test": 24, "draws": 2}
    result = study(
        design=SMALL.replace(polarity="separate"), sweeps=sweeps, decoders="bayes,ridge", **options
    )
    rows = result.table.query("decoder == 'bayes' and brain == 'fixed' and array == '6x8'")
    assert rows.query("lost_cell_share == 0").test_mse.is_monotonic_increasing
    assert rows.query("dead_electrode_share == 0").test_mse.is_monotonic_increasing
    assert "Ganglion cells" in result.files()["report.html"].decode()

    sweeps = [{"signal": ["cones", "ganglion"], "selectivity": [1, 0.5]}]
    mixed = study(sweeps=sweeps, size_deg=1.2, size_y_deg=0.8, dpi=58, **options)
    errors = mixed.table.query("decoder == 'bayes'").pivot_table(
        "test_mse", "selectivity", "signal"
    )
    assert errors.cones[1] < errors.ganglion[1] < errors.ganglion[0.5]
    assert b"12 \xc3\x97 8" in mixed.files()["report.html"]


def test_see_writes_the_stimulation_and_the_cells(tmp_path):
    result = see(SCENE, SMALL, y_deg=3)
    files = {path.name for path in result.save(tmp_path).iterdir()}
    pictures = {"target.png", "percept.png", "figure.png"}
    assert files == {*pictures, "scores.json", "cells.csv", "stimulation.csv", "run.json"}
    pulses, cells = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("stimulation", "cells"))
    assert pulses.pulses.sum() == result.stimulus.pulses.sum() > 0
    assert pulses.charge_density_mc_cm2.tolist() == pytest.approx(
        pulses.current_ua * 10 / (np.pi * 25)
    )
    assert cells.kind.nunique() == 4
    scores = json.loads((tmp_path / "scores.json").read_text())
    inside = np.square(result.percept - result.target.astype(float)).mean()
    assert scores["mse"] - inside == pytest.approx(scores["thrown_mse"], rel=1e-3)
    assert scores["thrown_mse"] > 0
    assert "No electrode can fire" in str(see(SCENE, SMALL, lift_um=500))


@pytest.mark.parametrize("decoder", ["learned", "ridge"])
def test_other_decoders_read_ganglion_cells(decoder, tmp_path, short_training):
    result = see(SCENE, signal="ganglion", size_deg=1.2, size_y_deg=0.9, dpi=58, decoder=decoder)
    assert result.scores["mse"] < 0.5 * np.square(result.target - 118.0).mean()
    assert (result.save(tmp_path) / "cells.csv").exists()


def test_an_array_near_the_fovea_still_serves_its_window():
    result = see(np.ones((9, 9)), SMALL, x_deg=-4, axons=False)
    assert result.percept.mean() > 150
    assert result.stimulation.x_deg.mean() - result.stimulation.soma_x_deg.mean() > 1.3


def test_designs_without_an_array_and_odd_names_reach_the_report(tmp_path, photo_folder):
    (path := tmp_path / "a$_{x$<b>.csv").write_text("x_um,y_um,diameter_um\n0,0,20\n90,90,20\n")
    result = study(photos=photo_folder, sweeps=[{"array": ["none", path]}], train=20, test=10)
    assert b"&lt;b&gt;.csv" in result.files()["report.html"]
    assert (see(SCENE, array=path).save(tmp_path / "out") / "figure.png").exists()


def test_a_network_is_taken_back_only_behind_its_own_array(tmp_path, short_training, undrawn):
    design = SMALL.replace(array="2x3", brain="adapted")
    first = see(SCENE, design, decoder="mlp")
    saved = first.save(tmp_path) / "network.npz"
    again = see(SCENE, design, decoder=saved)
    assert (again.scores, again.notes) == (first.scores, ())
    for other in ({"brain": "fixed"}, {"lift_um": 9}):
        with pytest.raises(InputError, match="another array"):
            see(SCENE, design, decoder=saved, **other)


@pytest.mark.parametrize("decoder", ["bayes", "ridge"])
def test_an_adapted_readout_draws_nothing_where_no_electrode_reaches(decoder, short_training):
    x_um, y_um = 100 * (np.indices((6, 4)).reshape(2, -1) - [[2.5], [1.5]])
    array = pd.DataFrame({"x_um": x_um, "y_um": y_um, "diameter_um": 30, "dead": x_um < 0})
    design = Design().replace(array=array, signal="ganglion", y_deg=3, size_deg=3.5)
    photos = [dead_leaves(96, seed) for seed in range(4)]
    viewer = Viewer(design, brain="adapted", decoder=decoder, photos=photos)
    percepts = viewer.percepts(np.uint8([0, 255])[:, None, None] + np.zeros((35, 35), np.uint8))
    # The streaks run down and to the left, across the dead half.
    unreached = np.ones((35, 35), bool)
    unreached[3:-3, 11:] = False
    (level,) = np.unique(percepts[:, unreached])
    assert level == pytest.approx(np.mean(photos), abs=15)
    black, white = percepts[:, 11:-11, 18:27].astype(int)
    assert (white > black).all()
    assert (white - black).mean() > 255 / 3


def test_a_viewer_gives_what_see_gives():
    result, viewer = see(SCENE, SMALL), Viewer(SMALL)
    assert np.array_equal(viewer.percepts(result.target[None])[0], result.percept)
    with pytest.raises(InputError, match="must be uint8"):
        viewer.percepts(result.target)
    with pytest.raises(InputError, match="no array"):
        Viewer(size_deg=0.5).mean_percepts(np.zeros((1, 16, 16), np.uint8))


def test_a_viewer_sees_any_picture_as_see_does():
    viewer = Viewer(SMALL)
    for picture, photo_deg in ((SCENE, None), (SCENE[:50].T, 3)):
        ours, alone = viewer.see(picture, photo_deg), see(picture, SMALL, photo_deg=photo_deg)
        assert (ours.scores, ours.record) == (alone.scores, alone.record)


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"axons": False, "axon_slope": 5}, "axons are off"),
        ({"luminance_cd_m2": 5}, "bypasses the cones"),
        ({"integration_ms": 5}, "bypasses the cones"),
        ({"soma_threshold_ua": 2, "activation_curves": CURVES}, "activation_curves replaces"),
    ],
)
def test_what_an_array_would_ignore_is_refused(settings, why):
    with pytest.raises(InputError, match=why):
        see(SCENE, SMALL, **settings)


def test_an_axon_constant_may_serve_only_some_of_a_studys_designs():
    def plan(*axons):
        return plan_study(None, SMALL, {"axon_slope": 5}, {"sweep": [{"axons": axons}]}, 1)

    assert len(plan(True, False).study.designs) == 2
    with pytest.raises(InputError, match="axons are off"):
        plan(False)
