"""A design made ready once, to be shown any number of pictures."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from photopsia.common.arrays import Grey
from photopsia.common.errors import InputError
from photopsia.common.parallel import job_count, workers_for
from photopsia.common.seeds import checked_seed
from photopsia.retina import decoders
from photopsia.retina.design import Design
from photopsia.retina.eye.retina import encoder_for
from photopsia.retina.files import mosaics, networks
from photopsia.retina.files.photos import PhotoSource, survey
from photopsia.retina.implant.placement import Placement
from photopsia.retina.implant.prosthesis import Prosthesis
from photopsia.retina.studies.costs import Cost
from photopsia.retina.studies.impairing import Impairments
from photopsia.retina.studies.sources import Stimulation
from photopsia.retina.studies.sweeps import Study
from photopsia.retina.studies.training import Brain, Trainer, needs_examples
from photopsia.retina.studies.windows import Windows, centred
from photopsia.retina.workflows.settings import checked_design, named_inputs

_NOTICED_SECONDS = 10


class Viewer:
    """One design's eye, implant and brain. The arguments are those of `see`.

    If it will see `only` one picture, it never learns from that. How many `pictures` it will see
    bears only on the estimate of its cost. `inputs` holds the fingerprints of all that was read.
    """

    def __init__(
        self,
        design: Design | None = None,
        *,
        decoder: str | os.PathLike[str] = "bayes",
        mosaic: mosaics.MosaicSource = None,
        photos: PhotoSource = None,
        only: Grey | None = None,
        pictures: int = 2,
        seed: int = 0,
        jobs: int | None = None,
        progress: bool = True,
        **settings: Any,
    ) -> None:
        self.design = design = checked_design(design, settings)
        self.seed = seed = checked_seed(seed)
        self.saved = Path(decoder) if str(decoder).lower().endswith(".npz") else None
        name = "" if self.saved else decoders.checked_name(decoder)
        learns = needs_examples(design, name)
        if photos is not None and not learns and name != "bayes":
            raise InputError(f"photos would have no effect: {decoder} is already trained.")
        if design.electrodes:
            Placement.of(design)
            if mosaic is not None and (
                name not in decoders.TRAINED or design.observer.brain != "fixed"
            ):
                raise InputError("mosaic would have no effect: an array bypasses the cones.")
        measured = mosaics.given_mosaic(mosaic, seed)
        inputs: dict[str, Any] = {"photos": {}, "mosaic": mosaics.fingerprint(measured)}
        shown = 1 if only is not None else max(pictures, 2)
        cost = Cost.of_pictures(design, name, shown, job_count(jobs))
        cost.check()
        with workers_for(jobs, progress) as workers:
            if cost.seconds > _NOTICED_SECONDS:
                workers.tell(str(cost))
            with workers.bar("Making the eye", 0):
                self.eye = eye = encoder_for(design, measured, seed)
            windows = None
            if learns or photos is not None:
                found = survey(photos, workers).pictures
                others = [photo for photo in found if only is None or not photo.shows(only)]
                windows = Windows(others, [design], (Study.train, 0), seed, workers)
                inputs["photos"] = {photo.name: photo.sha256 for photo in others}
            trainer = Trainer(eye, windows, workers, once=only is not None)
            source, lost = Impairments(trainer).drawn(design)
            if self.saved:
                adapted = design.observer.brain == "adapted" and not lost.all()
                known = (eye.only(~lost), source.description) if adapted else (eye, "")
                network = networks.load_network(self.saved, *known)
                self.brain, name = Brain(source, network, lost, adapted), network.name
                inputs["network"] = {self.saved.name: networks.fingerprint(network)}
            else:
                self.brain = trainer.brain(name, design, source, lost)
        self.decoder = name
        self.inputs: Mapping[str, Any] = inputs | named_inputs([design])

    @property
    def prosthesis(self) -> Prosthesis:
        """The design's array."""
        if not isinstance(self.brain.source, Stimulation):
            raise InputError("This design has no array.")
        return self.brain.source.prosthesis

    def percepts(self, pictures: ArrayLike, first_draw: int = 0) -> Grey:
        """For 8-bit (pictures, rows, columns) of the design's window or frame.

        Windows are mirrored outward. Each picture gets the noise of its own numbered draw.
        """
        signals = self.brain.source.of_frames(self._frames(pictures), first_draw)
        return self.brain.predict(signals.counts)

    def mean_percepts(self, pictures: ArrayLike) -> Grey:
        """An array's percepts without spike noise, as `bayes` reads them in a fixed brain."""
        windows = centred(self._frames(pictures), self.design.window_shape)
        return self.prosthesis.mean_percepts(self.prosthesis.strategy(windows))

    def _frames(self, pictures: ArrayLike) -> Grey:
        levels, design = np.asarray(pictures), self.design
        shapes = (design.window_shape, design.frame_shape)
        if levels.dtype != np.uint8 or levels.shape[1:] not in shapes or not len(levels):
            raise InputError(
                f"The pictures must be uint8, with shape (pictures, rows, columns) and the "
                f"window's {shapes[0]} or the frame's {shapes[1]} pixels, not {levels.dtype} "
                f"{levels.shape}."
            )
        around = (design.surround_px * (levels.shape[1:] == design.window_shape),) * 2
        return np.pad(levels, ((0, 0), around, around), mode="symmetric")
