"""The cone paper's Figure 1: two scenes and their sum, at each stage."""

import numpy as np
from matplotlib.figure import Figure

from photopsia.anatomy.cone_drawing import draw_cones
from photopsia.common.report.figures import png
from photopsia.common.srgb import to_grey
from photopsia.core.drawing import draw_picture, field_axes, window_box
from photopsia.evaluation.linearity import Superposition

_SCENES = ("Frequency sweep", "Grid", "Their sum")
_STAGES = ("Scene", "Retinal image", "Absorptions, relative to white")


def linearity_figure(found: Superposition) -> bytes:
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
    return png(figure, dpi=100)
