"""The one panel that each of a patient's results draws on a user's axes."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from photopsia.app.patient.report.datasets import unit_of
from photopsia.common.arrays import Floats
from photopsia.common.report.colours import PALETTE
from photopsia.common.report.figures import axes_or_new, plain
from photopsia.common.tables.exports import Columns
from photopsia.fitting.inputs import in_order
from photopsia.fitting.models.assessment import Comparison
from photopsia.fitting.models.fitted_model import FittedModel
from photopsia.fitting.models.prediction import predictions
from photopsia.fitting.trials import POSITION, SEEN, Feature

_GREY = "#a8b0b8"
_MOST_INTERVALS = 40
_PHASES_US = np.geomspace(25, 1000, 60)


def draw_errors(ax: Axes | None, comparison: Comparison) -> Axes:
    """Each model's error on held-out trials, against the spread of the reports."""
    axes, names, feature = axes_or_new(ax), comparison.models, comparison.feature
    colours = [PALETTE[0] if name == comparison.recommended else _GREY for name in names]
    axes.barh(range(len(names)), list(map(comparison.rmse, names)), 0.6, color=colours)
    axes.axvline(comparison.spread, color="black", linestyle="--", linewidth=1)
    axes.set_yticks(range(len(names)), list(map(plain, names)))
    unit = "log10" if feature.log else unit_of(feature.columns[0])
    axes.set(
        xlabel=f"rms error{f' ({unit})' if unit else ''}; dashed: the reports' spread",
        ylim=(len(names) - 0.4, -0.6),
    )
    axes.set_title(f"Cross-validated error in {plain(feature.name)}", fontsize=10)
    return axes


def draw_model(ax: Axes | None, model: FittedModel) -> Axes:
    """The places predicted for its own trials, or its thresholds if it has no map."""
    if model.mapped:
        stimuli = model.history.stimuli[~np.isnan(model.history.places[:, 0])]
        title = "Predicted places of the trials' stimuli"
        return draw_places(ax, predictions(model, stimuli), stimuli.groups, title)
    axes, threshold = axes_or_new(ax), model.transformer.threshold
    assert threshold is not None
    single_pulses = np.column_stack([_PHASES_US, np.ones((len(_PHASES_US), 2))])
    groups = np.array(model.groups)
    for name, _, colour in _by_group(groups):
        currents_ua = threshold.current_ua(single_pulses, name)
        axes.loglog(_PHASES_US, currents_ua, color=colour, label=name)
    axes.set(xlabel="phase (µs)", ylabel="threshold (µA)")
    whose = "fitted" if model.has_own_threshold else "of Archambeau et al. 2004, not this patient's"
    return _finished(axes, f"A single pulse's threshold, {whose}")


def draw_places(ax: Axes | None, columns: Columns, groups: np.ndarray, title: str) -> Axes:
    """`x_deg` and `y_deg` in the visual field, by group."""
    axes, (x, y) = axes_or_new(ax), (np.asarray(columns[name]) for name in ("x_deg", "y_deg"))
    for name, own, colour in _by_group(groups):
        axes.scatter(x[own], y[own], 14, color=colour, alpha=0.7, linewidths=0, label=name)
    for line in (axes.axhline, axes.axvline):
        line(0, color="#cccccc", linewidth=0.6, zorder=0)
    axes.set(xlabel="x (°)", ylabel="y (°)", aspect="equal")
    return _finished(axes, title)


def draw_predictions(
    ax: Axes | None, columns: Columns, groups: np.ndarray, features: Sequence[Feature]
) -> Axes:
    """Places if there are any, or else the first feature row by row."""
    few = len(groups) <= _MOST_INTERVALS
    if any(feature.name == POSITION and len(feature.columns) == 2 for feature in features):
        axes = draw_places(ax, columns, groups, "Predicted places" + ", with 90% intervals" * few)
        x, y = (_bounded(columns, name) for name in ("x_deg", "y_deg"))
        for _, own, colour in _by_group(groups) if few else ():
            axes.hlines(y[0, own], x[1, own], x[2, own], colors=colour, alpha=0.3)
            axes.vlines(x[0, own], y[1, own], y[2, own], colors=colour, alpha=0.3)
        return axes
    numbers = [feature.columns[0] for feature in features if not feature.classes]
    column = [*numbers, *(f"{feature.name}_probability" for feature in features), SEEN][0]
    axes, rows = axes_or_new(ax), 1 + np.arange(len(groups))
    for name, own, colour in _by_group(groups):
        axes.scatter(rows[own], np.asarray(columns[column])[own], 14, color=colour, label=name)
        if numbers:
            _, low, high = _bounded(columns, column)[:, own]
            axes.vlines(rows[own], low, high, colors=colour, alpha=0.3)
    axes.set(
        xlabel="stimulus", ylabel="probability of being seen" if column == SEEN else plain(column)
    )
    if not numbers:
        axes.set_ylim(-0.03, 1.03)
    return _finished(axes, "Predictions" + ", with 90% intervals" * bool(numbers))


def draw_trials(ax: Axes | None, contacts: np.ndarray, current_ua: Floats) -> Axes:
    """Each proposed trial's current, in the order to run them."""
    axes, numbers = axes_or_new(ax), 1 + np.arange(len(contacts))
    for name, own, colour in _by_group(contacts):
        axes.scatter(numbers[own], current_ua[own], 14, color=colour, label=name)
    axes.set(xlabel="trial", ylabel="current (µA)", yscale="log")
    return _finished(axes, "Proposed trials")


def _bounded(columns: Columns, name: str) -> Floats:
    return np.array([columns[name + end] for end in ("", "_low", "_high")])


def _by_group(groups: np.ndarray) -> Iterator[tuple[str, np.ndarray, str]]:
    for at, name in enumerate(in_order(groups)):
        yield name, groups == name, PALETTE[at % len(PALETTE)]


def _finished(axes: Axes, title: str) -> Axes:
    """With a legend, if each group has a colour of its own."""
    axes.set_title(title, fontsize=10)
    handles, names = axes.get_legend_handles_labels()
    if 1 < len(handles) <= len(PALETTE):
        axes.legend(
            handles,
            list(map(plain, names)),
            fontsize=8,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
    return axes
