"""A patient's results as xarray datasets, with coordinates and units."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from photopsia.common.tables.exports import Columns, data_frame
from photopsia.core.trains import STIMULUS
from photopsia.fitting.trials import POSITION, SEEN, Feature

if TYPE_CHECKING:
    import xarray as xr

# By how a column's name ends.
_UNITS = {
    "_ua": "µA",
    "_us": "µs",
    "_ms": "ms",
    "_hz": "Hz",
    "_nc": "nC",
    "_deg": "degrees",
    "_deg2": "degrees²",
    "_uc_cm2": "µC/cm²",
}
_ERROR_AXES = ["group", "model", "target"]


def unit_of(column: str) -> str:
    """The unit that a column's name carries, or nothing."""
    name = column.removesuffix("_given").removesuffix("_low").removesuffix("_high")
    return next((unit for end, unit in _UNITS.items() if name.endswith(end)), "")


def table_dataset(
    columns: Columns, axis: str, described_by: Collection[str] = ("contact", *STIMULUS)
) -> "xr.Dataset":
    """Along `axis`, which is a column or else counts from 1. `described_by` become coordinates."""
    import xarray as xr

    numbers = 1 + np.arange(len(next(iter(columns.values()))))
    variables = {
        name: (axis, np.asarray(values), _attributes(name))
        for name, values in {axis: numbers, **columns}.items()
    }
    return xr.Dataset(variables).set_coords([name for name in columns if name in described_by])


def errors_dataset(errors: Columns, features: Collection[Feature]) -> "xr.Dataset":
    """Over group, model and target. The coordinate `units` has the unit of each target's errors."""
    table = data_frame(errors)
    order = {axis: list(dict.fromkeys(errors[axis])) for axis in _ERROR_AXES}
    table = table.drop(columns="scale", errors="ignore").set_index(_ERROR_AXES)
    dataset = table.to_xarray().reindex(order)
    units = {POSITION: unit_of("x_deg"), SEEN: "probability"}
    units |= {
        f.name: "probability" if f.classes else "log10" for f in features if f.classes or f.log
    }
    return dataset.assign_coords(
        units=("target", [units.get(name, unit_of(name)) for name in order["target"]])
    )


def with_pictures(
    dataset: "xr.Dataset", x_deg: np.ndarray, y_deg: np.ndarray, **pictures: np.ndarray
) -> "xr.Dataset":
    """The dataset with some (rows, columns) pictures of the visual field."""
    places = {"y_deg": y_deg, "x_deg": x_deg}
    return dataset.assign_coords(
        {name: (name, values, _attributes(name)) for name, values in places.items()}
    ).assign({name: (tuple(places), values) for name, values in pictures.items()})


def _attributes(column: str) -> dict[str, Any]:
    return {"units": unit} if (unit := unit_of(column)) else {}
