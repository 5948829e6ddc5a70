"""`gp` beside scikit-learn's models on published human data, on the very same 15 × 10 folds."""

import warnings

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import photopsia
from benchmarks.measuring import print_table
from photopsia.fitting.models.fitting import folds_for
from photopsia.fitting.models.validation import splits
from tests.published_trials import published


def run(options):
    rows = []
    for name, (table, arguments) in published(options.trials).items():
        found = photopsia.fit(table, models="gp", pool=True, **arguments).assessment
        (ours,) = next(iter(found.comparisons.values())).assessed
        folds = folds_for(np.arange(len(table)), found.protocol, ours.feature)
        groups = pd.get_dummies(found.trials.stimuli.groups)
        x, y = np.hstack([np.log(table[arguments["inputs"]]), groups]), ours.y[:, 0]
        losses = {key: _losses(model, x, y, folds) for key, model in _rivals(x.shape[1]).items()}
        own, best = ours.validation.losses[:, 0], min(losses.values(), key=np.mean)
        drawn = np.random.default_rng(0).integers(len(y), size=(2000, len(y)))
        gaps = np.sqrt(own[drawn].mean(axis=1)) - np.sqrt(best[drawn].mean(axis=1))
        errors = (f"{np.sqrt(loss.mean()):.3g}" for loss in (own, *losses.values()))
        rows.append(
            (name, len(y), *errors, "{:+.2g} to {:+.2g}".format(*np.percentile(gaps, [2.5, 97.5])))
        )
    print_table("Published data: RMSE", ("data", "rows", "gp", *losses, "gp less the best"), rows)


def _rivals(inputs):
    def process(length_scale):
        kernel = ConstantKernel() * Matern(length_scale, (0.05, 1e3), nu=2.5) + WhiteKernel(0.1)
        return GaussianProcessRegressor(kernel)

    models = {
        "linear": LinearRegression(),
        "MLP": MLPRegressor(
            hidden_layer_sizes=(32,),
            activation="tanh",
            solver="lbfgs",
            alpha=0.1,
            max_iter=500,
            random_state=0,
        ),
        "extra trees": ExtraTreesRegressor(random_state=0),
        "process": process(3.0),
        "process, a scale per input": process(np.full(inputs, 3.0)),
    }
    return {
        name: TransformedTargetRegressor(
            make_pipeline(StandardScaler(), model), transformer=StandardScaler()
        )
        for name, model in models.items()
    }


def _losses(model, x, y, folds):
    """Each row's squared error out of fold, averaged over the repeats."""

    def one_fold(held):
        with warnings.catch_warnings(action="ignore"):
            return held * (clone(model).fit(x[~held], y[~held]).predict(x) - y) ** 2

    return sum(
        joblib.Parallel(-1)(joblib.delayed(one_fold)(held) for _, held in splits(folds))
    ) / len(folds)
