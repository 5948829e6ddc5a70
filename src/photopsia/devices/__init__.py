"""Electrode arrays: their layouts, and their places on the retina."""
