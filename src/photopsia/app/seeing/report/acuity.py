"""The figure of `acuity`: right answers by size, and what the optotypes look like."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from photopsia.app.design import Design
from photopsia.app.seeing.report import labels
from photopsia.common.report.colours import PALETTE
from photopsia.common.report.figures import escaped, png
from photopsia.common.report.wording import number
from photopsia.evaluation.acuity import CHANCE, CRITERION, Acuity


def acuity_figure(design: Design, acuities: Sequence[Acuity], marks: Mapping[str, float]) -> bytes:
    """`marks` are other acuities to draw, by their names."""
    figure = Figure(figsize=(13, 4.6), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(1, 1.35))[0]
    curves, pictures = left.subplots(), right.subplots(len(acuities), 3, squeeze=False)
    for found, colour, row in zip(acuities, PALETTE, pictures, strict=False):
        value = found.threshold[0]
        label = " ".join(filter(None, (f"{found.optotype}:", found.bound, number(value, 2))))
        curves.plot(found.logmars, found.correct / found.trials, "o-", color=colour, label=label)
        nearest = int(np.abs(found.logmars - value).argmin())
        size = f"logMAR {found.logmars[nearest]:.2f}"
        shown = (found.examples[0, 1], *found.examples[nearest])
        titles = (f"Percept, logMAR {found.logmars[0]:.2f}", f"Shown, {size}", f"Percept, {size}")
        for axes, picture, title in zip(row, shown, titles, strict=True):
            axes.imshow(picture, "gray", vmin=0, vmax=255, interpolation="nearest")
            axes.set_title(title, fontsize=9)
            axes.set_axis_off()
    for (name, place), style in zip(marks.items(), ("--", ":"), strict=False):
        curves.axvline(place, color="#444444", linestyle=style, label=f"{name}: {place:.2f}")
    curves.set(ylim=(0, 1.03), yticks=(0, CHANCE, CRITERION, 1), ylabel="share of right answers")
    curves.set_xlabel("logMAR (smaller is finer)")
    curves.grid(axis="y", alpha=0.3)
    curves.spines[["top", "right"]].set_visible(False)
    left.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=8)
    figure.suptitle(
        f"Simulated acuity of an ideal observer\n{escaped(labels.summary(design))}", fontsize=11
    )
    return png(figure)
