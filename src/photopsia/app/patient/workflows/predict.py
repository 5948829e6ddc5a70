"""`predict`: what each stimulus would evoke."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from photopsia.app.patient.files.models import files_of
from photopsia.app.patient.files.trials import read_new_stimuli, strangers
from photopsia.app.patient.report import datasets
from photopsia.app.patient.workflows.fit import ModelSource, model_of
from photopsia.app.patient.workflows.results import PatientResult
from photopsia.common.files.folders import paths_among
from photopsia.common.parallel import Listener, workers_for
from photopsia.common.results import TableResult
from photopsia.common.tables.sheets import TableSource
from photopsia.core.stimulus import Stimulus
from photopsia.fitting.models.fitted_model import FittedModel, lone_notes
from photopsia.fitting.models.prediction import models_used
from photopsia.fitting.simulation import LABEL, is_simulated

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class PredictResult(PatientResult, TableResult):
    """The given rows, in order, with their predictions.

    `plot` draws the predicted places, or without any the first feature. `to_xarray` gives the
    predictions over `row`, with the given columns as coordinates.

    Attributes
    ----------
    given_names : tuple of str
        The columns of `table` that were given, and not predicted.
    groups : ndarray of str, shape (rows,)
        Each row's group, which by default is its contact.
    model : PatientModel
        The model that predicted them.
    notes : tuple of str
        Whatever was left empty, or calls for care.

    Examples
    --------
    >>> import photopsia
    >>> trials = photopsia.volunteer(trials=20)
    >>> patient = photopsia.fit(trials, targets="x_deg,y_deg", models="linear", folds=2, jobs=1)
    >>> result = photopsia.predict(patient, photopsia.Stimulus("90", [200, 400], 100))
    >>> result.to_xarray().x_deg.units
    'degrees'
    """

    given_names: tuple[str, ...] = field(repr=False)
    groups: np.ndarray = field(repr=False)
    model: FittedModel = field(repr=False)

    @property
    def table(self) -> "pd.DataFrame":
        """The table that `save` writes. Each column's name carries its unit, as `x_deg` does."""
        import pandas as pd

        table = super().table
        for name in self.given_names:
            with suppress(ValueError):
                table[name] = pd.to_numeric(table[name])
        return table

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from photopsia.app.patient.report.panels import draw_predictions

        return draw_predictions(ax, self.columns, self.groups, self.model.features)

    def to_xarray(self) -> "xr.Dataset":
        columns = {str(name): values.to_numpy() for name, values in self.table.items()}
        return datasets.table_dataset(columns, "row", self.given_names)

    def __repr__(self) -> str:
        return f"<PredictResult: {len(self.groups):,} rows for {self.model.title}>"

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
    stimuli: "TableSource | Stimulus | np.ndarray",
    *,
    model: str | None = None,
    jobs: int | None = None,
    progress: bool | Listener = True,
) -> PredictResult:
    """Predict each stimulus's phosphene, with 90% intervals for a new report.

    Parameters
    ----------
    fitted : FitResult, UpdateResult, PatientModel or path-like
        The model, or the folder that `fit` wrote.
    stimuli : DataFrame, Stimulus, path-like or ndarray
        A row for each stimulus, with the trials' group and input columns: usually `contact`,
        `current_ua`, `duration_us`, `pulses` and `frequency_hz`. An array has them in that order.
        Each train is predicted by itself, whatever its time.
    model : str, optional
        The name of a fitted model. It replaces the recommended one of each feature that it was
        fitted to.
    jobs : int, optional
        How many cores to use. By default, all.
    progress : bool or callable, default True
        Whether to show bars, or a function of a step's name, the steps done and the steps in all.

    Returns
    -------
    PredictResult
        Its `table` adds columns such as `x_deg`, `x_deg_low` and `x_deg_high`, in degrees, and
        `extrapolated`.

    Examples
    --------
    >>> import photopsia
    >>> trials = photopsia.volunteer(trials=20)
    >>> patient = photopsia.fit(trials, targets="x_deg,y_deg", models="linear", folds=2, jobs=1)
    >>> stimulus = photopsia.Stimulus("90", [200, 20_000], 100)
    >>> photopsia.predict(patient, stimulus).table.extrapolated.tolist()
    [False, True]
    """
    patient = model_of(fitted)
    notes = lone_notes(patient)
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
    for feature, used in models_used(patient, model).items():
        own, built_in = patient.substitutes.get(feature.name, ("", ""))
        if used == built_in != model and own not in patient.names:
            notes.append(
                f"{feature.name} comes from {built_in}. The fit recommended {own}, your own "
                "estimator, which a saved model does not hold."
            )
    sources = (*paths_among(stimuli), *files_of(fitted))
    return PredictResult(
        tuple(given),
        read.groups,
        patient,
        columns={**given, **predicted},
        notes=tuple(notes),
        sources=sources,
    )
