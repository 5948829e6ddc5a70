"""A design: its parts together, with the defaults and the limits that span them."""

import math
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from photopsia.anatomy.physiology import Physiology
from photopsia.app.design import defaults
from photopsia.app.design.changing import changed_parts, unusual
from photopsia.app.design.electrodes import Electrodes
from photopsia.app.design.groups import LOSS_SETTINGS
from photopsia.app.design.needs import PARTS, SETTINGS, features, lacking, usual_signal
from photopsia.app.design.person import Person, settings_of
from photopsia.app.design.window_size import LitField, check_dpi, check_window, usual_pixel_deg
from photopsia.common.errors import InputError
from photopsia.common.own_stages import OwnStage
from photopsia.common.settings import Needs, Open, OpenChoice, as_keywords
from photopsia.core.eye_parameters import Photoreceptors, Refraction
from photopsia.core.parameters import (
    ARRAY_DPI,
    CORTICAL_SITES,
    LEAST_FOR_CONES_CD_M2,
    RAPHE_DEG,
    TISSUES,
    Display,
    Implant,
    Observer,
    dpi_for,
)

if TYPE_CHECKING:
    from photopsia.core.device import Device
    from photopsia.core.window import Window
    from photopsia.eye.viewing import Viewing

MAX_ECCENTRICITY_DEG = 40.0


def _is_usual_elsewhere(design: "Design", name: str) -> bool:
    """Whether a declared default must be given, since the design could fill in another."""
    is_encoder = name == "strategy" and not design.has_single_cells
    return is_encoder or isinstance(SETTINGS[name].default, Open | OpenChoice)


def _is_open(name: str, value: Any) -> bool:
    is_usual_signal = name == "signal" and value == "cones"
    return value is None or isinstance(value, Open | OpenChoice) or is_usual_signal


