"""Scores and tasks, and the patches of photos that they use."""
