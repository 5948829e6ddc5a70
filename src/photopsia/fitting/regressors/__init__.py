"""Estimators. A fitted built-in one is plain arrays, so it is saved without pickle."""
