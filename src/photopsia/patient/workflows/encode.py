"""`encode`: from a picture to a timed schedule of pulse trains."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from photopsia.common.arrays import Grey
from photopsia.common.errors import InputError, in_range, one_of
from photopsia.common.files import folders
from photopsia.common.files.pictures import PictureSource, load_picture, png_bytes
from photopsia.common.parallel import workers_for
from photopsia.common.report.wording import counted
from photopsia.common.results import FolderResult, Preview
from photopsia.common.seeds import checked_seed
from photopsia.common.tables.exports import csv_bytes, data_frame
from photopsia.patient.files.ink import INKS, ink_of, letter_picture
from photopsia.patient.loop.dictionary import GAP_MS, Dictionary, build_dictionary
from photopsia.patient.loop.drawing import Drawing, placed
from photopsia.patient.loop.limits import Limits
from photopsia.patient.loop.scheduling import REACH_DEG, STRATEGIES, schedule
from photopsia.patient.models.updating import check_places
from photopsia.patient.simulation import LABEL, is_simulated
from photopsia.patient.workflows import proposals
from photopsia.patient.workflows.fit import ModelSource, model_of

if TYPE_CHECKING:
    import pandas as pd

_STILL_MS, _SCANNING_MS, _MAX_MS = 5000, 30_000, 600_000
_MAX_TRAINS = 10_000


@dataclass(frozen=True, eq=False)
class EncodeResult(FolderResult):
    """A schedule, and what it is predicted to look like."""

    FILES = (
        "reach.png",
        "schedule.csv",
        "phosphenes.csv",
        "target.png",
        "percept.png",
        "animation.gif",
    )

    drawing: Drawing = field(repr=False)
    columns: proposals.Table = field(repr=False)

    @property
    def dictionary(self) -> Dictionary:
        """Give this to `encode` in place of the model, and further frames take milliseconds."""
        return self.drawing.dictionary

    @property
    def schedule(self) -> "pd.DataFrame":
        """The table that schedule.csv holds: a row for each train."""
        return data_frame(self.columns)

    @property
    def phosphenes(self) -> "pd.DataFrame":
        """The table that phosphenes.csv holds: a row for each entry of the dictionary."""
        return data_frame(self._phosphenes())

    @property
    def target(self) -> Grey:
        """The ink, on the same pixels as `percept`."""
        return np.rint(255 * self.drawing.view.ink).astype(np.uint8)

    @property
    def percept(self) -> Grey:
        """All the trains' expected light, with the brightest place white."""
        light = self.drawing.light()
        return np.rint(255 * light / (light.max() or 1)).astype(np.uint8)

    def __str__(self) -> str:
        drawing, settings = self.drawing, self.record["settings"]
        if not drawing.canvas.ink.any():
            return (
                "The picture is blank, so the schedule is empty. Any transparency counts as white."
            )
        what = "outline is" if settings["outline"] else f"{settings['ink']} parts are"
        what = f"{settings['letter']!r} is" if settings["letter"] else f"The picture's {what}"
        out_of_reach = drawing.unreached_share
        lines = [
            f"{what} drawn {settings['size_deg']:.3g}° across, around "
            f"({settings['x_deg']:.1f}°, {settings['y_deg']:.1f}°).",
            f"In {drawing.time_ms / 1000:g} s, {counted(len(drawing.schedule), 'train')} "
            "will fire "
            f"{len(set(drawing.schedule.phosphenes)):,} of {len(self.dictionary):,} phosphenes.",
            f"{out_of_reach:.0%} of it is over {REACH_DEG:g}° from any phosphene."
            + " Scanning (--scan-deg) reaches more."
            * (out_of_reach > 0.2 and not drawing.scan_deg),
        ]
        if not len(drawing.schedule):
            lines[1] = "The schedule is empty: no phosphene lands on it, or none fits in the time."
        return "\n".join([*lines, *proposals.safety_sentences(self.columns, self.dictionary.model)])

    def files(self) -> dict[str, bytes]:
        from photopsia.patient.report.schedule import animation, reach_map

        return {
            "schedule.csv": csv_bytes(self.columns),
            "phosphenes.csv": csv_bytes(self._phosphenes()),
            "target.png": png_bytes(self.target),
            "percept.png": png_bytes(self.percept),
            "reach.png": reach_map(self.drawing),
            "animation.gif": animation(self.drawing),
        }

    def _preview(self) -> Preview:
        from photopsia.patient.report.schedule import reach_map

        return Preview(reach_map(self.drawing), self.schedule)

    def _phosphenes(self) -> proposals.Table:
        known = self.dictionary
        about = {
            **_pairs("predicted_{}_deg", known.places_deg),
            **_pairs("{}_deviation_deg", known.doubts_deg),
            "predicted_area_deg2": known.areas_deg2.round(2),
            "slot_ms": known.slots_ms,
        }
        if known.model.has_own_threshold:
            about["chance_seen"] = known.chances.round(2)
        return _table(
            known, np.arange(len(known)), about, self.record["settings"]["contact_area_mm2"]
        )


