"""The flat display, seen from the eye: its pixels subtend less toward the window's edges."""

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.retina.design import Design


def on_display(design: Design, places_deg: Floats) -> Floats:
    """(..., 2) places in the field, as pixels right of and above the window's centre."""
    offsets = np.radians(places_deg - design.centre_deg)
    away = np.linalg.norm(offsets, axis=-1, keepdims=True)
    return offsets * np.sinc(away / np.pi) / np.cos(away) / design.display.pixel_per_distance


def magnification(design: Design, places_deg: Floats) -> Floats:
    """Pixels to a degree, over those at the centre: the mean of radial and tangential."""
    away = np.radians(np.linalg.norm(places_deg - design.centre_deg, axis=-1))
    return np.sqrt(np.sinc(away / np.pi) / np.cos(away) ** 3)


def in_window(design: Design, places_deg: Floats) -> np.ndarray:
    """Which places look into the window, whose corners are nearer than its sides suggest."""
    half = np.array([design.display.pixels_across(side) for side in design.window_deg]) / 2
    ahead = np.linalg.norm(places_deg - design.centre_deg, axis=-1) < 90
    return ahead & np.all(np.abs(on_display(design, places_deg)) <= half + 1e-6, axis=-1)
