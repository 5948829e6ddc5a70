"""A check of superposition: two scenes, added before the eye and inside it.

It repeats Figure 1 of Image Reconstruction from Cone Absorptions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from photopsia.anatomy.mosaic import Mosaic
from photopsia.common.arrays import Floats
from photopsia.common.srgb import decode_srgb
from photopsia.eye.display import white_radiance
from photopsia.eye.spectral import SpectralEye
from photopsia.eye.viewing import Viewing

_GRID_PERIOD_PX = 8
_TOP_CYCLES_PER_PX = 0.4


@dataclass(frozen=True)
class Comparison:
    """How far one way of adding the scenes is, at one stage, from adding their own responses.

    `percent_error` is the mean absolute difference over the mean response. `mse` is in `unit`².
    """

    stage: str
    added_as: str
    percent_error: float
    mse: float
    unit: str


@dataclass(frozen=True, eq=False)
class Superposition:
    """The arrays hold the sweep, the grid and their sum. Spectra are summed over wavelength."""

    viewing: Viewing
    comparisons: tuple[Comparison, ...]
    scenes: Floats
    images: Floats
    mosaic: Mosaic
    absorptions: Floats
    white_absorptions: Floats


def superposition(viewing: Viewing, mosaic: Mosaic | None, seed: int) -> Superposition:
    """Through `SpectralEye`, without noise, since only mean absorptions add."""
    eye = SpectralEye(viewing, mosaic=mosaic, seed=seed)
    white = white_radiance(viewing.luminance_cd_m2)
    sweep, grid = _patterns(viewing)
    # Adding sRGB levels is not adding light, so the check must fail for it.
    lights = [decode_srgb(sweep), decode_srgb(grid), decode_srgb(sweep + grid)]
    first, second, of_levels = (light[..., None] * white for light in lights)
    scenes = [first, second, (lights[0] + lights[1])[..., None] * white]
    images = [eye.optics.forward(scene) for scene in scenes]
    caught = [eye.cones.forward(image) for image in images]

    def compare(
        stage: str, added_as: str, whole: Floats, parts: Sequence[Floats], unit: str
    ) -> Comparison:
        expected = parts[0] + parts[1]
        off = np.abs(whole - expected)
        percent = float(100 * off.mean() / np.abs(expected).mean())
        return Comparison(stage, added_as, percent, float(np.square(off).mean()), unit)

    of_images = eye.cones.forward(images[0] + images[1])
    comparisons = (
        compare("scene", "scenes", scenes[2], scenes, "W/sr/m²/nm"),
        compare("retinal image", "scenes", images[2], images, "photons/s/m²/nm"),
        compare("absorptions", "scenes", caught[2], caught, "photons"),
        compare("absorptions", "retinal images", of_images, caught, "photons"),
        compare(
            "absorptions", "sRGB levels (a control)", eye.forward(of_levels), caught, "photons"
        ),
    )
    return Superposition(
        viewing,
        comparisons,
        np.array([scene.sum(axis=-1) for scene in scenes]),
        np.array([image.sum(axis=-1) for image in images]),
        eye.mosaic,
        np.array(caught),
        eye.forward(np.ones_like(first) * white),
    )


def _patterns(viewing: Viewing) -> tuple[Floats, Floats]:
    """sRGB values up to a half: a grating that grows finer rightward and fainter upward; a grid."""
    rows, columns = np.indices(viewing.frame_shape) - viewing.surround_px
    height, width = viewing.window.shape
    across, down = np.clip(columns / width, 0, 1), np.clip(rows / height, 0, 1)
    phase = np.pi * _TOP_CYCLES_PER_PX * width * across**2
    lines = (rows % _GRID_PERIOD_PX == 0) | (columns % _GRID_PERIOD_PX == 0)
    return (1 + down * np.sin(phase)) / 4, lines / 2
