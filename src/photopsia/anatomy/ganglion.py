"""The four main mosaics of ganglion cells: where each cell looks, and where its soma lies."""

from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from photopsia.anatomy import retinal_map, topography
from photopsia.anatomy.displacement import somas_of_fields
from photopsia.anatomy.lattice import lattice
from photopsia.common.arrays import Floats, Integers
from photopsia.common.seeds import Stream, generator
from photopsia.core.box import Box, Density
from photopsia.core.window import HasWindow

KINDS = ("ON midget", "OFF midget", "ON parasol", "OFF parasol")

# Dacey & Petersen 1992, PNAS 89:9666: a parasol's field is 70.2 µm × (mm from the fovea)^0.65.
_PARASOL_FIELD_UM, _PARASOL_POWER = 70.2, 0.65
# Assumed: the spacing in fields, how much wider ON cells are, and where fields stop shrinking.
_SPACING_PER_FIELD, _ON_WIDTH_RATIO, _SMALLEST_AT_MM = 0.6, 1.3, 0.15


def cells_per_deg2(x_deg: Floats, y_deg: Floats, kind: int, eye: str = "right") -> Floats:
    """The density of the receptive fields of one of `KINDS`."""
    if kind < 2:
        return topography.midgets_per_deg2(x_deg, y_deg, eye)
    away = np.hypot(x_deg, y_deg)
    away_mm = np.maximum(retinal_map.deg_to_um(away) / 1000, _SMALLEST_AT_MM)
    spacing_um = _SPACING_PER_FIELD * _PARASOL_FIELD_UM * away_mm**_PARASOL_POWER
    spacing_um *= _ON_WIDTH_RATIO ** (0.5 if kind == 2 else -0.5)
    return 2 / np.sqrt(3) * (retinal_map.um_per_deg(away) / spacing_um) ** 2


@cache
def density_of(kind: int, share: float = 1) -> Density:
    """A share of one kind's, in the right eye. It is made once, so `lattice` knows it again."""
    return lambda x_deg, y_deg: share * cells_per_deg2(x_deg, y_deg, kind)


def expected_count(window: HasWindow) -> int:
    """About how many cells look into a window."""
    densities = (partial(cells_per_deg2, kind=k, eye=window.window.eye) for k in range(len(KINDS)))
    return sum(map(Box.of(window).count, densities))


def mosaic(kind: int, box: Box, eye: str, seed: int, relaxed: bool = True) -> Floats:
    """The (x, y) of one kind's receptive fields in a box, as if there were no blind spot."""
    turn = generator(seed, Stream.GANGLION_CELLS, kind).random()
    return lattice(density_of(kind), box, eye, turn, relaxed)[0]


@dataclass(frozen=True, eq=False)
class GanglionCells:
    """Cells at the centres of their receptive fields. `kind` numbers `KINDS`."""

    places_deg: Floats
    kind: Integers
    eye: str

    @classmethod
    def within(cls, box: Box, eye: str, seed: int = 0, relaxed: bool = True) -> "GanglionCells":
        """The cells that look into a box. Unless `relaxed`, they are quicker and less regular."""
        parts = [mosaic(kind, box, eye, seed, relaxed) for kind in range(len(KINDS))]
        places = np.concatenate(parts)
        cells = cls(places, np.repeat(range(len(KINDS)), list(map(len, parts))), eye)
        return cells[~topography.in_blind_spot(places[:, 0], places[:, 1], eye)]

    def __len__(self) -> int:
        return len(self.kind)

    def __getitem__(self, chosen: slice | np.ndarray) -> "GanglionCells":
        return GanglionCells(self.places_deg[chosen], self.kind[chosen], self.eye)

    def __add__(self, other: "GanglionCells") -> "GanglionCells":
        places = np.concatenate([self.places_deg, other.places_deg])
        return GanglionCells(places, np.concatenate([self.kind, other.kind]), self.eye)

    @property
    def on(self) -> np.ndarray:
        """Whether each is an ON cell."""
        return self.kind % 2 == 0

    @property
    def eccentricity_deg(self) -> Floats:
        """Distance from the centre of gaze."""
        return np.linalg.norm(self.places_deg, axis=1)

    @cached_property
    def densities(self) -> Floats:
        """(`KINDS`, cells): every kind's density at each cell."""
        x, y = self.places_deg.T
        return np.array([cells_per_deg2(x, y, kind, self.eye) for kind in range(len(KINDS))])

    @property
    def spacing_deg(self) -> Floats:
        """Each cell's distance from its neighbours of the same kind."""
        return topography.hexagonal_spacing(self.densities[self.kind, np.arange(len(self))])

    @cached_property
    def somas_deg(self) -> Floats:
        """Where the cells' bodies lie: pushed away from the fovea, by up to 2°."""
        return somas_of_fields(self.places_deg, self.eye)