def encode(
    fitted: ModelSource | Dictionary,
    picture: PictureSource | None = None,
    *,
    letter: str | None = None,
    ink: str = "auto",
    outline: bool = False,
    x_deg: float | None = None,
    y_deg: float | None = None,
    size_deg: float | None = None,
    strategy: str = "optimised",
    time_ms: float | None = None,
    scan_deg: float = 0,
    gap_ms: float | None = None,
    contacts: str | Sequence[object] | None = None,
    contact_area_mm2: float | None = None,
    seed: int = 0,
    **limits: Any,
) -> EncodeResult:
    """Trains, one at a time, that draw a `picture`, its `outline` or a `letter` within `time_ms`.

    `fitted` is the result of `fit`, its folder, or an earlier result's `dictionary`. By default
    the picture fills what the implant reaches. With `scan_deg`, the head sweeps that far to each
    side. `strategy` is "optimised" or "hit-test". Trains stay within what each contact was tested
    with, unless `limits`, which are the fields of `Limits`, say otherwise.
    """
    if (picture is None) == (letter is None):
        raise InputError("Give one thing to draw: a picture, or a letter with --letter.")
    strategy, ink = one_of("strategy", strategy, STRATEGIES), one_of("ink", ink, INKS)
    if letter is not None and ink != "auto":
        raise InputError("ink would have no effect: a letter is always drawn itself.")
    scan_deg, seed = in_range("scan_deg", scan_deg, 0, 60), checked_seed(seed)
    usual_ms = _SCANNING_MS if scan_deg else _STILL_MS
    time_ms = in_range("time_ms", usual_ms if time_ms is None else time_ms, 1, _MAX_MS)
    x_deg, y_deg, size_deg = (
        None if value is None else in_range(name, value, low, high)
        for name, value, low, high in (
            ("x_deg", x_deg, -180, 180),
            ("y_deg", y_deg, -180, 180),
            ("size_deg", size_deg, 1, 180),
        )
    )
    area = proposals.checked_area(contact_area_mm2)
    dictionary = _dictionary(fitted, contacts, Limits.of(limits), gap_ms, seed)
    if time_ms > _MAX_TRAINS * dictionary.slots_ms.min():
        raise InputError(
            f"That could be over {_MAX_TRAINS:,} trains. Lower time_ms, or raise gap_ms."
        )
    if picture is None:
        grey, ink = np.pad(letter_picture(str(letter)), 8 * outline), "light"
        fingerprint = hashlib.sha256(grey.tobytes()).hexdigest()
    else:
        loaded = load_picture(picture)
        grey, fingerprint = loaded.grey(), loaded.sha256
    notes: list[str] = []
    values, ink = ink_of(grey, ink, outline, notes)
    canvas = placed(values, dictionary, x_deg, y_deg, size_deg)
    trains = schedule(dictionary, canvas, strategy, time_ms, scan_deg, seed)
    drawing = Drawing(dictionary, canvas, trains, time_ms, scan_deg)

    about = _pairs("predicted_{}_deg", drawing.places_deg)
    about |= _pairs("head_{}_deg", trains.heads_deg) if scan_deg else {}
    columns = {"time_ms": trains.times_ms} | _table(dictionary, trains.phosphenes, about, area)
    settings = {
        **dictionary.settings,
        "letter": letter,
        "ink": ink,
        "outline": bool(outline),
        **dict(zip(("x_deg", "y_deg"), canvas.centre_deg, strict=True)),
        "size_deg": canvas.cell_deg * max(values.shape),
        "strategy": strategy,
        "time_ms": time_ms,
        "scan_deg": scan_deg,
        "contact_area_mm2": area,
    }
    inputs = {"picture": fingerprint, "trials": dictionary.model.history.digest}
    record = folders.run_record("encode", settings, inputs)
    record |= {"basis": LABEL} if is_simulated(dictionary.model.patients) else {}
    record["percept_extent_deg"] = drawing.view.extent_deg
    notes += [*dictionary.notes, *proposals.shannon_notes(columns)]
    return EncodeResult(drawing, columns, record=record, notes=tuple(notes))


def _dictionary(
    fitted: ModelSource | Dictionary,
    contacts: object,
    limits: Limits,
    gap_ms: float | None,
    seed: int,
) -> Dictionary:
    if isinstance(fitted, Dictionary):
        if contacts is not None or gap_ms is not None or limits != Limits():
            raise InputError("A dictionary has its own contacts, gap and limits. Give the model.")
        return fitted
    gap_ms = in_range("gap_ms", GAP_MS if gap_ms is None else gap_ms, 1, 60_000)
    model = model_of(fitted)
    check_places(model, "encode")
    names = proposals.chosen_contacts(contacts, model.tested)
    with workers_for(1, False):
        return build_dictionary(model, names, limits, gap_ms, seed)


def _pairs(pattern: str, places: np.ndarray) -> proposals.Table:
    return {pattern.format(axis): own.round(2) for axis, own in zip("xy", places.T, strict=True)}


def _table(
    dictionary: Dictionary, rows: np.ndarray, about: proposals.Table, area_mm2: float | None
) -> proposals.Table:
    stimuli, model = dictionary.stimuli[rows], dictionary.model
    return {
        **proposals.stimulus_columns(stimuli, dictionary.envelopes, model.group_names[0]),
        "phosphene": rows + 1,
        **about,
        **proposals.safety_columns(stimuli, model, area_mm2),
        **({"basis": np.full(len(rows), LABEL)} if is_simulated(model.patients) else {}),
    }
