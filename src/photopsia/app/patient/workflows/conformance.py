"""A check that a regressor keeps to what `fit` assumes of it. The built-in models pass it too."""

from typing import Any

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import require
from photopsia.common.own_stages import OwnStage
from photopsia.fitting.inputs import GroupedInputs
from photopsia.fitting.models.catalogue import MODEL_STAGES, MODELS, FeatureTransformer, view_of
from photopsia.fitting.regressors.base import Fitted
from photopsia.fitting.regressors.own import OwnEstimator
from photopsia.fitting.simulation import CONTACTS, Volunteer

_TRAINING, _FRESH = 60, 8
_SHIFT_DEG = 30


def check_model(model: Any) -> None:
    """Check that a regressor learns from its own trials alone, and that a seed decides its result.

    Copies of it are fitted to 60 simulated trials on one contact.

    Parameters
    ----------
    model : estimator or str
        One of whatever ``models`` takes in `fit`.

    Raises
    ------
    InputError
        Its message says what the model must do differently.

    Examples
    --------
    >>> import photopsia
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> photopsia.check_model(KNeighborsRegressor())
    """
    name = MODEL_STAGES.resolve(model)
    estimator = (
        OwnEstimator(name, name.content) if isinstance(name, OwnStage) else MODELS[name].estimator
    )
    person, contact = Volunteer(), CONTACTS[0]
    values = person.stimuli(contact, _TRAINING + _FRESH, np.random.default_rng(0))
    stimuli = GroupedInputs(values, np.full(len(values), contact))
    inputs = FeatureTransformer.of(stimuli, person.threshold, ()).matrix(view_of(name), stimuli)
    x, fresh = inputs[:_TRAINING], inputs[_TRAINING:]
    places = person.position_deg(values[:_TRAINING], contact)

    def fitted(y: Floats) -> Fitted:
        return next(estimator.fit(x, y, estimator.grid(len(x))[:1], np.random.default_rng(0)))

    first = fitted(places)
    before, again = first.mean(fresh), fitted(places).mean(fresh)
    shifted = fitted(places + _SHIFT_DEG).mean(fresh)
    require(
        _agree(before, again),
        "The model gave other predictions for the same trials and seed. Take all its random "
        "numbers from a parameter named random_state, and keep nothing from an earlier fit.",
    )
    require(
        _agree(before, first.mean(fresh)),
        "The model's predictions changed after they were first made. Keep all that fit learns on "
        "the object itself, not on its class or in a global, and let predict change nothing.",
    )
    require(
        _agree(before, np.vstack([first.mean(row[None]) for row in fresh])),
        "The model's prediction for a stimulus depends on which others it is given with.",
    )
    require(
        shifted.mean() > before.mean(),
        "The model's predictions do not rise when all the reports do. It must learn from y.",
    )


def _agree(first: Floats, second: Floats) -> bool:
    """The tolerance, in degrees, allows for regressors that work in single precision."""
    return np.allclose(first, second, rtol=1e-4, atol=1e-3)
