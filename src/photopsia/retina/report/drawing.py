"""Pictures and cells, drawn at their places in the visual field."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection

from photopsia.common.arrays import Floats, Grey
from photopsia.retina.design import Design
from photopsia.retina.eye.lattice import Box
from photopsia.retina.eye.mosaic import Mosaic
from photopsia.retina.eye.perspective import on_display

CONE_COLOURS = {"L": "#D55E00", "M": "#009E73", "S": "#0072B2"}


def window_box(design: Design) -> Box:
    """What the window's whole pixels cover."""
    half = np.array([design.display.degrees_across(side) for side in design.window_shape[::-1]]) / 2
    return Box(np.array(design.centre_deg), half)


def square_box(centre_deg: tuple[float, float], size_deg: float) -> Box:
    """A square of the visual field."""
    return Box(np.array(centre_deg), np.full(2, size_deg / 2))


def field_axes(axes: Axes, box: Box) -> None:
    """Show a part of the visual field: x right, y up."""
    across, up = box.corners_deg[[0, -1]].T
    axes.set(xlim=across, ylim=up, aspect="equal")
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=8)
    axes.set_xlabel("x (°)", fontsize=9)


def draw_picture(axes: Axes, picture: Grey, box: Box) -> None:
    """Grey levels in their place."""
    (left, bottom), (right, top) = box.corners_deg[[0, -1]]
    extent = (left, right, bottom, top)
    smoothing = "nearest" if max(picture.shape) < 300 else "antialiased"
    axes.imshow(picture, "gray", vmin=0, vmax=255, extent=extent, interpolation=smoothing)


def draw_window(axes: Axes, picture: Grey, design: Design) -> None:
    """The display's pixels at their places in the field, which in a wide window are uneven."""
    box, shape = window_box(design), np.array(picture.shape)
    steps = (np.moveaxis(np.indices(picture.shape), 0, -1) + 0.5) / shape * 2 - 1
    places = box.centre_deg + steps[..., ::-1] * box.half_deg * (1, -1)
    pixels = np.floor(shape / 2 + on_display(design, places)[..., ::-1] * (-1, 1)).astype(int)
    shown = picture[tuple(np.moveaxis(pixels.clip(0, shape - 1), -1, 0))]
    draw_picture(axes, np.where(((pixels >= 0) & (pixels < shape)).all(axis=-1), shown, 255), box)


def draw_cones(
    axes: Axes, mosaic: Mosaic, colours: np.ndarray | None = None, grow: float = 1
) -> None:
    """Discs the size of the apertures, coloured by kind unless `colours` are given."""
    faces = [CONE_COLOURS[kind] for kind in mosaic.kind] if colours is None else colours
    draw_discs(axes, mosaic.places_deg, grow * mosaic.aperture_deg, faces)


def draw_discs(
    axes: Axes, places_deg: Floats, diameters_deg: Floats, colours: Any, alpha: float = 1
) -> None:
    """Discs whose sizes are in degrees too."""
    discs = EllipseCollection(
        diameters_deg,
        diameters_deg,
        0,
        units="xy",
        offsets=places_deg,
        offset_transform=axes.transData,
        facecolors=colours,
        linewidths=0,
        alpha=alpha,
    )
    axes.add_collection(discs, autolim=False)
