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
from photopsia.fitting.regressors.base import Estimator, Setting
from photopsia.fitting.regressors.gaussian import GaussianProcess
from photopsia.fitting.regressors.linear import Linear
from photopsia.fitting.regressors.perceptron import Perceptron
from photopsia.fitting.regressors.radial import Radial


class _Regressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    _estimator: ClassVar[Estimator]

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to some rows, which are standardised first.

        Parameters
        ----------
        X : array_like, shape (rows, inputs)
            In any units, which must be the same in `fit` and `predict`.
        y : array_like, shape (rows,) or (rows, outputs)
            The reports, in any unit.

        Returns
        -------
        self

        Examples
        --------
        >>> import photopsia
        >>> photopsia.LinearRegressor().fit([[0], [1]], [1, 3]).n_features_in_
        1
        """
        inputs, targets = validate_data(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        state = check_random_state(getattr(self, "random_state", 0))
        random = np.random.default_rng(state.randint(2**31))
        columns = np.asarray(targets, dtype=float).reshape(len(targets), -1)
        self.fitted_ = next(self._estimator.fit(inputs, columns, [self._setting()], random))
        self._output_shape = targets.shape[1:]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the mean report.

        Parameters
        ----------
        X : array_like, shape (rows, inputs)
            In any units, which must be the same in `fit` and `predict`.

        Returns
        -------
        ndarray, shape (rows,) or (rows, outputs)
            In the unit of `y`.

        Examples
        --------
        >>> import photopsia
        >>> photopsia.LinearRegressor().fit([[0], [1]], [1, 3]).predict([[2]]).round(6)
        array([5.])
        """
        return self._predict(X)[0]

    def _predict(self, X: ArrayLike) -> tuple[Floats, Floats]:
        check_is_fitted(self)
        mean, deviation = self.fitted_.predict(validate_data(self, X, dtype=float, reset=False))
        return mean.reshape(-1, *self._output_shape), deviation.reshape(-1, *self._output_shape)

    def _setting(self) -> Setting:
        return {}


class LinearRegressor(_Regressor):
    """Ordinary least squares with an intercept: the model "linear" of `fit`.

    Attributes
    ----------
    n_features_in_ : int
        The number of inputs that it was fitted to.

    Examples
    --------
    >>> import photopsia
    >>> photopsia.LinearRegressor().fit([[0], [1]], [1, 3]).predict([[2]]).round(6)
    array([5.])
    """

    _estimator = Linear()


class PerceptronRegressor(_Regressor):
    """The perceptron of Archambeau et al. 2004: the model "mlp" of `fit`, at one size.

    Each output gets its own network of tanh nodes, trained by Levenberg–Marquardt.

    Parameters
    ----------
    nodes : int, default 4
        The number of hidden nodes, from 1 to 200.
    random_state : int, RandomState or None, default 0
        It decides the first weights.

    Examples
    --------
    >>> import numpy as np, photopsia
    >>> x = np.linspace(0, 1, 30)[:, None]
    >>> model = photopsia.PerceptronRegressor(nodes=3).fit(x, np.sin(3 * x[:, 0]))
    >>> model.predict([[0.5]]).round(1)
    array([1.])
    """

    _estimator = Perceptron()

    def __init__(self, nodes: int = 4, random_state: Any = 0) -> None:
        self.nodes = nodes
        self.random_state = random_state

    @property
    def recovered_(self) -> int:
        """The number of its networks that diverged and were trained again."""
        return int(self.fitted_.recovered)

    def _setting(self) -> Setting:
        return {"nodes": whole_number("nodes", self.nodes, 1, 200)}


