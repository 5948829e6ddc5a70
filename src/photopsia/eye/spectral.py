"""The eye for scenes of any spectrum, in two stages with the retinal image between them."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from photopsia.anatomy.descriptions import cells_text, window_text
from photopsia.anatomy.mosaic import Mosaic
from photopsia.common.arrays import Floats, as_floats
from photopsia.common.errors import InputError
from photopsia.eye import cones, optics
from photopsia.eye.display import BAND_NM, WAVELENGTHS_NM
from photopsia.eye.forward_model import with_shape
from photopsia.eye.sampling import FREQUENCIES_CPD, gaussian_weights
from photopsia.eye.viewing import HasViewing, Viewing

# The retinal image resolves 60 c/deg, past which the optics leave almost nothing.
_MAX_SAMPLE_DEG = 1 / 120
_MAX_SAMPLES_ACROSS = 1500


def to_bands(radiance: ArrayLike, wavelengths_nm: ArrayLike) -> Floats:
    """Spectra averaged into the eye's 10 nm bands, keeping their energy.

    Each given sample stands for the wavelengths nearest to it. Beyond them the scene is dark.

    Parameters
    ----------
    radiance : array_like, shape (..., wavelengths)
        In any unit per nm, such as W/sr/m²/nm.
    wavelengths_nm : array_like, shape (wavelengths,)
        Two or more rising wavelengths, in nm.

    Returns
    -------
    ndarray, shape (..., 31)
        In the same unit, at `WAVELENGTHS_NM`.

    Examples
    --------
    >>> import numpy as np, photopsia
    >>> wavelengths_nm = np.arange(380, 781, 5)
    >>> photopsia.to_bands(wavelengths_nm < 412, wavelengths_nm)[:3]
    array([1.  , 0.75, 0.  ])
    """
    given = np.asarray(wavelengths_nm, dtype=float)
    if given.ndim != 1 or len(given) < 2 or not (np.diff(given) > 0).all():
        raise InputError("wavelengths_nm must be two or more rising numbers.")
    ends = np.pad(given, 1, mode="reflect", reflect_type="odd")
    edges = (ends[1:] + ends[:-1])[:, None] / 2
    within = np.clip(edges, WAVELENGTHS_NM - BAND_NM / 2, WAVELENGTHS_NM + BAND_NM / 2)
    share = np.diff(within, axis=0) / BAND_NM
    if not share.any():
        raise InputError("wavelengths_nm must reach into 400 to 700 nanometres.")
    return with_shape(radiance, given.shape, "The spectra") @ share


class Optics:
    """Spectral radiance on a frame to the retinal image.

    Scenes are (frame, frame, 31) in W/sr/m²/nm. The image is (side, side, 31) in photons/s/m²/nm
    behind the lens, with samples `sample_deg` apart, and upright as the person sees it. The whole
    frame has the blur of its centre, and is mirrored beyond its edge.
    """

    def __init__(self, viewing: Viewing) -> None:
        self.oversampling = math.ceil(viewing.window.pixel_deg / _MAX_SAMPLE_DEG)
        self.sample_deg = viewing.window.pixel_deg / self.oversampling
        self._frame_shape = viewing.frame_shape
        side = viewing.frame_px * self.oversampling
        if side > _MAX_SAMPLES_ACROSS:
            raise InputError(
                f"The retinal image would be {side:,} samples wide; the limit is "
                f"{_MAX_SAMPLES_ACROSS:,}. Lower size_deg."
            )
        sides = (self.oversampling * pixels for pixels in viewing.frame_shape)
        down, across = (np.arange(count) / (2 * count * self.sample_deg) for count in sides)
        radial = np.hypot(down[:, None], across)
        tabled = np.linspace(0, np.sqrt(radial.max()), 512) ** 2
        observer, eccentricity = (
            viewing.observer,
            np.array([math.hypot(*viewing.window.centre_deg)]),
        )
        transfer = optics.foveal_otf(tabled, observer.pupil_mm)
        transfer *= optics.peripheral_loss(tabled, eccentricity, observer)
        transfer *= optics.irradiance_per_radiance(observer.pupil_mm)[:, None]
        self._transfer = np.stack([np.interp(radial, tabled, band) for band in transfer], axis=-1)

    def forward(self, radiance: ArrayLike) -> Floats:
        """The retinal image of a scene."""
        shape = (*self._frame_shape, len(WAVELENGTHS_NM))
        scene = with_shape(radiance, shape, "The scene")
        return self._blur(scene.repeat(self.oversampling, -3).repeat(self.oversampling, -2))

    def adjoint(self, image: ArrayLike) -> Floats:
        """The transpose of `forward`."""
        blurred = self._blur(with_shape(image, self._transfer.shape, "The retinal image"))
        rows, columns = ((side, self.oversampling) for side in self._frame_shape)
        return blurred.reshape(*blurred.shape[:-3], *rows, *columns, -1).sum((-4, -2))

    def _blur(self, image: Floats) -> Floats:
        # A cosine transform is the Fourier transform of the mirrored image, and is orthogonal.
        spectrum = fft.dctn(image, axes=(-3, -2), norm="ortho") * self._transfer
        return as_floats(fft.idctn(spectrum, axes=(-3, -2), norm="ortho", overwrite_x=True))


class Cones:
    """The retinal image that `Optics` gives to mean absorptions, through the macular pigment."""

    def __init__(self, viewing: Viewing, mosaic: Mosaic, oversampling: int) -> None:
        self._sensitivity = cones.sensitivity(mosaic, viewing.observer.integration_ms).T
        aperture = optics.aperture_transfer(FREQUENCIES_CPD, mosaic.aperture_deg)
        weights = gaussian_weights(aperture)
        self._sampler = cones.frame_sampler(viewing, mosaic.places_deg, weights, oversampling)

    def forward(self, image: ArrayLike) -> Floats:
        """The mean absorptions (..., cones) for a retinal image."""
        bands = with_shape(image, (*self._sampler.shape, len(WAVELENGTHS_NM)), "The retinal image")
        falling = self._sampler.forward(np.moveaxis(bands, -1, -3))
        return (falling * self._sensitivity).sum(axis=-2)

    def adjoint(self, values: ArrayLike) -> Floats:
        """The transpose of `forward`."""
        per_cone = with_shape(values, self._sensitivity.shape[1:], "The cones' values")
        return np.moveaxis(
            self._sampler.adjoint(per_cone[..., None, :] * self._sensitivity), -3, -1
        )


class SpectralEye:
    """The forward model from scenes of any spectrum to cone absorptions, in two stages.

    It has the cones of an `Eye` with the same arguments. The whole frame gets the blur of its
    centre, whereas `Eye` gives each cone its own.

    Parameters
    ----------
    viewing : Viewing or Design, optional
        The window and the observer. The default is that of ``Design()``.
    mosaic : Mosaic, optional
        Cones to use in place of simulated ones. Those outside the window are left out.
    seed : int, default 0
        Decides the anatomy and the noise.

    Attributes
    ----------
    optics : object
        Its ``forward`` takes radiance to the upright retinal image, in photons/s/m²/nm behind the
        lens, with samples ``sample_deg`` apart. It has an ``adjoint`` too.
    cones : object
        Its ``forward`` takes that image to mean absorptions. It has an ``adjoint`` too.
    mosaic : Mosaic
        The cones in the window.

    Examples
    --------
    >>> import numpy as np, photopsia
    >>> eye = photopsia.SpectralEye(photopsia.Design().replace(size_deg=0.2, optics="foveal"))
    >>> eye.optics.forward(np.zeros((*eye.viewing.frame_shape, 31))).shape
    (244, 244, 31)
    """

    def __init__(
        self, viewing: HasViewing | None = None, *, mosaic: Mosaic | None = None, seed: int = 0
    ) -> None:
        self.viewing = Viewing() if viewing is None else viewing.viewing
        self.seed = seed
        self.optics = Optics(self.viewing)
        self.mosaic = cones.window_mosaic(self.viewing, mosaic, seed)
        self.cones = Cones(self.viewing, self.mosaic, self.optics.oversampling)

    def __repr__(self) -> str:
        window, count = self.viewing.window, cells_text(len(self.mosaic), "cone")
        return f"SpectralEye({count} in {window_text(window)}, {window.eye} eye, seed {self.seed})"

    def forward(self, radiance: ArrayLike) -> Floats:
        """Each cone's mean absorptions in the observer's integration time.

        Parameters
        ----------
        radiance : array_like, shape (..., rows, columns, 31)
            In W/sr/m²/nm at `WAVELENGTHS_NM`, on a frame of ``viewing.frame_shape``.

        Returns
        -------
        ndarray, shape (..., cones)

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> eye = photopsia.SpectralEye(photopsia.Design().replace(size_deg=0.2, optics="foveal"))
        >>> red = np.ones((*eye.viewing.frame_shape, 1)) * 0.01 * (photopsia.WAVELENGTHS_NM > 620)
        >>> str(eye.mosaic.kind[eye.forward(red).argmax()])
        'L'
        """
        return self.cones.forward(self.optics.forward(radiance))

    def adjoint(self, values: ArrayLike) -> Floats:
        """The transpose of `forward`.

        Parameters
        ----------
        values : array_like, shape (..., cones)

        Returns
        -------
        ndarray, shape (..., rows, columns, 31)
            On the frame, at `WAVELENGTHS_NM`.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> eye = photopsia.SpectralEye(photopsia.Design().replace(size_deg=0.2, optics="foveal"))
        >>> eye.adjoint(np.ones(len(eye.mosaic))).shape == (*eye.viewing.frame_shape, 31)
        True
        """
        return self.optics.adjoint(self.cones.adjoint(values))

    def absorb(self, radiance: ArrayLike, draw: int = 0) -> Floats:
        """Each cone's absorptions, with photon noise if the observer has noise.

        Parameters
        ----------
        radiance : array_like, shape (..., rows, columns, 31)
            In W/sr/m²/nm at `WAVELENGTHS_NM`, on a frame of ``viewing.frame_shape``.
        draw : int, default 0
            The number of the first frame's noise. Each further frame has the next number.

        Returns
        -------
        ndarray, shape (..., cones)
            Poisson counts about `forward`, as floats.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> eye = photopsia.SpectralEye(photopsia.Design().replace(size_deg=0.2, optics="foveal"))
        >>> white = np.ones((*eye.viewing.frame_shape, 1)) * photopsia.white_radiance(100)
        >>> bool((eye.absorb(white) > 0).all())
        True
        """
        return cones.counted(self.forward(radiance), self.viewing.observer, self.seed, draw)
