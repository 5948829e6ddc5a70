"""The figures of `see` for ganglion cells: driven by light, or by an array."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Rectangle

from photopsia.common.arrays import Floats, Grey
from photopsia.common.report.colours import PALETTE
from photopsia.common.report.figures import escaped, png
from photopsia.common.srgb import to_grey
from photopsia.retina.design import Design
from photopsia.retina.eye import bundles, topography
from photopsia.retina.eye.firing import ADAPTED_LIGHT
from photopsia.retina.eye.ganglion import GanglionCells
from photopsia.retina.eye.lattice import Box
from photopsia.retina.implant.prosthesis import Prosthesis
from photopsia.retina.report import labels
from photopsia.retina.report.drawing import (
    draw_discs,
    draw_picture,
    draw_window,
    field_axes,
    window_box,
)

_ON, _OFF = PALETTE[1], PALETTE[0]
_MAX_CELLS = 40_000


def healthy_figure(
    design: Design, target: Grey, cells: GanglionCells, spikes: Floats, percept: Grey, title: str
) -> bytes:
    """The target, the ON and the OFF cells' spikes, and the percept."""
    figure, (shown, on, off, seen) = _panels(design, 2, title)
    box = window_box(design)
    for axes, picture, name in ((shown, target, "Target"), (seen, percept, "Percept")):
        draw_window(axes, picture, design)
        _finish(axes, box, name)
    for axes, mine, name in ((on, cells.on, "ON"), (off, ~cells.on, "OFF")):
        _draw_spikes(axes, cells[mine], spikes[mine])
        _finish(axes, box, f"Spikes of {mine.sum():,} {name} cells; large dots are parasols")
    return png(figure)


def array_figure(
    target: Grey, prosthesis: Prosthesis, counts: Floats, evoked: Floats, percept: Grey, title: str
) -> bytes:
    """Above, the window from target to percept. Below, the field that the axons come from."""
    design, activation, inside = prosthesis.design, prosthesis.activation, len(prosthesis.retina)
    figure, (shown, pulses, seen, retina, fired, thrown) = _panels(design, 3, title)
    window, placement, cells = window_box(design), activation.placement, activation.cells
    for axes, picture, name in ((shown, target, "Target"), (seen, percept, "Percept")):
        draw_window(axes, picture, design)
        _finish(axes, window, name)

    diameters = placement.layout.diameter_um / placement.layout.pitch_um * placement.pitch_deg
    given = np.bincount(activation.pulses.electrode, counts, len(diameters))
    grown = np.maximum(diameters, 0.8 * placement.pitch_deg)
    colours = np.repeat(0.9 - 0.9 * np.sqrt(given / max(given.max(), 1))[:, None], 3, axis=1)
    draw_discs(
        pulses,
        placement.serves_deg,
        grown,
        np.where(prosthesis.working[:, None], colours, (1, 0.6, 0.6)),
    )
    dead = "; dead ones red" * bool(not prosthesis.working.all())
    _finish(pulses, window, f"Pulses on each electrode: 0 to {given.max():.0f}{dead}")

    firing = np.r_[np.ones(inside, bool), evoked[inside:] > 0]
    field = Box.around(np.vstack([cells.places_deg[firing], window.corners_deg])).grown(0.3)
    _draw_bundles(retina, placement.eye)
    draw_discs(retina, placement.places_deg, np.maximum(diameters, field.half_deg.max() / 120), "k")
    _finish(retina, field, "Electrodes, and the axon bundles that pass them")
    _draw_spikes(fired, cells, evoked)
    _finish(fired, field, "Where the fired cells look: ON orange, OFF blue")

    draw_picture(thrown, to_grey([[ADAPTED_LIGHT]]), field)
    fixed = design.observer.brain == "fixed"
    if fixed and (outside := prosthesis.thrown.picture(evoked[inside:])):
        draw_picture(thrown, *outside)
    draw_window(thrown, percept, design)
    _finish(
        thrown,
        field,
        "With what is thrown outside" if fixed else "An adapted brain throws nothing outside",
    )
    for axes in (retina, fired, thrown):
        corner = window.centre_deg - window.half_deg
        axes.add_patch(Rectangle(tuple(corner), *2 * window.half_deg, fill=False, linewidth=0.6))
    return png(figure)


def _panels(design: Design, columns: int, title: str) -> tuple[Figure, list[Axes]]:
    height, width = design.window_shape
    panel = np.array([1, np.clip(height / width, 0.6, 1)]) * 4.3
    figure = Figure(figsize=(columns * panel[0], 2 * panel[1] + 1.4), layout="constrained")
    figure.suptitle(f"{title}\n{escaped(labels.summary(design))}", fontsize=11)
    return figure, list(figure.subplots(2, columns).ravel())


def _finish(axes: Axes, box: Box, title: str) -> None:
    field_axes(axes, box)
    axes.set_title(title, fontsize=10)
    axes.set_ylabel("y (°)", fontsize=9)


def _draw_spikes(axes: Axes, cells: GanglionCells, spikes: Floats) -> None:
    """A disc's area grows with its spikes."""
    fired = np.flatnonzero(spikes > 0)
    fired = np.random.default_rng(0).permutation(fired)[:_MAX_CELLS]
    if len(fired):
        shares = np.minimum(spikes[fired] / np.quantile(spikes[fired], 0.98), 1)
        diameters = 0.8 * cells[fired].spacing_deg * np.sqrt(shares)
        colours = np.where(cells.on[fired], _ON, _OFF)
        draw_discs(axes, cells.places_deg[fired], diameters, colours, alpha=0.75)


def _draw_bundles(axes: Axes, eye: str) -> None:
    mirror = np.array([topography.as_right_eye(1, eye), 1])
    paths = bundles.axon_bundles_deg(eye)
    axes.add_collection(
        LineCollection(paths, colors="#B8A9C9", linewidths=0.6, zorder=0), autolim=False
    )
    disc = tuple(mirror * topography.BLIND_SPOT_CENTRE_DEG)
    axes.add_patch(Ellipse(disc, *topography.BLIND_SPOT_SIZE_DEG, color="#B8A9C9"))
