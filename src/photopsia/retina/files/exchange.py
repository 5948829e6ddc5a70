"""An array, its pulses and its percept as pulse2percept's objects."""

from itertools import compress
from typing import Any

import numpy as np

from photopsia.common.arrays import Floats, Grey, Integers
from photopsia.common.errors import check_extra
from photopsia.retina.implant.curves import PHASE_US
from photopsia.retina.implant.prosthesis import Prosthesis

# pulse2percept joins samples by straight lines, so each edge of a pulse takes this long.
_EDGE_MS = 0.002
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def exported(prosthesis: Prosthesis, counts: Floats, percept: Grey) -> tuple[Any, Any, Any]:
    """The implant, placed from the fovea; the stimulus; and the percept, from 0 to 1."""
    check_extra("pulse2percept", "pulse2percept", "Exporting")
    from pulse2percept import implants, percepts, topography

    placement, design = prosthesis.activation.placement, prosthesis.design
    # Its y runs up the retina, which is down the visual field.
    discs = np.c_[placement.places_um * (1, -1), placement.height_um, placement.radius_um].tolist()
    named = zip(placement.layout.names, discs, strict=True)
    array = implants.ElectrodeArray({name: implants.DiskElectrode(*disc) for name, disc in named})
    array.deactivate(list(compress(placement.layout.names, ~prosthesis.working)))
    thresholds = zip(
        placement.layout.names, prosthesis.activation.threshold_ua.tolist(), strict=True
    )
    measured = dict(compress(thresholds, np.isfinite(placement.layout.threshold_ua)))
    step = design.display.pixel_deg
    sides = zip(design.centre_deg, design.window_shape[::-1], strict=True)
    ranges = [(at - step * (count - 1) / 2, at + step * (count - 1) / 2) for at, count in sides]
    return (
        implants.retina.RetinalImplant(array, eye=placement.eye, thresholds=measured),
        _stimulus(prosthesis, counts),
        percepts.Percept(percept[..., None] / 255, space=topography.Grid2D(*ranges, step=step)),
    )


def _stimulus(prosthesis: Prosthesis, counts: Floats) -> Any:
    """Cathodic-first pulses, which take turns over the spike window."""
    from pulse2percept.stimuli import Stimulus

    pulses, placement = prosthesis.activation.pulses, prosthesis.activation.placement
    names, slots = placement.layout.names, prosthesis.caps.on_electrode
    given = np.arange(len(pulses)).repeat(counts.astype(int))
    electrode = pulses.electrode[given]
    currents = np.zeros((len(names), slots), np.float32)
    currents[electrode, _turns(electrode, placement.places_um, slots)] = pulses.current_ua[given]
    phase_ms = PHASE_US / 1000
    within = (0, _EDGE_MS, phase_ms - _EDGE_MS, phase_ms + _EDGE_MS, 2 * phase_ms - _EDGE_MS)
    times = (2 * phase_ms * np.arange(slots)[:, None] + within).ravel()
    waves = (currents[..., None] * np.array((0, -1, -1, 1, 1), np.float32)).reshape(len(names), -1)
    ended = np.pad(waves, ((0, 0), (0, 1)))
    return Stimulus(ended, electrodes=list(names), time=np.append(times, 2 * phase_ms * slots))


def _turns(electrode: Integers, places_um: Floats, slots: int) -> Integers:
    """A time slot for each pulse, given its electrode.

    The pulses queue along the array's length, and are dealt to the slots in golden-ratio order,
    which spreads any run of them over the window. Only pulses a whole round apart share a slot.
    """
    along = places_um[electrode, np.ptp(places_um, axis=0).argmax()]
    place_in_queue = np.lexsort((electrode, along)).argsort()
    return (np.arange(slots) * _GOLDEN_RATIO % 1).argsort().argsort()[place_in_queue % slots]
