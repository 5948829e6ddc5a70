"""`linearity`: whether scenes add at every stage of the eye."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from photopsia.app.design import BEYOND_CONES, Design, Value
from photopsia.app.seeing.files import mosaics
from photopsia.app.seeing.workflows.settings import design_with, input_notes
from photopsia.common.errors import InputError
from photopsia.common.files import folders
from photopsia.common.results import FolderResult, Preview
from photopsia.common.seeds import checked_seed
from photopsia.common.tables.exports import Columns, as_columns, csv_bytes, data_frame
from photopsia.evaluation.linearity import Superposition, superposition

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class LinearityResult(FolderResult):
    """Two simulated scenes, added before the eye and inside it."""

    FILES = ("figure.png", "linearity.csv")

    superposition: Superposition = field(repr=False)

    @property
    def table(self) -> "pd.DataFrame":
        """The table that linearity.csv holds."""
        return data_frame(self._columns())

    def __str__(self) -> str:
        return "\n".join(
            f"{row.stage.capitalize()}, added as {row.added_as}: error {row.percent_error:.2g}%, "
            f"MSE {row.mse:.2g} ({row.unit})²"
            for row in self.superposition.comparisons
        )

    def files(self) -> dict[str, bytes]:
        from photopsia.app.seeing.report.linearity import linearity_figure

        return {
            "linearity.csv": csv_bytes(self._columns()),
            "figure.png": linearity_figure(self.superposition),
        }

    def _preview(self) -> Preview:
        return Preview(self.files()["figure.png"])

    def _columns(self) -> Columns:
        return as_columns([asdict(row) for row in self.superposition.comparisons])


def linearity(
    design: Design | None = None,
    *,
    mosaic: mosaics.MosaicSource = None,
    seed: int = 0,
    **settings: Value,
) -> LinearityResult:
    """Compare the response to a frequency sweep plus a grid with the sum of their responses."""
    for name in (name for name in settings if name in BEYOND_CONES):
        raise InputError(f"Setting {name} would have no effect on the healthy mean absorptions.")
    design, seed = design_with(design, settings), checked_seed(seed)
    measured = mosaics.given_mosaic(mosaic, seed)
    inputs = {"mosaic": mosaics.fingerprint(measured)}
    record = folders.run_record("linearity", design.settings | {"seed": seed}, inputs)
    notes, sources = input_notes([design], measured), folders.paths_among(mosaic)
    return LinearityResult(
        superposition(design.viewing, measured, seed), record=record, notes=notes, sources=sources
    )
