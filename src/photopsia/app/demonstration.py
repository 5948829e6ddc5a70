"""`demo`: first results, from nothing but the installed package."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class DemoResult(FolderResult):
    """A short study and a fit to a simulated volunteer, which `demo` returns.

    Its `figure`, `plot` and `to_xarray` are the study's. The fit has its own.

    Attributes
    ----------
    study : StudyResult
        Eleven designs, on the built-in photos.
    fit : FitResult
        Every phosphene model, fitted to the simulated volunteer.

    Examples
    --------
    >>> import photopsia
    >>> photopsia.DemoResult.FILES[:2]
    ('report.html', 'study/report.html')
    >>> photopsia.demo().study.table  # doctest: +SKIP
    """

    FILES = (
        "report.html",
        *(f"study/{name}" for name in (*StudyResult.FILES, folders.RECORD)),
        *(f"fit/{name}" for name in (*FitResult.FILES, folders.RECORD)),
    )

    study: StudyResult
    fit: FitResult

    def __repr__(self) -> str:
        return f"DemoResult({self.study!r}, and a fit to a simulated volunteer)"

    def __str__(self) -> str:
        return f"A study of retinal implants\n{self.study}\n\nA patient's model\n{self.fit}"

    def figure(self) -> "Figure":
        return self.study.figure()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return self.study.plot(ax)

    def to_xarray(self) -> "xr.Dataset":
        return self.study.to_xarray()

    def files(self) -> dict[str, folders.Content]:
        findings = {"study": answers(self.study.findings), "fit": verdicts(self.fit.assessment)}
        files: dict[str, folders.Content] = {
            "report.html": render("photopsia.common.report", "demo.html", **findings)
        }
        for name, part in (("study", self.study), ("fit", self.fit)):
            recorded = folders.with_record(part.files(), part.record)
            files |= {f"{name}/{file}": content for file, content in recorded.items()}
        return files

    def _repr_html_(self) -> str:
        return self.study._repr_html_() + self.fit._repr_html_()


def demo(*, seed: int = 0, jobs: int | None = None, progress: bool | Listener = True) -> DemoResult:
    """Run the preset `geometry` with three decoders, and fit every phosphene model, both cut short.

    Parameters
    ----------
    seed : int, default 0
        It decides all that is random.
    jobs : int, optional
        The number of cores to use. By default all are used.
    progress : bool or function, default True
        Whether to show progress, as in `see`.

    Returns
    -------
    DemoResult
        The study and the fit.

    Examples
    --------
    >>> import photopsia
    >>> photopsia.DemoResult.check_writable("photopsia-demo", force=True)
    >>> photopsia.demo().save("photopsia-demo", force=True)  # doctest: +SKIP
    """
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
