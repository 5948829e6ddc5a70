"""A design made ready once, to be shown any number of pictures."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from photopsia.common.arrays import Grey
from photopsia.common.errors import InputError, one_of
from photopsia.common.files import folders
from photopsia.common.files.pictures import Picture, PictureSource, load_picture
from photopsia.common.parallel import Listener, job_count, workers_for
from photopsia.common.seeds import checked_seed
from photopsia.common.srgb import to_light
from photopsia.retina.decoders import catalogue
from photopsia.retina.decoders.networks import Network
from photopsia.retina.design import Design
from photopsia.retina.eye.retina import Retina, encoder_for
from photopsia.retina.files import mosaics, networks
from photopsia.retina.files.photos import PhotoSource, left_out_notes, survey
from photopsia.retina.implant.placement import Placement
from photopsia.retina.implant.prosthesis import Prosthesis
from photopsia.retina.studies.costs import Cost
from photopsia.retina.studies.impairing import Impairments
from photopsia.retina.studies.scores import score
from photopsia.retina.studies.sources import Stimulation
from photopsia.retina.studies.sweeps import Study
from photopsia.retina.studies.training import Brain, Trainer, needs_examples
from photopsia.retina.studies.windows import Windows, centred
from photopsia.retina.workflows.framing import Framing
from photopsia.retina.workflows.settings import (
    check_cones_matter,
    checked_design,
    input_notes,
    named_inputs,
    table_paths,
)
from photopsia.retina.workflows.sights import ArraySight, CellSight, ConeSight, SeeResult

_NOTICED_SECONDS = 10


class Viewer:
    """One design's eye, implant and brain. The arguments are those of `see`.

    If it will see `only` one picture, it never learns from that. How many `pictures` it will see
    bears only on the estimate of its cost. `inputs` holds the fingerprints of all that was read,
    and `notes` name what was left out of it.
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
        progress: bool | Listener = True,
        **settings: Any,
    ) -> None:
        self.design = design = checked_design(design, settings)
        self.seed = seed = checked_seed(seed)
        self.saved = Path(decoder) if str(decoder).lower().endswith(".npz") else None
        name = "" if self.saved else one_of("decoder", decoder, catalogue.NAMES)
        learns = needs_examples(design, name)
        if photos is not None and not learns and (self.saved or name == "learned"):
            raise InputError(f"photos would have no effect: {decoder} is already trained.")
        if design.electrodes:
            Placement.of(design)
            if name not in catalogue.TRAINED or design.observer.brain != "fixed":
                check_cones_matter([*settings, *["mosaic"] * (mosaic is not None)])
        measured = mosaics.given_mosaic(mosaic, seed)
        inputs: dict[str, Any] = {"photos": {}, "mosaic": mosaics.fingerprint(measured)}
        self.notes = input_notes([design], measured)
        self._sources = (*folders.paths_among(decoder, mosaic, photos), *table_paths([design]))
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
                found = survey(photos, workers)
                others = [one for one in found.pictures if only is None or not one.shows(only)]
                windows = Windows(others, [design], (Study.train, 0), seed, workers)
                self.notes += found.notes + left_out_notes([*found.skipped, *windows.damaged])
                inputs["photos"] = {photo.name: photo.sha256 for photo in others}
            trainer = Trainer(eye, windows, workers, once=only is not None)
            source, lost = Impairments(trainer).drawn(design)
            if self.saved:
                adapted = design.observer.brain == "adapted" and not lost.all()
                if adapted and design.electrodes:
                    # Which cells are lost also depends on how many the axons' paths bring in.
                    lost = ~networks.cells_read(self.saved, eye)
                known = (eye.only(~lost), source.description) if adapted else (eye, "")
                network = networks.load_network(self.saved, *known)
                self.brain, name = Brain(source, network, lost, adapted), network.name
                inputs["network"] = {self.saved.name: networks.fingerprint(network)}
                if network.behind != known[1]:
                    self.notes += (
                        f"{self.saved} was trained when somas and axons lay elsewhere, so it "
                        "reads this array less well than a newly trained network would.",
                    )
            else:
                self.brain = trainer.brain(name, design, source, lost)
        if design.electrodes:
            self.notes += self._limit_notes()
        self.decoder = name
        self.inputs: Mapping[str, Any] = inputs | named_inputs([design])

    @property
    def prosthesis(self) -> Prosthesis:
        """The design's array."""
        if not isinstance(self.brain.source, Stimulation):
            raise InputError("This design has no array.")
        return self.brain.source.prosthesis

    def sources(self, picture: object = None) -> tuple[Path, ...]:
        """The files that a result of this viewer was made from, which saving must not replace."""
        return (*self._sources, *folders.paths_among(picture))

    def see(self, picture: PictureSource | Picture, photo_deg: float | None = None) -> SeeResult:
        """One picture, as in `photopsia.see`, without setting the design up again."""
        loaded, design, brain = load_picture(picture), self.design, self.brain
        framing = Framing(loaded.grey().shape, design, photo_deg)
        frame = framing.frame(loaded.grey())
        target = centred(frame, design.window_shape)
        trained = isinstance(brain.decoder, Network) and not self.saved
        about: dict[str, Any] = {
            "design": design,
            "decoder": self.decoder,
            "scale": self.scale(framing),
            "target": target,
            "network": brain.decoder if trained else None,
            "record": self.record(framing, loaded.name, loaded.sha256),
            "notes": tuple(dict.fromkeys((*loaded.notes, *self.notes))),
            "sources": self.sources(picture),
        }
        return self._by_pulses(target, about) if design.electrodes else self._by_light(frame, about)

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

    def scale(self, framing: Framing) -> str:
        """How a picture is shown, and what of it is lost, in words."""
        return " ".join([str(framing), *self._losses()])

    def record(self, framing: Framing, name: str, sha256: str) -> dict[str, Any]:
        """What run.json says of a picture or a video."""
        used = {"decoder": self.decoder, "photo_deg": framing.photo_deg, "seed": self.seed}
        inputs = {"picture": {name: sha256}, **self.inputs}
        return folders.run_record("see", self.design.settings | used, inputs)

    def _by_light(self, frame: Grey, about: dict[str, Any]) -> SeeResult:
        counts, eye = self.eye.absorb(to_light(frame)), self.eye.still
        percept, lost = self.brain.predict(counts), self.brain.lost[: len(eye)]
        about |= {"percept": percept, "scores": score(about["target"], percept), "silenced": lost}
        counts = counts[: len(eye)] * ~lost
        if isinstance(eye, Retina):
            return CellSight(ganglion_cells=eye.cells, spikes=counts, **about)
        return ConeSight(mosaic=eye.mosaic, absorptions=counts, white_absorptions=eye.gain, **about)

    def _by_pulses(self, target: Grey, about: dict[str, Any]) -> SeeResult:
        prosthesis = self.prosthesis
        pulses = prosthesis.strategy(target[None])
        spikes = prosthesis.spikes(pulses)
        percept = self.brain.predict(spikes.inside[0])
        scores = score(target, percept)
        thrown = 0 if self.brain.adapted else float(prosthesis.thrown.error(spikes.outside)[0])
        return ArraySight(
            percept=percept,
            scores=scores | {"mse": scores["mse"] + thrown, "thrown_mse": thrown},
            silenced=prosthesis.lost,
            ganglion_cells=prosthesis.activation.cells,
            spikes=np.r_[spikes.inside[0], spikes.outside[0]],
            prosthesis=prosthesis,
            counts=pulses[0],
            evoked=spikes.evoked[0],
            **about,
        )

    def _losses(self) -> Iterator[str]:
        observer, lost = self.design.observer, self.brain.lost
        cones = observer.signal == "cones"
        if (unseen := self.eye.unseen_share) > 0.01:
            yield f"{unseen:.0%} of the window has no {'cones' if cones else 'ganglion cells'}."
        if lost.any():
            share = f"{lost.mean():.0%} of the"
            what = (
                f"Unreachable cells silence {share} cones" if cones else f"{share} cells are lost"
            )
            yield f"{what}, in one random draw, and the brain is {observer.brain}."
        if self.design.electrodes:
            if not self.prosthesis.activation.chances.nnz:
                yield "No electrode can fire a cell: none is near enough for the charge limit."
            if min(self.prosthesis.caps.evoked, self.prosthesis.caps.pulses) < 1:
                yield "The rate cap or the pulse budget leaves no whole pulse in a spike window."

    def _limit_notes(self) -> tuple[str, ...]:
        prosthesis = self.prosthesis
        weak = prosthesis.working & prosthesis.activation.below_threshold
        if not weak.any():
            return ()
        return (
            f"Within charge_limit_mc_cm2 and max_shannon_k, {weak.sum():,} of the electrodes "
            "cannot reach their threshold.",
        )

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
