"""Measured activation curves, which may replace the assumed law."""

from dataclasses import dataclass

from photopsia.common.arrays import Floats

SITES = ("soma", "axon")


@dataclass(frozen=True, eq=False)
class Curves:
    """One site's measured thresholds, by the gap from the electrode, and its curves' steepness."""

    gaps_um: Floats
    thresholds_ua: Floats
    slope: float
