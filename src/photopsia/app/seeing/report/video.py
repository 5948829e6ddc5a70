"""The figure of a video: its first and last frames, and its scores in time."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from photopsia.app.design import Design
from photopsia.app.seeing.report.time_course import panels
from photopsia.common.arrays import Grey
from photopsia.common.report.colours import PALETTE
from photopsia.core.drawing import draw_frame

_SCORES = {"mse": "MSE (lower is better)", "ssim": "SSIM"}
_MAX_MARKED = 60


def video_figure(
    design: Design, ends: Sequence[tuple[Grey, Grey]], course: Mapping[str, list[float]], title: str
) -> Figure:
    """`ends` are the first and the last target with their percepts. `course` is frames.csv."""
    figure, axes = panels(design, 2, 3, title)
    for row, end, at, score in zip((axes[:3], axes[3:]), ends, (0, -1), _SCORES, strict=True):
        for panel, picture, name in zip(row, end, ("Target", "Percept"), strict=False):
            draw_frame(panel, picture, design, f"{name} at {1000 * course['time_s'][at]:,g} ms")
        draw_course(row[-1], course, score)
    return figure


def draw_course(axes: Axes, course: Mapping[str, list[float]], score: str) -> Axes:
    """One score of every frame."""
    times_ms = [1000 * time_s for time_s in course["time_s"]]
    form = "o-" if len(times_ms) <= _MAX_MARKED else "-"
    axes.plot(times_ms, course[score], form, color=PALETTE[0], markersize=3)
    axes.set_ylim(min(0, axes.dataLim.ymin), max(1.08 * axes.dataLim.ymax, 1))
    axes.set_xlabel("time (ms)", fontsize=9)
    axes.set_ylabel(_SCORES[score], fontsize=9)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    return axes
