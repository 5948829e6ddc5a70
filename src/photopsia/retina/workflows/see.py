"""`see`: one picture through one design."""

import os
from dataclasses import replace
from typing import Any

from photopsia.common.files.pictures import PictureSource, load_picture
from photopsia.common.parallel import Listener
from photopsia.retina.design import Design
from photopsia.retina.files import mosaics
from photopsia.retina.files.photos import PhotoSource
from photopsia.retina.files.videos import Video
from photopsia.retina.workflows.framing import Framing
from photopsia.retina.workflows.settings import checked_design
from photopsia.retina.workflows.sights import SeeResult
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
        framing = Framing(video.shape, design, photo_deg)
        viewer = Viewer(design, pictures=video.count, **given)
        record = viewer.record(framing, video.path.name, video.sha256)
        notes, sources = (*video.notes, *viewer.notes), viewer.sources(picture)
        shown = (video, viewer, framing, viewer.scale(framing), jobs, progress)
        return VideoResult(*shown, record=record, notes=notes, sources=sources)
    loaded = load_picture(picture)
    framing = Framing(loaded.grey().shape, design, photo_deg)
    viewer = Viewer(design, only=loaded.grey(), **given)
    return replace(viewer.see(loaded, framing.photo_deg), sources=viewer.sources(picture))
