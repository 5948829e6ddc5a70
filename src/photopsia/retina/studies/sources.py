"""Where a decoder's counts come from: light on a healthy eye, or an array's pulses."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from photopsia.common.arrays import Floats, Grey
from photopsia.common.parallel import Workers
from photopsia.common.seeds import Stream, generator
from photopsia.common.srgb import decode_srgb, to_light
from photopsia.retina.design import Design
from photopsia.retina.eye.encoder import Encoder
from photopsia.retina.implant.prosthesis import Prosthesis
from photopsia.retina.studies.windows import Windows, centred

PROBES = ("black", "white", "grey", "static")
"""Inputs without a picture, which show a decoder's bias and what it invents.

For light, the first two have no noise, and in `static` each cell's level is random. For an array
each pixel's is.
"""
PROBE_LEVELS = np.array([0, 255, 128, 128], np.uint8)

_STATIC_DEVIATION = 32
KEPT_BYTES = 2**29


@dataclass(frozen=True, eq=False)
class Signals:
    """Each frame's count in each cell, and its error outside the window, per window pixel."""

    counts: Floats
    thrown: Floats


class Source(ABC):
    """With `windows`, it serves a study's batches, and keeps them up to a budget if `shared`."""

    description = ""
    """Tells sources of one eye apart."""

    def __init__(self, eye: Encoder, windows: Windows | None, shared: bool = False) -> None:
        self.eye, self._windows = eye, windows
        self._kept_windows = KEPT_BYTES // (4 * len(eye)) if shared else 0
        self._kept: dict[range, Signals] = {}
        self._examples: tuple[Floats, Grey, np.ndarray] | None = None

    @abstractmethod
    def of_frames(self, frames: Grey, first_draw: int) -> Signals:
        """Each frame gets the noise of its own draw."""

    @property
    @abstractmethod
    def probes(self) -> Floats:
        """The counts for each of `PROBES`."""

    def __call__(self, batch: range) -> Signals:
        """A window always gets the same noise."""
        assert self._windows
        signals = self._kept.get(batch)
        if signals is None:
            frames = self._windows.frames(batch, self.eye.design.frame_shape)
            # Draw 0 is left for the picture that `see` shows.
            signals = self.of_frames(frames, 1 + batch.start)
            if batch.stop <= self._kept_windows:
                self._kept[batch] = signals
        return signals

    def examples(self, workers: Workers) -> tuple[Floats, Grey, np.ndarray]:
        """The training windows' counts, targets and photos."""
        assert self._windows
        if self._examples is None:
            windows, shape = self._windows, self.eye.design.window_shape
            counts = np.empty((windows.train, len(self.eye)), np.float32)
            targets = np.empty((windows.train, *shape), np.uint8)
            batches = windows.batches("train")
            simulated = workers.map(
                lambda b: (self(b), windows.frames(b, shape)), batches, "Simulating"
            )
            for (signals, shown), batch in zip(simulated, batches, strict=True):
                counts[batch], targets[batch] = signals.counts, shown
            self._examples = counts, targets, windows.photo_of[: windows.train]
        return self._examples

    def _static(self, shape: tuple[int, ...]) -> Floats:
        random = generator(self.eye.seed, Stream.PROBES)
        return random.normal(PROBE_LEVELS[-1], _STATIC_DEVIATION, shape).clip(0, 255)


class Simulation(Source):
    """The healthy eye's response to the display."""

    def of_frames(self, frames: Grey, first_draw: int) -> Signals:
        return Signals(self.eye.absorb(to_light(frames), first_draw), np.zeros(len(frames)))

    @cached_property
    def probes(self) -> Floats:
        eye = self.eye
        light = to_light(_flat(eye.design))
        static = eye.dark + decode_srgb(self._static((len(eye),)) / 255) * eye.gain
        return np.array([*eye.forward(light[:2]), eye.absorb(light[2]), static])


class Stimulation(Source):
    """The spikes that a prosthesis evokes for what its camera sees in the window."""

    def __init__(
        self, prosthesis: Prosthesis, windows: Windows | None, shared: bool = False
    ) -> None:
        super().__init__(prosthesis.retina, windows, shared)
        self.prosthesis, self.description = prosthesis, repr(prosthesis.design.settings)

    def of_frames(self, frames: Grey, first_draw: int) -> Signals:
        targets, prosthesis = centred(frames, self.eye.design.window_shape), self.prosthesis
        spikes = prosthesis.spikes(prosthesis.strategy(targets), first_draw)
        return Signals(spikes.inside, prosthesis.thrown.error(spikes.outside))

    @cached_property
    def probes(self) -> Floats:
        frames = _flat(self.eye.design)
        frames[-1] = np.rint(self._static(frames.shape[1:]))
        return self.of_frames(frames, 0).counts


def _flat(design: Design) -> Grey:
    return np.tile(PROBE_LEVELS[:, None, None], (1, *design.frame_shape))
