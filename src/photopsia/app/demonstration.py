"""`demo`: first results, from nothing but the installed package."""

from dataclasses import dataclass

from photopsia.app.patient.report.verdicts import verdicts
from photopsia.app.patient.workflows.fit import FitResult, fit
from photopsia.app.seeing.report.answers import answers
from photopsia.app.seeing.workflows.study import study
from photopsia.app.seeing.workflows.study_plans import StudyResult
from photopsia.common.files import folders
from photopsia.common.parallel import Listener
from photopsia.common.report.pages import render
from photopsia.common.results import FolderResult
from photopsia.common.seeds import checked_seed
from photopsia.decoders import catalogue


@dataclass(frozen=True, eq=False)
class DemoResult(FolderResult):
    """A short study on the built-in photos, and a fit to a simulated volunteer."""

    FILES = (
        "report.html",
        *(f"study/{name}" for name in (*StudyResult.FILES, folders.RECORD)),
        *(f"fit/{name}" for name in (*FitResult.FILES, folders.RECORD)),
    )

    study: StudyResult
    fit: FitResult

    def __str__(self) -> str:
        return f"A study of retinal implants\n{self.study}\n\nA patient's model\n{self.fit}"

    def files(self) -> dict[str, folders.Content]:
        """Both results, and a page that links to them."""
        findings = {"study": answers(self.study.findings), "fit": verdicts(self.fit.assessment)}
        files: dict[str, folders.Content] = {
            "report.html": render("photopsia.common.report", "demo.html", **findings)
        }
        for name, part in (("study", self.study), ("fit", self.fit)):
            whole = folders.with_record(part.files(), part.record)
            files |= {f"{name}/{file}": content for file, content in whole.items()}
        return files

    def _repr_html_(self) -> str:
        return self.study._repr_html_() + self.fit._repr_html_()


def demo(*, seed: int = 0, jobs: int | None = None, progress: bool | Listener = True) -> DemoResult:
    """The preset `geometry` with three decoders, and every phosphene model, both cut short."""
    return DemoResult(
        study(
            "geometry",
            decoders=(*catalogue.REGRESSIONS, "bayes"),
            train=200,
            test=160,
            seed=seed,
            jobs=jobs,
            progress=progress,
        ),
        fit(repeats=1, seed=seed, jobs=jobs, progress=progress),
        record=folders.run_record("demo", {"seed": checked_seed(seed)}, {}),
    )
