"""A study's scores as an xarray Dataset."""

from typing import Any

import numpy as np
import xarray as xr

from photopsia.app.design import SETTINGS
from photopsia.app.studies.outcomes import SCORE_COLUMNS, Findings
from photopsia.common.setting_words import unit_of

_COLUMNS = (
    *(f"{score}{end}" for end in ("", "_low", "_high") for score in SCORE_COLUMNS),
    "test_centre_mse",
    "test_thrown_mse",
)
_MSE_UNIT = "squared grey levels"


def score_grid(findings: Findings) -> xr.Dataset:
    """Each swept setting is a dimension, unless the designs form no grid."""
    designs, keys = list(findings.designs), findings.swept_settings
    values = {key: _values(findings, key) for key in keys}
    steps = {key: _distinct(column) for key, column in values.items()}
    points = [tuple(steps[key][1][at] for key in keys) for at in range(len(designs))]
    shape = tuple(len(labels) for labels, _ in steps.values())
    # A design that failed leaves a hole in its sweep's grid.
    is_full = len(findings.study.sweeps) == 1 or np.prod(shape, dtype=float) == len(designs)
    if is_full and len(set(points)) == len(designs):
        dims = keys
        coordinates = {key: (key, steps[key][0], _units(key)) for key in keys}
    else:
        dims, shape, points = ("design",), (len(designs),), [(at,) for at in range(len(designs))]
        coordinates = {key: ("design", values[key], _units(key)) for key in keys}
    pairs = [
        (point, str(name))
        for point, found in zip(points, findings.designs.values(), strict=True)
        for name in found.decoders
    ]
    decoders = list(dict.fromkeys(name for _, name in pairs))
    scores = np.full((*shape, len(decoders), len(_COLUMNS)), np.nan)
    for (point, name), row in zip(pairs, findings.rows(), strict=True):
        scores[(*point, decoders.index(name))] = [row[column] for column in _COLUMNS]
    variables = {
        column: (
            (*dims, "decoder"),
            scores[..., at],
            {"units": _MSE_UNIT} if "mse" in column else {},
        )
        for at, column in enumerate(_COLUMNS)
    }
    return xr.Dataset(variables, {**coordinates, "decoder": decoders})


def _values(findings: Findings, key: str) -> np.ndarray:
    """A setting that a design lacks is NaN among numbers, and "none" among the rest."""
    lacking = np.nan if "range" in SETTINGS[key].metadata else "none"
    return np.array([design.settings.get(key, lacking) for design in findings.designs])


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values once each, in the order of the sweep, and where each given one is among them."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return values[np.sort(first)], first.argsort().argsort()[inverse]


def _units(key: str) -> dict[str, Any]:
    return {"units": unit} if (unit := unit_of(SETTINGS[key])) else {}
