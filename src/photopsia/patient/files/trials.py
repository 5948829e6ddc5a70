"""Tables of trials and of thresholds. A row that cannot be used is refused, or named in a note."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from photopsia.common.errors import InputError
from photopsia.common.tables.columns import Column, words
from photopsia.common.tables.reading import Table, is_missing, read_table
from photopsia.common.tables.sheets import TableSource
from photopsia.patient.files import stimuli
from photopsia.patient.files.answers import (
    SEEN_COLUMN,
    TARGETS,
    X,
    Y,
    answered,
    read_reports,
    read_seen,
)
from photopsia.patient.files.stacks import Stack, read_stack
from photopsia.patient.models.history import marks, same_trials
from photopsia.patient.models.patient_model import PatientModel
from photopsia.patient.models.threshold_fit import Evidence
from photopsia.patient.stimuli import STIMULUS, Stimuli
from photopsia.patient.trials import Trials

MAX_GROUPS = 5000
_SESSION = Column("session", ("session",))
_PATIENT = Column(
    "patient",
    tuple(
        f"{who} {tag}"
        for who in ("patient", "subject", "volunteer", "participant")
        for tag in ("", "id", "name", "no")
    ),
)
_THRESHOLD = Column("threshold_ua", ("threshold",), stimuli.AMPERES, needs_unit=True)
_PLANNED = tuple(Column(name, (name,)) for name in stimuli.PLANNING_COLUMNS)


@dataclass(frozen=True)
class Layout:
    """Which columns to use. None means the optic nerve's usual ones."""

    inputs: Sequence[str] | None = None
    targets: Sequence[str] | None = None
    group: Sequence[str] | None = None
    log_targets: bool = False
    by_session: bool = False


def read_trials(sources: "TableSource | list[TableSource]", layout: Layout) -> Trials:
    """The stimuli and reports of one table, or of several as one."""
    inputs = stimuli.input_columns(layout.inputs or STIMULUS)
    targets = [stimuli.named_column(name, TARGETS) for name in layout.targets or ()]
    groups = [_group_column(name) for name in layout.group or ()]
    pulse_trains = inputs[1:] == stimuli.TRAIN
    if pulse_trains and layout.group is None:
        groups = [stimuli.CONTACT]
    chosen = [words(column.name) for column in (*inputs, *targets, *groups)]
    for name in {name for name in chosen if chosen.count(name) > 1}:
        raise InputError(f"{name} is named twice among the inputs, targets and group.")
    listed = sources if isinstance(sources, list) else [sources]
    table = read_stack(listed, (*inputs, *targets, *groups))

    notes: list[str] = []
    if layout.by_session and not table.has(_SESSION) and len(listed) == 1:
        raise InputError(f"{table.source}: folds by session need a column named session.")
    if pulse_trains:
        table = answered(table, targets, notes)
    patients = _patients(table)
    if len(patients) > 1 and not any(_PATIENT.factor(column.name) for column in groups):
        groups.insert(0, _PATIENT)
        notes.append(f"The table has {len(patients)} patients, whose reports are modelled apart.")
    if pulse_trains and (sham := table.numbers(stimuli.CURRENT) == 0).any() and not sham.all():
        notes.append(f"Not used, as they are sham trials without current: {table.lines(sham)}.")
        table = table.without(sham)
    seen = read_seen(table, notes) if pulse_trains and table.has(SEEN_COLUMN) else None
    if not targets:
        targets = _usual_targets(table, [*inputs, *groups], seen is not None, notes)
    targets = [column for column in targets if seen is None or not SEEN_COLUMN.factor(column.name)]
    trials = Trials(
        source=table.source,
        # A heading's own unit stays in its name, so that stimuli in another unit are refused.
        input_names=tuple(c.name if c.units or pulse_trains else table.heading(c) for c in inputs),
        group_names=tuple(column.name for column in groups),
        stimuli=stimuli.read_stimuli(table, inputs, groups),
        reports=read_reports(table, targets, bool(layout.targets), layout.log_targets, seen, notes),
        pulse_trains=pulse_trains,
        seen=seen,
        sessions=_sessions(table, layout.by_session),
        patients=patients,
        notes=tuple(notes),
    )
    if (count := len(trials.groups)) > MAX_GROUPS:
        raise InputError(
            f"{table.source} has {count:,} different values of {' and '.join(trials.group_names)}; "
            f"the limit is {MAX_GROUPS:,}."
        )
    _refuse_repeats(table, trials)
    return trials


