"""A design to its pipeline."""
