"""How far ganglion cells' somas lie from their receptive fields, away from the fovea."""

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from photopsia.anatomy.topography import as_right_eye
from photopsia.common.arrays import Floats

# Montesano et al. 2020, Transl Vis Sci Technol 9(10):15, as pulse2percept 0.11 reconstructs it.
# In hundredths of a degree, for receptive fields at these eccentricities. The rows are 15° apart,
# from the nasal retina through the superior, the temporal and the inferior.
_ECCENTRICITY_DEG = (0.02, 0.1, 0.3, 0.6, 1, 1.5, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
_HUNDREDTHS = np.array(
    [
        (36, 79, 114, 144, 167, 181, 184, 174, 150, 119, 87, 57, 30, 9, 0, 0, 0),
        (37, 79, 115, 144, 167, 180, 183, 173, 149, 120, 87, 55, 29, 13, 10, 13, 11),
        (39, 77, 114, 140, 160, 170, 172, 160, 138, 112, 87, 67, 53, 43, 42, 42, 36),
        (42, 79, 114, 140, 157, 165, 165, 152, 133, 112, 93, 78, 69, 63, 55, 45, 34),
        (48, 83, 116, 141, 158, 167, 167, 156, 138, 119, 102, 87, 77, 69, 63, 53, 38),
        (58, 90, 120, 143, 161, 170, 172, 163, 145, 125, 110, 100, 93, 84, 74, 62, 46),
        (62, 94, 122, 145, 162, 171, 174, 167, 153, 138, 125, 114, 105, 94, 79, 62, 43),
        (60, 92, 122, 145, 161, 169, 172, 164, 150, 135, 121, 106, 92, 78, 63, 48, 32),
        (56, 88, 120, 144, 160, 169, 170, 160, 141, 121, 105, 94, 84, 70, 54, 38, 23),
        (56, 87, 121, 147, 166, 176, 177, 169, 153, 135, 118, 105, 94, 82, 67, 50, 32),
        (59, 87, 122, 151, 172, 185, 190, 185, 171, 153, 134, 116, 99, 85, 71, 55, 37),
        (53, 86, 123, 154, 178, 195, 202, 200, 187, 170, 150, 132, 114, 95, 76, 57, 37),
        (44, 82, 121, 154, 181, 199, 206, 206, 193, 175, 155, 134, 114, 93, 72, 52, 33),
        (40, 78, 117, 149, 175, 192, 200, 198, 185, 166, 144, 122, 102, 84, 67, 50, 31),
        (38, 74, 112, 141, 163, 176, 181, 174, 157, 138, 119, 103, 87, 70, 54, 39, 25),
        (37, 72, 108, 136, 155, 166, 167, 158, 141, 123, 106, 91, 78, 65, 51, 36, 23),
        (37, 71, 105, 131, 149, 158, 159, 149, 130, 111, 91, 74, 57, 42, 29, 18, 8),
        (37, 71, 104, 127, 143, 151, 150, 136, 113, 85, 60, 41, 28, 16, 5, 0, 0),
        (37, 72, 104, 128, 144, 152, 151, 135, 111, 84, 58, 35, 20, 10, 3, 0, 0),
        (36, 72, 105, 129, 146, 154, 154, 140, 115, 88, 60, 33, 11, 0, 0, 0, 0),
        (35, 72, 105, 129, 146, 155, 155, 140, 116, 87, 58, 32, 12, 0, 0, 0, 0),
        (34, 71, 106, 133, 152, 162, 162, 149, 126, 98, 69, 44, 23, 7, 0, 0, 0),
        (35, 73, 108, 136, 158, 170, 172, 161, 139, 112, 83, 56, 33, 18, 13, 12, 9),
        (35, 76, 112, 140, 162, 176, 179, 170, 148, 120, 92, 66, 45, 30, 22, 17, 14),
    ]
)
_ZONE_ENDS_DEG = 14.1
_BISECTIONS = 24

MAX_DISPLACEMENT_DEG = float(_HUNDREDTHS.max()) / 100

# Near the fovea it is nearly straight in the root of eccentricity.
_displacement_deg = RegularGridInterpolator(
    (np.linspace(0, 360, len(_HUNDREDTHS) + 1), np.sqrt([0, *_ECCENTRICITY_DEG, _ZONE_ENDS_DEG])),
    np.pad(np.vstack([_HUNDREDTHS, _HUNDREDTHS[0]]), ((0, 0), (1, 1))) / 100,
    bounds_error=False,
    fill_value=0,
)


def somas_of_fields(places_deg: Floats, eye: str) -> Floats:
    """Where the bodies of cells that look at these (..., 2) places lie."""
    x, y = as_right_eye(places_deg[..., 0], eye), places_deg[..., 1]
    away = np.maximum(np.hypot(x, y), 1e-9)
    # The lower field falls on the superior retina.
    meridian = np.degrees(np.arctan2(-y, x)) % 360
    return places_deg * (1 + _displacement_deg((meridian, np.sqrt(away))) / away)[..., None]


def fields_of_somas(somas_deg: Floats, eye: str) -> Floats:
    """The inverse of `somas_of_fields`."""
    away = np.linalg.norm(somas_deg, axis=-1, keepdims=True)
    share, step = np.full_like(away, 0.5), 0.25
    for _ in range(_BISECTIONS):
        pushed = np.linalg.norm(somas_of_fields(share * somas_deg, eye), axis=-1, keepdims=True)
        share += np.where(pushed < away, step, -step)
        step /= 2
    return share * somas_deg
