"""The eyes that `learned` is trained behind, drawn at random and reduced to plain arrays."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from photopsia import Design, Eye, InputError, Retina
from photopsia.anatomy.losses import Selectivity
from photopsia.anatomy.topography import cones_per_deg2
from photopsia.decoders.learned import EyeSummary

SIDE, MARGIN = 48, 12
FRAME = SIDE + 2 * MARGIN
PLACES = 32
"""The places in a pixel at which blur is tabled."""

_GLARE_PX = 64
_MAX_CONES = 16_000
_KINDS = {"usual": 0.45, "any": 0.3, "dim": 0.08, "coarse": 0.1, "ganglion": 0.07}
# Left out, so that the fovea, 15° and a tenth of the light test eyes that were never met.
_UNMET_ECCENTRICITIES_DEG = ((0, 2), (14, 16))
_UNMET_LUMINANCE_CD_M2 = (7, 14)


class TrainingEye(NamedTuple):
    """An eye's linear model and linear decoder. A response is a count over `scale`.

    Ganglion cells are not rectified here, as they are in the package.
    Cells without weight pad each eye to one of a few sizes, so that JAX compiles seldom.
    """

    places: np.ndarray  # (2, cells), in rows of the two tables
    blur: np.ndarray  # (cells, Gaussians)
    on_frame: np.ndarray  # (places, Gaussians, FRAME): each Gaussian's share in each pixel
    on_window: np.ndarray  # (places, Gaussians, SIDE)
    decoder: np.ndarray  # (cells, pixels)
    in_the_dark: np.ndarray  # (pixels,): what the decoder gives for no response
    scale: np.ndarray
    has_photon_noise: np.ndarray
    steady_noise: np.ndarray  # (cells,): the deviation of the noise that light does not change
    hints: np.ndarray


def random_eye(random):
    """The summary of an eye that looks at `SIDE` pixels."""
    kind = random.choice(list(_KINDS), p=list(_KINDS.values()))
    while True:
        try:
            eye = _candidate(kind, random)
        except InputError:
            continue
        # Where pixels are grouped into samples, the network meets nothing new.
        if eye and len(eye) <= _MAX_CONES and (summary := EyeSummary(eye)).mean.step_px == 1:
            return summary


def _candidate(kind, random):
    # Many lie near the default design, which is used most. The rest range widely.
    usual = kind == "usual"
    eccentricity = random.uniform(5, 13) if usual else 40 * random.random() ** 2
    spread = {"dim": (-9.2, -5), "any": (-6, 4)}.get(kind, (-3, 3))
    luminance = 100 * np.exp(random.normal(0, 0.4) if usual else random.uniform(*spread))
    spread = {"coarse": (-2.1, -0.7), "ganglion": (-1, 0.5)}.get(kind, (-1.2, 1))
    dpi = 192 * np.exp(random.normal(0, 0.12) if usual else random.uniform(*spread))
    place = eccentricity * np.exp(2j * np.pi * random.random())
    size_deg = SIDE * math.degrees(0.0254 / dpi / 0.25)
    if (
        any(low <= eccentricity <= high for low, high in _UNMET_ECCENTRICITIES_DEG)
        or _UNMET_LUMINANCE_CD_M2[0] <= luminance <= _UNMET_LUMINANCE_CD_M2[1]
        or size_deg**2 * cones_per_deg2(place.real, place.imag) > _MAX_CONES
    ):
        return None
    design = Design().replace(
        x_deg=place.real,
        y_deg=place.imag,
        size_deg=size_deg,
        dpi=dpi,
        luminance_cd_m2=luminance,
        # The dimmest white then gives a cone about a hundredth of a photon.
        integration_ms=Design().observer.integration_ms
        * (0.1 ** random.random() if kind == "dim" else 1),
        optics=random.choice(["field", "foveal"]),
        pupil_mm=3 if usual else random.uniform(2, 6),
        noise=kind == "dim" or random.random() > 0.1,
        selectivity=1 if random.random() < 0.8 else random.uniform(0.6, 1),
        loss=random.choice(["random", "clustered"]),
    )
    if design.window_shape != (SIDE, SIDE):
        return None
    seed = int(random.integers(1000, 2**31))
    if kind == "ganglion":
        return Retina(design.replace(signal="ganglion"), seed=seed)
    eye = Eye(design, seed=seed)
    return eye.only(~Selectivity(design, eye.mosaic, eye.seed).loss(design.implant).cones)


def as_arrays(summary):
    eye = summary.eye
    scale, steady = np.abs(eye.gain).mean(), eye.variance(0)
    extra = max(1024, 2 ** math.ceil(math.log2(len(eye)))) - len(eye)

    def padded(by_cell):
        return np.pad(np.float32(by_cell), [(0, extra)] + [(0, 0)] * (by_cell.ndim - 1))

    counts = scale * sparse.eye_array(len(eye), format="csr", dtype=np.float32)
    return TrainingEye(
        places=padded(PLACES * (eye.places_px - eye.viewing.surround_px + 1)).T,
        blur=padded(eye.sampler.weights / scale),
        on_frame=_shares(eye.sampler, MARGIN),
        on_window=_shares(eye.sampler, 0),
        decoder=padded(summary.mean.changes(counts).T),
        in_the_dark=summary.linear(eye.intercept).ravel(),
        scale=np.float32(scale),
        has_photon_noise=(eye.variance(1) > steady).any(),
        steady_noise=padded(np.sqrt(steady) / scale),
        hints=np.float32(summary.hints),
    )


def _shares(sampler, margin):
    """Beyond the margin the picture is mirrored, and the farthest glare comes from all of it."""
    side, pixels = SIDE + 2 * margin, np.arange(-_GLARE_PX, SIDE + _GLARE_PX)
    places = np.arange((SIDE + 2) * PLACES) / PLACES - 1
    shares = sampler.shares(places, np.append(pixels, pixels[-1] + 1.0))
    mirrored = np.minimum((pixels + margin) % (2 * side), (-1 - pixels - margin) % (2 * side))
    folding = np.pad(np.eye(side)[mirrored], [(1, 1), (0, 0)], constant_values=1 / side)
    return np.float32(shares @ folding)
