"""Measured activation curves: the activation probability by site, distance and current."""

import hashlib
import os
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from photopsia.anatomy.physiology import SITES
from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.common.settings import Named
from photopsia.common.tables.columns import MICROAMPERES, MICROMETRES, Column
from photopsia.common.tables.reading import read_table
from photopsia.common.tables.sheets import TableSource

_DISTANCE = Column("distance_um", ("distance", "gap"), MICROMETRES, needs_unit=True)
_CURRENT = Column("current_ua", ("current", "amplitude"), MICROAMPERES, needs_unit=True)
_PROBABILITY = Column("probability", ("probability", "spike probability", "p"))
_SITE = Column("site", ("site", "compartment"), required=False)
MAX_DISTANCES = 1000


@dataclass(frozen=True, eq=False)
class Curves:
    """One site's measured thresholds, by the gap from the electrode, and its curves' steepness."""

    gaps_um: Floats
    thresholds_ua: Floats
    slope: float


def read_curves(source: TableSource) -> Named:
    """The table's name, carrying `Curves` for each site that it has."""
    columns = (_DISTANCE, _CURRENT, _PROBABILITY, _SITE)
    table = read_table(source, columns)
    distance, current, probability = (table.numbers(c) for c in (_DISTANCE, _CURRENT, _PROBABILITY))
    sites = np.char.lower(table.texts(_SITE))
    # Where somas are named, an empty cell may as well continue the axon above it.
    sites = sites if SITES[0] in sites else np.where(sites == "", SITES[0], sites)
    table.refuse(~np.isin(sites, SITES), _SITE, "it must be soma or axon")
    table.refuse(distance < 0, _DISTANCE, "it must be 0 or more")
    table.refuse(current < 0, _CURRENT, "give the current's size, without a sign")
    table.refuse((probability < 0) | (probability > 1), _PROBABILITY, "it must be from 0 to 1")
    if len(np.unique(distance)) > MAX_DISTANCES:
        raise InputError(f"{table.source} has over {MAX_DISTANCES:,} distances. Bin them.")
    found = {}
    for site in np.unique(sites).tolist():
        gaps, fits = np.unique(distance[sites == site]), []
        for gap in gaps:
            rows = (sites == site) & (distance == gap) & (current > 0)
            if not (rows.any() and probability[rows].min() < 0.5 < probability[rows].max()):
                raise InputError(
                    f"{table.source}: the {site} curve at {gap:g} µm needs currents with "
                    "probabilities on both sides of 0.5."
                )
            if np.cov(np.log(current[rows]), probability[rows])[0, 1] <= 0:
                raise InputError(
                    f"{table.source}: the {site} curve at {gap:g} µm falls as the current rises."
                )
            fits.append(_sigmoid(np.log(current[rows]), probability[rows]))
        thresholds, slopes = np.exp(fits).T
        found[site] = Curves(gaps, thresholds, float(np.median(slopes)))
    is_file = isinstance(source, str | os.PathLike)
    name = table.source if is_file else f"table-{fingerprint(found)[:6]}"
    return Named.of(name, found, table.left_out(columns))


def fingerprint(curves: dict[str, Curves]) -> str:
    """A digest for the record of a run."""
    values = [
        (site, c.gaps_um.tolist(), c.thresholds_ua.tolist(), c.slope) for site, c in curves.items()
    ]
    return hashlib.sha256(repr(values).encode()).hexdigest()


def _sigmoid(log_current: Floats, probability: Floats) -> Floats:
    """The logarithms of the threshold and of the slope."""
    start = (np.average(log_current, weights=probability * (1 - probability) + 1e-3), np.log(5))
    return least_squares(
        lambda logs: expit(np.exp(logs[1]) * (log_current - logs[0])) - probability,
        start,
        bounds=((-np.inf, np.log(2)), (np.inf, np.log(100))),
    ).x
