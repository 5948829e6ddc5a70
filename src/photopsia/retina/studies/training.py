"""Decoders made ready for one eye: healthy, with some cells silent, or behind an array."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from photopsia.common.arrays import Floats, Grey
from photopsia.common.parallel import Workers
from photopsia.common.srgb import to_grey
from photopsia.retina.decoders import Decoder
from photopsia.retina.decoders.bayes import Bayes
from photopsia.retina.decoders.catalogue import DECODERS, TRAINED, Materials
from photopsia.retina.decoders.posterior import PosteriorMean
from photopsia.retina.decoders.prior import NaturalPrior
from photopsia.retina.decoders.relearning import Relearned
from photopsia.retina.design import Design
from photopsia.retina.eye.encoder import Encoder
from photopsia.retina.eye.retina import Retina
from photopsia.retina.implant.prosthesis import Prosthesis
from photopsia.retina.studies.sources import Simulation, Source, Stimulation
from photopsia.retina.studies.windows import Windows, centred

_TUNING_WINDOWS, _TUNING_PIXELS = 128, 2**20


@dataclass(frozen=True, eq=False)
class Brain:
    """A decoder of a source's counts, of which the `lost` are silenced.

    A fixed brain reads those as zero, and sees what axons throw. An adapted one does neither.
    """

    source: Source
    decoder: Decoder
    lost: np.ndarray
    adapted: bool
    seconds: float = 0

    def predict(self, absorptions: ArrayLike) -> Grey:
        counts = np.asarray(absorptions)
        return self.decoder.predict(
            counts[..., ~self.lost] if self.adapted else counts * ~self.lost
        )


@dataclass(frozen=True, eq=False)
class _Blind:
    """The best guess without a single cone."""

    picture: Grey

    def predict(self, absorptions: ArrayLike) -> Grey:
        return np.tile(self.picture, (*np.shape(absorptions)[:-1], 1, 1))


class Trainer:
    """Makes one eye's decoders, from the training windows alone. Healthy ones are made once.

    Without `windows`, only what needs no examples can be made. `shared` is as in `Source`, and
    `once` as in `Bayes`.
    """

    def __init__(
        self,
        eye: Encoder,
        windows: Windows | None,
        workers: Workers,
        shared: bool = False,
        once: bool = False,
    ) -> None:
        self.eye, self.light = eye, Simulation(eye, windows, shared)
        self._windows, self._workers, self._once = windows, workers, once
        self._prior = NaturalPrior() if windows is None else windows.prior
        self._healthy: dict[str, tuple[Decoder, float]] = {}

    def stimulation(self, design: Design, draw: int = 0, shared: bool = False) -> Stimulation:
        """The design's array, which plans with `bayes` whichever decoder then reads its spikes."""
        bayes = self._healthy_decoder("bayes")[0]
        assert isinstance(bayes, Bayes)
        assert isinstance(bayes.posterior, PosteriorMean)
        assert isinstance(self.eye, Retina)
        with self._workers.bar("Placing the array", 1):
            prosthesis = Prosthesis(design, self.eye, bayes.posterior, self._tuning_windows, draw)
        return Stimulation(prosthesis, self._windows, shared)

    def brain(self, name: str, design: Design, source: Source, lost: np.ndarray) -> Brain:
        """The design's brain, with the seconds that making its decoder took."""
        adapted = design.observer.brain == "adapted" and (source is not self.light or lost.any())
        if adapted:
            decoder, seconds = _timed(partial(self._adapted, name, source, ~lost))
        else:
            decoder, seconds = self._healthy_decoder(name)
        return Brain(source, decoder, lost, bool(adapted), seconds)

    def _healthy_decoder(self, name: str) -> tuple[Decoder, float]:
        if name not in self._healthy:
            self._healthy[name] = _timed(partial(self._decoder, name, self.light, None))
        return self._healthy[name]

    def _adapted(self, name: str, source: Source, kept: np.ndarray) -> Decoder:
        if not kept.any():
            return _Blind(self._blank())
        if source is self.light or name in TRAINED:
            return self._decoder(name, source, None if kept.all() else kept)
        whole = kept.all()
        known = self._healthy_decoder(name)[0] if whole else self._decoder(name, source, kept)
        spikes, *labelled = source.examples(self._workers)
        with self._workers.bar("Adapting", 1):
            return Relearned(known, spikes if whole else spikes[:, kept], *labelled)

    def _decoder(self, name: str, source: Source, kept: np.ndarray | None) -> Decoder:
        def examples() -> tuple[Floats, Grey, np.ndarray]:
            counts, pictures, photos = source.examples(self._workers)
            return counts if kept is None else counts[:, kept], pictures, photos

        eye = self.eye if kept is None else self.eye.only(kept)
        return DECODERS[name](
            Materials(eye, self._prior, examples, source.description, self._once, self._workers)
        )

    def _blank(self) -> Grey:
        shape = self.eye.design.window_shape
        if self._windows is None:
            return to_grey(np.full(shape, self._prior.mean))
        return np.rint(centred(self._windows.mean_picture, shape)).astype(np.uint8)

    def _tuning_windows(self) -> Grey:
        assert self._windows
        windows, (height, width) = self._windows, self.eye.design.window_shape
        count = int(np.clip(_TUNING_PIXELS // (height * width), 32, _TUNING_WINDOWS))
        step = max(windows.train // count, 1)
        shown = (
            windows.frames(batch, (height, width))[-batch.start % step :: step]
            for batch in windows.batches("train")
        )
        return np.concatenate(list(shown))


def _timed(make: Callable[[], Decoder]) -> tuple[Decoder, float]:
    start = time.perf_counter()
    return make(), time.perf_counter() - start


def needs_examples(design: Design, name: str) -> bool:
    """Whether this decoder, or the design's array, learns from training windows."""
    return name in TRAINED or _relearns(design) or design.settings.get("strategy") == "brightness"


def _relearns(design: Design) -> bool:
    return bool(design.electrodes) and design.observer.brain == "adapted"
