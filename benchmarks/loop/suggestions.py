"""How many trials `suggest` saves.

It starts from the first 20 a contact of the random trials, or from its own search and 25 first
trials. The random trials and the examination always span the stimulator's whole range.
"""

from itertools import product

import numpy as np

import photopsia
from benchmarks.loop.volunteers import (
    STIMULATOR,
    Examiner,
    answers,
    fitted,
    paired_ratio,
    random_trials,
)
from benchmarks.measuring import print_table
from photopsia.fitting.simulation import MECHANISMS

# More volunteers than elsewhere, since the differences are small.
SEEDS = range(220, 260)
ARMS = tuple(product(("random", "its own"), ("as tested", "the stimulator's")))
SUGGESTED = (20, 30, 40, 50, 60, 80, 100)
RANDOM = (20, 30, 40, 50, 60, 80, 100, 140, 200)
# Each volunteer's errors at these counts are averaged, since one count's are noisy.
COMPARED = slice(2, len(SUGGESTED))


def run(seeds=SEEDS):
    rows = []
    for mechanism in MECHANISMS:
        people = (photopsia.Volunteer(mechanism, seed) for seed in seeds)
        random, *arms = map(np.array, zip(*map(_curves, people), strict=True))
        for (start, limits), ours in zip(ARMS, arms, strict=True):
            errors = (np.exp(np.log(c[:, COMPARED]).mean(axis=1)) for c in (ours, random))
            at_100 = f"{ours[:, -1].mean():.1f} / {random[:, RANDOM.index(100)].mean():.1f}"
            rows.append(
                (mechanism, start, limits, at_100, paired_ratio(*errors), _share(ours, random))
            )
    header = ("deg² at 100", "error, 40 to 100", "trials for that error")
    print_table(
        "suggest, as a share of random trials", ("mechanism", "start", "limits", *header), rows
    )


def _curves(person):
    """The errors of random trials, then of each of `ARMS`."""
    examiner, trials = Examiner(person), random_trials(person, RANDOM[-1])
    first = fitted(trials[: 4 * RANDOM[0]])
    later = (photopsia.update(first, trials[4 * RANDOM[0] : 4 * count]) for count in RANDOM[1:])
    curves = [[examiner.error(model) for model in (first, *(one.model for one in later))]]
    search = answers(person, photopsia.suggest(**STIMULATOR))
    ladder = answers(person, photopsia.suggest(search, seed=person.seed, **STIMULATOR))
    for start, limits in ARMS:
        # The random trials are handed the true threshold, so finding it is not counted.
        model, uncounted = (
            (first, 0) if start == "random" else (fitted([search, ladder]), len(search))
        )
        options = {} if limits == "as tested" else STIMULATOR | {"beyond_tested": True}
        errors = [examiner.error(model)]
        for count in SUGGESTED[1:]:
            more = 4 * count + uncounted - len(model.history.stimuli)
            asked = photopsia.suggest(model, more, seed=person.seed, **options)
            model = photopsia.update(model, answers(person, asked)).model
            errors.append(examiner.error(model))
        curves.append(errors)
    return curves


def _share(ours, random):
    """Suggested trials over the random ones that give the same error. Volunteers are resampled."""

    def share(some):
        wanted, curve = (np.log(c[some]).mean(axis=0) for c in (ours[:, COMPARED], random))
        needed = np.interp(-wanted, np.maximum.accumulate(-curve), np.log(RANDOM))
        return np.exp(np.mean(np.log(SUGGESTED[COMPARED]) - needed))

    draws = np.random.default_rng(0).integers(len(ours), size=(2000, len(ours)))
    low, high = np.quantile([share(some) for some in draws], [0.025, 0.975])
    return f"{share(slice(None)):.2f} ({low:.2f} to {high:.2f})"
