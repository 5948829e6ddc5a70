"""Trials, stimuli, models and pictures to draw, on disk."""
