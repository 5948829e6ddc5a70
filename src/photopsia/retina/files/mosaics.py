"""Cone tables: measured positions in, cones.csv out."""

import hashlib
from typing import TypeAlias

import numpy as np

from photopsia.common.errors import InputError
from photopsia.common.tables.columns import DEGREES, MICROMETRES, Column
from photopsia.common.tables.reading import read_table
from photopsia.common.tables.sheets import TableSource
from photopsia.retina.eye.mosaic import KINDS, Mosaic

MosaicSource: TypeAlias = "Mosaic | TableSource | None"

_X = Column("x_deg", ("x",), DEGREES)
_Y = Column("y_deg", ("y",), DEGREES)
_KIND = Column("kind", ("kind", "type", "class", "cone kind", "cone type"), required=False)
_APERTURE = Column(
    "aperture_um",
    ("aperture", "diameter", "aperture diameter"),
    MICROMETRES,
    required=False,
)


def read_mosaic(source: TableSource, seed: int = 0) -> Mosaic:
    """Cones from a table of `x_deg` and `y_deg`, and optionally `kind` and `aperture_um`."""
    table = read_table(source, (_X, _Y, _KIND, _APERTURE))
    x, y = table.numbers(_X), table.numbers(_Y)
    kinds = [text.upper() for text in table.texts(_KIND)] if table.has(_KIND) else None
    for row, kind in enumerate(kinds or ()):
        if kind not in KINDS:
            raise table.error(row, _KIND, f"{kind!r} is not L, M or S")
    apertures = table.numbers(_APERTURE) if table.has(_APERTURE) else None
    first_rows: dict[tuple[float, float], int] = {}
    for row, place in enumerate(zip(x.tolist(), y.tolist(), strict=True)):
        if (first := first_rows.setdefault(place, row)) != row:
            raise table.error(
                row, _X, f"{table.row_word} {table.rows[first][0]} has a cone in the same place"
            )
    try:
        return Mosaic.measured(x, y, kinds, apertures, seed)
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None


def given_mosaic(source: MosaicSource, seed: int) -> Mosaic | None:
    """A mosaic as it is, a table once read, or None for simulated cones."""
    return source if source is None or isinstance(source, Mosaic) else read_mosaic(source, seed)


def fingerprint(mosaic: Mosaic | None) -> str | None:
    """A digest of measured cones, for the record of a run."""
    if mosaic is None:
        return None
    columns = np.array([mosaic.x_deg, mosaic.y_deg, mosaic.kind_index, mosaic.aperture_um])
    return hashlib.sha256(columns.tobytes()).hexdigest()
