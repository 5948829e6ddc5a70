"""How new settings change a design: what they replace, and what they leave without effect."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from photopsia.app.design import defaults
from photopsia.app.design.electrodes import ENCODERS, Electrodes, named_array
from photopsia.app.design.needs import PARTS, SETTINGS, lacking, usual_signal
from photopsia.app.design.person import USERS, Person
from photopsia.common.errors import InputError, unknown
from photopsia.common.own_stages import OwnStage
from photopsia.core.parameters import TISSUES

Values = Mapping[str, Any]

_ALTERNATIVES = ((("dpi",), ("pixel_deg",)), (("x_deg", "y_deg"), ("x_mm", "y_mm")))
_OF_PEOPLE = tuple(setting.name for setting in fields(Person))


def unusual(values: Values) -> dict[str, Any]:
    """Those that are not their settings' defaults."""
    return {name: value for name, value in values.items() if value != SETTINGS[name].default}


def changed_parts(
    earlier: Values, settings: Values, was_clinical: bool
) -> tuple[dict[str, Any], list[str]]:
    """The new design's parts, and the names of the settings that must have an effect in it."""
    settings = _understood(settings)
    kept = _not_replaced(earlier, settings)
    values = kept | settings
    before, user = (USERS.get(Person(one["person"]).person) for one in (kept, values))
    if user and "array" not in settings and kept.get("array") in (None, before and before.array):
        values["array"] = user.array
    values.setdefault("array", None)
    array = values["array"] = None if values["array"] is None else named_array(values["array"])
    given = {name: value for name, value in settings.items() if value is not None}
    if "array" in settings and "site" not in settings and array and array.content.clinical:
        values["site"] = None
    bare = array and Electrodes(array, site=values.get("site"))
    signal = TISSUES.resolve(values.get("signal", "cones"))
    if array and bare and signal == "cones":
        if "signal" in settings:
            raise InputError("An array bypasses the cones: signal is phosphenes or ganglion.")
        signal = usual_signal(bare, unusual(kept) | given)
        # Another array keeps the person, if there was one to keep.
        was_person = was_clinical and any(
            lacking(name, bare, signal) for name in unusual(kept) if name in _OF_PEOPLE
        )
        if signal == "ganglion" and (array.content.clinical or was_person):
            signal = values["signal"] = "phosphenes" if was_person else signal
    if isinstance(signal, OwnStage) and str(settings.get("brain")).lower() == "adapted":
        del given["brain"]  # A decoder always learns from a user's tissue itself.
    idle = {name for name in values if name != "fixations" and lacking(name, bare or None, signal)}
    if "strategy" in settings:
        strategy = ENCODERS.resolve(settings["strategy"])
        idle |= set(defaults.idle_coding(strategy)) - set(given)
    parts = {
        name: part(**{s.name: values[s.name] for s in fields(part) if s.name in {*values} - idle})
        for name, part in PARTS.items()
        if array or part is not Electrodes
    }
    return parts, list(given)


def _understood(settings: Values) -> dict[str, Any]:
    """The settings, with None for each file or list that is called "none"."""
    for name in settings:
        if name not in SETTINGS:
            raise unknown("setting", name, SETTINGS)
    if settings.get("pixel_deg") is not None and "dpi" in settings:
        raise InputError("Give pixel_deg or dpi, not both: each decides a pixel's size.")
    absent = (
        name
        for name, value in settings.items()
        if SETTINGS[name].metadata.keys() & {"source", "names", "series"}
        and isinstance(value, str)
        and value.lower() in ("none", "")
    )
    understood = {**settings, **dict.fromkeys(absent)}
    if understood.get("zernike_um", "") is None:
        # A sweep may set a typical eye beside measured ones.
        understood["zernike_pupil_mm"] = None
    return understood


def _not_replaced(earlier: Values, settings: Values) -> dict[str, Any]:
    """The earlier values, without those that a new setting decides in another way."""
    replaced = {"pupil_mm"} if str(settings.get("pupil")).lower() == "natural" else set()
    for these, those in _ALTERNATIVES:
        for named, others in ((these, those), (those, these)):
            if any(settings.get(name) is not None for name in named):
                replaced |= set(others)
    return {name: value for name, value in earlier.items() if name not in replaced}
