"""What photographs are like, in three numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import fft

from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError

# Below this, in cycles per pixel, the spectrum levels off, which keeps the variance finite.
KNEE_CYCLES_PER_PX = 0.003
_MIN_LAG_PX = 512
_FIT_LAGS_PX = (1, 2, 4, 8, 16)
_FIT_EXPONENTS = np.linspace(0, 4, 17)
# Flat training pictures must still leave a prior that can explain something else.
_MIN_MEAN = 1e-4
_MIN_ROUGHNESS = 1e-6


@dataclass(frozen=True)
class NaturalPrior:
    """Linear light as a stationary Gaussian field, whose power falls with spatial frequency.

    It is the prior of `Bayes`. The defaults are assumed round values, typical of photographs.
    `estimate` fits a set's own.

    Parameters
    ----------
    mean : float, default 0.25
        The mean light, above 0 and at most 1, where white is 1.
    deviation : float, default 0.25
        A pixel's standard deviation, in the same unit.
    exponent : float, default 2.2
        From 0 to 4. Power is proportional to (f² + 0.003²) to the power of -exponent / 2, with f
        in cycles per pixel.

    Examples
    --------
    >>> import photopsia
    >>> photopsia.NaturalPrior(mean=0.4)
    NaturalPrior(mean=0.4, deviation=0.25, exponent=2.2)
    """

    mean: float = 0.25
    deviation: float = 0.25
    exponent: float = 2.2

    def __post_init__(self) -> None:
        if not (0 < self.mean <= 1 and 0 < self.deviation < np.inf and 0 <= self.exponent <= 4):
            raise InputError(
                "A prior needs a mean above 0 and at most 1, a positive deviation and an "
                f"exponent from 0 to 4, not {self}."
            )

    @classmethod
    def estimate(cls, batches: Iterable[Floats]) -> "NaturalPrior":
        """Fit the prior to pictures, by the mean squared difference of pixels 1 to 16 apart.

        Parameters
        ----------
        batches : iterable of ndarray, each of shape (pictures, rows, columns)
            Linear light, with more than 16 pixels on each side.

        Returns
        -------
        NaturalPrior

        Examples
        --------
        >>> import photopsia
        >>> photo = photopsia.read_picture(photopsia.built_in_photos()[0])
        >>> 2 < photopsia.NaturalPrior.estimate([photopsia.to_light(photo[None])]).exponent < 3
        True
        """
        return prior_from_moments(np.sum([moments(batch) for batch in batches], axis=0))

    def power(self, cycles_per_px: Floats) -> Floats:
        """The power spectrum, scaled so that its mean over all frequencies is the variance.

        Parameters
        ----------
        cycles_per_px : ndarray
            Radial spatial frequencies, in cycles per pixel.

        Returns
        -------
        ndarray
            In squared linear light, in the same shape.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> low, high = photopsia.NaturalPrior(exponent=2).power(np.array([0.1, 0.2]))
        >>> round(float(low / high), 1)
        4.0
        """
        return (
            self.deviation**2
            / _mean_power(self.exponent)
            * _falloff(cycles_per_px**2, self.exponent)
        )

    def covariance(self, lags: int, step_px: int = 1) -> Floats:
        """The covariance of the light in two square blocks of pixels, by how far apart they are.

        Parameters
        ----------
        lags : int
            The blocks are from 0 to ``lags - 1`` rows and columns of blocks apart.
        step_px : int, default 1
            A block's side, in pixels.

        Returns
        -------
        ndarray, shape (lags, lags)
            In squared linear light.

        Examples
        --------
        >>> import photopsia
        >>> round(float(photopsia.NaturalPrior(deviation=0.2).covariance(3)[0, 0]), 3)
        0.04
        """
        count = max(lags, _MIN_LAG_PX)
        along = np.linspace(0, 0.5 / step_px, count + 1)
        summed = fft.dctn(self.power(np.hypot(along[:, None], along)), type=1)
        return summed[:lags, :lags] / (2 * count * step_px) ** 2


def moments(light: Floats) -> Floats:
    """What `NaturalPrior` needs from a batch: sums that add up across batches."""
    if light.ndim != 3 or min(light.shape[1:]) <= max(_FIT_LAGS_PX):
        raise InputError("A prior is fitted to batches of pictures over 16 pixels a side.")
    sums = [len(light), light.mean(axis=(1, 2)).sum(dtype=float)]
    for lag in _FIT_LAGS_PX:
        differences = (light[:, lag:] - light[:, :-lag], light[..., lag:] - light[..., :-lag])
        sums.append(sum(np.square(d).mean(axis=(1, 2)).sum(dtype=float) for d in differences) / 2)
    return np.array(sums)


def prior_from_moments(summed: Floats) -> NaturalPrior:
    """The prior that `NaturalPrior.estimate` fits, from the sum of each batch's `moments`."""
    mean, *roughness = summed[1:] / summed[0]
    measured = np.log(np.maximum(roughness, _MIN_ROUGHNESS))
    coarse = np.log([_roughness(exponent) for exponent in _FIT_EXPONENTS])
    exponents = np.linspace(0, 4, 401)
    models = np.array([np.interp(exponents, _FIT_EXPONENTS, lag) for lag in coarse.T]).T
    best = (measured - models).var(axis=1).argmin()
    deviation = np.exp((measured - models[best]).mean() / 2)
    return NaturalPrior(
        max(float(mean), _MIN_MEAN), float(deviation), round(float(exponents[best]), 2)
    )


def _falloff(squared_frequency: Floats, exponent: float) -> Floats:
    return (squared_frequency + KNEE_CYCLES_PER_PX**2) ** (-exponent / 2)


def _spectrum(exponent: float, steps: int) -> Floats:
    squared = np.linspace(0, 0.5, steps + 1) ** 2
    return _falloff(squared[:, None] + squared, exponent)


@lru_cache(maxsize=64)
def _mean_power(exponent: float) -> float:
    return float(np.trapezoid(np.trapezoid(_spectrum(exponent, _MIN_LAG_PX)))) / _MIN_LAG_PX**2


@cache
def _roughness(exponent: float) -> Floats:
    """Mean squared differences at the fitted lags, for a deviation of 1."""
    correlation = fft.dct(np.trapezoid(_spectrum(exponent, _MIN_LAG_PX)), type=1)
    return 2 * (1 - correlation[list(_FIT_LAGS_PX)] / correlation[0])
