"""The phosphenes that a patient can be shown: for each place, the best stimulus that reaches it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.seeds import Stream, generator
from photopsia.core.limits import Limits
from photopsia.core.trains import train_ms
from photopsia.fitting.inputs import GroupedInputs
from photopsia.fitting.models.catalogue import DEFAULT, MODELS
from photopsia.fitting.models.fitted_model import FittedModel, lone_notes
from photopsia.fitting.models.prediction import chance_seen, predictions
from photopsia.fitting.models.updating import map_of, with_maps
from photopsia.fitting.regressors.gaussian import posterior_sd
from photopsia.fitting.trials import POSITION
from photopsia.planning.envelope import Envelope
from photopsia.planning.feasible_set import FeasibleSet, usable

GAP_MS = 100.0
"""The assumed rest after each train: two and a half of the threshold's 39 ms of summation."""
ASSUMED_AREA_DEG2 = 12.0

_CANDIDATES = 1500
_CELL_DEG = 2.0
_MAX_PHOSPHENES = 400
_AREA_RANGE_DEG2 = (0.5, 500.0)


@dataclass(frozen=True, eq=False, repr=False)
class Dictionary:
    """`places_deg` and `posterior_sd_deg` are (phosphenes, 2): x and y, and their uncertainty.

    A slot is the time from the start of a train to the earliest start of the next.
    """

    model: FittedModel
    envelopes: Mapping[str, Envelope]
    stimuli: GroupedInputs
    places_deg: Floats
    posterior_sd_deg: Floats
    areas_deg2: Floats
    seen_probabilities: Floats
    slots_ms: Floats
    settings: Mapping[str, object]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Dictionary of {len(self):,} phosphenes for {self.model.title}>"

    def __len__(self) -> int:
        return len(self.stimuli)

    @property
    def sizes_deg(self) -> Floats:
        """The deviation of a Gaussian spot that is half as bright at the edge of each area."""
        return np.sqrt(self.areas_deg2 / (2 * np.pi * np.log(2)))

    @property
    def spreads_deg(self) -> Floats:
        """(phosphenes, 2) deviations of the expected light, from its size and its posterior SD."""
        return np.hypot(self.sizes_deg[:, None], self.posterior_sd_deg)


def build_dictionary(
    model: FittedModel,
    contacts: Sequence[str],
    limits: Limits,
    beyond_tested: bool,
    gap_ms: float,
    seed: int,
) -> Dictionary:
    """Of the stimuli that land in one cell of the field, the quickest and surest is kept."""
    mapped, notes, random = with_maps(model), lone_notes(model), generator(seed, Stream.CANDIDATES)
    feasible = FeasibleSet.of_contacts(mapped, contacts, limits, beyond_tested, probing=False)
    pools = usable({n: one.draw(_CANDIDATES, random) for n, one in feasible.items()}, notes)
    groups = np.repeat(list(pools), [len(pool) for pool in pools.values()])
    stimuli = GroupedInputs(np.vstack(list(pools.values())), groups)
    x = mapped.transformer.matrix(MODELS[DEFAULT].view, stimuli)
    places = np.vstack([map_of(mapped, name).mean(x[groups == name]) for name in pools])
    deviations = np.vstack(
        [posterior_sd(map_of(mapped, name), x[groups == name]) for name in pools]
    )
    seen_probabilities = chance_seen(mapped, stimuli)
    # Whole milliseconds, so that no rounding of a start can make two trains touch.
    slots = np.ceil(train_ms(stimuli.values) + gap_ms)

    cost = slots / seen_probabilities * np.hypot(deviations, _CELL_DEG).prod(axis=1)
    order, cell_deg = cost.argsort(kind="stable"), _CELL_DEG
    while len(first := _first_in_each_cell(places[order], cell_deg)) > _MAX_PHOSPHENES:
        cell_deg *= 1.2
    kept = np.sort(order[first])
    areas = predictions(model, stimuli[kept]).get(
        "area_deg2", np.full(len(kept), ASSUMED_AREA_DEG2)
    )
    if mapped is model and model.recommended[POSITION] == "mean":
        notes.append("In the fit, position did not follow the stimulus, so expect a poor drawing.")
    return Dictionary(
        model,
        {name: feasible[name].envelope for name in pools},
        stimuli[kept],
        places[kept],
        deviations[kept],
        np.clip(np.nan_to_num(areas, nan=ASSUMED_AREA_DEG2), *_AREA_RANGE_DEG2),
        seen_probabilities[kept],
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
