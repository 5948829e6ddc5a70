"""`volunteer`: simulated trials."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from photopsia.common.errors import InputError, whole_number
from photopsia.common.files import folders
from photopsia.common.tables.exports import Columns, csv_bytes, data_frame
from photopsia.common.tables.reading import read_table
from photopsia.common.tables.sheets import TableSource
from photopsia.patient.files import stimuli
from photopsia.patient.files.trials import strangers
from photopsia.patient.models.protocol import MAX_TRIALS
from photopsia.patient.simulation import CONTACTS, Volunteer

if TYPE_CHECKING:
    import pandas as pd

    from photopsia.patient.workflows.suggest import SuggestResult


@dataclass(frozen=True, eq=False)
class VolunteerResult:
    """Simulated trials. `person` knows where each phosphene truly was."""

    person: Volunteer
    columns: Columns = field(repr=False)

    @property
    def table(self) -> "pd.DataFrame":
        """The trials."""
        return data_frame(self.columns)

    def __str__(self) -> str:
        seen = self.columns["seen"]
        return f"{len(seen):,} simulated trials ({self.person.mechanism}); {sum(seen):,} were seen."

    def save(self, path: str | os.PathLike[str], force: bool = False) -> Path:
        """Write a CSV file. Only `force` replaces one."""
        return folders.write_file(path, csv_bytes(self.columns), force)


def volunteer(
    *,
    trials: int | None = None,
    answer: "TableSource | SuggestResult | None" = None,
    mechanism: str = "recruitment",
    seed: int = 0,
) -> VolunteerResult:
    """`trials` random trials, by default 300, on each of a simulated volunteer's four contacts.

    With `answer`, a table of stimuli such as `suggest` makes, the volunteer answers those instead.
    `mechanism` is "recruitment", "summation" or "smooth". Each seed is another person.
    """
    if answer is not None and trials is not None:
        raise InputError("Give a number of trials or a table to answer, not both.")
    count = whole_number("trials", 300 if trials is None else trials, 1, MAX_TRIALS)
    person = Volunteer(str(mechanism).lower(), seed)
    if answer is None:
        return VolunteerResult(person, person.trials(count))
    source = answer if hasattr(answer, "to_csv") else getattr(answer, "table", answer)
    table = read_table(source, (stimuli.CURRENT, *stimuli.TRAIN, stimuli.CONTACT))
    if others := strangers(table, [person.name]):
        raise InputError(
            f"{table.source} is for {others}, not {person.name}. Give the same mechanism and seed."
        )
    asked = stimuli.read_stimuli(table, (stimuli.CURRENT, *stimuli.TRAIN), [stimuli.CONTACT])
    asked = stimuli.known_groups(table, asked, [stimuli.CONTACT], CONTACTS)
    return VolunteerResult(person, person.answers(asked.values, asked.groups))
