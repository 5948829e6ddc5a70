"""Quick fits of simulated volunteers, and limits to give them."""

import numpy as np

from photopsia import fit
from photopsia.core.trains import STIMULUS

PLACE = ["x_deg", "y_deg"]
STIMULATOR = {
    "max_current_ua": 3000,
    "max_charge_nc": 300,
    "durations_us": "25,100,400",
    "max_pulses": 17,
    "frequencies_hz": [40, 160, 320],
}


def quick_fit(trials, **options):
    quick = {"targets": PLACE, "models": "gp", "folds": 2, "repeats": 1, "jobs": 1}
    return fit(trials, **quick | options)


def true_places(person, table):
    places = np.empty((len(table), 2))
    for contact in set(table.contact):
        own = (table.contact == contact).to_numpy()
        places[own] = person.position_deg(table[list(STIMULUS)].to_numpy(float)[own], contact)
    return places
