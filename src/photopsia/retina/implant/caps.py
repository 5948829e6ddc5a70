"""What a stimulator may not exceed."""

from dataclasses import dataclass

from photopsia.retina.design import Design
from photopsia.retina.implant.curves import PHASE_US


@dataclass(frozen=True)
class Caps:
    """The most in one spike window: pulses in all, pulses on an electrode, and a cell's spikes."""

    pulses: int
    on_electrode: int
    evoked: float

    @classmethod
    def of(cls, design: Design) -> "Caps":
        """The rate cap includes the resting rate. An electrode's own pulses must not overlap."""
        assert design.electrodes
        seconds, electrodes = design.observer.spike_window_ms / 1000, design.electrodes
        return cls(
            int(electrodes.pulse_budget_hz * seconds + 1e-9),
            int(seconds * 1e6 / (2 * PHASE_US) + 1e-9),
            max(electrodes.rate_cap_hz - design.physiology.rest_hz, 0) * seconds,
        )
