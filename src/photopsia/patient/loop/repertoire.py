"""The stimuli on a contact that are both within its limits and likely to be seen."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import logit

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.patient.loop.limits import Envelope, Limits
from photopsia.patient.models.patient_model import PatientModel
from photopsia.patient.threshold import Threshold

_PROBING_CHANCE, _SURE_CHANCE = 0.6, 0.9
_TRAINS_TRIED = 8
# So that a train with a single allowed current can still be drawn.
_LEAST_WIDTH = 1e-3


@dataclass(frozen=True, eq=False)
class Repertoire:
    """`multiples` are the least and the greatest current, as multiples of each train's threshold.

    The greatest is a limit too: a current that was tested in one short pulse would be far more
    intense in a long train, even at a tested charge.
    """

    contact: str
    envelope: Envelope
    threshold: Threshold
    multiples: tuple[float, float]
    tested: Floats = field(default_factory=lambda: np.empty((0, 4)))

    @classmethod
    def of(cls, model: PatientModel, contact: str, limits: Limits, probing: bool) -> "Repertoire":
        """A drawing needs stimuli that are nearly sure to be seen. `probing` trials go fainter.

        Without a few unseen answers the threshold is never learned, and the map depends on it.
        """
        threshold, stimuli = model.encoding.threshold, model.history.stimuli
        assert threshold is not None
        own = stimuli.groups == contact
        tested, unseen = stimuli.values[own], model.history.seen[own] == 0
        above = tested[:, 0] / threshold.current_ua(tested[:, 1:], contact)
        if model.has_own_threshold:
            least = np.exp(
                logit(_PROBING_CHANCE if probing else _SURE_CHANCE) / threshold.steepness
            )
        elif probing:
            least = above[~unseen].min()
        else:
            # The paper's curve may be far from this patient's, so only their own answers count.
            least = max(np.quantile(above[~unseen], 0.05), above[unseen].max(initial=0))
        least = min(least, np.median(above[~unseen]))
        envelope = Envelope.tested(tested, stimuli.values).under(limits)
        most = limits.max_thresholds or above.max()
        return cls(contact, envelope, threshold, (float(least), float(most)), tested)

    def at(self, trains: Floats, levels: Floats) -> tuple[Floats, Floats]:
        """Stimuli whose currents lie at `levels`, from 0 to 1, of each train's range of logarithms.

        Also that range's width, which is 0 where the stimulus is not allowed.
        """
        bounds = np.outer(self.multiples, self.threshold.current_ua(trains, self.contact))
        allowed = self.envelope.currents_ua(trains)
        low, high = np.maximum(bounds[0], allowed[0]), np.minimum(bounds[1], allowed[1])
        current = self.envelope.settable(low * (high / low) ** levels, low, high)
        stimuli = np.column_stack([current, trains])
        width = np.maximum(np.log(high / low), _LEAST_WIDTH)
        return stimuli, np.where(self.envelope.admits(stimuli), width, 0)

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """Up to `count` different stimuli, evenly over the trains and the current's logarithm."""
        # The tested trains too, since narrow limits may admit hardly any other.
        trains = np.vstack(
            [
                self.envelope.trains(_TRAINS_TRIED * count, random),
                random.permutation(self.tested)[: count // _TRAINS_TRIED + 1, 1:],
            ]
        )
        stimuli, widths = self.at(trains, random.random(len(trains)))
        stimuli, widths = stimuli[widths > 0], widths[widths > 0]
        stimuli = stimuli[np.argsort(random.exponential(size=len(widths)) / widths)]
        return stimuli[np.sort(np.unique(stimuli, axis=0, return_index=True)[1])[:count]]


def usable(stimuli: dict[str, Floats], notes: list[str], remedy: str = "") -> dict[str, Floats]:
    """The contacts that have any stimulus. The others get a note."""
    lacking = [contact for contact, values in stimuli.items() if not len(values)]
    problem = "No stimulus within the limits is likely to be seen"
    if len(lacking) == len(stimuli):
        raise InputError(f"{problem}. Check the limits and their units{remedy}.")
    if lacking:
        notes.append(f"{problem} on contact {', '.join(lacking)}, which is left out.")
    return {contact: values for contact, values in stimuli.items() if len(values)}
