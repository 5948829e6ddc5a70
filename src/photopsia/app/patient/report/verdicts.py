"""What a fit found, in plain sentences."""

from collections.abc import Iterator, Sequence

import numpy as np

from photopsia.common.report.wording import Answer, figures
from photopsia.fitting.models.assessment import Assessment, Comparison
from photopsia.fitting.models.catalogue import ALONE, DEFAULT, EVERY_MODEL, MODELS
from photopsia.fitting.trials import POSITION

_UNITS = {POSITION: "°", "x_deg": "°", "y_deg": "°", "area_deg2": " deg²"}


def _amount(value: float, comparison: Comparison) -> str:
    """An error to three figures, with its feature's unit."""
    feature = comparison.feature
    return figures(value) + (" in log10" if feature.log else _UNITS.get(feature.name, ""))


def verdicts(assessment: Assessment) -> list[Answer]:
    """A sentence for each feature, and one on the threshold."""
    pooled = assessment.protocol.pool and assessment.trials.group_names
    within = f" within each {'/'.join(pooled)}" if pooled else ""
    found = [
        Answer(name, " ".join(_verdict(one, within, assessment.model.own_names)))
        for name, one in assessment.comparisons.items()
    ]
    if assessment.model.own_names:
        found.append(Answer("saved", " ".join(_saved(assessment))))
    if assessment.trials.pulse_trains and not assessment.model.features:
        advice = "There is no map yet. For its first trials, give suggest this model and limits."
        found.append(Answer("next", advice))
    if assessment.model.prior and assessment.model.mapped:
        found.append(Answer("prior", " ".join(_prior(assessment))))
    if assessment.threshold_source:
        found.append(Answer("threshold", f"The models use {assessment.threshold_source}."))
    patients = ", ".join(assessment.model.patients) or "an unnamed patient"
    found.append(Answer("model", f"This is {assessment.model.fingerprint}, of {patients}."))
    if assessment.trials.simulated:
        found.append(
            Answer("simulated", "These trials come from a simulated volunteer, not a person.")
        )
    return found


def _saved(assessment: Assessment) -> Iterator[str]:
    model = assessment.model
    yield (
        f"A saved model holds no code, so it leaves out {', '.join(model.own_names)}. "
        "suggest and encode use only the built-in models."
    )
    for feature, (own, built_in) in model.substitutes.items():
        comparison = assessment.comparisons[feature]
        error = _amount(comparison.rmse(built_in), comparison)
        yield (
            f"For {feature}, the saved model recommends {built_in} in place of {own}, "
            f"and misses by {error}."
        )


def _prior(assessment: Assessment) -> Iterator[str]:
    model, position = assessment.model, assessment.comparisons[POSITION]
    with_it, alone = (_amount(position.rmse(name), position) for name in (DEFAULT, ALONE))
    names = ", ".join(subject.name for subject in model.prior)
    yield f"Starting from {names}, gp misses by {with_it}; without them, by {alone}."
    weights = {
        group: model.predictors[POSITION, DEFAULT, group].parts[0].state.get("loans", np.zeros(1))
        for group in model.mapped
    }
    shares = (
        f"{shares.sum():.0%} on {group}" if len(shares) else f"none on {group}, which they lack"
        for group, shares in weights.items()
    )
    yield f"By contact, their maps weigh {'; '.join(shares)}."


def _verdict(comparison: Comparison, within: str, own_names: Sequence[str]) -> Iterator[str]:
    feature, name = comparison.feature, comparison.recommended
    error, spread = (_amount(x, comparison) for x in (comparison.rmse(name), comparison.spread))
    if name in EVERY_MODEL:
        yield f"Use {name}, {EVERY_MODEL[name].words}."
    elif name in own_names and comparison.rmse(comparison.saved) < comparison.rmse(name):
        theirs = _amount(comparison.rmse(comparison.saved), comparison)
        yield f"The built-in {comparison.saved} does better than your own, missing by {theirs}."
        yield f"This result predicts with {name} all the same, since you named no built-in model."
    elif name in own_names:
        yield f"Use {name}, your own estimator."
    else:
        yield "Its chance is taken from the threshold."
    if feature.classes:
        groups = comparison.of(name)
        trials = [len(one.y) for one in groups]
        right = np.average([one.scores()["accuracy"] for one in groups], weights=trials)
        usual = np.average([one.y.mean(axis=0).max() for one in groups], weights=trials)
        yield f"It names {right:.0%} of new reports; always giving the commonest names {usual:.0%}."
    else:
        yield f"It misses a new report by {error} (rms), against a spread of {spread}{within}."
    if not comparison.informative:
        yield "That is not clearly better than ignoring the stimulus."
    if networks := [m for m in comparison.models if m in MODELS and MODELS[m].is_network]:
        best = min(networks, key=comparison.rmse)
        if name not in networks:
            theirs = _amount(comparison.rmse(best), comparison)
            yield f"The best of the networks of Archambeau et al. 2004, {best}, misses by {theirs}."
    own = [one for one in comparison.models if one in own_names]
    if own and name not in own:
        best = min(own, key=comparison.rmse)
        theirs = _amount(comparison.rmse(best), comparison)
        yield f"The best of your own estimators, {best}, misses by {theirs}."
