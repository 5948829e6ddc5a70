"""Electrode arrays from a name, a table or a pulse2percept implant."""

import hashlib
import os
from collections import Counter
from typing import Any

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.common.tables.columns import MICROMETRES, Column
from photopsia.common.tables.reading import read_table
from photopsia.common.tables.sheets import TableSource
from photopsia.retina.design.fields import Named
from photopsia.retina.design.layouts import NOT_EPIRETINAL, Layout, device

_X = Column("x_um", ("x",), MICROMETRES, needs_unit=True)
_Y = Column("y_um", ("y",), MICROMETRES, needs_unit=True)
_DIAMETER = Column("diameter_um", ("diameter",), MICROMETRES, required=False, needs_unit=True)
_RADIUS = Column("radius_um", ("radius", "r"), MICROMETRES, required=False, needs_unit=True)
_HEIGHT = Column("z_um", ("z", "height", "lift"), MICROMETRES, required=False, needs_unit=True)
_NAME = Column("electrode", ("electrode", "name", "label", "id", "channel"), required=False)


def names_a_file(given: object) -> bool:
    """Devices' names have no suffix."""
    return isinstance(given, os.PathLike) or (isinstance(given, str) and "." in given)


def given_array(given: Any) -> Named:
    """The array's name, carrying its `Layout`."""
    if names_a_file(given):
        return Named.of(os.fspath(given), read_array(given))
    if isinstance(given, str):
        return Named.of(*device(given))
    if hasattr(given, "electrode_array"):
        name, layout = type(given).__name__, _from_pulse2percept(given)
    elif hasattr(given, "columns"):
        name, layout = "table", read_array(given)
    else:
        raise InputError(
            f"array must be a name, a table or a pulse2percept implant, not {given!r}."
        )
    return Named.of(f"{name}-{fingerprint(layout)[:6]}", layout)


def read_array(source: TableSource) -> Layout:
    """Electrodes from a table. The middle of their extent becomes the array's centre."""
    table = read_table(source, (_X, _Y, _DIAMETER, _RADIUS, _HEIGHT, _NAME))
    if not (table.has(_DIAMETER) or table.has(_RADIUS)):
        raise InputError(f"{table.source} needs a column diameter_um or radius_um.")
    places = np.column_stack([table.numbers(_X), table.numbers(_Y)])
    diameters = table.numbers(_DIAMETER) if table.has(_DIAMETER) else 2 * table.numbers(_RADIUS)
    heights = table.numbers(_HEIGHT) if table.has(_HEIGHT) else np.zeros(len(places))
    names = [name or str(row + 1) for row, name in enumerate(table.texts(_NAME))]
    counts = Counter(names)
    table.refuse(np.array([counts[name] > 1 for name in names]), _NAME, "this name is used twice")
    summed = np.isin(np.char.lower(names), ("total", "sum", "mean", "average"))
    table.refuse(summed, _NAME, "this is a summary, not an electrode. Remove the row")
    try:
        return Layout(tuple(names), _centred(places), diameters, heights)
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None


def fingerprint(layout: Layout) -> str:
    """A digest for the record of a run."""
    values = np.column_stack([layout.places_um, layout.diameter_um, layout.height_um])
    return hashlib.sha256(values.tobytes() + repr(layout.names).encode()).hexdigest()


def _centred(places_um: Floats) -> Floats:
    return (
        places_um - (places_um.min(axis=0) + places_um.max(axis=0)) / 2
        if len(places_um)
        else places_um
    )


def _from_pulse2percept(implant: Any) -> Layout:
    kind = type(implant).__name__
    if implant.placement not in ("epiretinal", None):
        raise InputError(f"{kind} is {implant.placement}. {NOT_EPIRETINAL}")
    # In the left eye an electrode's own name is wrong, and the array's is right.
    working = {str(name): one for name, one in implant.electrodes.items() if one.activated}
    if not all(hasattr(one, "radius") for one in working.values()):
        raise InputError(f"{kind} has electrodes that are not discs, which are not modelled.")
    values = np.array([(e.x, e.y, e.z, e.radius) for e in working.values()], float).reshape(-1, 4)
    # Its y runs up the retina, which is down the visual field.
    return Layout(tuple(working), _centred(values[:, :2] * (1, -1)), 2 * values[:, 3], values[:, 2])
