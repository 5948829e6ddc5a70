"""`suggest`: the next trials, as a table to fill in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from photopsia.common.errors import InputError, whole_number
from photopsia.common.parallel import workers_for
from photopsia.common.report.wording import counted
from photopsia.common.results import TableResult
from photopsia.common.tables.sheets import TableSource
from photopsia.patient.files.trials import read_thresholds
from photopsia.patient.loop.limits import Limits
from photopsia.patient.loop.planning import Plan, first_trials, next_trials
from photopsia.patient.models.patient_model import PatientModel
from photopsia.patient.models.protocol import MIN_TRIALS
from photopsia.patient.models.threshold_fit import choose_threshold
from photopsia.patient.models.updating import check_places, with_maps
from photopsia.patient.stimuli import Stimuli
from photopsia.patient.threshold import PAPER_GAINS
from photopsia.patient.trials import SEEN
from photopsia.patient.workflows import proposals
from photopsia.patient.workflows.fit import ModelSource, model_of

MAX_COUNT = 1000
_FIRST_A_CONTACT, _NEXT_A_CONTACT = 25, 10


@dataclass(frozen=True, eq=False)
class SuggestResult(TableResult):
    """Trials in the order to run them, with empty columns for the answers."""

    summary: str

    def __str__(self) -> str:
        return self.summary


def suggest(
    fitted: ModelSource | None = None,
    count: int | None = None,
    *,
    contacts: str | Sequence[object] | None = None,
    thresholds: "TableSource | None" = None,
    contact_area_mm2: float | None = None,
    seed: int = 0,
    **limits: Any,
) -> SuggestResult:
    """The `count` trials that would teach the model most, in random order.

    They stay within what each contact was tested with, unless `limits`, which are the fields of
    `Limits`, say otherwise. Without a model, they are first trials, which rise from below the
    paper's threshold or from measured `thresholds`, and the limits must be given.
    """
    own_limits, area = Limits.of(limits), proposals.checked_area(contact_area_mm2)
    count = None if count is None else whole_number("count", count, 1, MAX_COUNT)
    model, notes = None if fitted is None else model_of(fitted), list[str]()
    with workers_for(1, False):
        if model is None:
            (stimuli, envelopes), words = _first(
                contacts, thresholds, count, own_limits, seed, notes
            )
            group, answers, known = "contact", ["x_deg", "y_deg"], {}
        else:
            check_places(model, "suggest")
            if thresholds is not None:
                raise InputError("With a model, give the thresholds to fit, not to suggest.")
            group = model.group_names[0]
            answers = [column for feature in model.features for column in feature.columns]
            model = with_maps(model)
            names = proposals.chosen_contacts(contacts, model.tested)
            count = count or min(_NEXT_A_CONTACT * len(names), MAX_COUNT)
            stimuli, envelopes = next_trials(model, names, count, own_limits, seed, notes)
            words = f"{counted(count, 'trial')}, in random order."
            known = _known(model, stimuli)
    blank = np.full(len(stimuli), np.nan)
    columns = {
        "trial": 1 + np.arange(len(stimuli)),
        **proposals.stimulus_columns(stimuli, envelopes, group),
        **dict.fromkeys([SEEN, *answers], blank),
        **proposals.safety_columns(stimuli, model, area),
        **known,
    }
    sentences = (
        words,
        *proposals.safety_sentences(columns, model),
        "Fill in seen (1 or 0) and the report, and leave trials that you do not run empty. "
        "Then give fit this table with any earlier ones.",
    )
    notes += proposals.shannon_notes(columns)
    return SuggestResult("\n".join(sentences), columns=columns, notes=tuple(notes))


def _first(
    contacts: object,
    thresholds: "TableSource | None",
    count: int | None,
    limits: Limits,
    seed: int,
    notes: list[str],
) -> tuple[Plan, str]:
    names = None if contacts is None else proposals.chosen_contacts(contacts)
    measured = None if thresholds is None else read_thresholds(thresholds, ["contact"], names)
    names = names or list(dict.fromkeys(measured.contacts.tolist() if measured else PAPER_GAINS))
    threshold, source = choose_threshold(names, [measured])
    count = count or min(_FIRST_A_CONTACT * len(names), MAX_COUNT)
    plan = first_trials(threshold, names, count, limits, seed, notes)
    if count < 2 * MIN_TRIALS * len(plan[1]):
        notes.append(
            f"fit needs {MIN_TRIALS} seen trials on each contact, and the first ones will not be "
            f"seen. {_FIRST_A_CONTACT} a contact is safer."
        )
    values, groups = plan[0].values, plan[0].groups
    multiples = values[:, 0] / threshold.current_ua(values[:, 1:], groups)
    starts = {name: multiples[groups == name][0] for name in plan[1] if name in groups}
    if high := [f"{start:.2g} times it on {name}" for name, start in starts.items() if start >= 1]:
        notes.append(
            f"Your limits allow no start below the expected threshold: it is {', '.join(high)}. "
            "Lower --min-current-ua or --current-step-ua, or allow shorter phases."
        )
    return plan, (
        f"{counted(count, 'first trial')} on contacts {', '.join(starts)}. Run them in "
        f"this order: they rise from {multiples.min():.2g} to {multiples.max():.2g} times a "
        f"threshold with {source}."
    )


def _known(model: PatientModel, stimuli: Stimuli) -> proposals.Table:
    """No predicted position: whoever records the answer should not know what to expect."""
    columns = {}
    if model.has_own_threshold:
        columns["chance_seen"] = model.chance_seen(stimuli).round(2)
    if model.patients:
        columns["patient"] = np.full(len(stimuli), model.patients[0])
    return columns
