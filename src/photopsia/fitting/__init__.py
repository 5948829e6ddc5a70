"""A patient's trials to a model of their phosphenes."""
