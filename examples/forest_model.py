"""A scikit-learn forest, validated on the same folds as two of the built-in phosphene models."""

from sklearn.ensemble import RandomForestRegressor

import photopsia

trials = photopsia.volunteer(trials=100)  # Or the path of a table of a patient's trials.
models = [RandomForestRegressor(n_estimators=30), "linear", "gp"]
result = photopsia.fit(trials, models=models, targets="x_deg,y_deg", folds=5, repeats=1)
print(result)
print(result.errors.query("target == 'position'").groupby("model").rmse.mean())  # In degrees.
result.save("forest-model", force=True)
