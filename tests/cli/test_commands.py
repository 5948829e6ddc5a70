import json
import re
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest

import photopsia
from photopsia.app import demonstration
from photopsia.app.studies.sweeps import Study
from photopsia.cli import main
from photopsia.common import errors as mistakes
from photopsia.core.parameters import DECODER_NAMES
from photopsia.decoders import catalogue
from photopsia.fitting.models.catalogue import MODELS
from tests.browser import shown_text

PICTURE = str(photopsia.built_in_photos()[0])


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_see_takes_every_kind_of_option(tmp_path, capsys):
    options = ["--x-deg", "-5", "--size-deg=0.5", "--eye", "left", "--no-noise", "--seed", "3"]
    assert main(["see", PICTURE, "-o", "a/b", *options]) == 0
    assert "is shown 0.485° wide" in capsys.readouterr().out
    expected = photopsia.see(PICTURE, x_deg=-5, size_deg=0.5, eye="left", noise=False, seed=3)
    assert json.loads((tmp_path / "a/b/scores.json").read_text()) == expected.scores
    assert main(["see", PICTURE, "-o", "a/b"]) == 2
    assert main(["see", PICTURE, "-o", "a/b", "--force", "--size-deg", "0.3"]) == 0


def test_a_study_is_not_run_twice_or_replaced(tmp_path, capsys, photo_folder):
    (tmp_path / "a.toml").write_text("train = 40\ntest = 40\n[design]\nsize_deg = 0.5")
    command = ["study", "a.toml", "--photos", str(photo_folder), "--decoders", "ridge,bayes"]
    assert main(command) == 0
    first = (tmp_path / "photopsia-study/results.csv").read_bytes()
    assert main(command) == 0
    assert "already finished" in capsys.readouterr().out
    assert main([*command, "--pupil-mm", "4"]) == 2
    assert (tmp_path / "photopsia-study/results.csv").read_bytes() == first


def test_demo(tmp_path, capsys, monkeypatch, undrawn):
    # .ci/run makes the demo at its full size, with its pictures.
    fewer = {"train": 40, "test": 20, "dpi": 80}
    monkeypatch.setattr(demonstration, "study", lambda *a, **k: photopsia.study(*a, **k | fewer))
    quick = partial(photopsia.fit, photopsia.volunteer(trials=60), models="linear,gp", folds=3)
    monkeypatch.setattr(demonstration, "fit", quick)
    monkeypatch.setattr(demonstration, "_DEVICES", ("utah",))
    assert main(["demo", "-o", "out"]) == 0
    assert "Illustrative" in capsys.readouterr().out
    table = pd.read_csv(tmp_path / "out/study/results.csv")
    assert len(table) == 11 * 5
    errors = table.pivot_table("test_mse", ["x_deg", "size_deg", "distance_m"], "decoder")
    assert (errors.idxmin(axis=1) == "bayes").all()
    links = re.findall(r'href="([^"]*)"', (tmp_path / "out/report.html").read_text("utf-8"))
    assert [(tmp_path / "out" / link).is_file() for link in links] == [True] * 3
    front, devices, study, fit = shown_text(
        *(tmp_path / "out" / page for page in ("report.html", *links))
    )
    assert "Illustrative" in front
    assert f"{errors.bayes.iloc[0]:,.0f}" in study
    assert "Beside patients" in devices
    assert "Errors in position" in fit
    assert "gp" in photopsia.load_model(tmp_path / "out/fit").recommended.values()


def test_from_volunteer_to_predictions(tmp_path, capsys, undrawn):
    assert main(["volunteer", "--trials", "30", "--mechanism", "smooth"]) == 0
    assert main(["volunteer"]) == 2
    with (tmp_path / "volunteer.csv").open("a") as file:
        file.write("90,300,100,5,80,1,,,1,1,red,dot,1,\n")
    assert (
        main(["fit", "volunteer.csv", "--models", "linear,gp", "--folds", "3", "--jobs", "1"]) == 0
    )
    assert (
        "x_deg and y_deg, as the cell is empty or marked missing: line 122"
        in capsys.readouterr().err
    )
    assert main(["predict", "photopsia-fit", "volunteer.csv", "--model", "mlp"]) == 2
    assert (
        main(["predict", "photopsia-fit", "volunteer.csv", "--model", "linear", "-o", "a/b.csv"])
        == 0
    )
    table = pd.read_csv(tmp_path / "a/b.csv")
    assert len(table) == 121
    assert (table.x_deg_low < table.x_deg).all()
    assert set(table.basis) == {"simulated"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "required: COMMAND"),
        (["see"], "required: PICTURE"),
        (["see", "missing.png"], "missing.png: No such file"),
        (["see", "."], "Is a directory"),
        (["see", PICTURE, "--size", "2"], "try --size-deg"),
        (["see", PICTURE, "--dpi", "many"], "invalid float"),
        (["see", PICTURE, "--size-deg", "90"], "from 0.05 to 60 degrees"),
        (["see", PICTURE, "--x-deg", "15.5"], "blind spot"),
        (["see", PICTURE, "--mosaic", "missing.csv"], "missing.csv: No such file"),
        (["study", "geomtry"], "Did you mean 'geometry'"),
        (["study", "missing.toml"], "No such file"),
        (["study", "."], "use --photos"),
        (["study", "--photos", "."], "no usable photos"),
        (["fit", PICTURE], "astronaut.png"),
        (["predict", ".", "a.csv"], "Give the folder that fit wrote"),
        (["volunteer", "-o", "a.xlsx"], "written as CSV"),
        (["demo", "-o", PICTURE], "is a file"),
        (["demo", "-o", "x" * 300], "too long"),
    ],
)
def test_a_mistake_gets_one_line_and_status_two(tmp_path, capsys, arguments, message):
    assert main(arguments) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert printed.err.count("\n") == 1
    assert not printed.out
    assert not list(tmp_path.iterdir())


def test_help_imports_nothing_heavy_and_is_true():
    command = [sys.executable, "-X", "importtime", "-m", "photopsia", "study", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "numpy" not in done.stderr
    assert all(str(default) in done.stdout for default in (Study.train, Study.test))
    assert DECODER_NAMES == catalogue.NAMES


def test_the_help_of_fit_names_every_model(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    with pytest.raises(SystemExit):
        main(["fit", "--help"])
    assert ", ".join(MODELS) in capsys.readouterr().out


def test_the_explorer_names_its_extra(monkeypatch, capsys):
    monkeypatch.setattr(mistakes, "find_spec", lambda package: None)
    assert main(["explore"]) == 2
    assert 'pip install ".[explorer]"' in capsys.readouterr().err
