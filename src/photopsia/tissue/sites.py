"""The chance that a pulse fires a soma or an axon, by current, distance and electrode size."""

from dataclasses import dataclass

import numpy as np

from photopsia.anatomy.activation_curves import Curves
from photopsia.anatomy.physiology import Physiology
from photopsia.common.arrays import Floats
from photopsia.core.device import PHASE_US

CHRONAXIE_US = 200.0
"""Assumed: the phase at which a threshold is twice that of a very long pulse."""


def current_at_usual_phase_ua(current_ua: Floats, duration_us: Floats) -> Floats:
    """The current that does as much in a phase of `PHASE_US`, by Weiss's strength–duration law.

    Thresholds are stated for that phase.
    """
    return current_ua * ((1 + CHRONAXIE_US / PHASE_US) / (1 + CHRONAXIE_US / duration_us))


@dataclass(frozen=True)
class Site:
    """A pulse of current I fires it with the chance 1 / (1 + (threshold / I)^slope)."""

    name: str
    physiology: Physiology

    @property
    def slope(self) -> float:
        """The power in that chance."""
        if measured := self._measured(self.name):
            return measured.slope
        return self.physiology.soma_slope if self.name == "soma" else self.physiology.axon_slope

    def threshold_ua(self, lateral_um: Floats, radius_um: Floats, height_um: Floats) -> Floats:
        """For a typical cell, `lateral_um` along the retina from under a disc's centre."""
        assumed = self.physiology
        gap = np.hypot(np.maximum(lateral_um - radius_um, 0), height_um)
        own = self._measured(self.name)
        factor = 1 if own or self.name == "soma" else assumed.axon_threshold_ratio
        if curves := own or self._measured("soma"):
            within = np.exp(np.interp(gap, curves.gaps_um, np.log(curves.thresholds_ua)))
            farthest = curves.gaps_um[-1]
            beyond = self._law(np.maximum(gap, farthest), radius_um) / self._law(
                farthest, radius_um
            )
            return factor * within * beyond
        return factor * assumed.soma_threshold_ua * self._law(gap, radius_um)

    def _law(self, gap_um: Floats, radius_um: Floats) -> Floats:
        """A disc's field falls as the square of its radius plus the gap."""
        return 1 + np.square((radius_um + gap_um) / self.physiology.spread_um)

    def _measured(self, name: str) -> Curves | None:
        table = self.physiology.activation_curves
        return table.content.get(name) if table else None
