"""`predict`: what each stimulus would evoke."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from photopsia.app.patient.files.models import files_of
from photopsia.app.patient.files.trials import read_new_stimuli, strangers
from photopsia.app.patient.workflows.fit import ModelSource, model_of
from photopsia.app.patient.workflows.results import PatientResult
from photopsia.common.errors import InputError
from photopsia.common.files.folders import paths_among
from photopsia.common.parallel import Listener, workers_for
from photopsia.common.results import TableResult
from photopsia.common.tables.exports import data_frame
from photopsia.common.tables.sheets import TableSource
from photopsia.fitting.simulation import LABEL, is_simulated

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class PredictResult(PatientResult, TableResult):
    """The given rows, in order, with their predictions."""

    given_names: tuple[str, ...] = field(repr=False)

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        table = super().table
        for name in self.given_names:
            with suppress(ValueError):
                table[name] = pd.to_numeric(table[name])
        return table

    def __str__(self) -> str:
        outside, painful = self.columns["extrapolated"], self.columns.get("as_strong_as_painful")
        hurting = (
            "" if painful is None else f" {np.sum(painful):,} are as strong as a painful trial."
        )
        return (
            f"Predicted {len(outside):,} stimuli; {np.sum(outside):,} lie outside what was tested."
            + hurting
        )


def predict(
    fitted: ModelSource,
    stimuli: "TableSource | np.ndarray",
    *,
    model: str | None = None,
    jobs: int | None = None,
    progress: bool | Listener = True,
) -> PredictResult:
    """Predict each stimulus's phosphene, with 90% intervals for a new report.

    `fitted` is the result of `fit`, or its folder. `stimuli` has the trials' group and input
    columns; an array has them in that order. `model` replaces the recommended one.
    """
    patient = model_of(fitted)
    if isinstance(stimuli, np.ndarray):
        stimuli = _framed(stimuli, (*patient.group_names, *patient.input_names))
    notes = patient.lone_notes()
    table, read = read_new_stimuli(stimuli, patient, notes)
    with workers_for(jobs, progress) as workers:
        predicted = patient.predict(read, model, workers)
    if is_simulated(patient.patients):
        predicted["basis"] = np.full(len(read), LABEL)
    given: dict[str, list[str | float]] = {}
    for name, cells in table.echo():
        # A measured x_deg beside the predicted one keeps its values under another name.
        while name in predicted or name in given:
            name += "_given"
        given[name] = cells
    if others := strangers(table, patient.patients):
        notes.append(
            f"The stimuli name {others}, but this model is of {', '.join(patient.patients)}."
        )
    for feature in patient.features:
        if lacking := ", ".join(
            g for g in read.names if g in patient.left_out.get(feature.name, ())
        ):
            notes.append(f"{feature.name} is left empty for {lacking}, which had too few reports.")
    sources = (*paths_among(stimuli), *files_of(fitted))
    return PredictResult(
        tuple(given), columns={**given, **predicted}, notes=tuple(notes), sources=sources
    )


def _framed(values: np.ndarray, names: tuple[str, ...]) -> "pd.DataFrame":
    if values.ndim != 2 or values.shape[1] != len(names):
        raise InputError(f"An array of stimuli needs the columns {', '.join(names)}.")
    return data_frame(dict(zip(names, values.T, strict=True)))
