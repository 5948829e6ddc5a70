"""What four prior subjects, with 150 trials a contact, are worth to a new one."""

from dataclasses import replace
from functools import cache

import numpy as np

import photopsia
from benchmarks.loop.volunteers import SEEDS, Examiner, fitted, paired_ratio, random_trials
from benchmarks.measuring import print_table
from photopsia.fitting.models.updating import as_prior_subject, refitted
from photopsia.fitting.simulation import MECHANISMS

PRIOR_SEEDS = range(300, 305)
COUNTS = (25, 100)
LIKENESS = 0.7


class Relative(photopsia.Volunteer):
    """A volunteer whose map shares `LIKENESS` of its variance with its ancestor's."""

    def __init__(self, ancestor, seed):
        super().__init__(ancestor.mechanism, seed)
        self.ancestor = ancestor

    def position_deg(self, stimuli, contact):
        middle = self._calibration[contact][0]
        # The ancestor feels the same multiple of its own threshold.
        theirs = stimuli.copy()
        theirs[:, 0] *= self.ancestor.threshold.current_ua(stimuli[:, 1:], contact)
        theirs[:, 0] /= self.threshold.current_ua(stimuli[:, 1:], contact)
        shared = self.ancestor.position_deg(theirs, contact)
        shared -= self.ancestor._calibration[contact][0]
        own = super().position_deg(stimuli, contact) - middle
        return middle + np.sqrt(LIKENESS) * shared + np.sqrt(1 - LIKENESS) * own


def run(seeds=SEEDS, prior_seeds=PRIOR_SEEDS):
    ancestor_seed, *others = prior_seeds

    @cache
    def strangers(mechanism):
        return _prior(photopsia.Volunteer(mechanism, seed) for seed in others)

    rows = []
    for mechanism in MECHANISMS:
        ancestor = photopsia.Volunteer(mechanism, ancestor_seed)
        first, second = (strangers(other) for other in MECHANISMS if other != mechanism)
        cohorts = (
            (
                [Relative(ancestor, seed) for seed in seeds],
                {"related nerves": _prior(Relative(ancestor, seed) for seed in others)},
            ),
            (
                [photopsia.Volunteer(mechanism, seed) for seed in seeds],
                {
                    "the same mechanism": strangers(mechanism),
                    "other mechanisms": first[:2] + second[2:],
                },
            ),
        )
        for people, priors in cohorts:
            alone, *transferred = np.moveaxis(
                [_errors(one, priors.values()) for one in people], 0, -1
            )
            for name, errors in zip(priors, transferred, strict=True):
                rows.append((mechanism, name, *map(paired_ratio, errors, alone, strict=True)))
    header = ("mechanism", "prior subjects", *(f"at {count} a contact" for count in COUNTS))
    print_table("Squared error with a prior, as a share of that without", header, rows)


def _prior(people):
    return tuple(as_prior_subject(fitted(random_trials(one, 150)), one.name) for one in people)


def _errors(person, priors):
    """(1 + priors, counts). This is what `fit` does with a prior, less its validation."""
    examiner, trials = Examiner(person), random_trials(person, COUNTS[-1])
    first = fitted(trials[: 4 * COUNTS[0]])
    models = [first, photopsia.update(first, trials[4 * COUNTS[0] :]).model]
    return [[examiner.error(model) for model in models]] + [
        [examiner.error(refitted(replace(model, prior=prior), model.history)) for model in models]
        for prior in priors
    ]
