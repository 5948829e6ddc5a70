"""Absorptions or spikes back to a picture."""
