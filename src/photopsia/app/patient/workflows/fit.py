"""`fit`: from a table of trials to a validated model of the patient."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from photopsia.app.patient.files import models as model_store
from photopsia.app.patient.files.trials import Layout, read_thresholds, read_trials
from photopsia.app.patient.report.verdicts import verdicts
from photopsia.app.patient.workflows.results import PatientResult
from photopsia.app.patient.workflows.volunteer import VolunteerResult, volunteer
from photopsia.common.errors import InputError, as_names
from photopsia.common.files import folders
from photopsia.common.parallel import Listener, workers_for
from photopsia.common.results import FolderResult, Preview
from photopsia.common.tables.exports import Columns, as_columns, csv_bytes, data_frame
from photopsia.common.tables.sheets import TableSource, digest
from photopsia.core.trains import Stimuli
from photopsia.fitting.models.assessment import Assessment
from photopsia.fitting.models.fitting import fit_patient
from photopsia.fitting.models.history import History
from photopsia.fitting.models.patient_model import PatientModel
from photopsia.fitting.models.prior import MAX_EARLIER, Earlier
from photopsia.fitting.models.protocol import Protocol
from photopsia.fitting.models.updating import as_earlier, check_by_contact, check_places, refitted
from photopsia.fitting.trials import POSITION, Trials

if TYPE_CHECKING:
    import pandas as pd

Names = str | Sequence[str] | None


@dataclass(frozen=True, eq=False)
class FitResult(PatientResult, FolderResult):
    """A patient's model, and how far it can be trusted."""

    FILES: ClassVar[tuple[str, ...]] = (
        "report.html",
        "errors.csv",
        model_store.DESCRIPTION,
        model_store.ARRAYS,
    )
    OUTDATES = ("encode",)

    assessment: Assessment = field(repr=False)

    @property
    def model(self) -> PatientModel:
        """What `predict` uses."""
        return self.assessment.model

    @property
    def errors(self) -> "pd.DataFrame":
        """The table that errors.csv holds: a row for each group, model and target."""
        return data_frame(self._errors())

    def __str__(self) -> str:
        return "\n".join(map(str, verdicts(self.assessment)))

    def files(self) -> dict[str, bytes]:
        from photopsia.app.patient.report.fit import patient_page

        return {
            "errors.csv": csv_bytes(self._errors()),
            "report.html": patient_page(self.assessment),
            **model_store.model_files(self.model),
        }

    def _errors(self) -> Columns:
        rows = self.assessment.rows()
        return as_columns(rows) if rows else {"group": [], "model": [], "target": []}

    def _preview(self) -> Preview:
        from photopsia.app.patient.report import phosphenes

        if POSITION in self.assessment.comparisons:
            return Preview(phosphenes.field_maps(self.assessment)[0])
        return Preview(phosphenes.predicted_against_measured(self.assessment))


@dataclass(frozen=True, eq=False)
class UpdateResult:
    """A model for `predict`, `suggest` and `encode`, and the new rows that could not be used."""

    model: PatientModel = field(repr=False)
    notes: tuple[str, ...]


ModelSource: TypeAlias = str | os.PathLike[str] | FitResult | UpdateResult | PatientModel
TrialSource: TypeAlias = "TableSource | VolunteerResult"


def model_of(fitted: ModelSource) -> PatientModel:
    """The model in a folder, or in the result of `fit`."""
    if isinstance(fitted, str | os.PathLike):
        return model_store.load_model(fitted)
    model = getattr(fitted, "model", fitted)
    if not isinstance(model, PatientModel):
        raise InputError(f"Give the result of fit, or its folder, not {type(fitted).__name__}.")
    return model


