import re
import shlex
import shutil
import tomllib
from fractions import Fraction

import numpy as np
import pytest

import photopsia
from benchmarks import functions, page
from benchmarks.__main__ import PARTS
from docs import headlines, settings_page
from docs.site import sources
from photopsia.app.design import SETTINGS
from photopsia.app.seeing.files.videos import write_mp4
from photopsia.app.seeing.workflows.study import plan_study
from photopsia.app.studies.presets import PRESETS
from photopsia.cli import main
from photopsia.cli.parser import build_parser
from tests.patients import quick_fit

pytestmark = pytest.mark.usefixtures("short_training", "undrawn")

ROOT, PAGES = sources.ROOT, sources.PAGES
LIMITS = ROOT / "docs/limits.md"
# Added to each command, so that it takes a moment. Other tests run each preset and the explorer.
QUICK = {
    "see": "--size-deg 0.4 --size-y-deg 0.4",
    "stimulate": "--size-deg 1 --size-y-deg 1",
    "acuity": "--tasks grating --time-ms 900 --trials 16",
    "linearity": "--size-deg 0.2",
    "study": "--train 10 --test 10",
    "volunteer": "--trials 30",
    "fit": "--repeats 1 --folds 2 --jobs 1",
}


def text_of(*names):
    return "".join((ROOT / f"docs/{name}.md").read_text("utf-8") for name in names)


def codes(language, path):
    return re.findall(f"```{language}\n(.*?)```", path.read_text("utf-8"), re.S)


def blocks(language, pages=PAGES):
    return [
        pytest.param(code, id=f"{path.stem}-{number}")
        for path in pages
        for number, code in enumerate(codes(language, path))
    ]


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """Small stand-ins for each file that an example takes the reader to have."""
    folder = tmp_path_factory.mktemp("user")
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name in ("photo.jpg", "first.jpg", "second.jpg"):
        shutil.copy(ROOT / "examples/cat.jpg", folder / name)
    (folder / "my/photos").mkdir(parents=True)
    for path in photopsia.built_in_photos()[1:4]:
        shutil.copy(path, folder / "my/photos")
    (folder / "pupils.toml").write_text("[design]\nsize_deg = 0.3\n[[sweep]]\npupil_mm = [2, 4]")
    with (folder / "clip.mp4").open("wb") as file:
        step = Fraction(1, 10)
        write_mp4(file, ((n * step, step, np.full((16, 16), 50 * n, np.uint8)) for n in range(3)))
    (folder / "limits.toml").write_text(codes("toml", LIMITS)[0], "utf-8")
    trials = photopsia.volunteer(trials=40).table
    trials[:80].to_csv(folder / "day1.csv", index=False)
    trials[80:].to_excel(folder / "day2.xlsx", index=False)
    trials[:80].to_csv(folder / "new.csv", index=False)
    trials.iloc[:5, :5].to_csv(folder / "stimuli.csv", index=False)
    other = {
        "contact": "electrode",
        "current_ua": "amp",
        "duration_us": "pw",
        "frequency_hz": "freq",
    }
    trials.rename(columns=other | {"area_deg2": "area"}).to_excel(folder / "cortex.xlsx")
    for seed, name in enumerate(("patient", "patient-a", "patient-b"), start=1):
        quick_fit(photopsia.volunteer(trials=20, seed=seed)).save(folder / name)
    return folder


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples/cat.jpg", tmp_path / "photo.jpg")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code, names)
    assert "photopsia" in names


@pytest.mark.parametrize("code", blocks("sh"))
def test_commands_run(code, users_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(users_files, tmp_path / "here"))
    for program, command, *words in (
        shlex.split(line, comments=True) for line in code.splitlines()
    ):
        if program == "make":
            assert f"\n{command}:" in (ROOT / "Makefile").read_text()
            continue
        assert program == "photopsia"
        given = vars(build_parser().parse_args([command, *words]))
        if command != "explore":
            preset = command == "study" and given.get("source", "geometry") in PRESETS
            more = "--estimate" if preset else "" if "answer" in given else QUICK.get(command, "")
            assert main([command, *words, *more.split(), "--force"]) == 0


