"""Designs compared over many photos."""
