"""Designs, commands, files and reports: all that stands between a user and the science."""
