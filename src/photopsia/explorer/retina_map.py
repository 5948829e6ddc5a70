"""The map that the implant is dragged over."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import photopsia
from photopsia.explorer.field import Field

_HALF_WIDTH_DEG, _HALF_HEIGHT_DEG = 30, 20
_SAMPLES_A_DEGREE = 5
_KEY_STEPS_DEG = (0.5, 2.5)
_LIGHTEST, _DARKEST = 250, 110


class RetinaMap:
    """`moved` gets the new centre. The map shows only what `show` is given."""

    def __init__(self, moved: Callable[[float, float], object]) -> None:
        self._moved, self._centre = moved, (0.0, 0.0)
        self._field = Field(
            "Map of the retina. Arrow keys move the implant.",
            (-_HALF_WIDTH_DEG, _HALF_WIDTH_DEG, -_HALF_HEIGHT_DEG, _HALF_HEIGHT_DEG),
        )
        self._field.listen(lambda x, y, _: moved(round(x, 1), round(y, 1)), self._keyed)
        self._eye = ""

    def show(
        self, eye: str, centre_deg: tuple[float, float], size_deg: tuple[float, float]
    ) -> None:
        """The implant's window on an eye's anatomy."""
        if eye != self._eye:
            self._field.draw("anatomy.svg", **_anatomy(eye))
        self._eye, self._centre = eye, centre_deg
        self._field.draw("implant.svg", centre=centre_deg, size=size_deg)

    def _keyed(self, across: int, up: int, far: bool) -> None:
        (x, y), step = self._centre, _KEY_STEPS_DEG[far]
        self._moved(*self._field.within(round(x + across * step, 2), round(y + up * step, 2)))


@cache
def _anatomy(eye: str) -> dict[str, Any]:
    x, y = (
        np.linspace(-half, half, 2 * half * _SAMPLES_A_DEGREE + 1)
        for half in (_HALF_WIDTH_DEG, _HALF_HEIGHT_DEG)
    )
    x, y = np.meshgrid(x, y[::-1])
    density = np.log(photopsia.cones_per_mm2(x, y, eye))
    levels = np.interp(density, (density.min(), density.max()), (_LIGHTEST, _DARKEST))
    blind = photopsia.in_blind_spot(x, y, eye)
    return {
        "density": levels.astype(np.uint8),
        "disc": (x[blind].mean(), y[blind].mean(), np.ptp(x[blind]) / 2, np.ptp(y[blind]) / 2),
        "bundles": [path[::4] for path in photopsia.axon_bundles_deg(eye)],
    }
