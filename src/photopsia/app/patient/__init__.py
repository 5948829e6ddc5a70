"""The commands that work with a patient's trials."""
