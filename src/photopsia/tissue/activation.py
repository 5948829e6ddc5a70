"""Each ganglion cell's threshold to each electrode, and the probability that a pulse fires it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from photopsia.anatomy.ganglion import GanglionCells
from photopsia.anatomy.physiology import SITES, Physiology
from photopsia.common.arrays import Floats, Integers
from photopsia.common.seeds import Stream, normals_at
from photopsia.core.window import Window
from photopsia.devices.layouts import MAX_ECCENTRICITY_DEG, Layout
from photopsia.devices.placement import Placement
from photopsia.tissue.sites import Site

_LEAST_PROBABILITY = 0.01
_DEVIATIONS_REACHED = 2.5
_CERTAIN = 40.0
_LATERAL_UM = np.geomspace(1, 8000, 200)


@dataclass(frozen=True, eq=False)
class Thresholds:
    """For each site, the (cells, electrodes) thresholds in µA that are within reach."""

    by_site: tuple[sparse.csc_array, ...]
    slopes: tuple[float, ...]

    def probabilities(self, electrode: Integers, current_ua: Floats) -> sparse.csc_array:
        """(cells, pulses): the probability that each pulse fires each cell at any of its sites."""
        by_site = zip(self.by_site, self.slopes, strict=True)
        first, *others = (_log_misses(t[:, electrode], current_ua, slope) for t, slope in by_site)
        return -(-sum(others, first)).expm1()

    def felt(self, current_ua: Floats) -> Integers:
        """The cells that these currents, one for each electrode, may fire."""
        by_site = zip(self.by_site, self.slopes, strict=True)
        return np.concatenate([t.indices[_felt(t, current_ua, slope)[1]] for t, slope in by_site])

    def only(self, kept: np.ndarray) -> "Thresholds":
        """Those of some cells."""
        return Thresholds(tuple(matrix[kept] for matrix in self.by_site), self.slopes)


@dataclass(frozen=True, eq=False)
class Excitability:
    """How an array excites a retina. Thresholds are for phases of `PHASE_US`.

    `as_measured` is the layout with which any thresholds were measured, before settings resized it.
    """

    placement: Placement
    as_measured: Layout
    physiology: Physiology
    axons: bool = True

    @property
    def threshold_ua(self) -> Floats:
        """That of a typical soma right under each electrode."""
        radius, height = self.placement.radius_um, self.placement.height_um
        return self._calibration * self._sites[0].threshold_ua(0 * radius, radius, height)

    def within_reach(
        self, strongest_ua: Floats, inside: GanglionCells, window: Window, seed: int
    ) -> tuple[GanglionCells, Thresholds, Thresholds]:
        """The cells `inside` the window, then those outside it that these currents can fire.

        With them come their thresholds, and the same as the stimulator has measured them.
        """
        placement, assumed, calibration = self.placement, self.physiology, self._calibration
        reaches = [self._reach_um(site, strongest_ua / calibration) for site in self._sites]
        box = placement.upstream(reaches[0], reaches[1] if self.axons else None)
        others = GanglionCells.within(box, inside.eye, seed, relaxed=False)
        outside = ~window.holds(others.places_deg)
        cells = inside + others[outside & (others.eccentricity_deg <= MAX_ECCENTRICITY_DEG)]

        fields, radius, height = np.abs(cells.places_deg), placement.radius_um, placement.height_um
        matrices: dict[float, list[sparse.csc_array]] = {0.0: [], assumed.calibration_error: []}
        for number, (site, reach) in enumerate(zip(self._sites, reaches, strict=True)):
            pairs = (placement.somas, placement.axons)[number](cells, reach)
            at = pairs.electrodes
            typical = site.threshold_ua(pairs.lateral_um, radius[at], height[at]) * calibration[at]
            own, misjudged = normals_at(fields, seed, Stream.ACTIVATION, number)
            for error, by_site in matrices.items():
                factor = np.exp(assumed.threshold_scatter * own + error * misjudged)
                entries = (typical * factor[pairs.cells], (pairs.cells, at))
                by_site.append(sparse.csc_array(entries, (len(cells), len(strongest_ua))))

        slopes = tuple(site.slope for site in self._sites)
        found = [Thresholds(tuple(by_site), slopes) for by_site in matrices.values()]
        kept = np.arange(len(cells)) < len(inside)
        for thresholds in found:
            kept[thresholds.felt(strongest_ua)] = True
        found = [thresholds.only(kept) for thresholds in found]
        return cells[kept], found[0], found[-1]

    @property
    def _sites(self) -> list[Site]:
        return [Site(name, self.physiology) for name in SITES[: 1 + self.axons]]

    @cached_property
    def _calibration(self) -> Floats:
        """Each measured threshold over the modelled one."""
        own, radius = self.as_measured, self.as_measured.diameter_um / 2
        ratio = own.threshold_ua / self._sites[0].threshold_ua(0 * radius, radius, own.height_um)
        return np.nan_to_num(ratio, nan=1)

    def _reach_um(self, site: Site, strongest_ua: Floats) -> Floats:
        """The lateral distance at which each electrode can still fire a very sensitive cell."""
        scatter = np.hypot(self.physiology.threshold_scatter, self.physiology.calibration_error)
        slack = _LEAST_PROBABILITY ** (-1 / site.slope) * np.exp(_DEVIATIONS_REACHED * scatter)
        lateral, placement = _LATERAL_UM[:, None], self.placement
        thresholds = site.threshold_ua(lateral, placement.radius_um, placement.height_um)
        return np.where(thresholds < slack * strongest_ua, 1.05 * lateral, 1).max(axis=0)


def _felt(
    thresholds: sparse.csc_array, current_ua: Floats, slope: float
) -> tuple[Floats, np.ndarray]:
    """Each entry's current over its threshold, and whether that is enough to count."""
    ratio = current_ua.repeat(np.diff(thresholds.indptr)) / thresholds.data
    return ratio, ratio > _LEAST_PROBABILITY ** (1 / slope)


def _log_misses(thresholds: sparse.csc_array, current_ua: Floats, slope: float) -> sparse.csc_array:
    """Minus the logarithm of the probability of no spike, which adds over a cell's sites."""
    ratio, felt = _felt(thresholds, current_ua, slope)
    felt = np.flatnonzero(felt)
    # Beyond this the probability rounds to 1, and the power could overflow.
    exponent = np.minimum(slope * np.log(ratio[felt]), _CERTAIN)
    values, starts = (
        np.log1p(np.exp(exponent)).astype(np.float32),
        felt.searchsorted(thresholds.indptr),
    )
    starts = starts.astype(thresholds.indptr.dtype)
    return sparse.csc_array((values, thresholds.indices[felt], starts), thresholds.shape)
