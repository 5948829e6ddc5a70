"""A sweep's figures: its scores, and its cones."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from photopsia.anatomy.cone_drawing import draw_cones
from photopsia.app.design import SETTINGS, Design
from photopsia.app.seeing.report import labels
from photopsia.app.seeing.report.answers import lead_decoder
from photopsia.app.studies.outcomes import BASELINES, HEALTHY, DesignOutcome, Findings
from photopsia.app.studies.sweeps import Sweep
from photopsia.common.report.colours import PALETTE
from photopsia.common.report.figures import escaped, png
from photopsia.core.drawing import field_axes, square_box
from photopsia.decoders.catalogue import NAMES

_SCORES = {"mse": "MSE (lower is better)", "r2": "R²", "ssim": "SSIM"}
_DECODER_COLOURS = dict(zip(dict.fromkeys(("bayes", *NAMES)), cycle(PALETTE)))
_PUBLISHED_COLUMNS = (*(f"test_{score}" for score in _SCORES), "cones", "cones_per_pixel")
_BASELINE_STYLES = dict(zip((*BASELINES, HEALTHY), (":", "-.", "-"), strict=True))
_MAX_LEGEND_LINES = 12
PATCH_DEG = 0.5

Published = Callable[[Design], Mapping[str, float]]
"""Someone else's results for a design, by their columns in results.csv."""


def _colour(name: str, names: Sequence[str]) -> str:
    """Each built-in decoder keeps its colour, and the others take those that are left."""
    if name in _DECODER_COLOURS:
        return _DECODER_COLOURS[name]
    free = [c for c in PALETTE if c not in map(_DECODER_COLOURS.get, names)] or PALETTE
    return free[[one for one in names if one not in _DECODER_COLOURS].index(name) % len(free)]


def score_curves(findings: Findings, sweep: Sweep, published: Published | None = None) -> bytes:
    """Scores and cone counts along the sweep's axis. A grid gets several lines."""
    key, lines = sweep.axis, sweep.lines
    others = [other for other in sweep.varied if other != key]
    figure = Figure(figsize=(13, 3.3))
    figure.subplots_adjust(left=0.05, right=0.99, bottom=0.24, top=0.91, wspace=0.33)
    *panels, cones, density = figure.subplots(1, 5)
    names = findings.study.decoders_in(sweep)
    if len(names) * len(lines) > len(PALETTE):
        names = (lead_decoder(findings),)
    colours = cycle(PALETTE)
    for line in lines:
        designs = sorted(
            line.designs,
            key=lambda design: design.settings.get(
                key, -np.inf if "range" in SETTINGS[key].metadata else ""
            ),
        )
        values = [design.settings.get(key, "none") for design in designs]
        places = [v if isinstance(v, float) else escaped(labels.value_text(v)) for v in values]
        for name in names:
            colour = next(colours) if others else _colour(name, names)
            label = escaped(f"{name}, {labels.describe(designs[0], others)}" if others else name)
            for axes, score in zip(panels, _SCORES, strict=True):
                _draw_score(axes, findings, designs, places, name, score, colour, label)
        baselines = (*BASELINES, *([HEALTHY] if all(d.electrodes for d in designs) else []))
        # The baselines' errors are so large that they would flatten the decoders'.
        for name, (axes, score) in product(baselines, zip(panels[1:], ("r2", "ssim"), strict=True)):
            _draw_score(axes, findings, designs, places, name, score, None, name)
        outcomes = [findings.designs[design] for design in designs]
        counts = np.array([found.decoded * (1 - found.lost_share) for found in outcomes])
        per_pixel = counts / [design.window.pixel_count for design in designs]
        for axes, heights in ((cones, counts), (density, per_pixel)):
            axes.plot(places, heights, "o-", color=colour if others else "#444444", markersize=4)
        for axes, column in zip(figure.axes, _PUBLISHED_COLUMNS, strict=True):
            theirs = [published(d).get(column, np.nan) for d in designs] if published else [np.nan]
            if np.isfinite(theirs).any():
                axes.plot(places, theirs, "kx", markersize=6, label="published")

    cells = labels.cells_word(sweep.designs)
    counted = f"{cells} in reach" if any(d.loses_at_random for d in sweep.designs) else cells
    for axes, title in zip(
        figure.axes, (*_SCORES.values(), counted, f"{cells} per pixel"), strict=True
    ):
        axes.set_title(title, fontsize=10)
        axes.set_xlabel(labels.axis_label(key), fontsize=9)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        if isinstance(values[0], float) and 0 < 50 * min(values) <= max(values):
            axes.set_xscale("log")
    for axes in (panels[0], cones, density):
        axes.set_ylim(0, 1.08 * axes.dataLim.ymax or 1)
    cones.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    panels[-1].plot([], [], "--", color="#444444", linewidth=1, label="on training photos")
    handles, texts = panels[-1].get_legend_handles_labels()
    legend = dict(zip(texts, handles, strict=True))
    if len(lines) <= _MAX_LEGEND_LINES:
        figure.legend(
            legend.values(), legend, loc="lower center", ncols=7, frameon=False, fontsize=8
        )
    return png(figure)


