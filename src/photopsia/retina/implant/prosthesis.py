"""An array at work: pictures to pulses, and pulses to spikes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from photopsia.common.arrays import Floats, Grey
from photopsia.common.seeds import Stream, generator
from photopsia.common.srgb import to_grey
from photopsia.retina.design import Design
from photopsia.retina.eye.retina import Retina
from photopsia.retina.implant import selectivity
from photopsia.retina.implant.activation import Activation, charge_density_mc_cm2, masked, shannon_k
from photopsia.retina.implant.brightness import Brightness
from photopsia.retina.implant.caps import Caps
from photopsia.retina.implant.curves import PHASE_US
from photopsia.retina.implant.dictionary import Dictionary, Reader
from photopsia.retina.implant.optimised import Optimised
from photopsia.retina.implant.thrown import Thrown


@dataclass(frozen=True, eq=False)
class Spikes:
    """(frames, cells): the counts of the window's cells, and the evoked spikes of all."""

    inside: Floats
    evoked: Floats

    @property
    def outside(self) -> Floats:
        """The evoked spikes of the cells outside the window."""
        return self.evoked[:, self.inside.shape[1] :]


class Prosthesis:
    """One `draw` of a design's dead electrodes and lost cells, which the stimulator knows.

    It plans with the `reader` of the healthy `retina`. `examples` gives training windows, if the
    strategy asks for them.
    """

    def __init__(
        self,
        design: Design,
        retina: Retina,
        reader: Reader,
        examples: Callable[[], Grey],
        draw: int = 0,
    ) -> None:
        assert design.electrodes
        self.design, self.retina, self._reader = design, retina, reader
        self.activation = activation = Activation.of(design, retina.cells, retina.seed)
        self.lost = selectivity.lost_cells(design, activation.cells, retina.seed, draw)
        self.working = ~selectivity.dead_electrodes(design, retina.seed, draw)
        self.chances = self._usable(activation.chances)
        self._squared_chances = self.chances.power(2)
        self._resting = np.float32(retina.firing.resting) * ~self.lost[: len(retina)]
        outside = activation.cells[len(retina) :]
        self.thrown = Thrown(design, retina.cells, reader.energies(), outside)
        self.caps = caps = Caps.of(design)

        exact = activation.believed is activation.chances
        believed = self.chances if exact else self._usable(activation.believed)
        planned = self.effects if exact else self._effects_of(believed)
        self.strategy: Brightness | Optimised
        if design.electrodes.strategy == "brightness":
            untuned = Brightness.untuned(design, activation, self.working)
            self.strategy = untuned.tuned(planned, examples())
        else:
            self.strategy = Optimised(activation, believed, planned, caps)

    @cached_property
    def effects(self) -> Dictionary:
        """What each pulse really does."""
        return self._effects_of(self.chances)

    def mean_percepts(self, counts: Floats) -> Grey:
        """What the fixed brain sees of (frames, pulses) counts on average, without the rate cap."""
        return to_grey(self.effects.light(counts)).reshape(-1, *self.design.window_shape)

    def table(self, counts: Floats) -> dict[str, np.ndarray]:
        """One frame's stimulation: a row for each electrode and current that it uses."""
        pulses, placement = self.activation.pulses, self.activation.placement
        used = np.flatnonzero(counts)
        used = used[np.argsort(pulses.electrode[used], kind="stable")]
        at, current = pulses.electrode[used], pulses.current_ua[used]
        return {
            "electrode": np.take(placement.layout.names, at),
            "x_deg": placement.serves_deg[at, 0],
            "y_deg": placement.serves_deg[at, 1],
            "soma_x_deg": placement.places_deg[at, 0],
            "soma_y_deg": placement.places_deg[at, 1],
            "current_ua": current,
            "duration_us": np.full(len(used), PHASE_US),
            "pulses": counts[used].astype(int),
            "charge_density_mc_cm2": charge_density_mc_cm2(current, placement.area_mm2[at]),
            "shannon_k": shannon_k(current, placement.area_mm2[at]),
            "drives": pulses.drives[used],
        }

    def spikes(self, counts: Floats, first_draw: int = 0) -> Spikes:
        """For (frames, pulses) counts, each frame with a numbered draw of its own.

        Pulses act independently. A cell's sum over them is drawn as the one binomial of the same
        mean and nearly the same variance, and then held to the rate cap.
        """
        evoked, resting = [], []
        for draw, given in enumerate(counts, start=first_draw):
            used = np.flatnonzero(given)
            spikes, rest = self.chances[:, used] @ given[used], self._resting
            if self.design.observer.noise:
                random = generator(self.retina.seed, Stream.SPIKES, draw, 1)
                fired = np.flatnonzero(spikes)
                mean = spikes[fired].astype(float)
                squares = (self._squared_chances[:, used] @ given[used])[fired]
                tries = np.ceil(mean**2 / squares - 1e-3)
                spikes[fired] = random.binomial(tries.astype(int), np.minimum(mean / tries, 1))
                rest = random.poisson(rest)
            room = np.full(len(spikes), self.caps.evoked)
            room[: len(rest)] += self._resting - rest
            evoked.append(np.clip(room, 0, spikes))
            resting.append(rest)
        every = np.array(evoked, np.float32)
        return Spikes(every[:, : len(self.retina)] + np.array(resting, np.float32), every)

    def _usable(self, chances: sparse.csc_array) -> sparse.csc_array:
        return masked(chances, ~self.lost, self.working[self.activation.pulses.electrode])

    def _effects_of(self, chances: sparse.csc_array) -> Dictionary:
        noise = self.design.observer.noise
        return Dictionary.of(chances, self._resting, self._reader, self.thrown, noise)