def _sessions(table: Stack, required: bool) -> np.ndarray | None:
    """Of several tables, one that names no session is a session."""
    names = np.array(stimuli.labels(table, _SESSION), dtype=object)
    for at, part in enumerate(table.parts if len(table.parts) > 1 else ()):
        if not any(names[own := table.part_of == at]):
            names[own] = part.source
    if required:
        missing = np.array(list(map(is_missing, names)))
        table.refuse(missing, _SESSION, "the cell is empty or marked missing")
    return names.astype(str) if any(names) else None


def _refuse_repeats(table: Stack, trials: Trials) -> None:
    """A trial in two tables would be both learned from and tested on."""
    if len(table.parts) == 1:
        return
    main = next((values for f, values in trials.reports.items() if not f.classes), None)
    owners = (table.part_of == at for at in range(len(table.parts)))
    found = [set() if main is None else marks(trials.stimuli.values[o], main[o]) for o in owners]
    for (first, ours), (second, theirs) in combinations(zip(table.parts, found, strict=True), 2):
        if same_trials(ours, theirs) or (first.rows and first.rows == second.rows):
            raise InputError(
                f"{first.source} and {second.source} hold the same trials. Give each trial once."
            )


def strangers(table: Table, known: Sequence[str]) -> str:
    """The patients that a table names and the trials do not, if the trials name any."""
    names = {name.casefold() for name in known}
    return ", ".join(name for name in _patients(table) if names and name.casefold() not in names)


def _patients(table: Table) -> tuple[str, ...]:
    return (
        tuple(name for name in dict.fromkeys(stimuli.labels(table, _PATIENT)) if name)
        if table.has(_PATIENT)
        else ()
    )


def _usual_targets(
    table: Table, used: list[Column], has_seen: bool, notes: list[str]
) -> list[Column]:
    columns = [column for column in TARGETS if table.has(column)]
    if (X in columns) != (Y in columns) or not (columns or has_seen):
        raise InputError(
            f"{table.source} needs both x_deg and y_deg, or another feature: area_deg2, "
            "brightness, colour, shape or seen. Name any other columns with --targets."
        )
    if X not in columns:
        notes.append("Position was not fitted: there are no columns x_deg and y_deg.")
    known = (*used, *columns, SEEN_COLUMN, _SESSION, _PATIENT, *_PLANNED)
    if others := [str(h) for h in table.header if h != "" and not any(c.factor(h) for c in known)]:
        notes.append(f"Columns that were not used: {', '.join(others)}.")
    return columns


def _group_column(name: str) -> Column:
    """The column that a group's name stands for."""
    return stimuli.named_column(name, (stimuli.CONTACT, _PATIENT))


def read_thresholds(
    source: TableSource,
    group_names: Sequence[str],
    known: Collection[str] | None = None,
    patients: Sequence[str] = (),
) -> Evidence:
    """Measured thresholds: the trials' group and train columns, and `threshold_ua`."""
    inputs, groups = (_THRESHOLD, *stimuli.TRAIN), [_group_column(n) for n in group_names]
    table = read_table(source, (*inputs, *groups))
    if others := strangers(table, patients):
        raise InputError(f"{table.source} is about {others}, but the trials are not.")
    found = stimuli.read_stimuli(table, inputs, groups)
    found = stimuli.known_groups(table, found, groups, known) if known else found
    return Evidence(found.values, found.groups)


def read_new_stimuli(source: TableSource, model: PatientModel) -> tuple[Table, Stimuli]:
    """Stimuli to predict, which have the columns that the model was fitted to."""
    columns_of = stimuli.input_columns if model.encoding.threshold else stimuli.other_columns
    inputs = columns_of(model.input_names)
    groups = [_group_column(name) for name in model.group_names]
    table = read_table(source, (*inputs, *groups))
    found = stimuli.read_stimuli(table, inputs, groups)
    for column, values, offset in zip(
        inputs, found.values.T, model.encoding.log_offsets, strict=True
    ):
        if offset is not None:
            problem = f"it must be {'0 or more' if offset else 'positive'}, as in all the trials"
            table.refuse(values < 0 if offset else values <= 0, column, problem)
    return table, stimuli.known_groups(table, found, groups, model.tested)