def _draw_score(
    axes: Axes,
    findings: Findings,
    designs: Sequence[Design],
    places: Sequence[float | str],
    name: str,
    score: str,
    colour: str | None,
    label: str,
) -> None:
    scores = [findings.designs[design].decoders[name].scores for design in designs]
    test = [found[f"test_{score}"] for found in scores]
    values = [estimate.value for estimate in test]
    along = np.array(places)
    if style := _BASELINE_STYLES.get(name):
        axes.plot(along, values, style, color="#888888", linewidth=1, label=label)
        return
    axes.plot(along, values, "o-", color=colour, markersize=4, label=label)
    train = [found[f"train_{score}"].value for found in scores]
    axes.plot(along, train, "--", color=colour, linewidth=1, alpha=0.6)
    if not findings.illustrative:
        low, high = np.array([estimate.interval for estimate in test]).T
        axes.fill_between(along, low, high, color=colour, alpha=0.18, linewidth=0)


def brightness_dots(found: DesignOutcome, names: Sequence[str]) -> bytes:
    """Each test window's SSIM against its mean level: the cone paper's Figure 11."""
    figure = Figure(figsize=(2.1 * len(names) + 0.8, 2.8), layout="constrained")
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, names, strict=True):
        level, ssim = found.decoders[name].dots
        axes.scatter(level, ssim, 4, _colour(name, names), alpha=0.45, linewidths=0)
        band = level // 32
        means = [(level[band == at].mean(), ssim[band == at].mean()) for at in np.unique(band)]
        axes.plot(*np.transpose(means), "k-", linewidth=1)
        axes.set(xlim=(0, 255), ylim=(min(0, axes.dataLim.ymin), 1), xticks=(0, 128, 255))
        axes.set_title(escaped(name), fontsize=10)
        axes.set_xlabel("window's mean level", fontsize=9)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("SSIM", fontsize=9)
    return png(figure)


def mosaic_patches(findings: Findings, designs: Sequence[Design], keys: Sequence[str]) -> bytes:
    """The middle of each design's mosaic, all at one scale."""
    figure = Figure(figsize=(2.6 * len(designs), 2.8))
    figure.subplots_adjust(left=0.24 / len(designs), right=0.98, bottom=0.16, top=0.84, wspace=0.3)
    for axes, design in zip(
        figure.subplots(1, len(designs), squeeze=False)[0], designs, strict=True
    ):
        mosaic, (x, y) = findings.designs[design].mosaic, design.centre_deg
        near = np.maximum(np.abs(mosaic.x_deg - x), np.abs(mosaic.y_deg - y)) < PATCH_DEG
        if near.any():
            draw_cones(axes, mosaic[near])
        field_axes(axes, square_box(design.centre_deg, PATCH_DEG))
        axes.set_title(f"{labels.describe(design, keys)}\n{len(mosaic):,} cones in all", fontsize=9)
    figure.axes[0].set_ylabel("y (°)", fontsize=9)
    return png(figure)
