"""What the results for a patient share."""

from pathlib import Path

from photopsia.app.patient.files.own_tables import holds_answers
from photopsia.common.files.folders import Protection
from photopsia.common.results import Result


class PatientResult(Result):
    """Saving it never replaces a table that holds a person's answers."""

    @classmethod
    def _protection(cls, sources: tuple[Path, ...]) -> Protection:
        return Protection(sources, holds_answers)
