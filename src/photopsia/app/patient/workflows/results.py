"""What the results for a patient share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from photopsia.app.patient.files.own_tables import holds_answers
from photopsia.common.files.folders import Protection
from photopsia.common.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def figure_of(plot: Callable[["Axes"], "Axes"]) -> "Figure":
    """A figure of one panel, which pyplot does not know of."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4.8), layout="constrained")
    plot(figure.add_subplot())
    return figure


class PatientResult(Result):
    """Saving it never replaces a table that holds a person's answers."""

    def figure(self) -> "Figure":
        return figure_of(self.plot)

    @classmethod
    def _protection(cls, sources: tuple[Path, ...]) -> Protection:
        return Protection(sources, holds_answers)
