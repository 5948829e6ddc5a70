"""A design: small frozen values that hold every setting. Importing it is quick."""

from photopsia.retina.design.electrodes import Electrodes, Physiology
from photopsia.retina.design.fields import Value
from photopsia.retina.design.parts import RAPHE_DEG, Display, Implant, Observer
from photopsia.retina.design.whole import (
    ARRAY_SETTINGS,
    BEYOND_CONES,
    CELL_SETTINGS,
    CONSTANTS,
    LOSS_SETTINGS,
    SETTINGS,
    Design,
)

__all__ = [
    "ARRAY_SETTINGS",
    "BEYOND_CONES",
    "CELL_SETTINGS",
    "CONSTANTS",
    "LOSS_SETTINGS",
    "RAPHE_DEG",
    "SETTINGS",
    "Design",
    "Display",
    "Electrodes",
    "Implant",
    "Observer",
    "Physiology",
    "Value",
]
