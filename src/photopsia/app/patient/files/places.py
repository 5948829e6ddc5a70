"""Where a phosphene was reported: as x and y, or as eccentricity and angle."""

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.common.tables.columns import DEGREES, Column, words
from photopsia.common.tables.table import Table

X = Column("x_deg", ("x", "x position", "position x", "horizontal", "azimuth"), DEGREES)
Y = Column("y_deg", ("y", "y position", "position y", "vertical", "elevation"), DEGREES)
_ANGLE_UNITS = {**DEGREES, **dict.fromkeys(("rad", "radians"), 180 / np.pi)}
ECCENTRICITY = Column("eccentricity_deg", ("eccentricity", "ecc"), DEGREES)
ANGLE = Column("angle_deg", ("angle", "polar angle", "polar", "meridian"), _ANGLE_UNITS)

# Assumed half axes of an ellipse that holds all of a two-eyed field.
_FIELD_DEG = np.array([110.0, 80.0])
_MISSING_CODE = 99
_MOST_OUTSIDE, _FEW = 0.25, 5


def is_polar(table: Table) -> bool:
    """Whether a table gives its places by eccentricity and angle alone."""
    return not (table.has(X) or table.has(Y)) and table.has(ECCENTRICITY) and table.has(ANGLE)


def with_x_and_y(table: Table, notes: list[str]) -> Table:
    """A table in polar form gets the columns x_deg and y_deg."""
    if not is_polar(table):
        return table
    radius, angle = (table.numbers(column, missing_ok=True) for column in (ECCENTRICITY, ANGLE))
    table.refuse(radius < 0, ECCENTRICITY, "it is negative; leave a missing value empty")
    table.refuse(np.abs(angle) > 360, ANGLE, "it is beyond 360°; leave a missing value empty")
    heading = table.heading(ANGLE)
    if words(heading) in map(words, ANGLE.stems) and not (np.abs(angle) > 2 * np.pi).any():
        raise InputError(
            f"{table.source}: {heading!r} could be in degrees or in radians. Write it like "
            f"'{heading} (deg)' or '{heading} (rad)'."
        )
    notes.append(
        f"In {table.source}, {heading} was read as anticlockwise from the right: 90° is up. "
        "If it is measured in another way, give x_deg and y_deg."
    )
    places = radius * np.exp(1j * np.radians(angle))
    lone_negative = (angle == -_MISSING_CODE) & (angle[angle < 0] == -_MISSING_CODE).all()
    places[(radius == _MISSING_CODE) | lone_negative] = _MISSING_CODE
    return table.with_columns({X.name: places.real.round(9), Y.name: places.imag.round(9)})


def outside_field(table: Table, places: Floats, columns: list[Column]) -> np.ndarray:
    """Which of (rows, columns) places cannot be in the visual field, such as a code for missing."""
    half_axes = _FIELD_DEG[[column is Y for column in columns] * np.array(1)]
    outside = np.nansum(np.square(places / half_axes), axis=1) > 1
    coded = (np.abs(places) == _MISSING_CODE).any(axis=1)
    # Many different ones are no slips. Then those that happen to lie inside are wrong too.
    different = len(np.unique(np.nan_to_num(places[outside & ~coded]), axis=0))
    if different > max(_FEW, _MOST_OUTSIDE * np.count_nonzero(~np.isnan(places[:, 0]))):
        problem = "the place is outside the visual field; is it in degrees from the centre of gaze?"
        table.refuse(outside, columns[0], problem)
    return outside | coded
