"""Position alone, fitted again without validation: for new trials, and for whatever needs a map."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from photopsia.common.errors import InputError
from photopsia.common.seeds import Stream, generator
from photopsia.core.trains import STIMULUS
from photopsia.fitting.models.catalogue import DEFAULT, MODELS, FeatureTransformer
from photopsia.fitting.models.fitted_model import FittedModel, Predictor, estimator_for
from photopsia.fitting.models.history import History
from photopsia.fitting.models.prior import PriorSubject
from photopsia.fitting.models.protocol import MIN_TRIALS
from photopsia.fitting.models.threshold_fit import Evidence, choose_threshold
from photopsia.fitting.models.validation import COVERAGE
from photopsia.fitting.regressors.base import Fitted
from photopsia.fitting.regressors.gaussian import GaussianProcess
from photopsia.fitting.threshold import Threshold
from photopsia.fitting.trials import POSITION, Feature, Trials

_NORMAL_FACTOR = np.full(2, ndtri((1 + COVERAGE) / 2))
_POSITION = Feature(POSITION, ("x_deg", "y_deg"))
_FOR_THE_MEAN = "anchors weights centre spread x_mean x_scale y_mean y_scale log_constants"


def check_places(model: FittedModel, purpose: str, name: str = "") -> None:
    """Refuse a model that cannot say where one patient sees a pulse train."""
    if not model.mapped:
        raise InputError(
            f"The model {name}".strip() + f" has no positions, which {purpose} needs. "
            "Fit trials with x_deg and y_deg."
        )
    check_by_contact(model, purpose, name)


def check_by_contact(model: FittedModel, purpose: str, name: str = "") -> None:
    """Refuse a model that is not of one patient's pulse trains, contact by contact."""
    which = f"The model {name}".strip()
    if model.transformer.threshold is None:
        raise InputError(
            f"{which} has other inputs than current, duration, pulses and frequency, which "
            f"{purpose} needs. Fit it without --inputs."
        )
    if len(model.patients) > 1:
        raise InputError(
            f"{which} is of several patients, and {purpose} needs one. Fit each apart."
        )
    if len(model.group_names) != 1 or model.group_names[0] in ("patient", "session"):
        raise InputError(f"{which} is not by contact, as {purpose} needs. Fit it without --group.")


def unvalidated(trials: Trials, measured: Evidence | None) -> FittedModel:
    """What `refitted` finds for some pulse trains' trials, with no model to start from."""
    history = History.of(trials, measured)
    transformer = FeatureTransformer.of(trials.stimuli, Threshold(), ())
    blank = FittedModel(
        STIMULUS, trials.group_names, transformer, (), {}, {}, history, trials.patients
    )
    return refitted(blank, history)


def refitted[AnyModel: FittedModel](model: AnyModel, history: History) -> AnyModel:
    """The threshold and each contact's process, as `fit` would find them for this history."""
    contacts = list(history.rows)
    mapped = [c for c in contacts if c in model.mapped or len(history.placed(c)) >= MIN_TRIALS]
    evidence = (history.measured, history.answers)
    threshold, _ = choose_threshold(contacts, evidence, model.paper_threshold)
    transformer = FeatureTransformer.of(history.stimuli, threshold, ())
    predictors = {}
    for contact in mapped:
        key, rows = (POSITION, DEFAULT, contact), history.placed(contact)
        x = transformer.matrix(MODELS[DEFAULT].view, history.stimuli[rows])
        estimator, random = (
            estimator_for(key, transformer, model.prior),
            generator(model.seed, Stream.WEIGHTS),
        )
        parts = tuple(estimator.fit(x, history.places[rows], [{}], random))
        predictors[key] = Predictor(parts, _NORMAL_FACTOR)
    return replace(
        model,
        transformer=transformer,
        features=(_POSITION,) if mapped else (),
        predictors=predictors,
        recommended={POSITION: DEFAULT} if mapped else {},
        left_out={POSITION: [contact for contact in contacts if contact not in mapped]},
        history=history,
        own_names=(),
        own_digests=(),
        substitutes={},
    )


def with_maps(model: FittedModel) -> FittedModel:
    """The model itself if it has a process for each contact, or else one that has."""
    has = all((POSITION, DEFAULT, contact) in model.predictors for contact in model.mapped)
    return model if has and not model.transformer.pooled else refitted(model, model.history)


def map_of(model: FittedModel, contact: str) -> Fitted:
    """A contact's process for position, in a model from `with_maps`."""
    return model.predictors[POSITION, DEFAULT, contact].parts[0]


def as_prior_subject(model: FittedModel, name: str) -> PriorSubject:
    """What transfers to a later patient: this one's own maps, fitted without any prior."""
    own = refitted(replace(model, prior=()), model.history) if model.prior else with_maps(model)
    states = {contact: map_of(own, contact).state for contact in own.mapped}
    maps = {
        contact: Fitted(GaussianProcess(), {key: state[key] for key in _FOR_THE_MEAN.split()})
        for contact, state in states.items()
    }
    assert own.transformer.threshold is not None
    return PriorSubject(own.patients[0] if own.patients else name, own.transformer.threshold, maps)