@pytest.mark.parametrize("code", blocks("toml", [page for page in PAGES if page != LIMITS]))
def test_study_files_are_valid(code, tmp_path, photo_folder):
    (tmp_path / "a.toml").write_text(code)
    plan = plan_study(tmp_path / "a.toml", None, {}, {"photos": photo_folder}, jobs=1)
    assert len(plan.study.sweeps) == len(tomllib.loads(code)["sweep"])


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / (file or path.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_page_of_settings_follows_their_declarations():
    is_fresh = text_of("settings") == settings_page.page()
    assert is_fresh, f"docs/settings.md is stale. Run: {settings_page.COMMAND}"


def test_the_reference_has_every_setting_option_and_name(capsys):
    def help_of(*command):
        with pytest.raises(SystemExit):
            main([*command, "--help"])
        return capsys.readouterr().out

    assert [name for name in SETTINGS if f"`{name}`" not in text_of("settings")] == []
    assert [name for name in photopsia.__all__ if f"`{name}`" not in text_of("api")] == []
    commands = re.findall(r"^    ([a-z]+) ", help_of(), re.M)
    assert {"see", "stimulate", "explore"} <= set(commands)
    listed = (re.findall(r"^  (?:-\w, )?--([\w-]+)", help_of(one), re.M) for one in commands)
    names = {name for one in listed for name in one if name.replace("-", "_") not in SETTINGS}
    options = {f"--{name}" for name in names - {"help"}}
    known = set(re.findall(r"`([\w-]+)", text_of("commands", "limits")))
    assert {*options, *commands} - known == set()
    assert f"version: {photopsia.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_the_benchmarks_page_has_every_part_and_times_every_function():
    assert {name for name, text in page.blocks().items() if "|" in text} == set(PARTS)
    timed = {"demo", "explore", *" ".join(functions.CASES).split()}
    untimed = (getattr(photopsia, name) for name in set(photopsia.__all__) - timed)
    assert [one.__name__ for one in untimed if isinstance(one, type(main))] == []


def test_the_readme_has_the_figures_of_the_benchmarks_and_the_scorecard():
    is_fresh = sources.README.read_text("utf-8") == headlines.page()
    assert is_fresh, f"The README's figures are stale. Run: {headlines.COMMAND}"


def test_the_readme_follows_a_score_that_changes(monkeypatch):
    def wins():
        return int(re.search(r"that we ran on (\d+) of", headlines.page())[1])

    before, parts = wins(), page.blocks()
    score = headlines.cells("people", "photopsia, held out", "Thresholds (Horsager)")[0]
    worse = parts | {"people": parts["people"].replace(score, "**9.999**")}
    monkeypatch.setattr(headlines, "blocks", lambda: worse)
    assert "| retina: thresholds | rms log10 | 9.999 | **" in headlines.page()
    assert wins() == before - 1
    with pytest.raises(LookupError, match="no column 'MSE'"):
        headlines.figure("people", "MSE", "Thresholds (Horsager)")


def test_every_page_tutorial_and_picture_is_linked():
    listed = [page for pages in sources.sections().values() for page in pages]
    assert sorted([sources.README, *listed]) == sorted(PAGES)
    assert set(sources.TUTORIALS.glob("*.py")) <= set(sources.linked_files(sources.TUTORIALS_PAGE))
    pictures = {one for one in ROOT.glob("docs/**/*") if one.suffix in sources.PICTURE_SUFFIXES}
    assert pictures - {file for one in PAGES for file in sources.linked_files(one)} == set()


def test_the_bibliography_has_every_work_that_the_manual_cites():
    name = r"[A-Z][^\W\d]+"
    citation = rf"({name})(?: et al\.|(?:, {name})* (?:&|and) {name})\s+\(?((?:19|20)\d\d)\b"
    manual = " ".join(" ".join(path.read_text("utf-8").split()) for path in PAGES)
    cited = set(re.findall(citation, manual))
    assert ("Beyeler", "2019") in cited
    listed = text_of("bibliography")
    assert {one for one in cited if not re.search(r"{}[^|]* {} \|".format(*one), listed)} == set()
