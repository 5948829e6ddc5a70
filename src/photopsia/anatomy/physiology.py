"""What is assumed of ganglion cells, and of their activation by current."""

from dataclasses import dataclass
from typing import Any

from photopsia.common.settings import Named, Needs, Part, number, source

SITES = ("soma", "axon")


@dataclass(frozen=True)
class Physiology(Part):
    """The assumed constants of ganglion cells, and of their activation by current.

    docs/ganglion-cells.md describes them. `activation_curves` is a table of measurements that
    replaces the thresholds, the spread and the slopes.
    """

    rest_hz: float = number(
        10.0, 0.1, 50, "spikes a second", "the resting rate", needs=Needs.GANGLION
    )
    peak_hz: float = number(
        200.0, 60, 2000, "spikes a second", "the most that light evokes", needs=Needs.GANGLION
    )
    midget_gain_hz: float = number(
        75.0, 5, 2000, "spikes a second", "ON midgets, at unit contrast", needs=Needs.GANGLION
    )
    parasol_gain_hz: float = number(
        300.0, 5, 5000, "spikes a second", "ON parasols, likewise", needs=Needs.GANGLION
    )
    off_gain_ratio: float = number(
        2.0, 0.1, 10, "as a ratio", "OFF cells' gain over ON cells'", needs=Needs.GANGLION
    )
    surround_weight: float = number(
        0.466, 0, 0.8, "as a share", "surround over centre, at the fovea", needs=Needs.GANGLION
    )
    soma_threshold_ua: float = number(
        1.0, 0.01, 1000, "microamperes", "of a soma on a point source", needs=Needs.ARRAY
    )
    axon_threshold_ratio: float = number(
        1.5, 0.1, 100, "as a ratio", "an axon's over a soma's", needs=Needs.STIMULATED_GANGLION
    )
    spread_um: float = number(
        25.0, 2, 500, "micrometres", "the distance that doubles a threshold", needs=Needs.ARRAY
    )
    threshold_scatter: float = number(
        0.3, 0, 1, "in natural logs", "deviation between cells", needs=Needs.STIMULATED_GANGLION
    )
    calibration_error: float = number(
        0.0,
        0,
        1,
        "in natural logs",
        "the stimulator's error in them",
        needs=Needs.STIMULATED_GANGLION,
    )
    soma_slope: float = number(
        10.0,
        2,
        100,
        "as a power",
        "steepness of a soma's activation",
        needs=Needs.STIMULATED_GANGLION,
    )
    axon_slope: float = number(
        20.0,
        2,
        100,
        "as a power",
        "steepness of an axon's activation",
        needs=Needs.STIMULATED_GANGLION,
    )
    activation_curves: Any = source("a table of measured activation curves", needs=Needs.ARRAY)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.activation_curves, Named | None):
            from photopsia.anatomy.activation_curves import read_curves

            object.__setattr__(self, "activation_curves", read_curves(self.activation_curves))
