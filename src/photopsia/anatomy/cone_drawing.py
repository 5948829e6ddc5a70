"""Cones, drawn at their places in the visual field."""

import numpy as np
from matplotlib.axes import Axes

from photopsia.anatomy.mosaic import Mosaic
from photopsia.core.drawing import draw_discs

CONE_COLOURS = {"L": "#D55E00", "M": "#009E73", "S": "#0072B2"}


def draw_cones(
    axes: Axes, mosaic: Mosaic, colours: np.ndarray | None = None, grow: float = 1
) -> None:
    """Discs the size of the apertures, coloured by kind unless `colours` are given."""
    faces = [CONE_COLOURS[kind] for kind in mosaic.kind] if colours is None else colours
    draw_discs(axes, mosaic.places_deg, grow * mosaic.aperture_deg, faces)
