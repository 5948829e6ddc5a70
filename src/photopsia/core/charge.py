"""The charge of one phase of a pulse against its electrode's area.

After Shannon 1992, IEEE Trans Biomed Eng 39:424. His rule comes from large discs on cat cortex. It
says nothing of rate or duty cycle, and staying under it does not make a stimulus safe.
"""

import numpy as np
from numpy.typing import ArrayLike

from photopsia.common.arrays import Floats

DAMAGING_K = 1.85
"""The value of Shannon's k from which tissue was damaged."""

_NC_PER_UC, _MM2_PER_CM2 = 1000, 100


def charge_density_uc_cm2(charge_nc: ArrayLike, area_mm2: ArrayLike) -> Floats:
    """Charge of a phase over the electrode's geometric area.

    Parameters
    ----------
    charge_nc : array_like
        Charge of one phase, in nC.
    area_mm2 : array_like
        Geometric area of the electrode, in mm².

    Returns
    -------
    ndarray
        In µC/cm², in the inputs' broadcast shape.

    Examples
    --------
    >>> float(charge_density_uc_cm2(100, 0.5))
    20.0
    """
    return np.divide(charge_nc, area_mm2) * _MM2_PER_CM2 / _NC_PER_UC


def shannon_k(charge_nc: ArrayLike, area_mm2: ArrayLike) -> Floats:
    """Shannon's k: log10 of the charge in µC, plus log10 of its density in µC/cm².

    Parameters
    ----------
    charge_nc : array_like
        Charge of one phase, in nC.
    area_mm2 : array_like
        Geometric area of the electrode, in mm².

    Returns
    -------
    ndarray
        Without a unit, in the inputs' broadcast shape. No charge gives minus infinity.

    Examples
    --------
    >>> float(shannon_k(1000, 1))
    2.0
    """
    charge_uc = np.divide(charge_nc, _NC_PER_UC)
    with np.errstate(divide="ignore"):
        return np.log10(charge_uc * charge_density_uc_cm2(charge_nc, area_mm2))


def charge_nc_at_k(k: ArrayLike, area_mm2: ArrayLike) -> Floats:
    """The charge of a phase at which an electrode reaches a given Shannon's k.

    Parameters
    ----------
    k : array_like
        Shannon's k.
    area_mm2 : array_like
        Geometric area of the electrode, in mm².

    Returns
    -------
    ndarray
        In nC, in the inputs' broadcast shape.

    Examples
    --------
    >>> float(charge_nc_at_k(2, 1))
    1000.0
    """
    # k rises by 2 for each tenfold charge.
    return np.power(10, (np.asarray(k) - shannon_k(1, area_mm2)) / 2)
