"""`see`: one picture through one design."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from photopsia.common.arrays import Grey
from photopsia.common.files import folders
from photopsia.common.files.pictures import PictureSource, open_named
from photopsia.common.srgb import to_light
from photopsia.retina.decoders.networks import Network
from photopsia.retina.design import Design
from photopsia.retina.eye.retina import Retina
from photopsia.retina.files import mosaics
from photopsia.retina.files.photos import PhotoSource
from photopsia.retina.files.videos import Video
from photopsia.retina.studies.scores import score
from photopsia.retina.studies.windows import centred
from photopsia.retina.workflows.framing import Framing
from photopsia.retina.workflows.settings import checked_design
from photopsia.retina.workflows.sights import ArraySight, CellSight, ConeSight, SeeResult
from photopsia.retina.workflows.video import VideoResult
from photopsia.retina.workflows.viewer import Viewer


def see(
    picture: PictureSource,
    design: Design | None = None,
    *,
    decoder: str | os.PathLike[str] = "bayes",
    photo_deg: float | None = None,
    mosaic: mosaics.MosaicSource = None,
    photos: PhotoSource = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> SeeResult | VideoResult:
    """Simulate what a design lets a person see of a picture.

    The picture is a path, a Pillow image or an sRGB array. It just covers the window,
    unless `photo_deg` gives its width. `settings` change the design, as in `x_deg=-5`.
    `mosaic` gives measured cones. The decoder learns from `photos`; without them the regressions
    and networks use the built-in photos, and `bayes` its default prior. `decoder` may also be the
    .npz file of a network that was trained for this design. A video or an animation gives a
    `VideoResult`.
    """
    design = checked_design(design, settings)
    given: dict[str, Any] = {"decoder": decoder, "mosaic": mosaic, "photos": photos, "seed": seed}
    given |= {"jobs": jobs, "progress": progress}
    if video := Video.open(picture):
        framing = Framing(video.shape, design, photo_deg)
        viewer = Viewer(design, pictures=video.count, **given)
        record = _record(viewer, photo_deg, video.path.name, video.sha256)
        return VideoResult(video, viewer, framing, _scale(viewer, framing), record, jobs, progress)
    opened, grey = open_named(picture)
    framing = Framing(grey.shape, design, photo_deg)
    viewer = Viewer(design, only=grey, **given)
    record = _record(viewer, photo_deg, opened.name, opened.sha256)
    return _sight(viewer, framing.frame(grey), _scale(viewer, framing), record)


def _record(viewer: Viewer, photo_deg: float | None, name: str, sha256: str) -> dict[str, Any]:
    used = {
        "decoder": viewer.decoder,
        "photo_deg": photo_deg and float(photo_deg),
        "seed": viewer.seed,
    }
    inputs = {"picture": {name: sha256}, **viewer.inputs}
    return folders.run_record("see", viewer.design.settings | used, inputs)


def _scale(viewer: Viewer, framing: Framing) -> str:
    return " ".join([str(framing), *_notes(viewer)])


def _sight(viewer: Viewer, frame: Grey, scale: str, record: dict[str, Any]) -> SeeResult:
    design = viewer.design
    brain, eye, target = viewer.brain, viewer.eye, centred(frame, design.window_shape)
    thrown: dict[str, float] = {}
    if design.electrodes:
        prosthesis = viewer.prosthesis
        pulses = prosthesis.strategy(target[None])
        spikes = prosthesis.spikes(pulses)
        counts, cells = spikes.inside[0], prosthesis.activation.cells
        thrown["thrown_mse"] = (
            0 if brain.adapted else float(prosthesis.thrown.error(spikes.outside)[0])
        )
    else:
        counts = eye.absorb(to_light(frame))
    percept = brain.predict(counts)
    scores = score(target, percept) | thrown
    scores["mse"] += sum(thrown.values())
    trained = brain.decoder if isinstance(brain.decoder, Network) and not viewer.saved else None
    common = (design, viewer.decoder, scores, scale, target, percept)
    if design.electrodes:
        fired = np.r_[counts, spikes.outside[0]]
        return ArraySight(
            *common,
            prosthesis.lost,
            trained,
            record,
            cells,
            fired,
            prosthesis,
            pulses[0],
            spikes.evoked[0],
        )
    eye = eye.still
    lost = brain.lost[: len(eye)]
    counts = counts[: len(eye)] * ~lost
    if isinstance(eye, Retina):
        return CellSight(*common, lost, trained, record, eye.cells, counts)
    return ConeSight(*common, lost, trained, record, eye.mosaic, counts, eye.gain)


def _notes(viewer: Viewer) -> Iterator[str]:
    design, lost = viewer.design, viewer.brain.lost
    cones = design.observer.signal == "cones"
    if (unseen := viewer.eye.unseen_share) > 0.01:
        yield f"{unseen:.0%} of the window has no {'cones' if cones else 'ganglion cells'}."
    if lost.any():
        what = (
            "Unreachable cells silence {:.0%} of the cones"
            if cones
            else "{:.0%} of the cells are lost"
        )
        brain = design.observer.brain
        yield f"{what.format(lost.mean())}, in one random draw, and the brain is {brain}."
    if design.electrodes and not viewer.prosthesis.activation.chances.nnz:
        yield "No electrode can fire a cell: none is near enough for the charge limit."
    if design.electrodes and min(viewer.prosthesis.caps.evoked, viewer.prosthesis.caps.pulses) < 1:
        yield "The rate cap or the pulse budget leaves less than one pulse in a spike window."
