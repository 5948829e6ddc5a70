"""Videos and animations, read and written a frame at a time."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image, ImageSequence

from photopsia.common.arrays import Grey
from photopsia.common.errors import InputError, check_extra
from photopsia.common.files import pictures
from photopsia.common.files.text import user_path

SUFFIXES = (
    ".mp4",
    ".m4v",
    ".mov",
    ".mkv",
    ".webm",
    ".avi",
    ".mpg",
    ".mpeg",
    ".mts",
    ".m2ts",
    ".3gp",
    ".wmv",
    ".ogv",
)
_ANIMATED = ("GIF", "PNG", "WEBP")
# A playlist under a video's name could otherwise make FFmpeg open other files and addresses.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,ogg"
# Browsers show frames this long when an animation gives them no time.
_UNTIMED_S = Fraction(1, 10)
_WHOLE_SHARE = 0.9
_TICK_S = Fraction(1, 90_000)


@dataclass(frozen=True, eq=False)
class Frame:
    """When it appears, counted from the first frame, and for how long."""

    time_s: Fraction
    duration_s: Fraction
    image: Image.Image


@dataclass(frozen=True)
class Video:
    """A file of moving pictures. Pillow reads an `animation`, and PyAV the rest.

    `shape` is upright, and `count` is 0 if the file does not tell it.
    """

    path: Path
    animation: bool
    shape: tuple[int, int]
    count: int
    sha256: str

    @classmethod
    def open(cls, source: object) -> "Video | None":
        """None for anything that is not a video."""
        if not isinstance(source, str | os.PathLike):
            return None
        path = user_path(source)
        animation = path.suffix.lower() not in SUFFIXES
        with _named(path):
            if animation:
                with pictures.opened(path) as image:
                    if not (image.format in _ANIMATED and getattr(image, "is_animated", False)):
                        return None
                    shape, count = image.size[::-1], getattr(image, "n_frames", 0)
            else:
                with _stream(path) as stream:
                    first = next(stream.container.decode(stream), None)
                    if first is None:
                        raise InputError("it has no frames.")
                    shape, count = _upright_shape(stream, first), stream.frames
                    count = count or round(_length_s(stream) * (stream.average_rate or 0))
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(path, animation, shape, count, digest)

    def frames(self, draft_zoom: float = 1) -> Iterator[Frame]:
        """In order. A video may come shrunk, but not below `draft_zoom`."""
        with _named(self.path):
            yield from (
                self._of_animation() if self.animation else self._of_video(min(draft_zoom, 1))
            )

    def _of_animation(self) -> Iterator[Frame]:
        time = Fraction(0)
        with pictures.opened(self.path) as image:
            for frame in ImageSequence.Iterator(image):
                copy = frame.copy()
                duration = Fraction(frame.info.get("duration") or 0) / 1000 or _UNTIMED_S
                yield Frame(time, duration, copy)
                time += duration

    def _of_video(self, zoom: float) -> Iterator[Frame]:
        from av.video.reformatter import VideoReformatter

        reformatter, start, time = VideoReformatter(), None, Fraction(0)
        with _stream(self.path) as stream:
            usual = 1 / stream.average_rate if stream.average_rate else _UNTIMED_S
            previous = -_TICK_S
            for frame in stream.container.decode(stream):
                if frame.pts is not None:
                    start = frame.pts if start is None else start
                    stamped = (frame.pts - start) * stream.time_base
                    time = stamped if stamped > previous else time
                turns = round(frame.rotation / 90)
                height, width = (
                    max(round(side * zoom), 1) for side in self.shape[:: -1 if turns % 2 else 1]
                )
                colour = reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA")
                duration = frame.duration * stream.time_base if frame.duration else usual
                yield Frame(time, duration, Image.fromarray(np.rot90(colour.to_ndarray(), turns)))
                previous, time = time, time + duration
            if time < _WHOLE_SHARE * (length := _length_s(stream)) - usual:
                raise InputError(
                    f"it is cut short: it ends after {float(time):.1f} of {length:.1f} s."
                )


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def _stream(path: Path) -> Iterator[Any]:
    check_extra("video", "av", "a video")
    import av

    try:
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
        with path.open("rb") as file, av.open(file, "r", container_options=options) as container:
            if not container.streams.video:
                raise InputError("it has no video.")
            stream = container.streams.video[0]
            if stream.codec_context is None:
                raise InputError("its codec is not supported. Save it as H.264.")
            pictures.check_size(stream.codec_context.width, stream.codec_context.height)
            yield stream
    except av.FFmpegError as error:
        raise InputError(f"it is damaged, or is not a video ({error.strerror}).") from None
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def _length_s(stream: Any) -> float:
    """As the file states it, or 0. A container's may be that of a longer sound track."""
    if stream.duration:
        return float(stream.duration * stream.time_base)
    container = stream.container
    return (
        (container.duration or 0) / 1e6 - (container.start_time or 0) / 1e6
        if len(container.streams) == 1
        else 0
    )


def _upright_shape(stream: Any, frame: Any) -> tuple[int, int]:
    height, width = frame.height, round(frame.width * (stream.sample_aspect_ratio or 1))
    return (width, height) if round(frame.rotation / 90) % 2 else (height, width)


Shown = tuple[Fraction, Fraction, Grey]
"""A time, a duration and a picture."""


def write_gif(file: BinaryIO, frames: Iterable[Shown]) -> None:
    """Pillow's own writer would hold every frame."""
    for number, (time, duration, grey) in enumerate(frames):
        image = Image.fromarray(grey)
        if not number:
            file.writelines(GifImagePlugin.getheader(image.copy(), info={"loop": 0})[0])
        hundredths = round(100 * (time + duration)) - round(100 * time)
        file.writelines(GifImagePlugin.getdata(image, duration=10 * hundredths))
    file.write(b";")


def write_mp4(file: BinaryIO, frames: Iterable[Shown]) -> None:
    """H.264, which needs even sides."""
    import av

    with av.open(file, "w", "mp4") as container:
        options = {"preset": "ultrafast", "crf": "12", "tune": "zerolatency"}
        stream = container.add_stream("libx264", options=options, time_base=_TICK_S)
        stream.codec_context.time_base = _TICK_S
        for number, (time, duration, grey) in enumerate(frames):
            if not number:
                stream.codec_context.height, stream.codec_context.width = grey.shape
                stream.codec_context.framerate = (1 / duration).limit_denominator(1001)
            # Video range runs from 16 to 235, and the colour planes are neutral.
            planes = np.full((len(grey) * 3 // 2, grey.shape[1]), 128, np.uint8)
            planes[: len(grey)] = _VIDEO_LEVELS.take(grey)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts, frame.time_base = round(time / _TICK_S), _TICK_S
            for packet in stream.encode(frame):
                packet.duration = round(duration / _TICK_S)
                container.mux(packet)
        container.mux(stream.encode())


_VIDEO_LEVELS = np.rint(16 + np.arange(256) * 219 / 255).astype(np.uint8)
