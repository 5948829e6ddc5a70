"""Competitive learning, compiled."""

import numpy as np

from photopsia.common.arrays import Floats, Integers
from photopsia.fitting.regressors.marquardt import compiled


@compiled
def move_centres(x: Floats, centres: Floats, order: Integers) -> None:
    """Show the rows in this order. Each time, only the nearest centre moves toward the row."""
    for time, row in enumerate(order):
        winner, least = 0, 1e300
        for centre in range(len(centres)):
            distance = 0.0
            for column in range(x.shape[1]):
                distance += np.square(x[row, column] - centres[centre, column])
            if distance < least:
                winner, least = centre, distance
        rate = 0.3 * (1 - time / len(order))
        for column in range(x.shape[1]):
            centres[winner, column] += rate * (x[row, column] - centres[winner, column])
