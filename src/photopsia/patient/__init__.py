"""What should be stimulated? From one patient's trials to a model, and on to new stimuli."""
