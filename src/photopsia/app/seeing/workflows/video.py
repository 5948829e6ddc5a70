"""`see` for a video: its frames stream through one design."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice, tee
from typing import BinaryIO

import numpy as np

from photopsia.app.seeing.files import videos
from photopsia.app.seeing.files.percept_files import enlarged
from photopsia.app.seeing.workflows.framing import Framing
from photopsia.app.seeing.workflows.see_results import VIDEO_FILES
from photopsia.app.seeing.workflows.viewer import Viewer
from photopsia.common.arrays import Grey
from photopsia.common.files import folders
from photopsia.common.parallel import Listener, workers_for
from photopsia.common.results import FolderResult
from photopsia.common.tables.exports import csv_bytes
from photopsia.core.images import Percept, Scene
from photopsia.evaluation.scores import Scorer

_MAX_BATCH, _BATCH_PIXELS = 16, 2**22
# A video is shrunk as it is read, to no less than so many times the size shown.
_DRAFT = 2
_GAP_PX = 4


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
        is_apart = self.viewer.pipeline.pathway.memory_step_ms is None
        how = "Each frame is simulated by itself" if is_apart else "The frames follow one another"
        return f"{self.scale}\n{how}, and read by {self.viewer.decoder}."

    def frames(self) -> Iterator[Seen]:
        """Each frame in turn. Only a few are in memory at once."""
        zoom = 1 if self.video.animation else min(_DRAFT * self.framing.zoom, 1)
        pixels = max(self.viewer.design.frame_px**2, int(np.prod(self.video.shape) * zoom**2))
        size = int(np.clip(_BATCH_PIXELS // pixels, 1, _MAX_BATCH))
        numbered = enumerate(self.video.frames(zoom))
        batches = iter(lambda: list(islice(numbered, size)), [])
        with workers_for(self.jobs, self.progress) as workers:
            if self.viewer.pipeline.pathway.memory_step_ms is None:
                count = -(-self.video.count // size)
                for seen in workers.stream(self._see_apart, batches, "Watching", count):
                    yield from seen
            else:
                with workers.bar("Watching", self.video.count) as advance:
                    for one in self._see_in_turn(shown for _, shown in numbered):
                        yield one
                        advance()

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

    def _see_apart(self, batch: list[tuple[int, videos.Shown]]) -> list[Seen]:
        frames = np.array([self.framing.frame(grey) for _, (_, _, grey) in batch])
        scene = Scene(frames, self.viewer.design)
        percept = self.viewer.pipeline.see(scene, batch[0][0])
        return _scored([shown for _, shown in batch], scene, percept)

    def _see_in_turn(self, frames: Iterator[videos.Shown]) -> Iterator[Seen]:
        design, frame = self.viewer.design, self.framing.frame
        ahead, behind = tee(
            (one, Scene(frame(one[2]), design, float(1000 * one[0]))) for one in frames
        )
        percepts = self.viewer.pipeline.stream(scene for _, scene in ahead)
        for percept, (shown, scene) in zip(percepts, behind, strict=True):
            yield from _scored([shown], scene, percept)


def _scored(frames: list[videos.Shown], scene: Scene, percept: Percept) -> list[Seen]:
    mse, ssim, _ = Scorer(scene.levels).of_percept(percept)
    rows = zip(frames, scene.levels, percept.levels, mse.tolist(), ssim.tolist(), strict=True)
    return [Seen(time, duration, *rest) for (time, duration, _), *rest in rows]


def _side_by_side(target: Grey, percept: Grey) -> Grey:
    left, right = enlarged(target), enlarged(percept)
    both = np.hstack([left, np.full((len(left), _GAP_PX), 255, np.uint8), right])
    return np.pad(both, ((0, len(both) % 2), (0, 0)), mode="edge")
