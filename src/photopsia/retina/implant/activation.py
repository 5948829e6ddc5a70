"""Every pulse that an array can give, and the chance that each fires each ganglion cell."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from photopsia.common import charge
from photopsia.common.arrays import Floats, Integers
from photopsia.common.seeds import Stream, normals_at
from photopsia.retina.design import Design, Electrodes
from photopsia.retina.design.curves import SITES
from photopsia.retina.design.layouts import MAX_ECCENTRICITY_DEG
from photopsia.retina.eye import perspective
from photopsia.retina.eye.ganglion import GanglionCells
from photopsia.retina.implant.curves import PHASE_US, Site
from photopsia.retina.implant.placement import Placement

STEPS = np.geomspace(0.7, 4, 6)
"""Assumed: an electrode's currents, in thresholds of a typical soma right under it."""

_LEAST_CHANCE = 0.01
_DEVIATIONS_REACHED = 2.5
_ASIDE_UM = np.geomspace(1, 8000, 200)
_NC_PER_UA = PHASE_US / 1000
# Rounding must not bring k up to its limit.
_JUST_UNDER = 0.999


@dataclass(frozen=True, eq=False)
class Pulses:
    """The pulses to choose from. `step` numbers `STEPS`, and `drives` is "both", "ON" or "OFF"."""

    electrode: Integers
    step: Integers
    current_ua: Floats
    drives: np.ndarray

    def __len__(self) -> int:
        return len(self.electrode)


@dataclass(frozen=True, eq=False)
class Activation:
    """`cells` are the window's, then those outside it that a pulse can fire.

    `chances` is (cells, pulses). `believed` is the same as the stimulator has measured it.
    `threshold_ua` is that of a typical soma right under each electrode.
    """

    placement: Placement
    cells: GanglionCells
    pulses: Pulses
    chances: sparse.csc_array
    believed: sparse.csc_array
    threshold_ua: Floats

    @classmethod
    def of(cls, design: Design, inside: GanglionCells, seed: int) -> "Activation":
        """For the cells `inside` the design's window."""
        assert design.electrodes
        placement, assumed = Placement.of(design), design.physiology
        sites = [Site(name, assumed) for name in SITES[: 1 + design.electrodes.axons]]
        radius, calibration = placement.radius_um, _calibration(design.electrodes, sites[0])
        threshold = calibration * sites[0].threshold_ua(0 * radius, radius, placement.height_um)
        currents = _currents(threshold, placement.area_mm2, design.electrodes)
        reaches = [_reach_um(placement, site, currents[-1] / calibration) for site in sites]
        box = placement.upstream(reaches[0], reaches[1] if design.electrodes.axons else None)
        others = GanglionCells.within(box, inside.eye, seed, relaxed=False)
        outside = ~perspective.in_window(design, others.places_deg)
        cells = inside + others[outside & (others.eccentricity_deg <= MAX_ECCENTRICITY_DEG)]

        fields = np.abs(cells.places_deg)
        misses: dict[float, sparse.csc_array] = {}
        for number, (site, reach) in enumerate(zip(sites, reaches, strict=True)):
            pairs = (placement.somas, placement.axons)[number](cells, reach)
            at = pairs.electrodes
            typical = site.threshold_ua(pairs.aside_um, radius[at], placement.height_um[at])
            typical *= calibration[at]
            own, measured = normals_at(fields, seed, Stream.ACTIVATION, number)
            for error in {0.0, assumed.calibration_error}:
                factor = np.exp(assumed.threshold_scatter * own + error * measured)
                thresholds = (typical * factor[pairs.cells], (pairs.cells, at))
                by_electrode = sparse.csc_array(thresholds, (len(cells), currents.shape[1]))
                found = _log_misses(by_electrode, currents, site.slope)
                misses[error] = misses[error] + found if error in misses else found

        kept = np.arange(len(cells)) < len(inside)
        for matrix in misses.values():
            kept[matrix.indices] = True
        cells, separate = cells[kept], design.electrodes.polarity == "separate"
        chances = {error: _chances(m[kept], cells.on, separate) for error, m in misses.items()}
        drives = ("ON", "OFF") if separate else ("both",)
        kind, step, electrode = np.indices((len(drives), *currents.shape)).reshape(3, -1)
        pulses = Pulses(electrode, step, currents[step, electrode], np.array(drives)[kind])
        believed = chances[assumed.calibration_error]
        return cls(placement, cells, pulses, chances[0.0], believed, threshold)

    @property
    def below_threshold(self) -> np.ndarray:
        """The electrodes whose highest current the charge limits hold under their threshold."""
        return self.pulses.current_ua[-len(self.threshold_ua) :] < self.threshold_ua


