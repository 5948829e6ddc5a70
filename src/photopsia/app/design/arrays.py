"""A design's array as the stages take it: placed on the retina, and as a device."""

import math

from photopsia.anatomy.losses import dead_electrodes
from photopsia.app.design.design import Design
from photopsia.common.errors import InputError
from photopsia.core.device import PHASE_US, Device
from photopsia.core.limits import Limits
from photopsia.devices.placement import Placement
from photopsia.tissue.activation import Excitability

# Rounding must not bring k up to its limit, so the charge stays a thousandth under it.
_K_MARGIN = -2 * math.log10(0.999)


def excitability_of(design: Design) -> Excitability:
    """Refuses an array that cannot lie where the design puts it."""
    if not (array := design.electrodes):
        raise InputError("This design has no array.")
    where = (design.centre_deg, design.observer.eye, array.rotation_deg, array.lift_um)
    placement = Placement.of(array.layout, *where)
    return Excitability(placement, array.array.content, design.physiology, array.axons)


def device_of(design: Design, seed: int, draw: int) -> Device:
    """Its usual trains are as fast as the pulse budget and the cells' rate cap allow together."""
    excitability = excitability_of(design)
    assert design.electrodes
    array, placement = design.electrodes, excitability.placement
    working = ~dead_electrodes(placement.layout.working, array.dead_electrode_share, seed, draw)
    seconds = design.observer.spike_window_ms / 1000
    shared_hz = array.pulse_budget_hz / max(working.sum(), 1)
    fastest_hz = min(shared_hz, array.rate_cap_hz - design.physiology.rest_hz, 1e6 / 2 / PHASE_US)
    return Device(
        placement.layout.names,
        x_deg=placement.serves_deg[:, 0],
        y_deg=placement.serves_deg[:, 1],
        area_mm2=placement.area_mm2,
        window=design.window,
        pitch_deg=placement.pitch_deg,
        threshold_ua=excitability.threshold_ua,
        working=working,
        limits=Limits(
            max_charge_density_uc_cm2=1000 * array.charge_limit_mc_cm2,
            max_shannon_k=max(array.max_shannon_k - _K_MARGIN, -5),
        ),
        frame_ms=design.observer.spike_window_ms,
        frequency_hz=max(int(fastest_hz * seconds + 1e-9), 1) / seconds,
        pulse_budget_hz=array.pulse_budget_hz,
        separates_polarity=array.polarity == "separate",
        name=str(array.array),
    )
