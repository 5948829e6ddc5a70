"""Roughly how long a design takes and how much memory, known before any of it is made.

The coefficients were fitted by eye to runs on an AMD EPYC (Zen 5).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from photopsia.anatomy import ganglion, topography
from photopsia.app.assembly.assembler import decoder_for
from photopsia.app.assembly.responses import KEPT_BYTES
from photopsia.app.design import Design, Electrodes
from photopsia.app.studies.sweeps import Study
from photopsia.common.memory import check_fits
from photopsia.core.box import Box
from photopsia.decoders import networks
from photopsia.decoders.bayes import solves_each_picture
from photopsia.decoders.catalogue import NETWORKS, REGRESSIONS
from photopsia.evaluation.patches import CACHE_BYTES, batch_size
from photopsia.tissue.ladder import STEPS

_BASE_BYTES, _JAX_BYTES = 2.5e8, 7e8
_AREA, _TRAINING = "size_deg or dpi", "size_deg, or train in a study"


@dataclass(frozen=True)
class Cost:
    """`seconds` are of one core, and `settings` name what takes most of the `bytes`."""

    seconds: float
    bytes: float
    settings: str

    @classmethod
    def of_pictures(cls, design: Design, decoder: str, pictures: int, jobs: int) -> "Cost":
        """For `see`."""
        return _Job(design, [decoder], Study.train, pictures, 1, jobs, False).cost

    @classmethod
    def of_study(cls, study: Study, jobs: int) -> "Cost":
        """Designs run one after another."""
        counts = (study.train, study.train + study.test)
        costs = [
            _Job(
                design,
                [decoder_for(design, name) for name in names],
                *counts,
                study.draws if design.loses_at_random else 1,
                jobs,
                True,
            ).cost
            for design, names in study.decoders_of.items()
        ]
        largest = max(costs, key=lambda cost: cost.bytes)
        seconds = sum(cost.seconds for cost in costs) + sum(_task_seconds(study))
        return cls(seconds, largest.bytes, largest.settings)

    def check(self, limit_bytes: int | None = None) -> None:
        """Refuse it if it cannot fit in this machine's memory, or in the given limit."""
        check_fits(self.bytes, "This", self.settings, limit_bytes)

    def __str__(self) -> str:
        size, unit = 1, "seconds"
        if self.seconds >= 120:
            size, unit = (60, "minutes") if self.seconds < 7200 else (3600, "hours")
        count = max(float(f"{self.seconds / size:.2g}"), 2)
        memory = f"{self.bytes / 2**30:.1f} GiB of memory"
        return f"Estimated cost: {count:,.0f} {unit} of one core, and {memory}."


def _task_seconds(study: Study) -> Iterator[float]:
    for design, names in study.decoders_of.items():
        step_ms = None if design.has_single_cells else design.frame_ms
        each = 0.001 if step_ms else 0.01 if design.electrodes else 0.004
        for one in study.conditions_of(design):
            yield len(names) * (0.5 + each * one.frames(step_ms) * (3 * one.trials + 80))


