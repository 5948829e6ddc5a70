"""The figure of `acuity`: right answers by size, and what the optotypes look like."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from photopsia.app.design import Design
from photopsia.app.seeing.report import labels
from photopsia.common.report.colours import PALETTE
from photopsia.common.report.figures import wrapped
from photopsia.common.report.wording import number
from photopsia.evaluation.acuity import CHANCE, CRITERION, Acuity


def acuity_figure(design: Design, acuities: Sequence[Acuity], marks: Mapping[str, float]) -> Figure:
    """The curves, beside each optotype at its largest and at its threshold."""
    figure = Figure(figsize=(13, 4.6), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(1, 1.35))[0]
    draw_curves(left.subplots(), acuities, marks)
    left.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=8)
    for found, row in zip(acuities, right.subplots(len(acuities), 3, squeeze=False), strict=True):
        nearest = int(np.abs(found.logmars - found.threshold[0]).argmin())
        size = f"logMAR {found.logmars[nearest]:.2f}"
        shown = (found.examples[0, 1], *found.examples[nearest])
        titles = (f"Percept, logMAR {found.logmars[0]:.2f}", f"Shown, {size}", f"Percept, {size}")
        for axes, picture, title in zip(row, shown, titles, strict=True):
            axes.imshow(picture, "gray", vmin=0, vmax=255, interpolation="nearest")
            axes.set_title(title, fontsize=9)
            axes.set_axis_off()
    summary = wrapped(labels.summary(design), 150)
    figure.suptitle(f"Simulated acuity of an ideal observer\n{summary}", fontsize=11)
    return figure


def draw_curves(axes: Axes, acuities: Sequence[Acuity], marks: Mapping[str, float]) -> Axes:
    """Each optotype's psychometric curve. `marks` are other acuities to draw, by their names."""
    for found, colour in zip(acuities, PALETTE, strict=False):
        words = (f"{found.optotype}:", found.bound, number(found.threshold[0], 2))
        label = " ".join(filter(None, words))
        axes.plot(found.logmars, found.correct / found.trials, "o-", color=colour, label=label)
    for (name, place), style in zip(marks.items(), ("--", ":"), strict=False):
        axes.axvline(place, color="#444444", linestyle=style, label=f"{name}: {place:.2f}")
    axes.set(ylim=(0, 1.03), yticks=(0, CHANCE, CRITERION, 1), ylabel="share of right answers")
    axes.set_xlabel("logMAR (smaller is finer)")
    axes.grid(axis="y", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return axes
