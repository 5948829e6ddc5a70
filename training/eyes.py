"""The eyes that `learned` is trained behind, drawn at random."""

import math
from dataclasses import dataclass

import numpy as np

from photopsia import Design, Eye, InputError
from photopsia.anatomy.losses import Selectivity
from photopsia.anatomy.topography import cones_per_deg2
from photopsia.decoders.learned import EyeSummary

SIDE = 40
_MAX_CONES = 12_000
# Left out, so that the fovea, 15° and a tenth of the light test eyes that were never met.
_UNMET_ECCENTRICITIES_DEG = ((0, 2), (14, 16))
_UNMET_LUMINANCE_CD_M2 = (7, 14)


@dataclass(frozen=True, eq=False)
class TrainingEye:
    """`EyeSummary.as_decoded` is affine, so a matrix and an offset let gradients through it."""

    eye: Eye
    summary: EyeSummary
    matrix: np.ndarray
    offset: np.ndarray


def random_eye(random):
    while True:
        try:
            eye = _candidate(random)
        except InputError:
            continue
        # Where pixels are grouped into samples, the network meets nothing new.
        if eye and (summary := EyeSummary(eye)).mean.step_px == 1:
            break
    offset = summary.as_decoded(np.zeros((1, SIDE, SIDE), np.float32)).ravel()
    spots = np.eye(SIDE**2, dtype=np.float32).reshape(-1, 64, SIDE, SIDE)
    matrix = np.concatenate([summary.as_decoded(some) for some in spots]).reshape(SIDE**2, -1)
    return TrainingEye(eye, summary, matrix - offset, offset)


def _candidate(random):
    # Half lie near the default design, which is used most. The rest range widely.
    usual = random.random() < 0.5
    eccentricity = random.uniform(5, 13) if usual else 40 * random.random() ** 2
    luminance = 100 * np.exp(random.normal(0, 0.4) if usual else random.uniform(-6, 4))
    dpi = 192 * np.exp(random.normal(0, 0.12) if usual else random.uniform(-1.5, 1))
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
        optics=random.choice(["field", "foveal"]),
        pupil_mm=3 if usual else random.uniform(2, 6),
        noise=random.random() > 0.1,
        selectivity=1 if random.random() < 0.75 else random.uniform(0.6, 1),
        loss=random.choice(["random", "clustered"]),
    )
    eye = Eye(design, seed=int(random.integers(1000, 2**31)))
    return eye.only(~Selectivity(design, eye.mosaic, eye.seed).loss(design.implant).cones)
