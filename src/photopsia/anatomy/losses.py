"""What is lost at random: unreachable cells, which silence their cones, and dead electrodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from photopsia.anatomy.descriptions import cells_text, window_text
from photopsia.anatomy.ganglion import GanglionCells
from photopsia.anatomy.midgets import POLARITIES, Midgets
from photopsia.anatomy.mosaic import Mosaic
from photopsia.common.arrays import Floats
from photopsia.common.seeds import Stream, generator
from photopsia.core.parameters import Implant
from photopsia.core.window import HasWindow

CLUSTER_DEG = 0.2
"""Assumed: the correlation length of clustered loss, about 55 µm."""

_WAVES = 64
# Items of a draw's stream, after the two polarities.
_PATCHES, _DISEASE, _ELECTRODES = 2, 3, 4


@dataclass(frozen=True, eq=False, repr=False)
class Loss:
    """One draw: masks of the `unreachable` cells in the ON and OFF `mosaics`, and of their `cones`.

    Where every cell is in reach, no cells are laid.
    """

    mosaics: tuple[Midgets, ...]
    unreachable: tuple[np.ndarray, ...]
    cones: np.ndarray

    def __repr__(self) -> str:
        lost = cells_text(sum(int(mask.sum()) for mask in self.unreachable), "cell")
        return (
            f"Loss({lost} unreachable, {self.cones.sum():,} of {len(self.cones):,} cones silenced)"
        )


class Selectivity:
    """Draws the midget cells that an implant cannot reach, and the cones that they silence.

    Parameters
    ----------
    window : Window or Design
    cones : Mosaic
        The cones in that window.
    seed : int, default 0
        Decides the cells' places, and every draw of their loss.

    Examples
    --------
    >>> import photopsia
    >>> window = photopsia.Window((-10, 0), (0.5, 0.5), pixel_deg=0.05)
    >>> on, off = photopsia.Selectivity(window, photopsia.Mosaic.simulated(window)).mosaics
    >>> on
    Midgets(... cells fed by ... cones, over ...)
    """

    def __init__(self, window: HasWindow, cones: Mosaic, seed: int = 0) -> None:
        self._window, self._cones, self._seed = window.window, cones, seed

    def __repr__(self) -> str:
        cones = cells_text(len(self._cones), "cone")
        return f"Selectivity({cones} in {window_text(self._window)}, seed {self._seed})"

    @cached_property
    def mosaics(self) -> tuple[Midgets, ...]:
        """The `Midgets` over the window: first the ON cells, then the OFF cells."""
        return tuple(Midgets.over(self._window, self._cones, p, self._seed) for p in POLARITIES)

    def loss(self, implant: Implant, draw: int = 0) -> Loss:
        """One draw of the cell loss. A cone is silenced if its ON or its OFF cell is lost.

        Parameters
        ----------
        implant : Implant
            Its `selectivity` is the share of cells in reach. Its `loss` is random or clustered.
        draw : int, default 0
            Within a draw the cells are lost in one order, so lower selectivities add to higher.

        Returns
        -------
        Loss
            ``cones`` is a mask of the silenced cones. ``unreachable`` has a mask of the lost cells
            for each of ``mosaics``. Both of those are empty at a selectivity of 1.

        Examples
        --------
        >>> import photopsia
        >>> window = photopsia.Window((-10, 0), (0.5, 0.5), pixel_deg=0.05)
        >>> selectivity = photopsia.Selectivity(window, photopsia.Mosaic.simulated(window))
        >>> silenced = selectivity.loss(photopsia.Implant(selectivity=0.8)).cones
        >>> bool(0.2 < silenced.mean() < 0.5)
        True
        """
        if implant.selectivity == 1:
            return Loss((), (), np.zeros(len(self._cones), bool))
        unreachable = tuple(
            _unreachable(implant, cells.places_deg, polarity, self._seed, draw)
            for polarity, cells in enumerate(self.mosaics)
        )
        pairs = zip(self.mosaics, unreachable, strict=True)
        silenced = np.logical_or(*(lost[cells.cell_of_cone] for cells, lost in pairs))
        return Loss(self.mosaics, unreachable, silenced)


def lost_cells(
    cells: GanglionCells, implant: Implant, diseased_share: float, seed: int, draw: int = 0
) -> np.ndarray:
    """The ganglion cells that are silent: those lost to disease, and unreachable midgets."""
    lost = _some(diseased_share, len(cells), generator(seed, Stream.LOSS, draw, _DISEASE))
    for polarity in range(len(POLARITIES) if implant.selectivity < 1 else 0):
        mine = cells.kind == polarity
        lost[mine] |= _unreachable(implant, cells.places_deg[mine], polarity, seed, draw)
    return lost


def dead_electrodes(working: np.ndarray, share: float, seed: int, draw: int = 0) -> np.ndarray:
    """The electrodes that give no current: those not `working`, and a random share of the rest."""
    dead = ~working
    dead[working] = _some(share, working.sum(), generator(seed, Stream.LOSS, draw, _ELECTRODES))
    return dead


def _unreachable(
    implant: Implant, places_deg: Floats, polarity: int, seed: int, draw: int
) -> np.ndarray:
    risk = _smooth_field(places_deg, seed, draw) if implant.loss == "clustered" else None
    random = generator(seed, Stream.LOSS, draw, polarity)
    return _some(1 - implant.selectivity, len(places_deg), random, risk)


def _some(
    share: float, count: int, random: np.random.Generator, order: Floats | None = None
) -> np.ndarray:
    """A share of `count` things: the first in `order`, or in a random one."""
    # Rounding at random keeps the share right even where it is less than one.
    taken = int(share * count + random.random())
    return (random.random(count) if order is None else order).argsort().argsort() < taken


def _smooth_field(places_deg: Floats, seed: int, draw: int) -> Floats:
    """ON and OFF cells share it, as they would share a bundle or a dead electrode."""
    random = generator(seed, Stream.LOSS, draw, _PATCHES)
    waves, phases = random.normal(size=(_WAVES, 2)) / CLUSTER_DEG, random.random(_WAVES)
    field = np.zeros(len(places_deg))
    for wave, phase in zip(waves, phases, strict=True):
        field += np.cos(places_deg @ wave + 2 * np.pi * phase)
    return field
