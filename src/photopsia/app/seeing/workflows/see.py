"""`see`: one picture through one design."""

from dataclasses import replace
from typing import Any

from photopsia.app.design import Design
from photopsia.app.seeing.files import mosaics
from photopsia.app.seeing.files.photos import PhotoSource
from photopsia.app.seeing.files.videos import Video
from photopsia.app.seeing.workflows.framing import Framing
from photopsia.app.seeing.workflows.see_results import SeeResult
from photopsia.app.seeing.workflows.settings import checked_design, frames_in
from photopsia.app.seeing.workflows.video import VideoResult
from photopsia.app.seeing.workflows.viewer import Viewer
from photopsia.app.seeing.workflows.viewer_notes import scale_text, see_record
from photopsia.common.errors import InputError
from photopsia.common.files import folders
from photopsia.common.files.pictures import PictureSource, load_picture
from photopsia.common.parallel import Listener


def see(
    picture: PictureSource,
    design: Design | None = None,
    *,
    decoder: Any = None,
    photo_deg: float | None = None,
    time_ms: float | None = None,
    mosaic: mosaics.MosaicSource = None,
    photos: PhotoSource = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool | Listener = True,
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
    given |= {"jobs": jobs, "progress": progress, **settings}
    if video := Video.open(picture):
        if time_ms is not None:
            raise InputError("time_ms is for a still picture. A video has times of its own.")
        framing = Framing(video.shape, design, photo_deg)
        viewer = Viewer(design, pictures=video.count, **given)
        record = see_record(viewer, framing, video.path.name, video.sha256)
        notes, sources = (
            (*video.notes, *viewer.notes),
            (*viewer.sources, *folders.paths_among(picture)),
        )
        shown = (video, viewer, framing, scale_text(viewer, framing), jobs, progress)
        return VideoResult(*shown, record=record, notes=notes, sources=sources)
    loaded = load_picture(picture)
    framing = Framing(loaded.grey().shape, design, photo_deg)
    if time_ms is not None:
        frames_in(time_ms, design)
    viewer = Viewer(design, only=loaded.grey(), **given)
    return replace(
        viewer.see(loaded, framing.photo_deg, time_ms),
        sources=(*viewer.sources, *folders.paths_among(picture)),
    )