@dataclass(frozen=True)
class _Job:
    """Decoders that may learn from `train` windows, and then see `shown`."""

    design: Design
    decoders: Sequence[str]
    train: int
    shown: int
    draws: int
    jobs: int
    in_study: bool

    @property
    def cost(self) -> Cost:
        parts = [
            *self._simulating(),
            *(part for name in self.decoders for part in self._decoding(name)),
        ]
        if (
            self._has_eye
            and self.design.electrodes
            and (self.in_study or self.design.observer.signal == "ganglion")
        ):
            parts += self._stimulating(self.design.electrodes)
        total = _BASE_BYTES + sum(part.bytes for part in parts)
        largest = max(parts, key=lambda part: part.bytes)
        return Cost(sum(part.seconds for part in parts), total, largest.settings)

    @property
    def _has_eye(self) -> bool:
        return not self.design.is_clinical

    @cached_property
    def _cones(self) -> float:
        density = partial(topography.cones_per_deg2, eye=self.design.observer.eye)
        # There are up to half as many pools of rods as there are cones.
        each = self.design.observer.fixations * (1 + self.design.photoreceptors.rods / 2)
        return max(Box.of(self.design).count(density), 1) * each

    @cached_property
    def _cells(self) -> float:
        """The cones or ganglion cells that are decoded, in all glimpses."""
        if self.design.observer.signal == "cones":
            return self._cones
        if not self._has_eye:
            return self.design.window.pixel_count
        return max(ganglion.expected_count(self.design), 1) * self.design.observer.fixations

    @cached_property
    def _is_pooled(self) -> bool:
        observer = self.design.observer
        is_still = observer.signal != "cones" and observer.fixations == 1
        return is_still and ganglion.is_crowded(self.design)

    @property
    def _channels(self) -> int:
        return 3 if self.design.display.colour else 1

    @property
    def _remade(self) -> int:
        return self.draws if self.design.observer.brain == "adapted" else 1

    def _simulating(self) -> Iterator[Cost]:
        design, shown, cells = self.design, self.shown, self._cells
        frame, glimpses = design.frame_px**2, design.observer.fixations
        # A study shows light to an array's cells too, as a baseline.
        if not self._has_eye:
            planned = design.settings["strategy"] == "optimised"
            yield Cost(shown * (0.04 if planned else 0.003), 0, _AREA)
        elif self.in_study or not design.electrodes:
            seconds = self._cones * (1.6e-5 + 8e-8 * shown) + 1.5e-8 * shown * frame * glimpses
            seconds, held = (
                seconds * self._channels,
                (2200 + 6500 * design.display.colour) * self._cones,
            )
            yield Cost(seconds, held, "size_deg" + " or fixations" * (glimpses > 1))
        if design.observer.signal == "ganglion" or (
            self.in_study and design.electrodes and self._has_eye
        ):
            # Of a pooled retina only `learned` and the networks model each single cell.
            singly = not self._is_pooled or {"learned", *NETWORKS} & {*self.decoders}
            each, held = (3e-5, 1500) if singly else (8e-6, 700)
            yield Cost(cells * (each + 1e-7 * shown), held * cells, "size_deg")
        working = min(shown, self.jobs * batch_size(design.frame_px)) * (
            50 * frame * self._channels + 20 * cells
        )
        kept = min(shown * frame, CACHE_BYTES) + min(4 * shown * cells, KEPT_BYTES)
        scoring = 6e-8 * shown * design.window.pixel_count * (1 + len(self.decoders))
        yield Cost(scoring, working + self.in_study * kept, _AREA)

    def _decoding(self, name: str) -> Iterator[Cost]:
        design, cells, pixels, train = (
            self.design,
            self._cells,
            self.design.window.pixel_count * self._channels,
            self.train,
        )
        if name == "bayes" and solves_each_picture(design.viewing, self.shown == 1):
            frame, steps = design.frame_px**2, 1 if design.observer.noise else 7
            yield Cost(steps * self.shown * (2e-6 * cells + 1e-6 * frame), 100 * frame, _AREA)
        elif name == "learned" or (name == "bayes" and not design.electrodes):
            yield self._tiles(self._is_pooled and name == "bayes")
        if name == "learned":
            yield Cost(5e-6 * self.shown * pixels, 2000 * pixels, _AREA)
        if name in REGRESSIONS or (design.electrodes and design.observer.brain == "adapted"):
            rank = min(train, cells)
            seconds = 6.5e-11 * train * rank * (cells + pixels + 3 * rank)
            held = (
                32 * train * rank + 8 * rank * (cells + pixels) + train * (8 * cells + 5 * pixels)
            )
            yield Cost(self._remade * seconds, held, _TRAINING)
        if name in NETWORKS:
            networks.check_installed(name)
            # The weights with Adam's copies, or a batch's activations.
            each, held = (3e-9 * cells, 28 * cells) if name == "mlp" else (3e-5, 13 * train + 4e4)
            held = _JAX_BYTES + held * pixels + 8 * train * cells
            yield Cost(self._remade * each * train * pixels, held, _TRAINING)

    def _tiles(self, is_pooled: bool) -> Cost:
        cells, pixels = self._cells, self.design.window.pixel_count
        if is_pooled:
            # A pixel weighs up to two pools at each of 13 × 13 places.
            return Cost(self._remade * 5e-5 * pixels, 4 * 2 * 13**2 * pixels, "size_deg")
        # A cell weighs on a square some 16 details wide.
        spanned = min((16.5 * np.clip(2.2 * np.sqrt(pixels / cells), 1.3, 5.2)) ** 2, pixels)
        seconds = 6e-5 * min(pixels, 6 * cells) + 3e-5 * cells
        return Cost(
            self._remade * seconds * self._channels,
            4 * cells * spanned * self._channels,
            "size_deg",
        )

    def _stimulating(self, electrodes: Electrodes) -> Iterator[Cost]:
        yield self._tiles(self._is_pooled)
        pixels, polarities = self.design.window.pixel_count, 1 + (electrodes.polarity == "separate")
        pulses = len(electrodes.layout.names) * len(STEPS) * polarities
        planned = pulses if electrodes.strategy == "optimised" else 0
        given = min(
            electrodes.pulse_budget_hz * self.design.observer.spike_window_ms / 1000, 4 * pulses
        )
        seconds = self.draws * (0.5 + 2e-11 * planned**2 * pixels)
        seconds += self.shown * planned * (4e-10 * given + 1e-10 * pixels)
        modelled = pulses * (electrodes.strategy in ("optimised", "brightness"))
        yield Cost(
            seconds, 12 * modelled * pixels + 8 * planned**2, "dpi, or the number of electrodes"
        )
