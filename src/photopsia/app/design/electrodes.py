"""The optional part of a design: an electrode array, and how it is driven."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from photopsia.common.own_stages import StageKind
from photopsia.common.settings import (
    Named,
    Needs,
    OpenChoice,
    Part,
    choice,
    number,
    source,
    stage,
    switch,
)

if TYPE_CHECKING:
    from photopsia.devices.layouts import Layout

_OWN = "the array's own"
_NAMES = (OpenChoice("optimised"), "brightness", "amplitude")
ENCODERS = StageKind("strategy", "encoders", _NAMES, ("encode",), function=True)


@dataclass(frozen=True)
class Electrodes(Part):
    """An epiretinal array, and how it is driven.

    `array` is a device's name, a grid such as "8x12", a table, or a pulse2percept implant.
    """

    array: Any = source(
        "argus-i, argus-ii, imie, stanford-512, ROWSxCOLUMNS or a CSV file", needs=Needs.ARRAY
    )
    rotation_deg: float = number(
        0.0, -360, 360, "degrees", "its turn, anticlockwise in the field", needs=Needs.ARRAY
    )
    lift_um: float = number(
        0.0, 0, 2000, "micrometres", "its height above the retina", needs=Needs.ARRAY
    )
    pitch_um: float | None = number(
        None, 5, 5000, "micrometres", "its electrodes' spacing", _OWN, needs=Needs.ARRAY
    )
    diameter_um: float | None = number(
        None, 2, 2000, "micrometres", "their diameter", _OWN, needs=Needs.ARRAY
    )
    dead_electrode_share: float = number(
        0.0, 0, 1, "as a share", "electrodes that do not work", needs=Needs.ARRAY
    )
    strategy: str = stage(ENCODERS, "the encoder, which chooses the pulses", needs=Needs.ARRAY)
    axons: bool = switch("stimulation of passing axons", needs=Needs.STIMULATED_GANGLION)
    polarity: str = choice(
        "mixed",
        "separate",
        meaning="whether ON and OFF cells fire together",
        needs=Needs.STIMULATED_GANGLION,
    )
    pulse_budget_hz: float = number(
        20_000.0, 1, 1e6, "pulses a second", "from the whole array", needs=Needs.ARRAY
    )
    rate_cap_hz: float = number(
        200.0,
        10,
        1e5,
        "spikes a second",
        "the most that a cell is driven",
        needs=Needs.STIMULATED_GANGLION,
    )
    charge_limit_mc_cm2: float = number(
        1.0, 1e-3, 100, "mC/cm²", "charge density in a phase", needs=Needs.ARRAY
    )
    # The default is core.charge.DAMAGING_K, whose module is too slow to import for --help.
    max_shannon_k: float = number(
        1.85, -5, 10, "without a unit", "Shannon's k stays under it", needs=Needs.ARRAY
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.array, Named):
            from photopsia.devices.array_tables import given_array

            object.__setattr__(self, "array", given_array(self.array))

    @property
    def layout(self) -> "Layout":
        """The electrodes, at this pitch and diameter."""
        return self.array.content.resized(self.pitch_um, self.diameter_um)
