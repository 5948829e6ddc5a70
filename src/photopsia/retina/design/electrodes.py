"""The optional parts of a design: an electrode array, and what is assumed of ganglion cells."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from photopsia.retina.design.fields import Named, Part, choice, number, source, switch

if TYPE_CHECKING:
    from photopsia.retina.design.layouts import Layout

_OWN = "the array's own"


@dataclass(frozen=True)
class Electrodes(Part):
    """An epiretinal array, and how it is driven.

    `array` is a device's name, a grid such as "8x12", a table, or a pulse2percept implant.
    """

    array: Any = source("argus-i, argus-ii, imie, stanford-512, ROWSxCOLUMNS or a CSV file")
    rotation_deg: float = number(0.0, -360, 360, "degrees", "its turn, anticlockwise in the field")
    lift_um: float = number(0.0, 0, 2000, "micrometres", "its height above the retina")
    pitch_um: float | None = number(None, 5, 5000, "micrometres", "its electrodes' spacing", _OWN)
    diameter_um: float | None = number(None, 2, 2000, "micrometres", "their diameter", _OWN)
    dead_electrode_share: float = number(0.0, 0, 1, "as a share", "electrodes that do not work")
    strategy: str = choice("optimised", "brightness", meaning="how pulses are chosen")
    axons: bool = switch("stimulation of passing axons")
    polarity: str = choice("mixed", "separate", meaning="whether ON and OFF cells fire together")
    pulse_budget_hz: float = number(20_000.0, 1, 1e6, "pulses a second", "from the whole array")
    rate_cap_hz: float = number(200.0, 10, 1e5, "spikes a second", "the most that a cell is driven")
    charge_limit_mc_cm2: float = number(1.0, 1e-3, 100, "mC/cm²", "charge density in a phase")
    # The default is common.charge.DAMAGING_K, whose module is too slow to import for --help.
    max_shannon_k: float = number(1.85, -5, 10, "without a unit", "Shannon's k stays under it")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.array, Named):
            from photopsia.retina.design.array_tables import given_array

            object.__setattr__(self, "array", given_array(self.array))

    @property
    def layout(self) -> "Layout":
        """The electrodes, at this pitch and diameter."""
        return self.array.content.resized(self.pitch_um, self.diameter_um)


@dataclass(frozen=True)
class Physiology(Part):
    """The assumed constants of ganglion cells, and of their activation by current.

    docs/ganglion-cells.md describes them. `activation_curves` is a table of measurements that
    replaces the thresholds, the spread and the slopes.
    """

    rest_hz: float = number(10.0, 0.1, 50, "spikes a second", "the resting rate")
    peak_hz: float = number(200.0, 60, 2000, "spikes a second", "the most that light evokes")
    midget_gain_hz: float = number(75.0, 5, 2000, "spikes a second", "ON midgets, at unit contrast")
    parasol_gain_hz: float = number(300.0, 5, 5000, "spikes a second", "ON parasols, likewise")
    off_gain_ratio: float = number(2.0, 0.1, 10, "as a ratio", "OFF cells' gain over ON cells'")
    surround_weight: float = number(
        0.466, 0, 0.8, "as a share", "surround over centre, at the fovea"
    )
    soma_threshold_ua: float = number(
        1.0, 0.01, 1000, "microamperes", "of a soma on a point source"
    )
    axon_threshold_ratio: float = number(1.5, 0.1, 100, "as a ratio", "an axon's over a soma's")
    spread_um: float = number(25.0, 2, 500, "micrometres", "the distance that doubles a threshold")
    threshold_scatter: float = number(0.3, 0, 1, "in natural logs", "deviation between cells")
    calibration_error: float = number(
        0.0, 0, 1, "in natural logs", "the stimulator's error in them"
    )
    soma_slope: float = number(10.0, 2, 100, "as a power", "steepness of a soma's activation")
    axon_slope: float = number(20.0, 2, 100, "as a power", "steepness of an axon's activation")
    activation_curves: Any = source("a table of measured activation curves")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.activation_curves, Named | None):
            from photopsia.retina.design.curve_tables import read_curves

            object.__setattr__(self, "activation_curves", read_curves(self.activation_curves))
