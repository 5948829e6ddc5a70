"""A new patient's search and first trials, on volunteers whose thresholds are not the paper's."""

from dataclasses import replace

import numpy as np
import pandas as pd

import photopsia
from benchmarks.loop.volunteers import STIMULATOR, answers, fitted
from benchmarks.measuring import print_table
from photopsia.core.trains import STIMULUS
from photopsia.fitting.simulation import MECHANISMS

SEEDS = range(400, 500)
SCALES = (0.1, 1, 3)
HIGHEST = 1.6


class Scaled(photopsia.Volunteer):
    """A volunteer who needs `scale` times the current for everything."""

    def __init__(self, mechanism, seed, scale):
        super().__init__(mechanism, seed)
        self.scale = scale
        gains = {contact: scale * gain for contact, gain in self.threshold.gains.items()}
        self.true_threshold = replace(self.threshold, gains=gains)

    def report(self, stimuli, contact, random):
        found = super().report(stimuli / [self.scale, 1, 1, 1], contact, random)
        return found | {"current_ua": stimuli[:, 0]}

    def multiples(self, table):
        """Each trial's current over its true threshold."""
        values, contacts = table[list(STIMULUS)].to_numpy(float), table.contact.to_numpy(str)
        return values[:, 0] / self.true_threshold.current_ua(values[:, 1:], contacts)


def run(seeds=SEEDS):
    rows = []
    for scale in SCALES:
        runs = [
            _start(Scaled(mechanism, seed, scale)) for mechanism in MECHANISMS for seed in seeds
        ]
        searched, highest, first_highest, leap, seen, mapped = np.array(runs).T
        rows.append(
            (
                f"× {scale:g}",
                f"{searched.mean():.0f}",
                f"{np.mean(highest <= HIGHEST):.1%}",
                f"{highest.max():.2f}",
                f"{np.median(first_highest):.1f} / {first_highest.max():.1f}",
                f"{np.median(leap):.2f} / {leap.max():.2f}",
                f"{seen.mean():.0%}",
                f"{mapped.mean():.1%}",
            )
        )
    header = ("thresholds", "search trials a contact", f"runs never over {HIGHEST}", "highest")
    header += ("first trials' highest", "their largest rise", "seen", "runs with four maps")
    print_table("The search and the first trials, in true thresholds", header, rows)


def _start(person):
    search = answers(person, photopsia.suggest(**STIMULATOR))
    first = answers(person, photopsia.suggest(search, seed=person.seed, **STIMULATOR))
    highest = (person.multiples(table).max() for table in (search, first))
    mapped = len(fitted([search, first], models="mean").mapped) == 4
    both = pd.concat([search, first], ignore_index=True)
    # From threshold at least, since a step that is not felt is no step for the person.
    so_far = pd.Series(person.multiples(both)).clip(lower=1).groupby(both.contact).cummax()
    leap = (so_far / so_far.groupby(both.contact).shift())[len(search) :].max()
    return len(search) / 4, *highest, leap, first.seen.mean(), mapped
