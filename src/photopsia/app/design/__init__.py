"""A design: small frozen values that hold every setting. Importing it is quick."""

from photopsia.anatomy.physiology import Physiology
from photopsia.app.design.design import Design
from photopsia.app.design.electrodes import Electrodes
from photopsia.app.design.groups import (
    ARRAY_SETTINGS,
    BEYOND_CONES,
    CONSTANTS,
    LOSS_SETTINGS,
    OF_THE_EYE,
    ONE_TRAIN_SETTINGS,
)
from photopsia.app.design.needs import PARTS, SETTINGS
from photopsia.app.design.person import Person
from photopsia.common.settings import Value
from photopsia.core.parameters import RAPHE_DEG, Display, Implant, Observer

__all__ = [
    "ARRAY_SETTINGS",
    "BEYOND_CONES",
    "CONSTANTS",
    "LOSS_SETTINGS",
    "OF_THE_EYE",
    "ONE_TRAIN_SETTINGS",
    "PARTS",
    "RAPHE_DEG",
    "SETTINGS",
    "Design",
    "Display",
    "Electrodes",
    "Implant",
    "Observer",
    "Person",
    "Physiology",
    "Value",
]
