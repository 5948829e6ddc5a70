"""`see` for a video: its frames stream through one design."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import BinaryIO

import numpy as np

from photopsia.common.arrays import Grey
from photopsia.common.files import folders
from photopsia.common.parallel import Listener, workers_for
from photopsia.common.results import FolderResult
from photopsia.common.tables.exports import csv_bytes
from photopsia.retina.files import videos
from photopsia.retina.studies.scores import Scorer
from photopsia.retina.studies.windows import centred
from photopsia.retina.workflows.framing import Framing
from photopsia.retina.workflows.sights import VIDEO_FILES
from photopsia.retina.workflows.viewer import Viewer

_MAX_BATCH, _BATCH_PIXELS = 16, 2**22
# A video is shrunk as it is read, to no less than so many times the size shown.
_DRAFT = 2
_SHOWN_PX, _GAP_PX = 224, 4


@dataclass(frozen=True, eq=False)
class Seen:
    """One frame's window, its percept and their scores."""

    time_s: Fraction
    duration_s: Fraction
    target: Grey
    percept: Grey
    mse: float
    ssim: float


@dataclass(frozen=True, eq=False)
class VideoResult(FolderResult):
    """A video's simulated percept. It holds no frames: `frames` and `save` each compute them."""

    FILES = (*VIDEO_FILES, "scores.json")

    video: videos.Video
    viewer: Viewer = field(repr=False)
    framing: Framing = field(repr=False)
    scale: str
    jobs: int | None
    progress: bool | Listener

    @property
    def shown_file(self) -> str:
        """The name of the file with the original and the percept side by side."""
        return self.FILES[self.video.animation]

    def __str__(self) -> str:
        return (
            f"{self.scale}\nEach frame is simulated by itself, and read by {self.viewer.decoder}."
        )

    def frames(self) -> Iterator[Seen]:
        """Each frame in turn. Only a few are in memory at once."""
        zoom = 1 if self.video.animation else min(_DRAFT * self.framing.zoom, 1)
        pixels = max(self.viewer.design.frame_px**2, int(np.prod(self.video.shape) * zoom**2))
        size = int(np.clip(_BATCH_PIXELS // pixels, 1, _MAX_BATCH))
        numbered = enumerate(self.video.frames(zoom))
        batches = iter(lambda: list(islice(numbered, size)), [])
        with workers_for(self.jobs, self.progress) as workers:
            for seen in workers.stream(
                self._see, batches, "Watching", -(-self.video.count // size)
            ):
                yield from seen

    def files(self) -> dict[str, folders.Content]:
        """Writers, to be called in order."""
        table: dict[str, list[float]] = {"time_s": [], "mse": [], "ssim": []}

        def shown() -> Iterator[videos.Shown]:
            for seen in self.frames():
                for name, column in table.items():
                    column.append(float(getattr(seen, name)))
                yield seen.time_s, seen.duration_s, _side_by_side(seen.target, seen.percept)

        def write_scores(file: BinaryIO) -> None:
            means = {name: float(np.mean(table[name])) for name in ("mse", "ssim")}
            file.write(folders.json_bytes(means | {"frames": len(table["mse"])}))

        write = videos.write_gif if self.video.animation else videos.write_mp4
        return {
            self.shown_file: lambda file: write(file, shown()),
            "frames.csv": lambda file: file.write(csv_bytes(table)),
            "scores.json": write_scores,
        }

    def _see(self, batch: list[tuple[int, videos.Shown]]) -> list[Seen]:
        brain = self.viewer.brain
        frames = np.array([self.framing.frame(grey) for _, (_, _, grey) in batch])
        signals = brain.source.of_frames(frames, batch[0][0])
        targets, percepts = (
            centred(frames, self.viewer.design.window_shape),
            brain.predict(signals.counts),
        )
        mse, ssim, _ = Scorer(targets).score(percepts)
        mse += 0 if brain.adapted else signals.thrown
        rows = zip(batch, targets, percepts, mse.tolist(), ssim.tolist(), strict=True)
        return [Seen(time, duration, *rest) for (_, (time, duration, _)), *rest in rows]


def _side_by_side(target: Grey, percept: Grey) -> Grey:
    zoom = max(min(_SHOWN_PX // len(target), 4 * _SHOWN_PX // target.shape[1]), 1)
    left, right = (picture.repeat(zoom, 0).repeat(zoom, 1) for picture in (target, percept))
    both = np.hstack([left, np.full((len(left), _GAP_PX), 255, np.uint8), right])
    return np.pad(both, ((0, len(both) % 2), (0, 0)), mode="edge")
