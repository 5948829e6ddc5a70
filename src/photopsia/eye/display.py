"""The display's spectrum."""

import numpy as np

from photopsia.common.arrays import Floats

BAND_NM = 10.0
WAVELENGTHS_NM = np.arange(400.0, 701.0, BAND_NM)
"""The middles of the 31 bands in which every spectrum is sampled, in nm.

Examples
--------
>>> import photopsia
>>> photopsia.WAVELENGTHS_NM[[0, 1, -1]]
array([400., 410., 700.])
"""

# fmt: off
# CIE standard illuminant D65, relative power.
D65 = np.array([
    82.7549, 91.486, 93.4318, 86.6823, 104.865, 117.008, 117.812, 114.861, 115.923, 108.811,
    109.354, 107.802, 104.79, 107.689, 104.405, 104.046, 100.0, 96.3342, 95.788, 88.6856,
    90.0062, 89.5991, 87.6987, 83.2886, 83.6992, 80.0268, 80.2146, 82.2778, 78.2842, 69.7213,
    71.6091,
])
# CIE 1924 photopic luminous efficiency.
LUMINOUS_EFFICIENCY = np.array([
    0.000396, 0.00121, 0.004, 0.0116, 0.023, 0.038, 0.06, 0.09098, 0.13902, 0.20802,
    0.323, 0.503, 0.71, 0.862, 0.954, 0.99495, 0.995, 0.952, 0.87, 0.757,
    0.631, 0.503, 0.381, 0.265, 0.175, 0.107, 0.061, 0.032, 0.017, 0.00821,
    0.004102,
])
# fmt: on
_LUMENS_PER_WATT = 683.0


def white_radiance(luminance_cd_m2: float) -> Floats:
    """The spectrum of the display's white, which is CIE standard illuminant D65.

    Parameters
    ----------
    luminance_cd_m2 : float
        Its luminance, in cd/m².

    Returns
    -------
    ndarray, shape (31,)
        In W/sr/m²/nm, at `WAVELENGTHS_NM`.

    Examples
    --------
    >>> import photopsia
    >>> round(float(photopsia.white_radiance(100).max()), 4)
    0.0016
    """
    return D65 * luminance_cd_m2 / float(_LUMENS_PER_WATT * BAND_NM * D65 @ LUMINOUS_EFFICIENCY)
