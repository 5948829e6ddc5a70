"""Scenes to stimuli."""
