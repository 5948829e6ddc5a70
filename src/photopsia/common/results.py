"""What every command returns: a result that tells, shows and saves itself."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from photopsia.common.files import folders
from photopsia.common.tables.exports import Columns, csv_bytes, data_frame

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Preview:
    """What a notebook shows under a result's sentences. A PNG file, and so many rows of a table."""

    figure: bytes | None = None
    table: "pd.DataFrame | None" = None
    rows: int = 12


@dataclass(frozen=True, eq=False)
class Result(ABC):
    """`print` gives its findings. `notes` name whatever was left out, or calls for care.

    `sources` are the files that it was made from, which `save` never replaces.
    """

    notes: tuple[str, ...] = field(default=(), kw_only=True)
    sources: tuple[Path, ...] = field(default=(), repr=False, kw_only=True)

    @classmethod
    @abstractmethod
    def check_writable(
        cls, path: str | os.PathLike[str], force: bool = False, sources: tuple[Path, ...] = ()
    ) -> None:
        """Refuse, before any work, a place that `save` would refuse."""

    @abstractmethod
    def save(self, path: str | os.PathLike[str], force: bool = False) -> Path:
        """Write it. Only `force` replaces earlier results."""

    @classmethod
    def _protection(cls, sources: tuple[Path, ...]) -> folders.Protection:
        return folders.Protection(sources)

    def figure(self) -> "Figure":
        """Its whole figure, whose ``savefig`` writes PNG, SVG or PDF."""
        raise NotImplementedError

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw its main panel."""
        raise NotImplementedError

    def to_xarray(self) -> "xr.DataArray | xr.Dataset":
        """Its numbers, with their coordinates."""
        raise NotImplementedError

    def _figure_png(self) -> bytes:
        from photopsia.common.report.figures import png

        return png(self.figure())

    def _preview(self) -> Preview:
        return Preview()

    def _repr_html_(self) -> str:
        from photopsia.common.report.pages import render

        values = {"lines": str(self).splitlines(), "notes": self.notes, "shown": self._preview()}
        return render("photopsia.common.report", "notebook.html", **values).decode()


@dataclass(frozen=True, eq=False)
class FolderResult(Result):
    """It saves as a folder with some of `FILES`, and its `record` as run.json.

    Only some runs write the `OPTIONAL` ones. Saving removes the files of the commands that it
    `OUTDATES`.
    """

    FILES: ClassVar[tuple[str, ...]]
    OPTIONAL: ClassVar[tuple[str, ...]] = ()
    OUTDATES: ClassVar[tuple[str, ...]] = ()

    record: dict[str, Any] = field(repr=False, kw_only=True)

    @property
    def shown_file(self) -> str:
        """The one to open first."""
        return self.FILES[0]

    @classmethod
    def check_writable(
        cls, path: str | os.PathLike[str], force: bool = False, sources: tuple[Path, ...] = ()
    ) -> None:
        names = [name for name in cls.FILES if not (force and name in cls.OPTIONAL)]
        folders.check_writable(path, names, force, cls._protection(sources))

    @abstractmethod
    def files(self) -> Mapping[str, folders.Content]:
        """The content of each file."""

    def save(self, path: str | os.PathLike[str], force: bool = False) -> Path:
        """Write its files and run.json to a folder. Only `force` replaces earlier results."""
        kept = self._protection(self.sources)
        return folders.write_results(path, self.files(), self.record, force, kept, self.OUTDATES)


@dataclass(frozen=True, eq=False)
class TableResult(Result):
    """It saves as one CSV file."""

    columns: Columns = field(repr=False, kw_only=True)

    @property
    def table(self) -> "pd.DataFrame":
        """The table that `save` writes."""
        return data_frame(self.columns)

    @classmethod
    def check_writable(
        cls, path: str | os.PathLike[str], force: bool = False, sources: tuple[Path, ...] = ()
    ) -> None:
        folders.check_file_writable(path, force, cls._protection(sources))

    def csv(self) -> bytes:
        """The file's content."""
        return csv_bytes(self.columns)

    def save(self, path: str | os.PathLike[str], force: bool = False) -> Path:
        """Write a CSV file. Only `force` replaces one."""
        return folders.write_file(path, self.csv(), force, self._protection(self.sources))

    def _preview(self) -> Preview:
        return Preview(table=self.table)
