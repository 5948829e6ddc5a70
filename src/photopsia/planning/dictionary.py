"""The phosphenes that a patient can be shown: for each place, the best stimulus that reaches it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.seeds import Stream, generator
from photopsia.core.limits import Limits
from photopsia.core.trains import Stimuli, train_ms
from photopsia.fitting.models.catalogue import DEFAULT, MODELS
from photopsia.fitting.models.patient_model import PatientModel
from photopsia.fitting.models.updating import map_of, with_maps
from photopsia.fitting.regressors.gaussian import doubt
from photopsia.fitting.trials import POSITION
from photopsia.planning.envelope import Envelope
from photopsia.planning.repertoire import Repertoire, usable

GAP_MS = 100.0
"""The assumed rest after each train: two and a half of the paper's 39 ms of summation."""
ASSUMED_AREA_DEG2 = 12.0

_CANDIDATES = 1500
_CELL_DEG = 2.0
_MAX_PHOSPHENES = 400
_AREA_RANGE_DEG2 = (0.5, 500.0)


@dataclass(frozen=True, eq=False)
class Dictionary:
    """`places_deg` and `doubts_deg` are (phosphenes, 2): each one's x and y, and their deviations.

    A slot is the time from the start of a train to the earliest start of the next.
    """

    model: PatientModel = field(repr=False)
    envelopes: Mapping[str, Envelope] = field(repr=False)
    stimuli: Stimuli = field(repr=False)
    places_deg: Floats = field(repr=False)
    doubts_deg: Floats = field(repr=False)
    areas_deg2: Floats = field(repr=False)
    chances: Floats = field(repr=False)
    slots_ms: Floats = field(repr=False)
    settings: Mapping[str, object]
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.stimuli)

    @property
    def sizes_deg(self) -> Floats:
        """The deviation of a Gaussian spot that is half as bright at the edge of each area."""
        return np.sqrt(self.areas_deg2 / (2 * np.pi * np.log(2)))

    @property
    def spreads_deg(self) -> Floats:
        """(phosphenes, 2) deviations of where the light is expected: its size and its doubt."""
        return np.hypot(self.sizes_deg[:, None], self.doubts_deg)


def build_dictionary(
    model: PatientModel,
    contacts: Sequence[str],
    limits: Limits,
    beyond_tested: bool,
    gap_ms: float,
    seed: int,
) -> Dictionary:
    """Of the stimuli that land in one cell of the field, the quickest and surest is kept."""
    mapped, notes, random = with_maps(model), model.lone_notes(), generator(seed, Stream.CANDIDATES)
    repertoires = Repertoire.of_contacts(mapped, contacts, limits, beyond_tested, probing=False)
    pools = usable({n: one.draw(_CANDIDATES, random) for n, one in repertoires.items()}, notes)
    groups = np.repeat(list(pools), [len(pool) for pool in pools.values()])
    stimuli = Stimuli(np.vstack(list(pools.values())), groups)
    x = mapped.encoding.matrix(MODELS[DEFAULT].view, stimuli)
    places = np.vstack([map_of(mapped, name).mean(x[groups == name]) for name in pools])
    doubts = np.vstack([doubt(map_of(mapped, name), x[groups == name]) for name in pools])
    chances = mapped.chance_seen(stimuli)
    # Whole milliseconds, so that no rounding of a start can make two trains touch.
    slots = np.ceil(train_ms(stimuli.values) + gap_ms)

    cost = slots / chances * np.hypot(doubts, _CELL_DEG).prod(axis=1)
    order, cell_deg = cost.argsort(kind="stable"), _CELL_DEG
    while len(first := _first_in_each_cell(places[order], cell_deg)) > _MAX_PHOSPHENES:
        cell_deg *= 1.2
    kept = np.sort(order[first])
    areas = model.predict(stimuli[kept]).get("area_deg2", np.full(len(kept), ASSUMED_AREA_DEG2))
    if mapped is model and model.recommended[POSITION] == "mean":
        notes.append("In the fit, position did not follow the stimulus, so expect a poor drawing.")
    return Dictionary(
        model,
        {name: repertoires[name].envelope for name in pools},
        stimuli[kept],
        places[kept],
        doubts[kept],
        np.clip(np.nan_to_num(areas, nan=ASSUMED_AREA_DEG2), *_AREA_RANGE_DEG2),
        chances[kept],
        slots[kept],
        {
            **asdict(limits),
            "beyond_tested": bool(beyond_tested),
            "contacts": list(contacts),
            "gap_ms": gap_ms,
            "seed": seed,
        },
        tuple(notes),
    )


def _first_in_each_cell(places: Floats, cell_deg: float) -> np.ndarray:
    return np.unique(np.floor(places / cell_deg), axis=0, return_index=True)[1]
