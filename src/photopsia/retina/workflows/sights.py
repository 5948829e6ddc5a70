"""What `see` returns: a percept, with the cones or the ganglion cells that it came from."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from photopsia.common.arrays import Floats, Grey
from photopsia.common.files import folders
from photopsia.common.files.pictures import png_bytes
from photopsia.common.results import FolderResult, Preview
from photopsia.common.tables.exports import Columns, csv_bytes, data_frame
from photopsia.retina.decoders.networks import Network
from photopsia.retina.design import Design
from photopsia.retina.eye.ganglion import KINDS, GanglionCells
from photopsia.retina.eye.mosaic import Mosaic
from photopsia.retina.files import networks
from photopsia.retina.implant.prosthesis import Prosthesis
from photopsia.retina.report import labels

if TYPE_CHECKING:
    import pandas as pd

NETWORK_FILE = "network.npz"
VIDEO_FILES = ("percept.mp4", "percept.gif", "frames.csv")


@dataclass(frozen=True, eq=False)
class SeeResult(FolderResult):
    """A simulated percept. `target` and `percept` are the window's 8-bit grey pixels.

    `silenced` marks the cones or cells that are lost. `network` is a newly trained `mlp` or `cnn`.
    """

    OPTIONAL = ("cones.csv", "cells.csv", "stimulation.csv", NETWORK_FILE, *VIDEO_FILES)
    FILES = ("figure.png", "target.png", "percept.png", "scores.json", *OPTIONAL)

    design: Design
    decoder: str
    scores: dict[str, float]
    scale: str
    target: Grey = field(repr=False)
    percept: Grey = field(repr=False)
    silenced: np.ndarray = field(repr=False)
    network: Network | None = field(repr=False)

    @property
    def summary(self) -> str:
        """Its design and its decoder, in words."""
        return f"{labels.summary(self.design)}, read by {self.decoder}"

    def __str__(self) -> str:
        return f"{self.scale}\n{self._verdict}"

    def files(self) -> dict[str, bytes]:
        files = {
            "target.png": png_bytes(self.target),
            "percept.png": png_bytes(self.percept),
            "figure.png": self._figure(),
            "scores.json": folders.json_bytes(self.scores),
        }
        files |= {f"{name}.csv": csv_bytes(columns) for name, columns in self._tables().items()}
        if self.network:
            files[NETWORK_FILE] = networks.network_bytes(self.network)
        return files

    def _preview(self) -> Preview:
        return Preview(self._figure())

    @property
    def _verdict(self) -> str:
        return (
            f"Simulated percept from {self._source} with {self.decoder}: "
            f"MSE {self.scores['mse']:.0f}, SSIM {self.scores['ssim']:.2f}"
        )

    @property
    @abstractmethod
    def _source(self) -> str: ...

    @abstractmethod
    def _tables(self) -> dict[str, Columns]: ...

    @abstractmethod
    def _figure(self) -> bytes: ...


@dataclass(frozen=True, eq=False)
class ConeSight(SeeResult):
    """For `signal = "cones"`."""

    mosaic: Mosaic = field(repr=False)
    absorptions: Floats = field(repr=False)
    white_absorptions: Floats = field(repr=False)

    @property
    def cones(self) -> "pd.DataFrame":
        """The table that cones.csv holds."""
        return data_frame(self._tables()["cones"])

    @property
    def _source(self) -> str:
        return f"{len(self.mosaic):,} cones"

    def _tables(self) -> dict[str, Columns]:
        columns = self.mosaic.columns | {"absorptions": self.absorptions}
        lossy = self.design.implant.selectivity < 1
        return {"cones": columns | ({"silenced": self.silenced} if lossy else {})}

    def _figure(self) -> bytes:
        from photopsia.retina.report.percept import percept_figure

        cones = (self.mosaic, self.absorptions / self.white_absorptions, self.silenced)
        return percept_figure(self.design, self.target, *cones, self.percept, self._verdict)


@dataclass(frozen=True, eq=False)
class CellSight(SeeResult):
    """For `signal = "ganglion"`, driven by light."""

    ganglion_cells: GanglionCells = field(repr=False)
    spikes: Floats = field(repr=False)

    @property
    def cells(self) -> "pd.DataFrame":
        """The table that cells.csv holds."""
        return data_frame(self._tables()["cells"])

    @property
    def _source(self) -> str:
        return f"{len(self.ganglion_cells):,} ganglion cells"

    def _tables(self) -> dict[str, Columns]:
        cells = self.ganglion_cells
        names = ("x_deg", "y_deg", "soma_x_deg", "soma_y_deg")
        places = dict(zip(names, np.hstack([cells.places_deg, cells.somas_deg]).T, strict=True))
        rest = {
            "kind": np.take(KINDS, cells.kind),
            "spikes": self.spikes,
            "silenced": self.silenced,
        }
        return {"cells": places | rest}

    def _figure(self) -> bytes:
        from photopsia.retina.report.spikes import healthy_figure

        cells = (self.ganglion_cells, self.spikes)
        return healthy_figure(self.design, self.target, *cells, self.percept, self._verdict)


@dataclass(frozen=True, eq=False)
class ArraySight(CellSight):
    """For an array. `counts` says how often each of the prosthesis's pulses is given.

    The cells include those outside the window that it can fire, with their evoked spikes only.
    """

    prosthesis: Prosthesis = field(repr=False)
    counts: Floats = field(repr=False)
    evoked: Floats = field(repr=False)

    @property
    def stimulation(self) -> "pd.DataFrame":
        """The table that stimulation.csv holds."""
        return data_frame(self.prosthesis.table(self.counts))

    def to_pulse2percept(self) -> tuple[Any, Any, Any]:
        """Its implant, its stimulus and the percept. It needs the extra `pulse2percept`."""
        from photopsia.retina.files.exchange import exported

        return exported(self.prosthesis, self.counts, self.percept)

    @property
    def _source(self) -> str:
        return f"{self.counts.sum():,.0f} pulses"

    def _tables(self) -> dict[str, Columns]:
        return super()._tables() | {"stimulation": self.prosthesis.table(self.counts)}

    def _figure(self) -> bytes:
        from photopsia.retina.report.spikes import array_figure

        given = (self.prosthesis, self.counts, self.evoked)
        return array_figure(self.target, *given, self.percept, self._verdict)
