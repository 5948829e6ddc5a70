"""Ganglion cells as a tissue: pulses to the spikes of single cells."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from photopsia.anatomy.ganglion import GanglionCells
from photopsia.common.arrays import Floats, Integers
from photopsia.common.errors import InputError
from photopsia.core.device import Device
from photopsia.core.stimulus import DRIVES, Stimulus
from photopsia.eye.retina import Retina
from photopsia.tissue.activation import Excitability, Thresholds
from photopsia.tissue.ladder import STEPS, PulseLadder, highest_step_ua
from photopsia.tissue.sites import current_at_usual_phase_ua
from photopsia.tissue.streaks import AxonalStreaks

_WIDER_KEPT = 6


@dataclass(frozen=True, eq=False)
class Population:
    """The window's cells, then those outside it that currents up to some strength can fire.

    `measured` are their thresholds as the stimulator believes them.
    """

    cells: GanglionCells
    lost: np.ndarray
    thresholds: Thresholds
    measured: Thresholds
    make_streaks: Callable[[], AxonalStreaks]

    @cached_property
    def streaks(self) -> AxonalStreaks:
        """What the spikes of the cells outside the window are seen as."""
        return self.make_streaks()


@dataclass(frozen=True, eq=False)
class Spikes:
    """One frame. As an array it is the counts of the window's cells, at rest and evoked together.

    `evoked` has the evoked spikes alone, of every cell in the `population`.
    """

    inside: Floats
    evoked: Floats
    population: Population

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.inside, dtype, copy=copy)

    @property
    def outside(self) -> Floats:
        """The evoked spikes of the cells outside the window."""
        return self.evoked[len(self.inside) :]

    @property
    def streak_mse(self) -> float:
        """The error that those add to the percept."""
        return self.population.streaks.error(self.outside)


class GanglionTissue:
    """The cells of a healthy `retina`, behind a device. Each pulse acts independently.

    `lost` marks the silent ones among some cells. `spike_energies` gives each spike's squared
    percept, and is asked for only when axonal streaks are scored.
    """

    has_memory = False

    def __init__(
        self,
        retina: Retina,
        device: Device,
        excitability: Excitability,
        *,
        rate_cap_hz: float,
        lost: Callable[[GanglionCells], np.ndarray],
        spike_energies: Callable[[], Floats],
    ) -> None:
        self.retina, self.device, self.excitability = retina, device, excitability
        self._lost, self._spike_energies = lost, spike_energies
        self.ladder = PulseLadder.of(device)
        above_rest_hz = max(rate_cap_hz - excitability.physiology.rest_hz, 0)
        self.max_evoked = above_rest_hz * (device.frame_ms / 1000)
        """The most spikes that pulses evoke from a cell in a frame."""
        self._ladder_top_ua = highest_step_ua(device)
        self.population = self._within_reach(self._ladder_top_ua)
        self.lost = self.population.lost[: len(retina)]
        self.resting = np.float32(retina.firing.resting) * ~self.lost
        self._wider: dict[tuple[float, ...], Population] = {}
        self._too_wide = math.inf
        self._widening = threading.Lock()

    def start(self, device: Device, random: np.random.Generator) -> np.random.Generator:
        """Its only state is its source of noise."""
        if (device.names, device.window) != (self.device.names, self.device.window):
            raise InputError("These ganglion cells were laid for another device.")
        return random

    def respond(
        self, stimulus: Stimulus, state: np.random.Generator
    ) -> tuple[Spikes, np.random.Generator]:
        """A cell's sum over the pulses is drawn as one binomial, and then held to the rate cap.

        That binomial has the sum's mean, and nearly its variance.
        """
        population, probabilities = self.probabilities(stimulus)
        given, rest = stimulus.pulses.astype(np.float32), self.resting
        spikes = probabilities @ given
        if self.retina.viewing.observer.noise:
            fired = np.flatnonzero(spikes)
            mean = spikes[fired].astype(float)
            probabilities.data **= 2
            tries = np.ceil(mean**2 / (probabilities @ given)[fired] - 1e-3)
            spikes[fired] = state.binomial(tries.astype(int), np.minimum(mean / tries, 1))
            rest = state.poisson(rest)
        # Resting spikes above their mean leave less room under the cap, and those below it more.
        room = np.full(len(spikes), self.max_evoked, np.float32)
        room[: len(rest)] = np.maximum(self.max_evoked + (self.resting - rest), 0)
        evoked = np.minimum(room, spikes)
        return Spikes(evoked[: len(rest)] + np.float32(rest), evoked, population), state

    def mean_counts(self, stimulus: Stimulus) -> Floats:
        """The mean counts of the window's cells in one frame, without the rate cap."""
        evoked = self.probabilities(stimulus)[1] @ stimulus.pulses.astype(np.float32)
        return self.resting + evoked[: len(self.resting)]

    def probabilities(self, stimulus: Stimulus) -> tuple[Population, sparse.csc_array]:
        """The cells within reach, and the (cells, trains) probability that one pulse fires each."""
        electrode, drives = stimulus.electrode, stimulus.drives
        current_ua = current_at_usual_phase_ua(stimulus.current_ua, stimulus.duration_us)
        if (rows := self.ladder.rows_of(electrode, current_ua, drives)) is not None:
            return self.population, self.ladder_probabilities[:, rows]
        population = self._reached_by(electrode, current_ua)
        found = population.thresholds.probabilities(electrode, current_ua)
        return population, _usable(found, population, drives)

    @cached_property
    def ladder_probabilities(self) -> sparse.csc_array:
        """(cells, pulses) for the whole ladder."""
        return self.on_ladder(self.population.thresholds)

    def on_ladder(self, thresholds: Thresholds) -> sparse.csc_array:
        """The ladder's (cells, pulses) probabilities, if the population had these thresholds."""
        ladder, every = self.ladder, np.arange(len(self.device))
        currents = ladder.current_ua.reshape(-1, len(every)) * self.device.working
        steps = [thresholds.probabilities(every, row) for row in currents[: len(STEPS)]]
        repeated = sparse.hstack(steps * (len(currents) // len(STEPS)), format="csc")
        return _usable(repeated, self.population, ladder.drives)

    def _reached_by(self, electrode: Integers, current_ua: Floats) -> Population:
        """Stronger currents reach more cells, which are laid when first needed, by doublings.

        The whole array's reach is widened, to serve later frames too, unless that is too much.
        """
        reach = np.zeros(len(self.device))
        doublings = np.ceil(np.log2(current_ua / self._ladder_top_ua[electrode]) - 1e-6)
        np.maximum.at(reach, electrode, 2 ** doublings.clip(0))
        if (widest := reach.max()) <= 1:
            return self.population
        with self._widening:
            if widest < self._too_wide:
                try:
                    return self._widened(tuple(widest * self.device.working))
                except InputError:
                    self._too_wide = widest
            return self._widened(tuple(reach))

    def _widened(self, times_ladder_top: tuple[float, ...]) -> Population:
        wider = self._wider.pop(times_ladder_top, None)
        if wider is None:
            wider = self._within_reach(self._ladder_top_ua * times_ladder_top)
            wider.lost[: len(self.lost)] = self.lost
        self._wider = dict([*self._wider.items(), (times_ladder_top, wider)][-_WIDER_KEPT:])
        return wider

    def _within_reach(self, strongest_ua: Floats) -> Population:
        retina = self.retina
        cells, *thresholds = self.excitability.within_reach(
            strongest_ua, retina.cells, retina.window, retina.seed
        )

        def streaks() -> AxonalStreaks:
            outside = cells[len(retina) :]
            return AxonalStreaks(retina.viewing, retina.cells, self._spike_energies(), outside)

        return Population(cells, self._lost(cells), thresholds[0], thresholds[1], streaks)


def _usable(
    probabilities: sparse.csc_array, population: Population, drives: np.ndarray
) -> sparse.csc_array:
    """Without the lost cells, or those of the polarity that a pulse does not drive."""
    cells = probabilities.indices
    probabilities.data *= ~population.lost[cells]
    if (drives != DRIVES[0]).any():
        spared = np.where(drives == DRIVES[0], -1, drives == DRIVES[-1])
        by_entry = spared.repeat(np.diff(probabilities.indptr))
        probabilities.data *= population.cells.on[cells] != by_entry
    probabilities.eliminate_zeros()
    return probabilities
