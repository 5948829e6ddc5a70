"""Degrees of visual field to micrometres of retina. Every stage uses this one map."""

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from photopsia.common.arrays import Floats

# Watson 2014, J Vis 14(7):15, eq. A5, after Drasdo & Fowler 1974.
_RADIUS_UM = Polynomial([0.0, 268.0, 0.3427, -8.3309e-3])
_RADIAL_UM_PER_DEG = _RADIUS_UM.deriv()
_TANGENTIAL_UM_PER_DEG = Polynomial(_RADIUS_UM.coef[1:])


def deg_to_um(eccentricity_deg: ArrayLike) -> Floats:
    """Distance from the fovea along the retina. The sign is kept."""
    degrees = np.asarray(eccentricity_deg, dtype=float)
    return degrees * _TANGENTIAL_UM_PER_DEG(np.abs(degrees))


def um_to_deg(distance_um: ArrayLike) -> Floats:
    """The inverse of `deg_to_um`, by Newton's method, to rounding error within 60°."""
    distance = np.asarray(distance_um, dtype=float)
    degrees = distance / _RADIAL_UM_PER_DEG(0.0)
    for _ in range(5):
        degrees = degrees - (deg_to_um(degrees) - distance) / _RADIAL_UM_PER_DEG(np.abs(degrees))
    return degrees


def um_per_deg(eccentricity_deg: ArrayLike) -> Floats:
    """The map's local scale: the square root of its Jacobian."""
    degrees = np.asarray(eccentricity_deg, dtype=float)
    return np.sqrt(_RADIAL_UM_PER_DEG(degrees) * _TANGENTIAL_UM_PER_DEG(degrees))


def places_um(places_deg: Floats) -> Floats:
    """(..., 2) places from the fovea, still oriented as in the visual field."""
    return places_deg * _TANGENTIAL_UM_PER_DEG(np.linalg.norm(places_deg, axis=-1, keepdims=True))


def places_deg(places_um: Floats) -> Floats:
    """The inverse of `places_um`."""
    away = um_to_deg(np.linalg.norm(places_um, axis=-1, keepdims=True))
    return places_um / _TANGENTIAL_UM_PER_DEG(away)
