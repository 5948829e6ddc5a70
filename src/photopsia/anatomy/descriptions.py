"""Phrases that the reprs of cells, eyes and decoders share."""

from photopsia.common.arrays import Floats
from photopsia.core.box import Box
from photopsia.core.window import Window


def cells_text(count: int, noun: str) -> str:
    """A count with its noun, such as "2,117 cones"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def window_text(window: Window) -> str:
    """A window's size and centre, such as "4° × 2° at (-10°, 0°)"."""
    return "{:g}° × {:g}° at ({:g}°, {:g}°)".format(*window.size_deg, *window.centre_deg)


def extent_text(places_deg: Floats) -> str:
    """A closing clause that says where some cells lie. It is empty if there are none."""
    if not len(places_deg):
        return ""
    box = Box.around(places_deg)
    # Adding 0 turns a rounded -0 into 0.
    size, centre = (2 * box.half_deg).round(2), box.centre_deg.round(1) + 0
    return ", over {:g}° × {:g}° at ({:g}°, {:g}°)".format(*size, *centre)
