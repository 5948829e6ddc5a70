"""`acuity`: the clinic's measure, through any design."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from photopsia.app.design import Design
from photopsia.app.seeing.files import mosaics
from photopsia.app.seeing.files.photos import PhotoSource
from photopsia.app.seeing.workflows.viewer import Viewer
from photopsia.common.errors import whole_number
from photopsia.common.files import folders
from photopsia.common.parallel import Listener, workers_for
from photopsia.common.results import FolderResult, Preview
from photopsia.common.tables.exports import Columns, as_columns, csv_bytes, data_frame
from photopsia.evaluation.acuity import ARGUS_II_BEST_LOGMAR, Acuity, acuities, logmar

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class AcuityResult(FolderResult):
    """The simulated acuities that `acuity` returns.

    Attributes
    ----------
    design : Design
        The design that was tested.
    acuities : tuple
        For each optotype, the sizes shown in logMAR, the right answers, and the threshold.
    sampling_logmar : float
        The acuity of one electrode pitch or one cell spacing, in logMAR.

    Examples
    --------
    >>> import photopsia
    >>> result = photopsia.acuity(size_deg=0.3, trials=16)
    >>> result.table.optotype.tolist()
    ['Landolt C', 'grating']
    """

    FILES = ("figure.png", "acuity.csv", "answers.csv")

    design: Design
    acuities: tuple[Acuity, ...]
    sampling_logmar: float

    @property
    def table(self) -> "pd.DataFrame":
        """This table, acuity.csv, has each optotype's acuity and 95% interval, in logMAR."""
        return data_frame(self._thresholds())

    def __repr__(self) -> str:
        found = (f"{a.optotype} {a.bound} logMAR {a.threshold[0]:.2f}" for a in self.acuities)
        return f"AcuityResult({' '.join(', '.join(found).split())})"

    def __str__(self) -> str:
        lines = []
        for found in self.acuities:
            value, low, high = found.threshold
            if found.bound:
                why = (
                    "the window holds none larger"
                    if "worse" in found.bound
                    else "raise dpi for finer"
                )
                text = f"{found.bound} {_both_ways(value)}: {why}"
            else:
                text = f"{_both_ways(value)}, 95% interval {low:.2f} to {high:.2f}"
            lines.append(f"Simulated acuity, {found.optotype}: {text}.")
        return "\n".join(
            [*lines, *(f"{name}: {_both_ways(at)}." for name, at in self._marks.items())]
        )

    def figure(self) -> "Figure":
        from photopsia.app.seeing.report.acuity import acuity_figure

        return acuity_figure(self.design, self.acuities, self._marks)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each optotype's share of right answers against its size, in logMAR.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> import photopsia
        >>> result = photopsia.acuity(size_deg=0.3, trials=16)
        >>> result.plot().get_ylabel()
        'share of right answers'
        """
        from photopsia.app.seeing.report.acuity import draw_curves
        from photopsia.common.report.figures import axes_or_new

        axes = draw_curves(axes_or_new(ax), self.acuities, self._marks)
        axes.legend(fontsize=8)
        return axes

    def to_xarray(self) -> "xr.Dataset":
        """The answers and the acuities, with their coordinates.

        Returns
        -------
        xarray.Dataset
            `correct` and `trials` count answers over `optotype` and the size shown, `logmar`. They
            are NaN where a size was not shown. `acuity_logmar`, its 95% interval (`_low` and
            `_high`) and its `bound` run over `optotype`.

        Examples
        --------
        >>> import photopsia
        >>> result = photopsia.acuity(size_deg=0.3, trials=16)
        >>> result.to_xarray().correct.dims
        ('optotype', 'logmar')
        """
        # Rounding lets the optotypes share the sizes that they have in common.
        answers = data_frame(self._answers()).round({"logmar": 9})
        found = answers.set_index(["optotype", "logmar"]).to_xarray()
        found, table = found.sel(optotype=self.table.optotype.tolist()), self.table
        units = found.logmar.attrs = {"units": "logMAR"}
        for name in ("logmar", "logmar_low", "logmar_high"):
            found[f"acuity_{name}"] = ("optotype", table[name].to_numpy(), units)
        found["bound"] = ("optotype", table.bound.tolist())
        found["sampling_logmar"] = ((), self.sampling_logmar, units)
        return found

    def files(self) -> dict[str, bytes]:
        return {
            "acuity.csv": csv_bytes(self._thresholds()),
            "answers.csv": csv_bytes(self._answers()),
            "figure.png": self._figure_png(),
        }

    def _preview(self) -> Preview:
        return Preview(self._figure_png())

    @property
    def _marks(self) -> dict[str, float]:
        spacing = "electrodes'" if self.design.electrodes else "cells'"
        return {
            f"The {spacing} sampling limit": self.sampling_logmar,
            "Argus II's best clinical result": ARGUS_II_BEST_LOGMAR,
        }

    def _answers(self) -> Columns:
        rows = [
            {"optotype": found.optotype, "logmar": size, "correct": right, "trials": found.trials}
            for found in self.acuities
            for size, right in zip(found.logmars.tolist(), found.correct.tolist(), strict=True)
        ]
        return as_columns(rows)

    def _thresholds(self) -> Columns:
        rows = [
            {"optotype": found.optotype, "bound": found.bound}
            | dict(zip(("logmar", "logmar_low", "logmar_high"), found.threshold, strict=True))
            | {"sampling_logmar": self.sampling_logmar}
            for found in self.acuities
        ]
        return as_columns(rows)


def _both_ways(value: float) -> str:
    return f"logMAR {value:.2f} (20/{float(f'{20 * math.pow(10, value):.3g}'):.0f})"


def acuity(
    design: Design | None = None,
    *,
    decoder: Any = None,
    trials: int = 64,
    mosaic: mosaics.MosaicSource = None,
    photos: PhotoSource = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool | Listener = True,
    **settings: Any,
) -> AcuityResult:
    """Measure the finest Landolt C and grating that an ideal observer reads in a design's percepts.

    Parameters
    ----------
    design : Design, optional
        What the `settings` start from. By default it is ``Design()``.
    decoder : str, path, function or Decoder, optional
        A name or an object of yours, as in `see`. The default is 'bayes', or 'direct' for a tissue
        of your own.
    trials : int, default 64
        The optotypes that are shown at each size, from 16 to 10,000.
    mosaic : path, table or Mosaic, optional
        Measured cones, in place of simulated ones.
    photos : folder, or sequence of paths or arrays, optional
        Photos for the decoder or the encoder to learn from.
    seed : int, default 0
        It decides the anatomy, the noise and the optotypes' directions.
    jobs : int, optional
        The number of cores to use. By default all are used.
    progress : bool or function, default True
        Whether to show progress, as in `see`.
    **settings
        Changes to the design, which `see` lists. Among them, `strategy` (the encoder) and `signal`
        (the tissue) take a name or an object of yours.

    Returns
    -------
    AcuityResult
        Its acuities are in logMAR, of which less is finer.

    Examples
    --------
    >>> import photopsia
    >>> photopsia.acuity(size_deg=0.3, trials=16)
    AcuityResult(Landolt C ...logMAR ..., grating ...)
    """
    trials = whole_number("trials", trials, 16, 10_000)
    given: dict[str, Any] = {"decoder": decoder, "mosaic": mosaic, "photos": photos, "seed": seed}
    viewer = Viewer(design, jobs=jobs, progress=progress, **given, **settings)
    design = viewer.design
    with workers_for(jobs, progress) as workers:
        found = tuple(acuities(design.viewing, viewer.percepts, trials, viewer.seed, workers))
    if design.electrodes:
        spacing_deg = viewer.prosthesis.device.pitch_deg
    else:
        spacing_deg = viewer.eye.still.spacing_px * design.display.pixel_deg
    used = design.settings | {"decoder": viewer.decoder, "trials": trials, "seed": viewer.seed}
    record = folders.run_record("acuity", used, viewer.inputs)
    return AcuityResult(
        design,
        found,
        logmar(spacing_deg),
        record=record,
        notes=viewer.notes,
        sources=viewer.sources,
    )
