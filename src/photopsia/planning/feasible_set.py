"""The feasible set: a contact's stimuli that are both within its limits and likely to be seen."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.core.limits import Limits
from photopsia.fitting.models.fitted_model import FittedModel
from photopsia.fitting.threshold import Threshold
from photopsia.planning.envelope import SHARE_OF_PAINFUL, Envelope, Settings

_PROBING_CHANCE, _SURE_CHANCE = 0.6, 0.9
_TRAINS_TRIED = 8
# So that a train with a single allowed current can still be drawn.
_LEAST_WIDTH = 1e-3


@dataclass(frozen=True, eq=False)
class FeasibleSet:
    """`multiples` are the least and the greatest current, as multiples of each train's threshold.

    The greatest is a limit too: a current that was tested in one short pulse would be far more
    intense in a long train, even at a tested charge.
    """

    contact: str
    envelope: Envelope
    threshold: Threshold
    multiples: tuple[float, float]

    @classmethod
    def of_contacts(
        cls,
        model: FittedModel,
        contacts: Sequence[str],
        limits: Limits,
        beyond_tested: bool,
        probing: bool,
    ) -> dict[str, "FeasibleSet"]:
        """A drawing needs stimuli that are nearly sure to be seen. `probing` trials go fainter.

        Without a few unseen answers the threshold is never learned, and the map depends on it.
        """
        threshold, history, found = model.transformer.threshold, model.history, {}
        assert threshold is not None
        settings = Settings.of(history.stimuli.values)
        for contact in contacts:
            rows, own, exposure = (
                history.rows[contact],
                limits.on(contact),
                model.exposures[contact],
            )
            given = history.stimuli.values[rows]
            envelope = Envelope.tested(exposure, given, settings, own, beyond_tested)
            most = float(_multiples(exposure.trials, threshold, contact).max(initial=0))
            above, unseen = _multiples(given, threshold, contact), history.seen[rows] == 0
            if limit := own.max_thresholds:
                # Another volunteer's threshold must not set a dose, so the faintest report does.
                limit *= above[~unseen].min() if model.lacks_threshold else 1
                most = limit if beyond_tested else min(most, limit)
            most = min(most, painful_multiple(envelope, threshold, contact))
            least = _faintest(model, above[~unseen], above[unseen], probing)
            found[contact] = cls(contact, envelope, threshold, (least, float(most)))
        return found

    def at(self, trains: Floats, levels: Floats) -> tuple[Floats, Floats]:
        """Stimuli whose currents lie at `levels`, from 0 to 1, of each train's range of logarithms.

        Also that range's width, which is 0 where the stimulus is not allowed.
        """
        bounds = np.outer(self.multiples, self.threshold.current_ua(trains, self.contact))
        allowed = self.envelope.currents_ua(trains)
        low, high = np.maximum(bounds[0], allowed[0]), np.minimum(bounds[1], allowed[1])
        width = np.log(np.maximum(high / low, 1))
        current = self.envelope.settable(low * np.exp(width * levels), low, high)
        widths = np.where(np.isnan(current), 0, np.maximum(width, _LEAST_WIDTH))
        return np.column_stack([current, trains]), widths

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """Up to `count` different stimuli, evenly over the trains and the current's logarithm."""
        # The tested trains too, since narrow limits may admit hardly any other.
        trains = np.vstack(
            [
                self.envelope.trains(_TRAINS_TRIED * count, random),
                random.permutation(self.envelope.exposure.trials)[: count // _TRAINS_TRIED + 1, 1:],
            ]
        )
        stimuli, widths = self.at(trains, random.random(len(trains)))
        stimuli, widths = stimuli[widths > 0], widths[widths > 0]
        stimuli = stimuli[np.argsort(random.exponential(size=len(widths)) / widths)]
        return stimuli[np.sort(np.unique(stimuli, axis=0, return_index=True)[1])[:count]]


def _multiples(stimuli: Floats, threshold: Threshold, contact: str) -> Floats:
    return stimuli[:, 0] / threshold.current_ua(stimuli[:, 1:], contact)


def painful_multiple(envelope: Envelope, threshold: Threshold, contact: str) -> float:
    """The multiple of its threshold that no train may pass, as it comes near a painful trial's."""
    multiples = _multiples(envelope.exposure.painful, threshold, contact)
    return SHARE_OF_PAINFUL * float(multiples.min(initial=np.inf))


def _faintest(model: FittedModel, seen: Floats, unseen: Floats, probing: bool) -> float:
    """From the multiples of their thresholds that a contact's trials had."""
    assert model.transformer.threshold is not None
    if model.has_own_threshold:
        chance = _PROBING_CHANCE if probing else _SURE_CHANCE
        least = np.exp(logit(chance) / model.transformer.threshold.steepness)
    elif probing:
        least = seen.min()
    else:
        # The default curve may be far from this patient's, so only their own answers count.
        least = max(np.quantile(seen, 0.05), unseen.max(initial=0))
    return float(min(least, np.median(seen)))


def usable[Choices: Sized](
    choices: dict[str, Choices],
    notes: list[str],
    problem: str = "No stimulus within the limits is likely to be seen",
) -> dict[str, Choices]:
    """The contacts that have anything to choose from. The others get a note."""
    lacking = [contact for contact, own in choices.items() if not len(own)]
    if len(lacking) == len(choices):
        raise InputError(
            f"{problem}. Check the limits and their units, and any trials marked as painful."
        )
    if lacking:
        notes.append(f"{problem} on contact {', '.join(lacking)}, which is left out.")
    return {contact: own for contact, own in choices.items() if len(own)}
