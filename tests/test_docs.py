import re
import shlex
import tomllib
from pathlib import Path

import pytest

from photopsia.cli.parser import build_parser
from photopsia.retina.design import SETTINGS
from photopsia.retina.workflows.study import plan_study

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code, names)
    assert "photopsia" in names


@pytest.mark.parametrize("code", blocks("sh"))
def test_commands_exist_with_these_options(code):
    for program, *words in (shlex.split(line, comments=True) for line in code.splitlines()):
        if program == "make":
            assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
        else:
            assert (program, build_parser().parse_args(words).command) == ("photopsia", words[0])


@pytest.mark.parametrize("code", blocks("toml"))
def test_study_files_are_valid(code, tmp_path, photo_folder):
    (tmp_path / "a.toml").write_text(code)
    plan = plan_study(tmp_path / "a.toml", None, {}, {"photos": photo_folder}, jobs=1)
    assert len(plan.study.sweeps) == len(tomllib.loads(code)["sweep"])


def test_links_lead_somewhere_and_every_setting_is_described():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    manual = "".join(
        (ROOT / f"docs/{n}.md").read_text("utf-8")
        for n in ("studies", "electrodes", "ganglion-cells")
    )
    assert all(f"`{name}`" in manual for name in SETTINGS)
