"""From a model to stimuli: the next trials, and the trains that draw a picture."""
