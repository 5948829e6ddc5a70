"""Generated pictures with the statistics of photographs."""

import numpy as np


def dead_leaves(side, seed):
    """Overlapping grey discs of all sizes, whose spectrum falls as a photograph's does."""
    random = np.random.default_rng(seed)
    picture = np.full((side, side), random.integers(256), dtype=np.uint8)
    places = np.arange(side)
    for radius in np.minimum(3 / np.sqrt(random.random(500)), side / 2).tolist():
        level, (row, column) = random.integers(256), (random.random(2) * side).tolist()
        down, across = (
            slice(max(int(at - radius), 0), int(at + radius) + 1) for at in (row, column)
        )
        inside = np.hypot(places[down, None] - row, places[across] - column) < radius
        picture[down, across][inside] = level
    return picture


def coloured_leaves(side, seed):
    """Those, with each grey level tinted by a hue of its own."""
    grey = dead_leaves(side, seed)
    tints = np.random.default_rng(seed).uniform(0.45, 1, (256, 3))
    return np.uint8(grey[..., None] * tints[grey])
