"""The parts that every design has."""

import math
from dataclasses import dataclass

from photopsia.common.own_stages import StageKind
from photopsia.common.settings import Needs, Open, OpenChoice, Part, choice, number, stage, switch

RAPHE_DEG = 10.0
_METRES_AN_INCH = 0.0254
ARRAY_DPI = 58.0
PIXEL_RANGE_DEG = (0.002, 0.25)
TISSUES = StageKind("signal", "tissues", ("cones", "ganglion"), ("start", "respond"))


@dataclass(frozen=True)
class Display(Part):
    """A grey sRGB display with a D65 white, square to the line of sight to the implant."""

    distance_m: float = number(0.25, 0.05, 10, "metres", "distance to the display")
    dpi: float = number(
        Open(192), 5, 2000, "pixels per inch", "resolution of the display", "192; 58 with an array"
    )
    luminance_cd_m2: float = number(100.0, 0.01, 100_000, "cd/m²", "luminance of its white")

    @property
    def pixel_deg(self) -> float:
        """The angle that the middle pixel subtends."""
        return math.degrees(2 * math.atan(_METRES_AN_INCH / self.dpi / self.distance_m / 2))


def dpi_for(pixel_deg: float, distance_m: float) -> float:
    """The resolution at which a display's middle pixel subtends this angle."""
    return _METRES_AN_INCH / distance_m / (2 * math.tan(math.radians(pixel_deg) / 2))


@dataclass(frozen=True)
class Observer(Part):
    """The eye that looks, and the brain behind it."""

    eye: str = choice(OpenChoice("right"), "left", meaning="which eye")
    pupil_mm: float = number(3.0, 1, 8, "millimetres", "diameter of the pupil")
    integration_ms: float = number(10.0, 0.1, 10_000, "milliseconds", "time that cones count for")
    optics: str = choice(
        "field", "foveal", meaning="blur that grows with eccentricity, or the fovea's everywhere"
    )
    noise: bool = switch("random photons and spikes")
    brain: str = choice(
        "fixed",
        "adapted",
        meaning="the healthy retina's decoder, or one that knows the implant",
        needs=Needs.OUR_TISSUE,
    )
    fixations: float = number(
        1.0, 1, 64, "glimpses", "with eye movements between them", needs=Needs.LIGHT
    )
    signal: str = stage(TISSUES, "what is decoded; ganglion with an array")
    spike_window_ms: float = number(
        100.0, 5, 2000, "milliseconds", "time that spikes count for", needs=Needs.CELLS
    )
    lost_cell_share: float = number(
        0.0, 0, 1, "as a share", "ganglion cells lost to disease", needs=Needs.GANGLION
    )


@dataclass(frozen=True)
class Implant(Part):
    """The window of the visual field that the implant serves."""

    x_deg: float | None = number(
        None,
        -40,
        40,
        "degrees",
        "its centre, rightward of the gaze",
        "the raphe, -10 in the right eye and 10 in the left",
    )
    y_deg: float = number(0.0, -40, 40, "degrees", "its centre, above the gaze")
    size_deg: float = number(Open(1.7), 0.05, 60, "degrees", "its width", "1.7, or the array's")
    size_y_deg: float | None = number(
        None, 0.05, 60, "degrees", "its height", "the same, or the array's"
    )
    selectivity: float = number(
        1.0,
        0,
        1,
        "as a share",
        "the ON and the OFF midget cells that it can reach",
        needs=Needs.OUR_TISSUE,
    )
    loss: str = choice(
        "random", "clustered", meaning="where the unreachable cells lie", needs=Needs.OUR_TISSUE
    )
    pixel_deg: float | None = number(
        None, *PIXEL_RANGE_DEG, "degrees", "a pixel's size, in place of dpi", "as dpi makes it"
    )
