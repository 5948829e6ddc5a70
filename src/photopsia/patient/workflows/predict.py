"""`predict`: what each stimulus would evoke."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from photopsia.common.errors import InputError
from photopsia.common.parallel import Listener, workers_for
from photopsia.common.results import TableResult
from photopsia.common.tables.exports import data_frame
from photopsia.common.tables.sheets import TableSource
from photopsia.patient.files.trials import read_new_stimuli, strangers
from photopsia.patient.simulation import LABEL, is_simulated
from photopsia.patient.workflows.fit import ModelSource, model_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class PredictResult(TableResult):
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
        outside = self.columns["extrapolated"]
        return (
            f"Predicted {len(outside):,} stimuli; {np.sum(outside):,} lie outside the tested range."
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
    table, read = read_new_stimuli(stimuli, patient)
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
    others = strangers(table, patient.patients)
    note = f"The stimuli name {others}, but this model is of {', '.join(patient.patients)}."
    return PredictResult(
        tuple(given), columns={**given, **predicted}, notes=(note,) if others else ()
    )


def _framed(values: np.ndarray, names: tuple[str, ...]) -> "pd.DataFrame":
    if values.ndim != 2 or values.shape[1] != len(names):
        raise InputError(f"An array of stimuli needs the columns {', '.join(names)}.")
    return data_frame(dict(zip(names, values.T, strict=True)))
