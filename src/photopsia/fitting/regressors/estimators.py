"""The regressors as scikit-learn estimators. Each standardises its own training data."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, MultiOutputMixin, RegressorMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError, whole_number
from photopsia.fitting.regressors.family import Family, Setting
from photopsia.fitting.regressors.gaussian import GaussianProcess
from photopsia.fitting.regressors.linear import Linear
from photopsia.fitting.regressors.perceptron import Perceptron
from photopsia.fitting.regressors.radial import Radial


class _Regressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    _family: ClassVar[Family]

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to (rows, inputs) and to (rows,) or (rows, outputs)."""
        inputs, targets = validate_data(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        state = check_random_state(getattr(self, "random_state", 0))
        random = np.random.default_rng(state.randint(2**31))
        columns = np.asarray(targets, dtype=float).reshape(len(targets), -1)
        self.fitted_ = next(self._family.fit(inputs, columns, [self._setting()], random))
        self._output_shape = targets.shape[1:]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The predicted mean."""
        return self._predict(X)[0]

    def _predict(self, X: ArrayLike) -> tuple[Floats, Floats]:
        check_is_fitted(self)
        mean, deviation = self.fitted_.predict(validate_data(self, X, dtype=float, reset=False))
        return mean.reshape(-1, *self._output_shape), deviation.reshape(-1, *self._output_shape)

    def _setting(self) -> Setting:
        return {}


class LinearRegressor(_Regressor):
    """Ordinary least squares with a bias."""

    _family = Linear()


class PerceptronRegressor(_Regressor):
    """A two-layer perceptron trained by Levenberg–Marquardt, one for each output."""

    _family = Perceptron()

    def __init__(self, nodes: int = 4, random_state: Any = 0) -> None:
        self.nodes = nodes
        self.random_state = random_state

    @property
    def recovered_(self) -> int:
        """How many of its networks diverged and were trained again."""
        return int(self.fitted_.recovered)

    def _setting(self) -> Setting:
        return {"nodes": whole_number("nodes", self.nodes, 1, 200)}


class RadialBasisRegressor(_Regressor):
    """Gaussian kernels placed by competitive learning, `width_factor` cluster spreads wide."""

    _family = Radial()

    def __init__(self, kernels: int = 20, width_factor: float = 4.0, random_state: Any = 0) -> None:
        self.kernels = kernels
        self.width_factor = width_factor
        self.random_state = random_state

    def _setting(self) -> Setting:
        if not 0 < self.width_factor < np.inf:
            raise InputError(f"width_factor must be positive, not {self.width_factor!r}.")
        kernels = whole_number("kernels", self.kernels, 1, 2000)
        return {"kernels": kernels, "width_factor": self.width_factor}


class GaussianRegressor(_Regressor):
    """A Gaussian process with a length scale for each input, which discounts wild reports."""

    _family = GaussianProcess()

    def __init__(self, random_state: Any = 0) -> None:
        self.random_state = random_state

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The mean and, as in scikit-learn, optionally the deviation of a new report."""
        return self._predict(X) if return_std else self._predict(X)[0]


class Hybrid(MetaEstimatorMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The paper's grey box: `estimator` sees the first input less `threshold(*other_inputs)`.

    For stimuli, pass `functools.partial(perception_threshold_ua, contact=90)`.
    """

    def __init__(self, estimator: Any, threshold: Callable[..., Floats]) -> None:
        self.estimator = estimator
        self.threshold = threshold

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit a copy of the estimator, which is then `estimator_`."""
        inputs, targets = validate_data(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        self.estimator_ = clone(self.estimator).fit(self._useful(inputs), targets)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The estimator's prediction."""
        check_is_fitted(self)
        return self.estimator_.predict(
            self._useful(validate_data(self, X, dtype=float, reset=False))
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags = self.estimator.__sklearn_tags__().target_tags
        return tags

    def _useful(self, inputs: Floats) -> Floats:
        return np.column_stack([inputs[:, 0] - self.threshold(*inputs[:, 1:].T), inputs[:, 1:]])
