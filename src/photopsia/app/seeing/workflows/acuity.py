"""`acuity`: the clinic's measure, through any design."""

import math
from dataclasses import dataclass, field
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


@dataclass(frozen=True, eq=False)
class AcuityResult(FolderResult):
    """Simulated acuities. `sampling_logmar` is that of one electrode pitch or cell spacing."""

    FILES = ("figure.png", "acuity.csv", "answers.csv")

    design: Design
    acuities: tuple[Acuity, ...] = field(repr=False)
    sampling_logmar: float

    @property
    def table(self) -> "pd.DataFrame":
        """The table that acuity.csv holds."""
        return data_frame(self._thresholds())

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

    def files(self) -> dict[str, bytes]:
        from photopsia.app.seeing.report.acuity import acuity_figure

        answers = [
            {"optotype": found.optotype, "logmar": size, "correct": right, "trials": found.trials}
            for found in self.acuities
            for size, right in zip(found.logmars.tolist(), found.correct.tolist(), strict=True)
        ]
        return {
            "acuity.csv": csv_bytes(self._thresholds()),
            "answers.csv": csv_bytes(as_columns(answers)),
            "figure.png": acuity_figure(self.design, self.acuities, self._marks),
        }

    def _preview(self) -> Preview:
        return Preview(self.files()["figure.png"])

    @property
    def _marks(self) -> dict[str, float]:
        spacing = "electrodes'" if self.design.electrodes else "cells'"
        return {
            f"The {spacing} sampling limit": self.sampling_logmar,
            "Argus II's best clinical result": ARGUS_II_BEST_LOGMAR,
        }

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

    `trials` are shown at each size. The other arguments are those of `see`.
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
