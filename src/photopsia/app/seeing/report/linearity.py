"""The figures of `linearity`: two scenes and their sum at each stage, and the errors."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from photopsia.anatomy.cone_drawing import draw_cones
from photopsia.common.report.colours import PALETTE
from photopsia.common.srgb import to_grey
from photopsia.core.drawing import draw_picture, field_axes, window_box
from photopsia.evaluation.linearity import Superposition

DPI = 100
_SCENES = ("Frequency sweep", "Grid", "Their sum")
_STAGES = ("Scene", "Retinal image", "Absorptions, relative to white")


def linearity_figure(found: Superposition) -> Figure:
    """A row for each stage. Within a row, all three have one scale of light."""
    viewing = found.viewing
    figure = Figure(figsize=(12, 9), layout="constrained")
    panels = figure.subplots(3, 4)
    frame = window_box(viewing).grown(viewing.surround_px * viewing.window.pixel_deg)
    for row, planes in zip(panels, (found.scenes, found.images), strict=False):
        for axes, plane in zip(row, to_grey(planes / planes.max()), strict=False):
            draw_picture(axes, plane, frame)
    shares = found.absorptions / found.white_absorptions
    for axes, greys in zip(panels[2], to_grey(shares / shares.max()) / 255, strict=False):
        axes.set_facecolor("black")
        draw_cones(axes, found.mosaic, np.repeat(greys[:, None], 3, axis=1), grow=1.3)

    stages = zip(panels, (found.scenes, found.images, found.absorptions), _STAGES, strict=True)
    for (*pictures, check), values, stage in stages:
        for axes in pictures:
            field_axes(axes, window_box(viewing))
        pictures[0].set_ylabel(f"{stage}\ny (°)", fontsize=10)
        first, second, whole = (
            values.reshape(3, -1)[:, :: 1 + values[0].size // 3000] / values.max()
        )
        check.plot(first + second, whole, ".", markersize=2)
        check.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
        check.set_xlabel("sweep's + grid's", fontsize=9)
        check.set_ylabel("the sum's", fontsize=9)
        check.tick_params(labelsize=8)
    for axes, title in zip(
        panels[0], (*_SCENES, "Responses, as shares of the largest"), strict=True
    ):
        axes.set_title(title, fontsize=10)
    return figure


def draw_errors(axes: Axes, found: Superposition) -> Axes:
    """A bar for each comparison. The scale is logarithmic, but for an error of exactly zero."""
    rows = found.comparisons
    names = [f"{row.stage},\nadded as {row.added_as}" for row in rows]
    bars = axes.barh(names, [row.percent_error for row in rows], color=PALETTE[0])
    axes.bar_label(bars, fmt="%.2g", padding=3, fontsize=8)
    axes.set_xscale("symlog", linthresh=1e-16)
    axes.set(xlim=(0, 1e4), xticks=(0, 1e-12, 1e-8, 1e-4, 1), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel("error of the sum (% of the mean response)", fontsize=9)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    return axes
