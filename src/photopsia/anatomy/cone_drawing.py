"""Cones and ganglion cells, drawn at their places in the visual field."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from scipy.spatial import KDTree

from photopsia.anatomy.descriptions import cells_text
from photopsia.anatomy.ganglion import KINDS, GanglionCells
from photopsia.anatomy.midgets import Midgets
from photopsia.anatomy.mosaic import Mosaic
from photopsia.common.arrays import Floats, Integers
from photopsia.common.report.colours import PALETTE
from photopsia.common.report.figures import axes_or_new
from photopsia.core.box import Box
from photopsia.core.drawing import draw_discs, finish_panel

CONE_COLOURS = {"L": "#D55E00", "M": "#009E73", "S": "#0072B2"}
_GANGLION_COLOURS = dict(zip(KINDS, (PALETTE[at] for at in (1, 5, 4, 0)), strict=True))
# More discs than this would each be about a pixel, and slow to draw.
_MAX_DISCS = 20_000
_CELLS_IN_A_BIN, _MAX_BINS = 50, 300
_DISC_SPACINGS = 0.5


def draw_cones(
    axes: Axes, mosaic: Mosaic, colours: np.ndarray | None = None, grow: float = 1
) -> None:
    """Discs the size of the apertures, coloured by kind unless `colours` are given."""
    faces = [CONE_COLOURS[kind] for kind in mosaic.kind] if colours is None else colours
    draw_discs(axes, mosaic.places_deg, grow * mosaic.aperture_deg, faces)


def draw_mosaic(ax: Axes | None, mosaic: Mosaic) -> Axes:
    """A whole panel of cones, each the size of its aperture."""
    cones = (mosaic.places_deg, mosaic.aperture_deg, mosaic.kind_index)
    return _draw_cells(ax, *cones, CONE_COLOURS, "cone")


def draw_ganglion_cells(ax: Axes | None, cells: GanglionCells) -> Axes:
    """A whole panel of receptive fields. The wide parasols lie under the midgets."""
    cells = cells[np.argsort(-cells.kind, kind="stable")]
    sizes_deg = _DISC_SPACINGS * cells.spacing_deg
    return _draw_cells(
        ax, cells.places_deg, sizes_deg, cells.kind, _GANGLION_COLOURS, "ganglion cell"
    )


def draw_midgets(ax: Axes | None, cells: Midgets) -> Axes:
    """A whole panel of one polarity's cells, each with an area that follows its count of cones."""
    places, fed = cells.places_deg, np.bincount(cells.cell_of_cone, minlength=len(cells))
    apart = KDTree(places).query(places[:: 1 + len(cells) // 1000], [2])[0]
    spacing_deg = np.median(apart) if len(cells) > 1 else 0.01
    # A cell without cones still shows, as a dot.
    sizes_deg = 0.7 * spacing_deg * np.sqrt(np.maximum(fed, 0.1) / max(fed.mean(), 1))
    return _draw_cells(ax, places, sizes_deg, 0 * fed, {"midget": PALETTE[0]}, "midget cell")


def _draw_cells(
    ax: Axes | None,
    places_deg: Floats,
    sizes_deg: Floats,
    kinds: Integers,
    colours: Mapping[str, str],
    noun: str,
) -> Axes:
    axes, title = axes_or_new(ax), cells_text(len(places_deg), noun)
    if not len(places_deg):
        return finish_panel(axes, Box(np.zeros(2), np.ones(2)), title)
    box = Box.around(places_deg)
    if len(places_deg) > _MAX_DISCS and box.half_deg.all():
        _draw_density(axes, box, places_deg, noun)
        return finish_panel(axes, box, title)
    draw_discs(axes, places_deg, sizes_deg, to_rgba_array(list(colours.values()))[kinds])
    if len(colours) > 1:
        keys = [Patch(color=colour, label=name) for name, colour in colours.items()]
        axes.legend(handles=keys, fontsize=8, loc="upper right", framealpha=0.9)
    return finish_panel(axes, box.grown(float(sizes_deg.max())), title)


def _draw_density(axes: Axes, box: Box, places_deg: Floats, noun: str) -> None:
    """A map of cells per square degree. Places without any are left white."""
    side_deg = np.sqrt(4 * box.half_deg.prod() * _CELLS_IN_A_BIN / len(places_deg))
    bins = np.ceil(2 * box.half_deg / side_deg).clip(1, _MAX_BINS).astype(int)
    counts, x, y = np.histogram2d(places_deg[:, 0], places_deg[:, 1], bins)
    density = counts.T / ((x[1] - x[0]) * (y[1] - y[0]))
    image = axes.imshow(density, norm="log", origin="lower", extent=(x[0], x[-1], y[0], y[-1]))
    axes.figure.colorbar(image, ax=axes, label=f"{noun}s per deg²")
