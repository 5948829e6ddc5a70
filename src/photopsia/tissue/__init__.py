"""Stimuli to the activity of cells."""
