"""A rectangle of the visual field, without pixels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.core.window import HasWindow

Density = Callable[[Floats, Floats], Floats]
"""Cells per square degree at x and y."""


@dataclass(frozen=True, eq=False)
class Box:
    """An upright rectangle of the visual field: its (x, y), and its half width and half height."""

    centre_deg: Floats
    half_deg: Floats

    @classmethod
    def of(cls, window: HasWindow) -> "Box":
        """The rectangle that a window is."""
        return cls(np.array(window.window.centre_deg), np.array(window.window.size_deg) / 2)

    @classmethod
    def around(cls, places_deg: Floats) -> "Box":
        """The smallest that holds these places."""
        low, high = np.nanmin(places_deg, axis=0), np.nanmax(places_deg, axis=0)
        return cls((low + high) / 2, (high - low) / 2)

    @property
    def corners_deg(self) -> Floats:
        """The (4, 2) corners, from the lower left to the upper right."""
        return self.centre_deg + self.half_deg * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])

    def count(self, density: Density) -> int:
        """About how many cells it holds."""
        shares = np.linspace(-0.99, 0.99, 100)
        x, y = np.meshgrid(*(self.centre_deg[:, None] + np.outer(self.half_deg, shares)))
        return int(density(x, y).mean() * 4 * self.half_deg.prod())

    def grown(self, margin_deg: float) -> "Box":
        """Wider by the margin on every side."""
        return Box(self.centre_deg, self.half_deg + margin_deg)

    def holds(self, places_deg: Floats) -> np.ndarray:
        """Which of the (places, 2) lie in it."""
        return np.all(np.abs(places_deg - self.centre_deg) <= self.half_deg, axis=1)
