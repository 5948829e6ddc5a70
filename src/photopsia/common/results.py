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
    """What a command found. `print` gives it in sentences, and a notebook shows it.

    Attributes
    ----------
    notes : tuple of str
        Whatever was left out, or calls for care.
    sources : tuple of pathlib.Path
        The files that it was made from, which `save` never replaces.
    """

    notes: tuple[str, ...] = field(default=(), kw_only=True)
    sources: tuple[Path, ...] = field(default=(), repr=False, kw_only=True)

    @classmethod
    @abstractmethod
    def check_writable(
        cls, path: str | os.PathLike[str], force: bool = False, sources: tuple[Path, ...] = ()
    ) -> None:
        """Refuse, before any work, a place that `save` would refuse.

        Parameters
        ----------
        path : str or path
            A folder, or for a result that is one table a CSV file.
        force : bool, default False
            Whether earlier results there may be replaced.
        sources : tuple of pathlib.Path, default ()
            Files that must never be replaced, since the result will be made from them.

        Raises
        ------
        InputError
            If the place cannot be written, or holds what must not be replaced.

        Examples
        --------
        >>> import photopsia
        >>> photopsia.StudyResult.check_writable("a-new-folder")
        """

    @abstractmethod
    def save(self, path: str | os.PathLike[str], force: bool = False) -> Path:
        """Write what the command of its name writes. A folder also gets run.json.

        Parameters
        ----------
        path : str or path
            A folder, or for a result that is one table a CSV file.
        force : bool, default False
            Whether earlier results there may be replaced.

        Returns
        -------
        pathlib.Path
            The folder or the file that was written.

        Raises
        ------
        InputError
            If the place cannot be written, or holds what must not be replaced.

        Examples
        --------
        >>> import photopsia
        >>> result = photopsia.linearity(size_deg=0.2)
        >>> (result.save("check", force=True) / "linearity.csv").exists()
        True
        """

    @classmethod
    def _protection(cls, sources: tuple[Path, ...]) -> folders.Protection:
        return folders.Protection(sources)

    @abstractmethod
    def figure(self) -> "Figure":
        """Its whole figure, with every panel.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure, which pyplot does not hold. Its ``savefig`` writes PNG, SVG or PDF.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> photopsia.see(np.eye(4), size_deg=0.2).figure().savefig("figure.svg")
        """

    @abstractmethod
    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw its main panel.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> import photopsia
        >>> result = photopsia.linearity(size_deg=0.2)
        >>> result.plot().get_xlabel()
        'error of the sum (% of the mean response)'
        """

    @abstractmethod
    def to_xarray(self) -> "xr.DataArray | xr.Dataset":
        """Its numbers, with their coordinates.

        Returns
        -------
        xarray.DataArray or xarray.Dataset
            Each quantity that has a unit gives it as the attribute ``units``.

        Examples
        --------
        >>> import photopsia
        >>> result = photopsia.linearity(size_deg=0.2)
        >>> result.to_xarray().percent_error.dims
        ('comparison',)
        """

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

    Attributes
    ----------
    record : dict
        All that decides its numbers: the settings, the seed, and fingerprints of the inputs.
    """

    FILES: ClassVar[tuple[str, ...]]
    OPTIONAL: ClassVar[tuple[str, ...]] = ()
    OUTDATES: ClassVar[tuple[str, ...]] = ()

    record: dict[str, Any] = field(repr=False, kw_only=True)

    @property
    def shown_file(self) -> str:
        """The name of the saved file to open first."""
        return self.FILES[0]

    @classmethod
    def check_writable(
        cls, path: str | os.PathLike[str], force: bool = False, sources: tuple[Path, ...] = ()
    ) -> None:
        names = [name for name in cls.FILES if not (force and name in cls.OPTIONAL)]
        folders.check_writable(path, names, force, cls._protection(sources))

    @abstractmethod
    def files(self) -> Mapping[str, folders.Content]:
        """The content of each file that `save` writes, except run.json.

        Returns
        -------
        mapping of str to bytes or function
            By the files' names. A function writes a long file, such as a video, to an open one.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> sorted(photopsia.see(np.eye(4), size_deg=0.2).files())
        ['cones.csv', 'figure.png', 'percept.png', 'scores.json', 'target.png']
        """

    def save(self, path: str | os.PathLike[str], force: bool = False) -> Path:
        kept = self._protection(self.sources)
        return folders.write_results(path, self.files(), self.record, force, kept, self.OUTDATES)


@dataclass(frozen=True, eq=False)
class TableResult(Result):
    """It saves as one CSV file.

    Attributes
    ----------
    columns : mapping of str to array_like
        The values of `table`, by the columns' names.
    """

    columns: Columns = field(repr=False, kw_only=True)

    @property
    def table(self) -> "pd.DataFrame":
        """The table that `save` writes. A column's name ends in its unit."""
        return data_frame(self.columns)

    @classmethod
    def check_writable(
        cls, path: str | os.PathLike[str], force: bool = False, sources: tuple[Path, ...] = ()
    ) -> None:
        folders.check_file_writable(path, force, cls._protection(sources))

    def csv(self) -> bytes:
        """The content of the file that `save` writes.

        Returns
        -------
        bytes
            UTF-8 text with commas. A column's name ends in its unit.

        Examples
        --------
        >>> import photopsia
        >>> b"current_ua" in photopsia.volunteer(trials=2).csv()
        True
        """
        return csv_bytes(self.columns)

    def save(self, path: str | os.PathLike[str], force: bool = False) -> Path:
        return folders.write_file(path, self.csv(), force, self._protection(self.sources))

    def _preview(self) -> Preview:
        return Preview(table=self.table)