def charge_density_mc_cm2(current_ua: Floats | float, area_mm2: Floats) -> Floats:
    """In one phase of a pulse."""
    return charge.charge_density_uc_cm2(current_ua * _NC_PER_UA, area_mm2) / 1000


def shannon_k(current_ua: Floats, area_mm2: Floats) -> Floats:
    """Of one phase of a pulse."""
    return charge.shannon_k(current_ua * _NC_PER_UA, area_mm2)


def _calibration(electrodes: Electrodes, soma: Site) -> Floats:
    """Each measured threshold over the modelled one, before settings lift or resize the array."""
    own = electrodes.array.content
    radius = own.diameter_um / 2
    ratio = own.threshold_ua / soma.threshold_ua(0 * radius, radius, own.height_um)
    return np.nan_to_num(ratio, nan=1)


def _currents(threshold_ua: Floats, area_mm2: Floats, limits: Electrodes) -> Floats:
    """(steps, electrodes). A ladder that would pass a charge limit is lowered to end on it."""
    allowed = np.minimum(
        limits.charge_limit_mc_cm2 / charge_density_mc_cm2(1.0, area_mm2),
        _JUST_UNDER * charge.charge_nc_at_k(limits.max_shannon_k, area_mm2) / _NC_PER_UA,
    )
    return np.outer(STEPS / STEPS[-1], np.minimum(STEPS[-1] * threshold_ua, allowed))


def _reach_um(placement: Placement, site: Site, strongest_ua: Floats) -> Floats:
    """How far aside each electrode can still fire an unusually sensitive cell."""
    scatter = np.hypot(site.physiology.threshold_scatter, site.physiology.calibration_error)
    slack = _LEAST_CHANCE ** (-1 / site.slope) * np.exp(_DEVIATIONS_REACHED * scatter)
    thresholds = site.threshold_ua(_ASIDE_UM[:, None], placement.radius_um, placement.height_um)
    return np.where(thresholds < slack * strongest_ua, 1.05 * _ASIDE_UM[:, None], 1).max(axis=0)


def _log_misses(thresholds: sparse.csc_array, currents: Floats, slope: float) -> sparse.csc_array:
    """Minus the logarithm of the chance of no spike, which adds over a cell's sites."""
    steps = []
    for row in currents:
        ratio = row.repeat(np.diff(thresholds.indptr)) / thresholds.data
        felt = ratio > _LEAST_CHANCE ** (1 / slope)
        values = np.logaddexp(0, slope * np.log(ratio[felt])).astype(np.float32)
        starts = np.r_[0, felt.cumsum()][thresholds.indptr]
        steps.append(sparse.csc_array((values, thresholds.indices[felt], starts), thresholds.shape))
    return sparse.hstack(steps, format="csc")


def _chances(log_misses: sparse.csc_array, on: np.ndarray, separate: bool) -> sparse.csc_array:
    chances = -(-log_misses).expm1()
    parts = [masked(chances, rows) for rows in (on, ~on)] if separate else [chances]
    return sparse.hstack(parts, format="csc")


def masked(
    matrix: sparse.csc_array, rows: np.ndarray, columns: np.ndarray | None = None
) -> sparse.csc_array:
    """The matrix with its other rows and columns emptied."""
    result = matrix.copy()
    result.data *= rows[result.indices]
    if columns is not None:
        result.data *= columns.repeat(np.diff(result.indptr))
    result.eliminate_zeros()
    return result
