"""Families of regressors. A fitted one is plain arrays, so it is saved without pickle."""
