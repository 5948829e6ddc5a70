"""`demo`: first results, from nothing but the installed package."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from photopsia.common.files import folders
from photopsia.common.report.pages import render
from photopsia.patient.report.verdicts import verdicts
from photopsia.patient.workflows.fit import FitResult, fit
from photopsia.retina import decoders
from photopsia.retina.report.answers import answers
from photopsia.retina.workflows.study import study
from photopsia.retina.workflows.study_plans import StudyResult


@dataclass(frozen=True, eq=False)
class DemoResult:
    """A short study on the built-in photos, and a fit to a simulated volunteer."""

    FILES: ClassVar = (
        "report.html",
        *(f"study/{name}" for name in (*StudyResult.FILES, folders.RECORD)),
        *(f"fit/{name}" for name in (*FitResult.FILES, folders.RECORD)),
    )

    study: StudyResult
    fit: FitResult

    def __str__(self) -> str:
        return f"A study of retinal implants\n{self.study}\n\nA patient's model\n{self.fit}"

    def save(self, path: str | os.PathLike[str], force: bool = False) -> Path:
        """Write both results, and a page that links to them. Only `force` replaces earlier ones."""
        findings = {"study": answers(self.study.findings), "fit": verdicts(self.fit.assessment)}
        files: dict[str, folders.Content] = {
            "report.html": render("photopsia.common.report", "demo.html", **findings)
        }
        for name, part in (("study", self.study), ("fit", self.fit)):
            whole = folders.with_record(part.files(), part.record)
            files |= {f"{name}/{file}": content for file, content in whole.items()}
        record = folders.run_record("demo", {"seed": self.fit.assessment.protocol.seed}, {})
        return folders.write_results(path, files, record, force)


def demo(*, seed: int = 0, jobs: int | None = None, progress: bool = True) -> DemoResult:
    """The preset `geometry` with three decoders, and every phosphene model, both cut short."""
    return DemoResult(
        study(
            "geometry",
            decoders=(*decoders.REGRESSIONS, "bayes"),
            train=200,
            test=160,
            seed=seed,
            jobs=jobs,
            progress=progress,
        ),
        fit(repeats=1, seed=seed, jobs=jobs, progress=progress),
    )
