"""A user's scikit-learn regressor, made to run where a built-in estimator does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.fitting.regressors.base import Estimator, Setting, State


class OwnEstimator(Estimator):
    """Only clones of the regressor are ever fitted, so the user's object never changes."""

    def __init__(self, name: str, regressor: Any) -> None:
        # Imported here, so that the built-in models do not pay for scikit-learn.
        from sklearn.base import clone
        from sklearn.utils import get_tags

        self.name, self._takes_several_outputs = name, False
        with self._blamed("be copied"):
            self._unfitted = clone(regressor, safe=False)
        with suppress(AttributeError):  # A plain object with fit and predict has no tags.
            tags = get_tags(self._unfitted)
            self._takes_several_outputs = tags.target_tags.multi_output
            if tags.estimator_type not in ("regressor", None):
                raise InputError(f"The model {name} is a {tags.estimator_type}. Give a regressor.")

    def scaling(self, columns: Floats) -> tuple[Floats, Floats]:
        """Nothing is scaled, since a pipeline or a `Hybrid` may rely on the units."""
        return np.zeros(columns.shape[1]), np.ones(columns.shape[1])

    def solve(
        self, x: Floats, y: Floats, settings: Sequence[Setting], random: np.random.Generator
    ) -> Iterator[State]:
        together, apart = [y], list(y.T)
        jointly = self._takes_several_outputs and y.shape[1] > 1
        first, second = (together, apart) if jointly else (apart, together)
        with self._blamed("be fitted"):
            try:
                copies = [self._fitted(x, targets, random) for targets in first]
            except ValueError as error:
                # A pipeline's tags do not tell which shape of targets all its steps take.
                try:
                    copies = [self._fitted(x, targets, random) for targets in second]
                except ValueError:
                    raise error from None
        yield {"copies": copies}

    def mean(self, state: State, x: Floats) -> Floats:
        with self._blamed("predict"):
            parts = [np.asarray(one.predict(x.copy()), float) for one in state["copies"]]
            means = np.column_stack(parts)
        if means.shape != (len(x), len(state["y_mean"])):
            raise InputError(
                f"The model {self.name} must predict one value for each row and target, but gave "
                f"the shape {parts[0].shape} for {len(x):,} rows."
            )
        if not np.isfinite(means).all():
            raise InputError(f"The model {self.name} predicted NaN or an infinite value.")
        return means

    def _fitted(self, x: Floats, y: Floats, random: np.random.Generator) -> Any:
        from sklearn.base import clone

        copy = clone(self._unfitted, safe=False)
        if hasattr(copy, "set_params"):
            for key, value in copy.get_params().items():
                if value is None and key.rpartition("__")[2] == "random_state":
                    copy.set_params(**{key: int(random.integers(2**31))})
        elif getattr(copy, "random_state", 0) is None:
            copy.random_state = int(random.integers(2**31))
        copy.fit(x.copy(), y.copy())
        return copy

    @contextmanager
    def _blamed(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A user's code may fail in any way.
            raise InputError(f"The model {self.name} could not {action}: {error!r}.") from error
