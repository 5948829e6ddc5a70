"""`volunteer`: simulated trials."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from photopsia.app.patient.files import stimuli
from photopsia.app.patient.files.own_tables import SERIES, holds_answers
from photopsia.app.patient.files.trials import USUAL_COLUMNS, strangers
from photopsia.app.pulse_trains import CONTACT, CURRENT, TRAIN
from photopsia.common.errors import InputError, whole_number
from photopsia.common.files.folders import Protection, paths_among
from photopsia.common.results import TableResult
from photopsia.common.tables.reading import read_table
from photopsia.common.tables.sheets import TableSource
from photopsia.fitting.models.protocol import MAX_TRIALS
from photopsia.fitting.simulation import CONTACTS, Volunteer


@dataclass(frozen=True, eq=False)
class VolunteerResult(TableResult):
    """Simulated trials. `person` knows where each phosphene truly was."""

    person: Volunteer

    def __str__(self) -> str:
        seen = self.columns["seen"]
        return f"{len(seen):,} simulated trials ({self.person.mechanism}); {sum(seen):,} were seen."

    @classmethod
    def _protection(cls, sources: tuple[Path, ...]) -> Protection:
        return Protection(sources, partial(holds_answers, simulated_too=False))


def volunteer(
    *,
    trials: int | None = None,
    answer: "TableSource | TableResult | None" = None,
    mechanism: str = "recruitment",
    seed: int = 0,
) -> VolunteerResult:
    """`trials` random trials, by default 300, on each of a simulated volunteer's four contacts.

    With `answer`, a table of stimuli such as `suggest` makes, the volunteer answers those instead,
    and stops each series of a search at the first that it sees.
    `mechanism` is "recruitment", "summation" or "smooth". Each seed is another person.
    """
    if answer is not None and trials is not None:
        raise InputError("Give a number of trials or a table to answer, not both.")
    count = whole_number("trials", 300 if trials is None else trials, 1, MAX_TRIALS)
    person = Volunteer(mechanism, seed)
    if answer is None:
        return VolunteerResult(person, columns=person.trials(count))
    source = answer.table if isinstance(answer, TableResult) else answer
    table = read_table(source, (CURRENT, *TRAIN, CONTACT))
    if others := strangers(table, [person.name]):
        raise InputError(
            f"{table.source} is for {others}, not {person.name}. Give the same mechanism and seed."
        )
    asked = stimuli.read_stimuli(table, (CURRENT, *TRAIN), [CONTACT])
    asked = stimuli.known_groups(table, asked, [CONTACT], CONTACTS)
    notes: list[str] = []
    used = [*stimuli.columns_read(table, (CURRENT, *TRAIN), asked, notes), CONTACT]
    notes += table.left_out([*used, *USUAL_COLUMNS])
    columns = person.answers(asked.values, asked.groups)
    if table.has(SERIES):
        run = _until_seen(np.array(table.texts(SERIES)), columns["seen"])
        columns = {name: values[run] for name, values in columns.items()}
    return VolunteerResult(person, columns=columns, notes=tuple(notes), sources=paths_among(answer))


def _until_seen(series: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Whether each trial comes no later than the first in its series that is seen."""
    run = np.ones(len(seen), dtype=bool)
    for name in set(series.tolist()) - {""}:
        own = series == name
        run[own] = seen[own].cumsum() == seen[own]
    return run
