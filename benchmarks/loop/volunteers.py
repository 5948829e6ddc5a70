"""The volunteers, their true error, and paired means."""

import numpy as np
import pandas as pd
from scipy import stats

import photopsia
from photopsia.core.trains import STIMULUS
from photopsia.fitting.inputs import GroupedInputs
from photopsia.fitting.simulation import CONTACTS

# Every method was developed on seeds 1 to 20, so none of those is reported.
SEEDS = range(200, 220)
PLACE = ["x_deg", "y_deg"]
# What the volunteers' random trials obey.
STIMULATOR = {
    "min_current_ua": 1,
    "max_current_ua": 3000,
    "durations_us": (25, 50, 100, 200, 300, 400),
    "min_pulses": 1,
    "max_pulses": 17,
    "frequencies_hz": (40, 80, 160, 240, 320),
    "max_charge_nc": 300,
    "max_train_charge_nc": 17 * 300,
    "max_train_ms": 17 * 1000 / 40,
    "max_thresholds": 6,
}


def random_trials(person, count):
    """The first rows are always a sample with every contact in it alike."""
    return pd.DataFrame(person.trials(count))


def fitted(trials, **options):
    """The least validation, which the process for position does not depend on."""
    quick = {"targets": PLACE, "models": "gp", "folds": 2, "repeats": 1, "jobs": 1}
    return photopsia.fit(trials, **quick | options).model


def answers(person, suggested):
    """The trials that are run: each series of a search stops at the first that is seen."""
    asked = suggested.table
    values, contacts = asked[list(STIMULUS)].to_numpy(), asked.contact.to_numpy(str)
    table = pd.DataFrame(person.answers(values, contacts))
    if "series" in asked:
        return table[table.seen.groupby(asked.series).cumsum() == table.seen]
    return table


def true_places(person, stimuli):
    places = np.empty((len(stimuli), 2))
    for contact in np.unique(stimuli.groups):
        own = stimuli.groups == contact
        places[own] = person.position_deg(stimuli.values[own], contact)
    return places


class Examiner:
    """Squared error in deg², over fresh random stimuli weighted by their chance of being seen."""

    def __init__(self, person):
        random = np.random.default_rng(person.seed)
        values = np.vstack([person.stimuli(contact, 300, random) for contact in CONTACTS])
        self.stimuli = GroupedInputs(values, np.repeat(CONTACTS, 300))
        self.truth = true_places(person, self.stimuli)
        self.weights = person.threshold.chance_seen(values, self.stimuli.groups)

    def error(self, model, name="gp"):
        found = model.predict(self.stimuli, name)
        missed = np.column_stack([found[axis] for axis in PLACE]) - self.truth
        return np.average(np.square(missed).sum(axis=1), weights=self.weights)


def paired_ratio(ours, theirs):
    """The geometric mean of each volunteer's ratio, with its 95% interval."""
    logs = np.log(np.divide(ours, theirs))
    reach = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    return "{:.2f} ({:.2f} to {:.2f})".format(*np.exp(logs.mean() + np.array([0, -reach, reach])))
