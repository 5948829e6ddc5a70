"""Which point of a given array is its centre, so that leaving out electrodes moves no others."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from photopsia.common.arrays import Floats
from photopsia.devices.layouts import Layout

_SAME_PLACE_UM = 1.0
_MISSING_ROWS = 2


def centred(layout: Layout, source: str) -> tuple[Layout, list[str]]:
    """The layout about its centre, and a note if that is not the middle of its electrodes."""
    places, notes = layout.places_um, []
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    centre = _drawn_centre_um(places, layout.pitch_um)
    if centre is None and np.linalg.norm(middle) >= _SAME_PLACE_UM:
        centre = middle
        notes.append(
            "{}: the middle of its electrodes, ({:g}, {:g}) µm, is taken as the array's centre. If "
            "some at an edge are missing, list them as dead.".format(source, *middle + 0.0)
        )
    elif centre is None or np.linalg.norm(centre - middle) < _SAME_PLACE_UM:
        centre = middle
    else:
        notes.append(
            "{}: the point ({:g}, {:g}) µm is taken as the array's centre, though its electrodes "
            "lie about ({:g}, {:g}) µm.".format(source, *centre + 0.0, *middle + 0.0)
        )
    return replace(layout, places_um=places - centre), notes


def _drawn_centre_um(places: Floats, pitch_um: float) -> Floats | None:
    """The centre of the whole device, if places are measured from that or from its corner."""
    low, high = places.min(axis=0), places.max(axis=0)
    missing_um = _MISSING_ROWS * pitch_um + _SAME_PLACE_UM
    opposite = KDTree(places).query(-places)[0] < _SAME_PLACE_UM
    both_sides = ((low < -_SAME_PLACE_UM) & (high > _SAME_PLACE_UM)).any()
    if opposite.sum() > 1 or (both_sides and np.abs(low + high).max() < missing_um):
        return np.zeros(2)
    edge_um = np.minimum(np.abs(low), np.abs(high))
    starts_at_zero = ((edge_um < _SAME_PLACE_UM) & (high - low > _SAME_PLACE_UM)).any()
    if starts_at_zero and not both_sides and edge_um.max() < missing_um:
        return (np.minimum(low, 0) + np.maximum(high, 0)) / 2
    return None
