"""Which trials to run next: the first ones, and then those that teach the model most."""

from collections.abc import Sequence

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.common.seeds import Stream, generator
from photopsia.patient.loop.limits import Envelope, Limits
from photopsia.patient.loop.repertoire import Repertoire, usable
from photopsia.patient.models.catalogue import DEFAULT, MODELS
from photopsia.patient.models.patient_model import PatientModel
from photopsia.patient.models.updating import map_of
from photopsia.patient.regressors.family import Fitted
from photopsia.patient.regressors.gaussian import Kernel
from photopsia.patient.stimuli import Stimuli
from photopsia.patient.threshold import Threshold

_CANDIDATES = 400
# A fitted kernel is too sure of what does not matter, so plans also allow for a faint map that
# varies slowly with the four logarithms, and quickly with P and log(P·S).
_UNFORESEEN = Kernel(0.15, 0, 0, np.array([0.3, 0.3, 0.3, 0.3, 2, 2]))
# First trials run over these multiples of the expected threshold. Both are assumed.
_FIRST_MULTIPLES = (0.6, 6.0)
# Also assumed. A short ladder ends lower, so that an untested nerve meets no leap.
_STEEPEST_RISE = 1.25
_FIRST_TRAINS_TRIED = 4000
_NEEDED_FIRST = ("max_current_ua", "max_charge_nc", "durations_us", "max_pulses")

Plan = tuple[Stimuli, dict[str, Envelope]]


def first_trials(
    threshold: Threshold,
    contacts: Sequence[str],
    count: int,
    limits: Limits,
    seed: int,
    notes: list[str],
) -> Plan:
    """Varied trains whose currents rise from below threshold, with the contacts in turn."""
    needed = _NEEDED_FIRST + ("frequencies_hz",) * (limits.max_pulses != 1)
    if missing := [name for name in needed if getattr(limits, name) is None]:
        options = ", ".join(f"--{name.replace('_', '-')}" for name in missing)
        raise InputError(
            f"Without a model nothing has been tested yet, so the limits must be yours. Give "
            f"{options} (in Python, {missing[0]}=...), or give the folder that fit wrote."
        )
    envelope, random = Envelope.untested().under(limits), generator(seed, Stream.CANDIDATES)
    multiples = (_FIRST_MULTIPLES[0], limits.max_thresholds or _FIRST_MULTIPLES[1])
    trains = envelope.trains(_FIRST_TRAINS_TRIED, random)
    repertoires = {name: Repertoire(name, envelope, threshold, multiples) for name in contacts}
    strongest = {}
    for contact, repertoire in repertoires.items():
        stimuli, widths = repertoire.at(trains, np.ones(len(trains)))
        visible = stimuli[:, 0] >= threshold.current_ua(trains, contact)
        strongest[contact] = stimuli[(widths > 0) & visible]
    strongest = usable(strongest, notes, ", or give measured thresholds")
    steps = _shares(count, len(strongest))
    ladders = [
        _ladder(repertoires[contact], top, own, random)
        for (contact, top), own in zip(strongest.items(), steps, strict=True)
    ]
    turn = np.concatenate([np.arange(own) + random.random(own) for own in steps])
    stimuli_in_turn = Stimuli(np.vstack(ladders), np.repeat(list(strongest), steps))[turn.argsort()]
    return stimuli_in_turn, dict.fromkeys(strongest, envelope)


def _ladder(
    repertoire: Repertoire, strongest: Floats, steps: int, random: np.random.Generator
) -> Floats:
    """Each step takes, of the trains that can come nearest to its multiple, the one least used."""
    trains = strongest[:, 1:]
    threshold = repertoire.threshold.current_ua(trains, repertoire.contact)
    weakest = repertoire.at(trains, np.zeros(len(trains)))[0][:, 0]
    low, high = np.log(weakest / threshold), np.log(strongest[:, 0] / threshold)
    places = np.log(trains) / np.maximum(np.ptp(np.log(trains), axis=0), 1e-9)
    crowding, chosen, levels = 1e-6 * random.random(len(trains)), [], []
    top = min(high.max(), low.min() + (steps - 1) * np.log(_STEEPEST_RISE))
    for wanted in np.linspace(low.min(), top, steps):
        miss = np.abs(np.clip(wanted, low, high) - wanted)
        at = np.where(miss <= miss.min() + 0.05, crowding, np.inf).argmin()
        crowding += np.exp(-8 * np.square(places - places[at]).sum(axis=1))
        chosen.append(at)
        levels.append(np.clip((wanted - low[at]) / max(high[at] - low[at], 1e-9), 0, 1))
    stimuli, _ = repertoire.at(trains[chosen], np.array(levels))
    return stimuli[np.argsort(stimuli[:, 0] / threshold[chosen], kind="stable")]


def next_trials(
    model: PatientModel,
    contacts: Sequence[str],
    count: int,
    limits: Limits,
    seed: int,
    notes: list[str],
) -> Plan:
    """The batch that most lowers the variance of position over all that may be proposed."""
    # Keyed by the number of trials too, so that each batch draws from fresh candidates.
    random = generator(seed, Stream.CANDIDATES, len(model.history.stimuli))
    repertoires = {name: Repertoire.of(model, name, limits, probing=True) for name in contacts}
    size = max(_CANDIDATES, int(1.2 * count / len(contacts)))
    pools = usable({name: one.draw(size, random) for name, one in repertoires.items()}, notes)
    # The contacts with the fewest positions so far are served first.
    names = sorted(pools, key=lambda name: len(model.history.placed(name)))
    steps, batches = _shares(count, len(names)), []
    for name, own in zip(names, steps, strict=True):
        pool = Stimuli(pools[name], np.full(len(pools[name]), name))
        x = model.encoding.matrix(MODELS[DEFAULT].view, pool)
        batches.append(
            pool.values[_most_telling(map_of(model, name), x, model.chance_seen(pool), own)]
        )
    batch = Stimuli(np.vstack(batches), np.repeat(names, steps))
    return batch[random.permutation(count)], {name: repertoires[name].envelope for name in names}


def _most_telling(fitted: Fitted, x: Floats, chance: Floats, count: int) -> list[int]:
    """Greedy choice of rows. Each is conditioned on before the next, which keeps a batch varied."""
    state, x = fitted.state, fitted.scaled(x)
    kernel = Kernel.of(state["log_constants"])
    both, new = np.vstack([x, state["anchors"]]), len(x)
    prior = kernel.between(both, both) + _UNFORESEEN.between(both, both)
    among = prior[new:, new:] + np.diag(kernel.noise * state["inflation"])
    covariance = prior[:new, :new] - prior[:new, new:] @ np.linalg.solve(among, prior[new:, :new])
    chosen, uses = [], np.zeros(len(x))
    for _ in range(count):
        total = covariance.diagonal() + kernel.noise
        gain = chance * np.einsum("ij,ij->i", covariance, covariance) / total
        at = int(np.where(uses == uses.min(), gain, -np.inf).argmax())
        covariance -= np.outer(covariance[at], chance[at] * covariance[at] / total[at])
        uses[at] += 1
        chosen.append(at)
    return chosen


def _shares(count: int, parts: int) -> list[int]:
    return [count // parts + (at < count % parts) for at in range(parts)]
