"""A patient's model on disk: model.json describes it, and model.npz holds its arrays. No pickle."""

import hashlib
import io
import os
from dataclasses import asdict
from typing import Any

import numpy as np

from photopsia.common.errors import InputError
from photopsia.common.files.archives import read_arrays
from photopsia.common.files.folders import json_bytes, read_json
from photopsia.common.files.text import reading, user_path
from photopsia.patient.files.soundness import check_sound
from photopsia.patient.models.catalogue import Encoding
from photopsia.patient.models.history import History
from photopsia.patient.models.patient_model import PatientModel, Predictor, family_for
from photopsia.patient.models.prior import Earlier
from photopsia.patient.models.threshold_fit import Evidence
from photopsia.patient.regressors.family import Fitted, State
from photopsia.patient.regressors.gaussian import GaussianProcess
from photopsia.patient.stimuli import Stimuli
from photopsia.patient.threshold import Threshold
from photopsia.patient.trials import Feature

DESCRIPTION = "model.json"
ARRAYS = "model.npz"
MODEL_FORMAT = 1
_PLAIN_FIELDS = ("input_names", "group_names", "recommended", "patients", "paper_threshold", "seed")


def model_files(model: PatientModel) -> dict[str, bytes]:
    """The two files' contents."""
    arrays: dict[str, np.ndarray] = {}

    def stored(state: State) -> dict[str, str]:
        names = {name: f"{len(arrays)}.{name}" for name in state}
        arrays.update({names[name]: values for name, values in state.items()})
        return names

    predictors = [
        {
            "key": key,
            "parts": [stored(part.state) for part in predictor.parts],
            "interval_factor": predictor.interval_factor.tolist(),
        }
        for key, predictor in model.predictors.items()
    ]
    prior = [
        {
            "name": earlier.name,
            "threshold": asdict(earlier.threshold),
            "maps": {contact: stored(one.state) for contact, one in earlier.maps.items()},
        }
        for earlier in model.prior
    ]
    history, measured = model.history, model.history.measured
    trials = stored(vars(history.stimuli) | {"seen": history.seen, "places": history.places})
    thresholds = measured and stored({"stimuli": measured.stimuli, "contacts": measured.contacts})
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    description = {
        "format": MODEL_FORMAT,
        **{name: getattr(model, name) for name in _PLAIN_FIELDS},
        "encoding": asdict(model.encoding),
        "features": [asdict(feature) for feature in model.features],
        "trials": trials,
        "thresholds": thresholds,
        "prior": prior,
        "predictors": predictors,
        "arrays_sha256": hashlib.sha256(file.getvalue()).hexdigest(),
    }
    return {DESCRIPTION: json_bytes(description), ARRAYS: file.getvalue()}


def load_model(folder: str | os.PathLike[str]) -> PatientModel:
    """The model in a folder that `fit` wrote."""
    path = user_path(folder)
    path = path.parent if path.name in (DESCRIPTION, ARRAYS) else path
    if not os.path.isfile(path / DESCRIPTION):
        raise InputError(f"{path} holds no {DESCRIPTION}. Give the folder that fit wrote.")
    try:
        description = read_json(path / DESCRIPTION)
        if description["format"] > MODEL_FORMAT:
            raise InputError(f"The model in {path} is from a newer photopsia. Upgrade to read it.")
        with reading(path / ARRAYS) as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if digest != description["arrays_sha256"]:
            raise InputError(
                f"In {path}, {ARRAYS} does not match {DESCRIPTION}. Copy both again, with "
                f"{ARRAYS} as a binary file, or fit again."
            )
        with np.errstate(all="ignore"):
            model = _model(description, read_arrays(path / ARRAYS))
            check_sound(model)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise InputError(f"The model in {path} is damaged ({error}). Fit it again.") from None
    return model


def _model(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> PatientModel:
    def state(names: dict[str, str]) -> dict[str, Any]:
        return {name: arrays[stored] for name, stored in names.items()}

    fields = _with_tuples(description["encoding"])
    fields["threshold"] = fields["threshold"] and Threshold(**fields["threshold"])
    encoding = Encoding(**fields)
    prior = tuple(
        Earlier(
            entry["name"],
            Threshold(**entry["threshold"]),
            {name: Fitted(GaussianProcess(), state(one)) for name, one in entry["maps"].items()},
        )
        for entry in description["prior"]
    )
    trials = state(description["trials"])
    history = History(
        Stimuli(trials.pop("values"), trials.pop("groups")),
        **trials,
        measured=description["thresholds"] and Evidence(**state(description["thresholds"])),
    )
    predictors = {}
    for entry in description["predictors"]:
        feature, name, group = entry["key"]
        family = family_for((feature, name, group), encoding, prior)
        parts = tuple(Fitted(family, state(part)) for part in entry["parts"])
        predictors[feature, name, group] = Predictor(parts, np.array(entry["interval_factor"]))
    return PatientModel(
        **_with_tuples({name: description[name] for name in _PLAIN_FIELDS}),
        encoding=encoding,
        features=tuple(Feature(**_with_tuples(feature)) for feature in description["features"]),
        predictors=predictors,
        history=history,
        prior=prior,
    )


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in values.items()
    }