def fit(
    trials: "TrialSource | Sequence[TrialSource] | None" = None,
    *,
    prior: ModelSource | Sequence[ModelSource] | None = None,
    models: Names = None,
    inputs: Names = None,
    targets: Names = None,
    group: Names = None,
    pool: bool = False,
    log_targets: bool = False,
    folds: int | str = 10,
    repeats: int = 15,
    thresholds: "TableSource | None" = None,
    paper_threshold: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool | Listener = True,
) -> FitResult:
    """Fit and cross-validate phosphene models. Without `trials`, use a simulated volunteer.

    `trials` is a table, or a list of them. `prior` has earlier patients' models to start from.
    `inputs`, `targets` and `group` name the columns of any other implant's table. Each group gets
    its own model, unless `pool` asks for one with the group as an input. `folds` may be "session".
    The threshold is fitted to a table of `thresholds` and to seen and unseen trials, unless there
    are none or `paper_threshold` is set. `scheduler` is the address of a Dask cluster.
    """
    protocol = Protocol(tuple(as_names(models or ())), folds, repeats, pool, paper_threshold, seed)
    layout = Layout(
        _names(inputs), _names(targets), _names(group), log_targets, protocol.folds == "session"
    )
    source = volunteer(seed=seed) if trials is None else trials
    tables = tables_of(source)
    read = read_trials(tables, layout)
    if log_targets and not any(feature.log for feature in read.reports):
        raise InputError(
            "log_targets would have no effect: it applies to numbers, but not position."
        )
    if isinstance(source, VolunteerResult):
        read = replace(read, source="The simulated volunteer")
    measured, priors = None, [] if prior is None else listed(prior)
    if thresholds is not None:
        notes = list(read.notes)
        measured = read_thresholds(thresholds, read.group_names, notes, read.groups, read.patients)
        read = replace(read, notes=tuple(notes))
    with workers_for(jobs, progress, scheduler) as workers:
        earlier, prior_digests = _prior(priors, read, pool)
        assessment = fit_patient(read, measured, protocol, workers, earlier)
    fingerprints = {
        "trials": [digest(table) for table in tables],
        "prior": prior_digests,
        "thresholds": None if thresholds is None else digest(thresholds),
    }
    record = folders.run_record("fit", asdict(protocol) | asdict(layout), fingerprints)
    record |= {"patient": ", ".join(read.patients), "model": assessment.model.fingerprint}
    sources = folders.paths_among(tables, thresholds)
    sources += tuple(file for one in priors for file in model_store.files_of(one))
    return FitResult(assessment, record=record, notes=assessment.notes, sources=sources)


def update(fitted: ModelSource, trials: "TrialSource | Sequence[TrialSource]") -> UpdateResult:
    """The model with some new trials added, quickly enough for the pause between two batches.

    Only the threshold and the Gaussian process for position are fitted, and nothing is validated.
    """
    model = model_of(fitted)
    check_by_contact(model, "update")
    new = read_trials(tables_of(trials), Layout(group=model.group_names))
    others = {name.casefold() for name in new.patients} - {p.casefold() for p in model.patients}
    if others and model.patients:
        raise InputError(f"{new.source} is not about {model.patients[0]}, as the model is.")
    spellings = {name.casefold(): name for name in model.groups}
    for name in {name for name in new.groups if name.casefold() not in spellings}:
        raise InputError(f"The model has no contact {name!r}. Give all the tables to fit.")
    groups = np.array([spellings[name.casefold()] for name in new.stimuli.groups])
    later = History.of(replace(new, stimuli=Stimuli(new.stimuli.values, groups)))
    if model.history.repeats(later):
        raise InputError(f"{new.source} holds trials that the model has. Give only the new ones.")
    with workers_for(1, False):
        updated = refitted(model, model.history.then(later))
    return UpdateResult(updated, (*new.notes, *updated.lone_notes()))


def listed(given: Any) -> list[Any]:
    """Several models or tables, or one, as a list."""
    return list(given) if isinstance(given, list | tuple | Iterator) else [given]


def tables_of(given: "TrialSource | Sequence[TrialSource]") -> "list[TableSource]":
    """Each as a path or a data frame."""
    return [one.table if isinstance(one, VolunteerResult) else one for one in listed(given)]


def _prior(
    sources: list[ModelSource], trials: Trials, pool: bool
) -> tuple[list[Earlier], list[str]]:
    """The earlier patients, and a fingerprint of each one's trials."""
    placed = trials.pulse_trains and any(f.name == POSITION for f in trials.reports)
    if sources and (pool or not placed):
        raise InputError(
            "A prior applies to the positions of pulse trains' phosphenes, contact by contact. "
            "Give trials with x_deg and y_deg, and leave out --pool."
        )
    if len(sources) > MAX_EARLIER:
        raise InputError(f"A prior can have {MAX_EARLIER} patients, not {len(sources):,}.")
    prior, digests = [], []
    for number, source in enumerate(sources, start=1):
        name = str(source) if isinstance(source, str | os.PathLike) else f"prior {number}"
        model = model_of(source)
        check_places(model, "a prior", name)
        if model.history.repeats(History.of(trials)):
            raise InputError(
                f"The model {name} was fitted to these same trials, so they would count twice. "
                "A prior is for other patients; give one patient's tables together as trials."
            )
        if model.history.digest in digests:
            raise InputError(f"The model {name} is in the prior twice. Give each patient once.")
        prior.append(as_earlier(model, name))
        digests.append(model.history.digest)
    return prior, digests


def _names(given: Names) -> list[str] | None:
    return None if given is None else [name for name in as_names(given) if name]
