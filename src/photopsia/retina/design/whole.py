"""A design: its parts together, with the defaults and the limits that span them."""

import math
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

from photopsia.common.errors import InputError, unknown
from photopsia.retina.design.electrodes import Electrodes, Physiology
from photopsia.retina.design.fields import Open, OpenChoice, Part
from photopsia.retina.design.parts import ARRAY_DPI, RAPHE_DEG, Display, Implant, Observer

MAX_ECCENTRICITY_DEG = 40.0
PIXEL_RANGE_DEG = (0.002, 0.25)
WINDOW_RANGE_PX = (4, 2304)
MAX_CORNER_DEG = 60.0
MAX_GAZE_DEG = 0.5

# The point-spread function has long tails: light this far from a cone still counts.
_SURROUND_DEG = 0.8
_SURROUND_PER_ECCENTRICITY = 0.04
_MIN_SURROUND_PX = 6

PARTS: Mapping[str, type[Part]] = MappingProxyType(
    {part.__name__.lower(): part for part in (Display, Observer, Implant, Electrodes, Physiology)}
)
SETTINGS: Mapping[str, Field[Any]] = MappingProxyType(
    {setting.name: setting for part in PARTS.values() for setting in fields(part)}
)
CONSTANTS = tuple(setting.name for setting in fields(Physiology))
_FIRST_OF_ACTIVATION = CONSTANTS.index("soma_threshold_ua")
LOSS_SETTINGS = ("selectivity", "loss", "brain")
CELL_SETTINGS = ("spike_window_ms", "lost_cell_share", *CONSTANTS[:_FIRST_OF_ACTIVATION])
"""These need ganglion cells."""
ARRAY_SETTINGS = (*(s.name for s in fields(Electrodes)), *CONSTANTS[_FIRST_OF_ACTIVATION:])
"""These need an array."""
BEYOND_CONES = (*LOSS_SETTINGS, "noise", "signal", "fixations", *CELL_SETTINGS, *ARRAY_SETTINGS)
"""These have no effect on healthy cones' mean absorptions."""