class RadialBasisRegressor(_Regressor):
    """The radial-basis network of Archambeau et al. 2004: the model "rbfn" of `fit`, at one size.

    Parameters
    ----------
    kernels : int, default 20
        The number of Gaussian kernels, from 1 to 2,000. Competitive learning places them.
    width_factor : float, default 4
        Each kernel's width, as a multiple of the rms spread of its own cluster.
    random_state : int, RandomState or None, default 0
        It decides where the kernels start.

    Examples
    --------
    >>> import numpy as np, photopsia
    >>> x = np.linspace(0, 1, 30)[:, None]
    >>> model = photopsia.RadialBasisRegressor(kernels=6).fit(x, np.sin(3 * x[:, 0]))
    >>> model.predict([[0.5]]).round(1)
    array([1.])
    """

    _estimator = Radial()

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
    """A Gaussian process with a length scale for each input, which discounts wild reports.

    It is the regressor of the model "gp" of `fit`, which gives it logarithms and recruitment as
    inputs.

    Parameters
    ----------
    random_state : int, RandomState or None, default 0
        Beyond 400 rows, it decides which of them set the kernel.

    Examples
    --------
    >>> import numpy as np, photopsia
    >>> x = np.linspace(0, 1, 30)[:, None]
    >>> model = photopsia.GaussianRegressor().fit(x, np.sin(3 * x[:, 0]))
    >>> model.predict([[0.5]]).round(1)
    array([1.])
    """

    _estimator = GaussianProcess()

    def __init__(self, random_state: Any = 0) -> None:
        self.random_state = random_state

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Predict the mean report and, as in scikit-learn, optionally its standard deviation.

        Parameters
        ----------
        X : array_like, shape (rows, inputs)
            In any units, which must be the same in `fit` and `predict`.
        return_std : bool, default False
            Whether to return the standard deviation too.

        Returns
        -------
        mean : ndarray, shape (rows,) or (rows, outputs)
            In the unit of `y`.
        std : ndarray
            That of a new report, with its noise, in that shape and unit. Only with `return_std`.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> x = np.linspace(0, 1, 30)[:, None]
        >>> model = photopsia.GaussianRegressor().fit(x, np.sin(3 * x[:, 0]))
        >>> _, (within, beyond) = model.predict([[0.5], [3]], return_std=True)
        >>> bool(within < beyond)
        True
        """
        return self._predict(X) if return_std else self._predict(X)[0]


class Hybrid(MetaEstimatorMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The grey box of Archambeau et al. 2004: a regressor on the current above threshold.

    Parameters
    ----------
    estimator : regressor
        It sees the first input less its threshold, and the other inputs as they are.
    threshold : callable
        Given each of the other inputs, it returns the threshold in the first input's
        unit. For stimuli in µA, pass ``partial(perception_threshold_ua, contact=90)``.

    Attributes
    ----------
    estimator_ : regressor
        The fitted copy of `estimator`.

    Examples
    --------
    >>> import numpy as np, photopsia
    >>> x = np.array([[10.0, 1], [20, 2], [40, 3], [45, 5]])
    >>> model = photopsia.Hybrid(photopsia.LinearRegressor(), lambda d: 10 / d)
    >>> round(model.fit(x, x[:, 0] - 10 / x[:, 1]).score(x, x[:, 0] - 10 / x[:, 1]), 6)
    1.0
    """

    def __init__(self, estimator: Any, threshold: Callable[..., Floats]) -> None:
        self.estimator = estimator
        self.threshold = threshold

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit a copy of the estimator, which is then `estimator_`.

        Parameters
        ----------
        X : array_like, shape (rows, inputs)
            The current first, and then the arguments of `threshold`, in the units that it takes.
        y : array_like, shape (rows,) or (rows, outputs)
            The reports, in any unit.

        Returns
        -------
        self

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> x = np.array([[10.0, 1], [20, 2], [40, 3], [45, 5]])
        >>> model = photopsia.Hybrid(photopsia.LinearRegressor(), lambda d: 10 / d)
        >>> model.fit(x, [0, 1, 2, 3]).estimator_
        LinearRegressor()
        """
        inputs, targets = validate_data(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        self.estimator_ = clone(self.estimator).fit(self._useful(inputs), targets)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict with the fitted estimator.

        Parameters
        ----------
        X : array_like, shape (rows, inputs)
            As in `fit`.

        Returns
        -------
        ndarray, shape (rows,) or (rows, outputs)
            In the unit of `y`.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> x = np.array([[10.0, 1], [20, 2], [40, 3], [45, 5]])
        >>> model = photopsia.Hybrid(photopsia.LinearRegressor(), lambda d: 10 / d)
        >>> model.fit(x, x[:, 0] - 10 / x[:, 1]).predict([[30, 10]]).round(6)
        array([29.])
        """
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
