"""The names of settings that belong together."""

from dataclasses import fields

from photopsia.anatomy.physiology import Physiology
from photopsia.app.design.needs import SETTINGS
from photopsia.app.design.person import Person
from photopsia.common.settings import Needs
from photopsia.core.eye_parameters import Photoreceptors, Refraction

CONSTANTS = tuple(setting.name for setting in fields(Physiology))
LOSS_SETTINGS = ("selectivity", "loss", "brain")
ARRAY_SETTINGS = tuple(name for name, s in SETTINGS.items() if Needs.ARRAY in s.metadata["needs"])
ONE_TRAIN_SETTINGS = (
    *("eye", "x_deg", "y_deg", "rotation_deg", "lift_um", "pitch_um", "diameter_um", "lambda_um"),
    *("dead_electrodes", "charge_limit_mc_cm2", "charge_limit_nc", "max_shannon_k"),
    *("site", "hemisphere", "x_mm", "y_mm", "pixel_return", "irradiance_mw_mm2"),
    *("dendrite_um", "bipolar_length_um", "resistivity_ohm_cm", "bipolar_threshold_mv"),
    *(s.name for s in fields(Person) if s.name not in ("scotoma_deg", "spared_deg")),
)
"""These bear on the phosphene of one given train."""

OF_THE_EYE = tuple(one.name for part in (Photoreceptors, Refraction) for one in fields(part))
_ON_CONES = {"pupil", *OF_THE_EYE} - {"rods"}
BEYOND_CONES = (
    *("noise", "signal"),
    *(name for name, s in SETTINGS.items() if s.metadata["needs"] and name not in _ON_CONES),
)
"""These have no effect on healthy cones' mean absorptions."""