@dataclass(frozen=True)
class Design:
    """Everything about one simulated viewing. `Design().replace(x_deg=-5)` makes another."""

    display: Display = field(default_factory=Display)
    observer: Observer = field(default_factory=Observer)
    implant: Implant = field(default_factory=Implant)
    electrodes: Electrodes | None = None
    physiology: Physiology = field(default_factory=Physiology)
    # Settings that were left open are filled in again when others change.
    _filled: tuple[str, ...] = field(default=(), init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name, part in PARTS.items():
            given = getattr(self, name)
            if not (isinstance(given, part) or (given is None and part is Electrodes)):
                raise InputError(f"A design's {name} must be a photopsia.{part.__name__}.")
        self._fill_in()
        values = self._values
        self._check_effect([key for key in values if values[key] != SETTINGS[key].default])
        self._check_window()
        if self.observer.fixations % 1:
            raise InputError(f"fixations must be a whole number, not {self.observer.fixations:g}.")

    def replace(self, **settings: Any) -> "Design":
        """This design with some settings changed, whichever part they belong to."""
        for name in settings:
            if name not in SETTINGS:
                raise unknown("setting", name, SETTINGS)
        kept = {name: value for name, value in self._values.items() if name not in self._filled}
        absent = (
            n
            for n, v in settings.items()
            if "source" in SETTINGS[n].metadata and isinstance(v, str) and v.lower() == "none"
        )
        settings |= dict.fromkeys(absent)
        values = kept | settings
        has_array = values.get("array") is not None
        if has_array and str(settings.get("signal", "ganglion")).lower() != "ganglion":
            raise InputError("An array stimulates ganglion cells, so signal must be ganglion.")
        has_cells = has_array or str(values.get("signal")).lower() == "ganglion"
        idle = (*(() if has_array else ARRAY_SETTINGS), *(() if has_cells else CELL_SETTINGS))
        parts: dict[str, Any] = {
            name: part(
                **{s.name: values[s.name] for s in fields(part) if s.name in {*values} - {*idle}}
            )
            for name, part in PARTS.items()
            if has_array or part is not Electrodes
        }
        design = Design(**parts)
        design._check_effect([name for name, value in settings.items() if value is not None])
        return design

    @cached_property
    def _values(self) -> dict[str, Any]:
        parts = filter(None, (getattr(self, name) for name in PARTS))
        return {name: value for part in parts for name, value in part.values.items()}

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting that can have an effect on this design, by its name."""
        return {
            name: str(value) if isinstance(value, str) else value
            for name, value in self._values.items()
            if value is not None and not self._lacks(name)
        }

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that make it from the default design: `Design().replace(**changes)`."""
        return {
            name: value
            for name, value in self.settings.items()
            if name not in self._filled
            and (isinstance(SETTINGS[name].default, Open) or value != SETTINGS[name].default)
        }

    @property
    def healthy(self) -> "Design":
        """The same eye and window, with no array and nothing lost."""
        whole = {name: SETTINGS[name].default for name in (*LOSS_SETTINGS, "lost_cell_share")}
        settings = self.settings | whole
        return Design().replace(
            **{k: v for k, v in settings.items() if k not in ARRAY_SETTINGS and not self._lacks(k)}
        )

    @property
    def loses_at_random(self) -> bool:
        """Whether some cells or electrodes are lost, so that there are draws to average over."""
        dead = self.electrodes and self.electrodes.dead_electrode_share
        return bool(self.implant.selectivity < 1 or self.observer.lost_cell_share or dead)

    @property
    def centre_deg(self) -> tuple[float, float]:
        """The middle of the window in the visual field: x right, y up."""
        assert self.implant.x_deg is not None
        return self.implant.x_deg, self.implant.y_deg

    @property
    def window_deg(self) -> tuple[float, float]:
        """The window's width and height."""
        assert self.implant.size_y_deg is not None
        return self.implant.size_deg, self.implant.size_y_deg

    @property
    def window_shape(self) -> tuple[int, int]:
        """The rows and columns of pixels that are decoded and scored."""
        width, height = (round(self.display.pixels_across(side)) for side in self.window_deg)
        return height, width

    @property
    def frame_shape(self) -> tuple[int, int]:
        """The rows and columns of the frame: the window with its surround."""
        height, width = (side + 2 * self.surround_px for side in self.window_shape)
        return height, width

    @property
    def window_pixels(self) -> int:
        """How many there are."""
        return math.prod(self.window_shape)

    @property
    def window_px(self) -> int:
        """The window's longer side."""
        return max(self.window_shape)

    @property
    def frame_px(self) -> int:
        """The frame's longer side."""
        return max(self.frame_shape)

    @property
    def surround_px(self) -> int:
        """Pixels on each side of the window whose light reaches its cones."""
        reach_deg = _SURROUND_DEG
        if self.observer.optics == "field":
            reach_deg += _SURROUND_PER_ECCENTRICITY * math.hypot(*self.centre_deg)
        surround = max(math.ceil(reach_deg / self.display.pixel_deg), _MIN_SURROUND_PX)
        moving = self.observer.fixations > 1
        return surround + moving * math.ceil(MAX_GAZE_DEG / self.display.pixel_deg)

    def _fill_in(self) -> None:
        def fill(part: str, **values: Any) -> None:
            object.__setattr__(self, part, replace(getattr(self, part), **values))
            object.__setattr__(self, "_filled", (*self._filled, *values))

        electrodes = self.electrodes
        made_for = electrodes.array.content.eye if electrodes else None
        if made_for and isinstance(self.observer.eye, OpenChoice):
            fill("observer", eye=made_for)
        eye = self.observer.eye
        if self.implant.x_deg is None:
            fill("implant", x_deg=-RAPHE_DEG if eye == "right" else RAPHE_DEG)
        if (eccentricity := math.hypot(*self.centre_deg)) > MAX_ECCENTRICITY_DEG:
            raise InputError(
                f"x_deg and y_deg put the implant {eccentricity:.1f} degrees from the fovea; "
                f"the eye model reaches {MAX_ECCENTRICITY_DEG:g}."
            )
        if isinstance(self.display.dpi, Open):
            fill("display", dpi=ARRAY_DPI if electrodes else float(self.display.dpi))
        if electrodes and self.observer.signal != "ganglion":
            fill("observer", signal="ganglion")
        width = height = float(self.implant.size_deg)
        if isinstance(self.implant.size_deg, Open):
            if electrodes:
                width, height = self._array_extent_deg(electrodes)
            fill("implant", size_deg=width)
        if self.implant.size_y_deg is None:
            fill("implant", size_y_deg=height)

    def _array_extent_deg(self, electrodes: Electrodes) -> tuple[float, float]:
        where = (self.centre_deg, electrodes.rotation_deg, self.observer.eye)
        smallest = round(WINDOW_RANGE_PX[0] * self.display.pixel_deg, 2)
        width, height = (max(side, smallest) for side in electrodes.layout.extent_deg(*where))
        if max(width, height) > (widest := SETTINGS["size_deg"].metadata["range"][1]):
            raise InputError(
                f"The array spans {width:g} by {height:g} degrees; a window reaches {widest}. "
                "Lower pitch_um, or give size_deg."
            )
        return width, height

    def _lacks(self, name: str) -> str | None:
        """What a setting needs, and this design has not."""
        if name in ARRAY_SETTINGS and not self.electrodes:
            return "an array"
        if name == "fixations" and self.electrodes:
            return "light on the retina: an array's camera does not follow the eye"
        if name in CELL_SETTINGS and self.observer.signal != "ganglion":
            return "signal = ganglion, or an array"
        return None

    def _check_effect(self, names: list[str]) -> None:
        for name in filter(self._lacks, names):
            raise InputError(f"Setting {name} would have no effect without {self._lacks(name)}.")

    def _check_window(self) -> None:
        display = self.display
        low, high = PIXEL_RANGE_DEG
        if not low <= display.pixel_deg <= high:
            raise InputError(
                f"dpi = {display.dpi:g} at distance_m = {display.distance_m:g} metres makes a "
                f"pixel {display.pixel_deg:.2g} degrees wide; it must be from {low:g} to {high:g}."
            )
        reach = (
            abs(at) + side / 2 for at, side in zip(self.centre_deg, self.window_deg, strict=True)
        )
        if (corner := math.hypot(*reach)) > MAX_CORNER_DEG:
            raise InputError(
                f"The window reaches {corner:.0f} degrees from the fovea; the eye model ends at "
                f"{MAX_CORNER_DEG:g}. Lower size_deg, or move x_deg and y_deg inward."
            )
        low, high = WINDOW_RANGE_PX
        sides = zip(
            ("size_deg", "size_y_deg"), self.window_deg, self.window_shape[::-1], strict=True
        )
        for name, degrees, pixels in sides:
            if not low <= pixels <= high:
                raise InputError(
                    f"{name} = {degrees:g} makes a window {pixels:,} pixels across; it must be "
                    f"from {low} to {high:,}. {'Raise' if pixels < low else 'Lower'} {name}, "
                    "dpi or distance_m."
                )
