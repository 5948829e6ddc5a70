"""An array, its pulses and its percept as pulse2percept's objects."""

from typing import Any

import numpy as np

from photopsia.common.arrays import Floats, Grey
from photopsia.common.errors import check_extra
from photopsia.retina.implant.curves import PHASE_US
from photopsia.retina.implant.prosthesis import Prosthesis

# pulse2percept joins samples by straight lines, so each edge of a pulse takes this long.
_EDGE_MS = 0.002


def exported(prosthesis: Prosthesis, counts: Floats, percept: Grey) -> tuple[Any, Any, Any]:
    """The implant, placed from the fovea; the stimulus; and the percept, from 0 to 1."""
    check_extra("pulse2percept", "pulse2percept", "Exporting")
    from pulse2percept import implants, percepts, topography

    placement, design = prosthesis.activation.placement, prosthesis.design
    # Its y runs up the retina, which is down the visual field.
    discs = np.c_[placement.places_um * (1, -1), placement.height_um, placement.radius_um].tolist()
    named = zip(placement.layout.names, discs, strict=True)
    array = implants.ElectrodeArray({name: implants.DiskElectrode(*disc) for name, disc in named})
    step = design.display.pixel_deg
    sides = zip(design.centre_deg, design.window_shape[::-1], strict=True)
    ranges = [(at - step * (count - 1) / 2, at + step * (count - 1) / 2) for at, count in sides]
    return (
        implants.retina.RetinalImplant(array, eye=placement.eye),
        _stimulus(prosthesis, counts),
        percepts.Percept(percept[..., None] / 255, space=topography.Grid2D(*ranges, step=step)),
    )


def _stimulus(prosthesis: Prosthesis, counts: Floats) -> Any:
    """Cathodic-first pulses, spread evenly over the spike window on each electrode."""
    from pulse2percept.stimuli import Stimulus

    pulses, slots = prosthesis.activation.pulses, prosthesis.caps.on_electrode
    names = prosthesis.activation.placement.layout.names
    currents = np.zeros((len(names), slots), np.float32)
    for number, row in enumerate(currents):
        mine = pulses.electrode == number
        given = pulses.current_ua[mine].repeat(counts[mine].astype(int))
        row[np.arange(len(given)) * slots // max(len(given), 1)] = given
    phase_ms = PHASE_US / 1000
    within = (0, _EDGE_MS, phase_ms - _EDGE_MS, phase_ms + _EDGE_MS, 2 * phase_ms - _EDGE_MS)
    times = (2 * phase_ms * np.arange(slots)[:, None] + within).ravel()
    waves = (currents[..., None] * np.array((0, -1, -1, 1, 1), np.float32)).reshape(len(names), -1)
    ended = np.pad(waves, ((0, 0), (0, 1)))
    return Stimulus(ended, electrodes=list(names), time=np.append(times, 2 * phase_ms * slots))