@dataclass(frozen=True)
class Design:
    """Everything about one simulated viewing, as a frozen value.

    The short way to make one is ``Design().replace(x_deg=-5)``, which takes any part's settings.

    Parameters
    ----------
    display : Display, optional
        What the pictures are shown on.
    observer : Observer, optional
        The eye, and the readout of its signal.
    implant : Implant, optional
        The window of the visual field that is decoded and scored.
    electrodes : Electrodes, optional
        An array. Without one, light drives the retina.
    physiology : Physiology, optional
        The assumed constants of ganglion cells.
    person : Person, optional
        The user of a clinical implant.
    photoreceptors : Photoreceptors, optional
        The kinds of cone, and rods.
    refraction : Refraction, optional
        The eye's refractive error and its measured wavefront.

    Raises
    ------
    InputError
        If the parts do not fit together, or a setting could have no effect.

    Examples
    --------
    >>> import photopsia
    >>> design = photopsia.Design(photopsia.Display(dpi=96), implant=photopsia.Implant(x_deg=-5))
    >>> design, design.window_shape
    (Design().replace(dpi=96, x_deg=-5), (28, 28))
    """

    display: Display = field(default_factory=Display)
    observer: Observer = field(default_factory=Observer)
    implant: Implant = field(default_factory=Implant)
    electrodes: Electrodes | None = None
    physiology: Physiology = field(default_factory=Physiology)
    person: Person = field(default_factory=Person)
    photoreceptors: Photoreceptors = field(default_factory=Photoreceptors)
    refraction: Refraction = field(default_factory=Refraction)
    # Settings that were left open are filled in again when others change.
    _filled: tuple[str, ...] = field(default=(), init=False, repr=False, compare=False)
    _lit_centre_deg: tuple[float, float] | None = field(
        default=None, init=False, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        for name, part in PARTS.items():
            given = getattr(self, name)
            if not (isinstance(given, part) or (given is None and part is Electrodes)):
                raise InputError(f"A design's {name} must be a photopsia.{part.__name__}.")
        self._fill_in()
        self._check_effect(list(unusual(self._values)))
        check_window(self)
        self._check_eye()

    def __repr__(self) -> str:
        return f"Design().replace({as_keywords(self.changes)})" if self.changes else "Design()"

    def replace(self, **settings: Any) -> "Design":
        """This design with some settings changed, whichever part they belong to.

        Parameters
        ----------
        **settings
            The new values, in the units that end their names. `see` lists the settings.

        Returns
        -------
        Design
            Defaults that depend on other settings, such as an array's window, are filled in again.

        Raises
        ------
        InputError
            If a setting is unknown, is out of range, or could have no effect.

        Examples
        --------
        >>> import photopsia
        >>> photopsia.Design().replace(eye="left").centre_deg
        (10.0, 0.0)
        """
        kept = {name: value for name, value in self._values.items() if name not in self._filled}
        parts, given = changed_parts(kept, settings, self.is_clinical)
        design = Design(**parts)
        design._check_effect(given)
        return design

    @cached_property
    def _values(self) -> dict[str, Any]:
        parts = filter(None, (getattr(self, name) for name in PARTS))
        return {name: value for part in parts for name, value in part.values.items()}

    @property
    def settings(self) -> dict[str, Any]:
        """These settings can have an effect on this design. Their names end in their units."""
        return dict(self._settings)

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return {
            name: str(value) if isinstance(value, str) else value
            for name, value in self._values.items()
            if value is not None and not self._lacks(name)
        }

    @property
    def changes(self) -> dict[str, Any]:
        """These settings make it from the default design, as ``Design().replace(**changes)``."""
        return {
            name: value
            for name, value in (self.settings | self.own_stages).items()
            if name not in self._filled
            and not isinstance(self._values[name], Open | OpenChoice)
            and (_is_usual_elsewhere(self, name) or value != SETTINGS[name].default)
        }

    @property
    def own_stages(self) -> dict[str, OwnStage]:
        """These settings hold a user's own stage, and are given by their names."""
        return {name: value for name, value in self._values.items() if isinstance(value, OwnStage)}

    @property
    def healthy(self) -> "Design":
        """The design with the same eye and window, but no array and nothing lost."""
        intact = {name: SETTINGS[name].default for name in (*LOSS_SETTINGS, "lost_cell_share")}
        settings = self.settings | intact | ({"signal": "ganglion"} if self.electrodes else {})
        settings.pop("dpi" if "pixel_deg" in settings else "pixel_deg", None)
        signal = str(settings["signal"])
        return Design().replace(
            **{
                name: value
                for name, value in settings.items()
                if not (self._lacks(name) or lacking(name, None, signal))
            }
        )

    @property
    def is_clinical(self) -> bool:
        """It is true if the array is driven as in the clinic, and not to suit single cells."""
        return Needs.CLINIC in features(self.electrodes, self.observer.signal)

    @property
    def has_single_cells(self) -> bool:
        """It is true of cones and ganglion cells, whose activity must be decoded."""
        return Needs.SINGLE_CELLS in features(self.electrodes, self.observer.signal)

    @property
    def frame_ms(self) -> float:
        """An array's frames follow one another at this interval, in ms."""
        if self.electrodes and self.is_clinical:
            return defaults.clinic_timing(self.electrodes)["frame_ms"]
        return self.observer.spike_window_ms

    @property
    def picture_shape(self) -> tuple[int, int]:
        """A picture covers so many rows and columns: the window's, were the array not rotated."""
        is_turned = self.electrodes and self.electrodes.rotation_deg and "size_deg" in self._filled
        if not (self.electrodes and is_turned) or self._lit_centre_deg or self.person.scotoma_deg:
            return self.window_shape
        width, height = self._lit(self.electrodes).window_deg(0, self.display.pixel_deg)
        height = height if "size_y_deg" in self._filled else self.window_deg[1]
        return replace(self.window, size_deg=(width, height)).shape

    @property
    def loses_at_random(self) -> bool:
        """It is true if cells or electrodes are lost, so that there are draws to average over."""
        dead = self.electrodes and self.electrodes.dead_electrode_share
        return bool(self.implant.selectivity < 1 or self.observer.lost_cell_share or dead)

    @property
    def centre_deg(self) -> tuple[float, float]:
        """The window's middle lies here in the visual field, in degrees, with x right and y up."""
        assert self.implant.x_deg is not None
        return self._lit_centre_deg or (self.implant.x_deg, self.implant.y_deg)

    @property
    def window_deg(self) -> tuple[float, float]:
        """The window has this width and height, in degrees."""
        assert self.implant.size_y_deg is not None
        return self.implant.size_deg, self.implant.size_y_deg

    @cached_property
    def window(self) -> "Window":
        """This part of the visual field, with its pixels, is decoded and scored."""
        from photopsia.core.window import Window

        return Window(self.centre_deg, self.window_deg, self.display.pixel_deg, self.observer.eye)

    @cached_property
    def viewing(self) -> "Viewing":
        """The forward model of its healthy eye is built from this."""
        from photopsia.eye.viewing import Viewing

        display, own = self.display, (self.photoreceptors, self.refraction)
        return Viewing(
            self.window,
            display.luminance_cd_m2,
            self.observer,
            self.physiology,
            *own,
            display.colour,
        )

    @property
    def window_shape(self) -> tuple[int, int]:
        """So many rows and columns of pixels are decoded and scored."""
        return self.window.shape

    @property
    def window_px(self) -> int:
        """The window's longer side has this length, in pixels."""
        return max(self.window_shape)

    @property
    def frame_shape(self) -> tuple[int, int]:
        """The frame, which is the window and its surround, has these rows and columns of pixels."""
        return self.viewing.frame_shape

    @property
    def frame_px(self) -> int:
        """The frame's longer side has this length, in pixels."""
        return self.viewing.frame_px

    @property
    def surround_px(self) -> int:
        """Light reaches the window's cones from so many pixels on each side of it."""
        return self.viewing.surround_px

    def with_single_cells(self) -> "Design":
        """This design on ganglion cells, if phosphenes were only its device's default.

        Returns
        -------
        Design
            It is unchanged if its `signal`, or a setting that only phosphenes have, was given.

        Examples
        --------
        >>> import photopsia
        >>> photopsia.Design().replace(array="argus-ii").with_single_cells().observer.signal
        'ganglion'
        """
        is_open = self.observer.signal == "phosphenes" and "signal" in self._filled
        is_epiretinal = self.electrodes and self.electrodes.implant_site == "epiretinal"
        if (
            is_open
            and is_epiretinal
            and not any(lacking(name, self.electrodes, "ganglion") for name in self.changes)
        ):
            return self.replace(signal="ganglion")
        return self

    def device(self, seed: int = 0, draw: int = 0) -> "Device":
        """The design's array as a `Device`. No cells are laid, and no decoder is made.

        Parameters
        ----------
        seed, draw : int, default 0
            They decide which electrodes `dead_electrode_share` takes.

        Returns
        -------
        Device
            Its places are in degrees of the visual field, and its currents in µA.

        Examples
        --------
        >>> import photopsia
        >>> len(photopsia.Design().replace(array="8x12").device())
        96
        """
        from photopsia.app.design.arrays import device_of

        return device_of(self, seed, draw)

    def _fill(self, **values: Any) -> None:
        """Give these values to those of the settings that were left open."""
        for name, kind in PARTS.items():
            if part := getattr(self, name):
                own = {s.name: values[s.name] for s in fields(kind) if s.name in values}
                own = {
                    key: value for key, value in own.items() if _is_open(key, getattr(part, key))
                }
                object.__setattr__(self, name, replace(part, **own) if own else part)
                object.__setattr__(self, "_filled", (*self._filled, *own))

    def _fill_in(self) -> None:
        if self.electrodes:
            self._fill_in_array(self.electrodes)
        elif self.observer.signal not in TISSUES.names[:2]:
            raise InputError(
                f"The tissue {self.observer.signal} needs an array to stimulate it. Give one."
            )
        raphe_deg = -RAPHE_DEG if self.observer.eye == "right" else RAPHE_DEG
        self._fill(x_deg=0.0 if self.is_clinical else raphe_deg)
        if (eccentricity := math.hypot(*self.centre_deg)) > MAX_ECCENTRICITY_DEG:
            raise InputError(
                f"The implant serves a place {eccentricity:.1f} degrees from the fovea; the model "
                f"reaches {MAX_ECCENTRICITY_DEG:g}. Move it by "
                + ("x_mm and y_mm." if self._lit_centre_deg else "x_deg and y_deg.")
            )
        if self.electrodes and self.electrodes.implant_site != "epiretinal":
            self._fill_in_pixel(self._lit(self.electrodes))
        if pixel_deg := self.implant.pixel_deg:
            dpi = dpi_for(pixel_deg, self.display.distance_m)
            check_dpi(self.display, dpi, pixel_deg)
            object.__setattr__(self, "display", replace(self.display, dpi=Display.dpi))
            self._fill(dpi=dpi)
        self._fill(dpi=ARRAY_DPI if self.electrodes else float(self.display.dpi))
        width = height = float(self.implant.size_deg)
        if self.electrodes and isinstance(self.implant.size_deg, Open):
            lit = self._lit(self.electrodes)
            width, height = lit.window_deg(self.electrodes.rotation_deg, self.display.pixel_deg)
        self._fill(size_deg=width, size_y_deg=height)

    def _fill_in_pixel(self, lit: LitField) -> None:
        if isinstance(self.display.dpi, Open):
            size_deg = self.implant.size_deg
            width_deg = max(lit.size_deg(0)) if isinstance(size_deg, Open) else size_deg
            self._fill(pixel_deg=usual_pixel_deg(width_deg, self.display.distance_m))

    def _fill_in_array(self, electrodes: Electrodes) -> None:
        if made_for := electrodes.array.content.eye:
            self._fill(eye=made_for)
        parts = (getattr(self, name) for name in PARTS)
        chosen = unusual({name: value for part in parts for name, value in part.values.items()})
        self._fill(signal=usual_signal(electrodes, chosen))
        signal = self.observer.signal
        if isinstance(signal, OwnStage) and not self.observer.noise:
            raise InputError(f"Setting noise would have no effect: {signal} makes its own.")
        if (strategy := defaults.usual_encoder(electrodes, signal)) is not electrodes.strategy:
            self._fill(strategy=strategy)
        for name in chosen.keys() & defaults.idle_coding(strategy):
            raise InputError(f"Setting {name} would have no effect with the encoder {strategy}.")
        usual = defaults.usual_settings(electrodes)
        for name in ("strategy", "pulse_rate_hz", "frame_ms", *defaults.idle_coding(strategy)):
            usual.pop(name, None)
        usual = defaults.suited_coding(usual, strategy, electrodes.white_thresholds)
        if self.is_clinical:
            self._fill(**settings_of(self.person.person, self.observer.eye))
        self._fill(**usual)
        assert self.electrodes
        if self.is_clinical:
            self._fill(**defaults.clinic_timing(self.electrodes))
        if electrodes.implant_site in CORTICAL_SITES:
            from photopsia.app.design import cortex

            self._fill(**cortex.place_settings(self.electrodes, self.implant))
            x_deg, y_deg = cortex.lit_box_deg(self.electrodes, self.person)[0].round(3).tolist()
            centre_deg = (0.0, 0.0) if self.person.scotoma_deg else (x_deg, y_deg)
            object.__setattr__(self, "_lit_centre_deg", centre_deg)
            self._fill(x_deg=x_deg, y_deg=y_deg)

    def _check_eye(self) -> None:
        if self.observer.fixations % 1:
            raise InputError(f"fixations must be a whole number, not {self.observer.fixations:g}.")
        if not self.photoreceptors.rods:
            if self.display.luminance_cd_m2 < LEAST_FOR_CONES_CD_M2:
                raise InputError(
                    f"Below {LEAST_FOR_CONES_CD_M2:g} cd/m² a person sees by rods. Raise "
                    "luminance_cd_m2, or set rods, with cones as the signal."
                )
        elif self.implant.selectivity < 1:
            raise InputError("selectivity silences only cones, so it cannot be used with rods.")

    def _lit(self, electrodes: Electrodes) -> LitField:
        return LitField(electrodes, self.person, self.observer.eye, self.centre_deg)

    def _lacks(self, name: str) -> str | None:
        if name == "pupil_mm" and self.observer.pupil == "natural":
            return "pupil = fixed"
        return lacking(name, self.electrodes, self.observer.signal)

    def _check_effect(self, names: list[str]) -> None:
        for name in filter(self._lacks, names):
            raise InputError(f"Setting {name} would have no effect without {self._lacks(name)}.")
