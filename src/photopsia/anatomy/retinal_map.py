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
    """The distance from the fovea along the retina, for an angle in the visual field.

    Parameters
    ----------
    eccentricity_deg : array_like
        The angle from the centre of gaze, in degrees. Its sign is kept.

    Returns
    -------
    ndarray
        In µm, in the same shape.

    References
    ----------
    Watson 2014, J Vis 14(7):15, eq. A5, after Drasdo & Fowler 1974.

    Examples
    --------
    >>> import photopsia
    >>> photopsia.deg_to_um([1, -10]).round()
    array([  268., -2706.])
    """
    degrees = np.asarray(eccentricity_deg, dtype=float)
    return degrees * _TANGENTIAL_UM_PER_DEG(np.abs(degrees))


def um_to_deg(distance_um: ArrayLike) -> Floats:
    """The angle in the visual field, for a distance from the fovea along the retina.

    It is the inverse of `deg_to_um`, to rounding error within 60°.

    Parameters
    ----------
    distance_um : array_like
        In µm. Its sign is kept.

    Returns
    -------
    ndarray
        In degrees, in the same shape.

    Examples
    --------
    >>> import photopsia
    >>> photopsia.um_to_deg([268, -2706]).round(2)
    array([  1., -10.])
    """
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
    """Places (..., 2) in µm from the fovea, still oriented as in the visual field."""
    return places_deg * _TANGENTIAL_UM_PER_DEG(np.linalg.norm(places_deg, axis=-1, keepdims=True))


def places_deg(places_um: Floats) -> Floats:
    """The inverse of `places_um`."""
    away = um_to_deg(np.linalg.norm(places_um, axis=-1, keepdims=True))
    return places_um / _TANGENTIAL_UM_PER_DEG(away)
