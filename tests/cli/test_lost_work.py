"""Not even --force replaces a person's answers or an input."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import photopsia
from photopsia.cli import main
from tests.patients import quick_fit

pytestmark = pytest.mark.usefixtures("undrawn")

FIT = "--models mean --folds 2 --repeats 1 --jobs 1"
SEE = "--size-deg 0.3 --optics foveal"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder, trials = tmp_path_factory.mktemp("clinic"), photopsia.volunteer(trials=20)
    trials.save(folder / "trials.csv")
    fitted = quick_fit(trials)
    fitted.save(folder / "model")
    photopsia.suggest(fitted).save(folder / "suggestions.csv")
    photopsia.encode(fitted, letter="T", time_ms=600).save(folder / "drawn")
    photopsia.see(photopsia.built_in_photos()[0], size_deg=0.3).save(folder / "seen")
    return folder


@pytest.fixture(autouse=True)
def clinic(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "here"))


def assert_refused(command, reason, capsys):
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    for force in ([], ["--force"]):
        assert main([*command.split(), *force]) == 2
        message = capsys.readouterr().err
        assert reason in message or not force
        assert "--force" not in message or reason not in message
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def fill_in(path, column, value, **saving):
    table = pd.read_csv(path, dtype=object)
    table[column] = [value] + [None] * (len(table) - 1)
    table.to_csv(path, index=False, **saving)


@pytest.mark.parametrize(
    ("column", "value", "saving"),
    [
        ("seen", 0, {}),
        ("x_deg", "1,5", {"sep": ";", "encoding": "cp1252"}),
        ("pain", "yes", {"sep": "\t", "encoding": "utf-16"}),
        ("Remarks", "光った、白い", {"encoding": "shift_jis"}),
    ],
)
def test_a_filled_in_table_is_never_replaced(capsys, column, value, saving):
    assert main(["suggest", "model", "--force"]) == 0
    fill_in("suggestions.csv", column, value, **saving)
    for command in ("suggest model", "volunteer", "predict model trials.csv"):
        assert_refused(f"{command} -o suggestions.csv", "a person's answers", capsys)
    with pytest.raises(photopsia.InputError, match="a person's answers"):
        photopsia.suggest("model").save("suggestions.csv", force=True)


def test_any_implants_trials_are_kept_but_our_own_tables_can_be_made_again(capsys):
    Path("cortex.csv").write_text("Patient 3\nsite,amp,pw,area\nV1,2,100,3.5")
    assert_refused("volunteer -o cortex.csv", "a person's answers", capsys)
    assert_refused("suggest model -o trials.csv", "a person's answers", capsys)
    for command in ("predict model trials.csv", "volunteer --trials 2 -o trials.csv") * 2:
        assert main([*command.split(), "--force"]) == 0
    fill_in("predictions.csv", "response", "a dot")
    assert_refused("predict model trials.csv", "a person's answers", capsys)


@pytest.mark.parametrize(
    "command",
    [
        "volunteer --answer suggestions.csv -o ./drawn/../suggestions.csv",
        "predict model suggestions.csv -o suggestions.csv",
        "predict model trials.csv -o model/model.json",
        "encode model drawn/target.png -o drawn",
        f"see seen/percept.png {SEE} -o seen",
        f"see drawn/target.png {SEE} --mosaic seen/cones.csv -o seen",
        f"fit drift.csv {FIT} --prior model -o model",
    ],
)
def test_an_input_is_never_an_output(command, capsys):
    photopsia.volunteer(trials=20, seed=1).save("drift.csv")
    assert_refused(command, "is an input of this run", capsys)


def test_answers_written_beside_predictions_are_kept(capsys):
    assert main(["predict", "model", "suggestions.csv"]) == 0
    assert main(["predict", "model", "suggestions.csv", "--force"]) == 0
    fill_in("predictions.csv", "x_deg_given", 3)
    assert_refused("predict model suggestions.csv", "a person's answers", capsys)


def test_an_input_is_known_from_another_folder(monkeypatch):
    result = photopsia.Viewer(size_deg=0.3).see("seen/target.png")
    monkeypatch.chdir("seen")
    with pytest.raises(photopsia.InputError, match="is an input"):
        result.save(".", force=True)


def test_the_library_keeps_its_inputs_too():
    for result, place in (
        (photopsia.volunteer(answer="suggestions.csv"), "suggestions.csv"),
        (photopsia.encode("model", "drawn/target.png", time_ms=200), "drawn"),
        (photopsia.Viewer(size_deg=0.3).see("seen/target.png"), "seen"),
    ):
        with pytest.raises(photopsia.InputError, match="is an input"):
            result.save(place, force=True)


def test_a_schedule_names_its_model_and_does_not_outlive_it():
    def model_named(folder):
        return json.loads(Path(folder, "run.json").read_text())["model"]

    first = model_named("model")
    assert first == photopsia.load_model("model").fingerprint == model_named("drawn")
    assert first in Path("model/report.html").read_text("utf-8")
    schedule = pd.read_csv("drawn/schedule.csv")
    assert (set(schedule.model), set(schedule.patient)) == ({first}, {"simulated-recruitment-0"})
    command = "encode model --letter T --time-ms 300 -o model --force"
    assert main(command.split()) == 0
    assert main(f"fit trials.csv {FIT} -o model --force".split()) == 0
    assert {path.name for path in Path("model").iterdir()} == {
        *{*photopsia.FitResult.FILES} - {*photopsia.FitResult.OPTIONAL},
        "run.json",
    }
    assert model_named("model") != first


def test_answers_written_into_a_schedule_are_kept(capsys):
    fill_in("drawn/schedule.csv", "seen", 1)
    assert_refused("encode model --letter L -o drawn", "a person's answers", capsys)
    assert main(f"fit trials.csv {FIT} -o drawn --force".split()) == 0
    assert Path("drawn/schedule.csv").exists()
