"""One patient: from their trials to phosphenes, drawings and the next trials."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nicegui import ui

import photopsia
from photopsia import EncodeResult, InputError, PatientModel, SuggestResult, VolunteerResult
from photopsia.common.parallel import Listener
from photopsia.explorer.drawing_pad import DrawingPad
from photopsia.explorer.following import Follower
from photopsia.explorer.phosphene_map import PhospheneMap, field_of
from photopsia.explorer.widgets import (
    Steps,
    Uploaded,
    button,
    drop_zone,
    heading,
    read_uploads,
    sentences,
    without,
)

_FOLDS = 3
_TOPICS = ("position", "threshold", "simulated")
_SIMULATED_TRIALS = 150
_COUNTS = [4, 8, 12, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400]


@dataclass(frozen=True)
class _Patient:
    model: PatientModel
    drawn: EncodeResult
    findings: str
    notes: tuple[str, ...]

    @classmethod
    def of(cls, model: PatientModel, findings: str, notes: tuple[str, ...] = ()) -> "_Patient":
        drawn = photopsia.encode(model, letter="T")
        return cls(model, drawn, findings, (*notes, *drawn.notes))


def _from_trials(trials: list[Path] | VolunteerResult, progress: Listener) -> _Patient:
    fitted = photopsia.fit(
        trials, models="mean,gp", folds=_FOLDS, repeats=1, jobs=1, progress=progress
    )
    told = [line for line in str(fitted).splitlines() if line.startswith(_TOPICS)]
    told.append(f"This is a quick fit, with {_FOLDS} folds. photopsia fit compares every model.")
    return _Patient.of(fitted.model, "\n".join(told), fitted.notes)


def _from_files(paths: list[Path], progress: Listener) -> _Patient:
    if any(path.suffix.lower() in (".json", ".npz") for path in paths):
        if sorted(path.name for path in paths) != ["model.json", "model.npz"]:
            raise InputError(
                "Give a model as its model.json and model.npz together, without tables."
            )
        return _Patient.of(photopsia.load_model(paths[0].parent), "This is a saved model.")
    patient = _from_trials(paths, progress)
    return replace(patient, notes=tuple(without(paths[0].parent, note) for note in patient.notes))


class PatientTab:
    """Made once for each page. All below its buttons is made anew for each patient."""

    def __init__(self) -> None:
        with ui.element().classes("loading"):
            drop_zone("Drop or choose tables of trials", True, self._take)
            button("Try a simulated volunteer", self._simulate)
            ui.label(
                "A table has the columns contact, current_ua, duration_us, pulses, frequency_hz, "
                "x_deg, y_deg and if possible seen. A fit's model.json and model.npz will do too. "
                "Nothing leaves this computer."
            ).classes("quiet")
        self._patient, self._source = Follower("Patient", self._show), ""

    def _take(self, files: Uploaded) -> None:
        read = partial(_from_files, progress=self._patient.progress)
        self._load(", ".join(name for name, _ in files), partial(read_uploads, files, read))

    def _simulate(self) -> None:
        simulated = partial(photopsia.volunteer, trials=_SIMULATED_TRIALS)
        self._load("a simulation", lambda: _from_trials(simulated(), self._patient.progress))

    def _load(self, source: str, work: Callable[[], _Patient]) -> None:
        """The last patient goes at once, so that no stimulus of theirs passes for the next's."""
        self._patient.content.clear()
        self._source = source
        self._patient.follow(work)

    def _show(self, patient: _Patient) -> None:
        if self._patient.overtaken:
            return
        with ui.element().classes("answer"):
            who = "".join(patient.model.patients) or "An unnamed patient"
            ui.label(f"{who}, from {self._source}").classes("who")
            sentences(patient.findings, patient.notes)
        phosphenes = patient.drawn.phosphenes
        extent = field_of(phosphenes)
        with ui.element().classes("patient"):
            with ui.element():
                PhospheneMap(patient.model, phosphenes, extent)
                _NextTrials(patient.model)
            with ui.element():
                DrawingPad(patient.drawn, extent)


class _NextTrials:
    def __init__(self, model: PatientModel) -> None:
        heading("The next trials")
        with ui.element().classes("row-of"):
            count = Steps("Trials", _COUNTS, 40, "{:g}", lambda: None)
            button(
                "Download the suggested trials",
                lambda: self._suggestion.follow(
                    partial(photopsia.suggest, model, int(count.value))
                ),
            )
        self._suggestion = Follower("Suggested trials", self._show)

    def _show(self, result: SuggestResult) -> None:
        self._suggestion.content.clear()
        sentences(result, result.notes)
        ui.download.content(result.csv(), "suggestions.csv")
