"""What `see` returns: a percept, with the cones or the ganglion cells that it came from."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from photopsia.anatomy.ganglion import KINDS, GanglionCells
from photopsia.anatomy.mosaic import Mosaic
from photopsia.app.design import Design
from photopsia.app.design.arrays import excitability_of
from photopsia.app.seeing.files import networks
from photopsia.app.seeing.files.percept_files import MOVIE_FILES, movie_files
from photopsia.app.seeing.files.stimulus_tables import stimulation_table
from photopsia.app.seeing.report import labels
from photopsia.common.arrays import Floats, Grey
from photopsia.common.files import folders
from photopsia.common.files.pictures import png_bytes
from photopsia.common.results import FolderResult, Preview
from photopsia.common.tables.exports import Columns, csv_bytes, data_frame
from photopsia.core.device import Device
from photopsia.core.images import Percept
from photopsia.core.prosthesis import Prosthesis
from photopsia.core.stimulus import Stimulus
from photopsia.decoders.networks import Network
from photopsia.encoders.response_model import LadderEncoder
from photopsia.tissue.ganglion import Spikes

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

NETWORK_FILE = "network.npz"
VIDEO_FILES = ("percept.mp4", "percept.gif", "frames.csv")


@dataclass(frozen=True, eq=False, kw_only=True)
class SeeResult(FolderResult):
    """The simulated percept of a picture, which `see` returns.

    Attributes
    ----------
    target, percept : ndarray of uint8, shape (rows, columns)
        The window's pixels, in levels from 0 to 255. With `time_ms`, the percept is the last one.
    movie : Percept
        The percept in every frame, with its coordinates.
    scores : dict
        The percept's ``mse``, in squared levels, and its ``ssim``.
    baselines : dict
        The same scores for a ``blank`` picture, and for a flat patch of the target's ``own-mean``.
    silenced : ndarray of bool
        The cones or cells that are lost.
    network : Mlp, Cnn or None
        A newly trained network.
    cones, cells, stimulation : pandas.DataFrame
        The tables of the design's cones, ganglion cells and pulses, where it has them.
    device, stimulus : Device, Stimulus
        With an array, the device and what it gave.

    Examples
    --------
    >>> import numpy as np, photopsia
    >>> result = photopsia.see(np.eye(4), size_deg=0.5)
    >>> result.scores["mse"] < result.baselines["own-mean"]["mse"]
    True
    """

    OPTIONAL = (
        "cones.csv",
        "cells.csv",
        "stimulation.csv",
        NETWORK_FILE,
        MOVIE_FILES[0],
        *VIDEO_FILES,
    )
    FILES = ("figure.png", "target.png", "percept.png", "scores.json", *OPTIONAL)

    design: Design = field(repr=False)
    decoder: str
    scores: dict[str, float]
    baselines: dict[str, dict[str, float]] = field(repr=False)
    scale: str = field(repr=False)
    target: Grey = field(repr=False)
    movie: Percept
    silenced: np.ndarray = field(repr=False)
    network: Network | None = field(repr=False)

    @property
    def percept(self) -> Grey:
        """The last frame of `movie`, in levels from 0 to 255."""
        return self.movie.levels[-1]

    @property
    def summary(self) -> str:
        """Its design and its decoder, in words."""
        return f"{labels.summary(self.design)}, read by {self.decoder}"

    def __str__(self) -> str:
        blank, flat = (_in_words(self.baselines[name]) for name in ("blank", "own-mean"))
        return (
            f"{self.scale}\n{self._verdict}\nBaselines: blank grey has {blank}; a flat patch of "
            f"the picture's mean has {flat}"
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return self.movie[-1].plot(ax)

    def to_xarray(self) -> "xr.DataArray":
        return self.movie.to_xarray()

    def files(self) -> dict[str, folders.Content]:
        files: dict[str, folders.Content] = {
            "target.png": png_bytes(self.target),
            "percept.png": png_bytes(self.percept),
            "figure.png": self._figure_png(),
            "scores.json": folders.json_bytes(self.scores),
        }
        if len(self.movie) > 1:
            files |= movie_files(self.movie, self.design.observer.spike_window_ms)
        files |= {f"{name}.csv": csv_bytes(columns) for name, columns in self._tables().items()}
        if self.network:
            files[NETWORK_FILE] = networks.network_bytes(self.network)
        return files

    def _preview(self) -> Preview:
        return Preview(self._figure_png())

    @property
    def _verdict(self) -> str:
        when = f", at {self.movie.time_ms[-1]:,g} ms" * (len(self.movie) > 1)
        scores = _in_words(self.scores)
        return f"Simulated percept from {self._source} with {self.decoder}{when}: {scores}"

    @property
    @abstractmethod
    def _source(self) -> str: ...

    @abstractmethod
    def _tables(self) -> dict[str, Columns]: ...


def _in_words(scores: dict[str, float]) -> str:
    return f"MSE {scores['mse']:.0f}, SSIM {scores['ssim']:.2f}"


@dataclass(frozen=True, eq=False, kw_only=True)
class ConeResult(SeeResult):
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

    def figure(self) -> "Figure":
        from photopsia.app.seeing.report.percept import percept_figure

        cones = (self.mosaic, self.absorptions / self.white_absorptions, self.silenced)
        return percept_figure(self.design, self.target, *cones, self.percept, self._verdict)


@dataclass(frozen=True, eq=False, kw_only=True)
class GanglionResult(SeeResult):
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

    def figure(self) -> "Figure":
        from photopsia.app.seeing.report.spikes import healthy_figure

        cells = (self.ganglion_cells, self.spikes)
        return healthy_figure(self.design, self.target, *cells, self.percept, self._verdict)


@dataclass(frozen=True, eq=False, kw_only=True)
class ArrayResult(SeeResult):
    """For an array on any tissue. `stimulus` is what the device gave."""

    prosthesis: Prosthesis = field(repr=False)
    stimulus: Stimulus

    @property
    def device(self) -> Device:
        """The array."""
        return self.prosthesis.device

    @property
    def stimulation(self) -> "pd.DataFrame":
        """The table that stimulation.csv holds."""
        return data_frame(self._tables()["stimulation"])

    def to_pulse2percept(self) -> tuple[Any, Any, Any]:
        """Its implant, its stimulus and the percept. It needs the extra `pulse2percept`."""
        from photopsia.app.seeing.files.exchange import exported

        placement, take_turns = (
            excitability_of(self.design).placement,
            isinstance(self.prosthesis.encoder, LadderEncoder),
        )
        return exported(self.device, placement, self.stimulus, self.movie, take_turns)

    def figure(self) -> "Figure":
        from photopsia.app.seeing.report.time_course import time_course_figure

        given = (self.design, self.device, self.stimulus, self.movie, self.target)
        return time_course_figure(*given, self._verdict)

    @property
    def _source(self) -> str:
        return f"{self.stimulus.pulses.sum():,} pulses"

    def _tables(self) -> dict[str, Columns]:
        placement = excitability_of(self.design).placement
        return {"stimulation": stimulation_table(self.stimulus, self.device, placement)}


@dataclass(frozen=True, eq=False, kw_only=True)
class GanglionArrayResult(ArrayResult, GanglionResult):
    """For an array on ganglion cells, whose `response` is that of the last frame.

    The cells include those outside the window that it can fire, with their evoked spikes only.
    """

    response: Spikes = field(repr=False)

    def figure(self) -> "Figure":
        from photopsia.app.seeing.report.spikes import array_figure

        if len(self.movie) > 1:
            return super().figure()
        given = (self.design, self.device, self.stimulus, self.response)
        return array_figure(*given, self.target, self.percept, self._verdict)

    def _tables(self) -> dict[str, Columns]:
        return GanglionResult._tables(self) | super()._tables()
