"""The controls that both tabs use. Each has a name, and works by keyboard."""

import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from nicegui import events, ui

from photopsia import InputError
from photopsia.common.report.pages import render

Uploaded = Sequence[tuple[str, bytes]]
"""Each file's name and content."""

_MAX_UPLOAD_MB = 500


def heading(text: str) -> None:
    """The title of a part of the page."""
    with ui.element("h2"):
        ui.label(text)


def button(text: str, on_click: Callable[[], object]) -> ui.button:
    """One of the page's plain buttons."""
    return ui.button(text, on_click=on_click).props("outline no-caps")


def markup(template: str, **values: Any) -> str:
    """One of the explorer's templates, in which all text is escaped."""
    return render(__package__, template, **values).decode()


def sentences(text: object, notes: Iterable[str] = ()) -> None:
    """A result in its own words, and its notes."""
    for line in str(text).splitlines():
        ui.label(line)
    for note in notes:
        ui.label(note).classes("note")


class Steps:
    """A slider over some values. `words` formats the chosen one."""

    def __init__(
        self,
        name: str,
        values: Sequence[float],
        start: float,
        words: str,
        on_change: Callable[[], object],
    ) -> None:
        self._name, self._values, self._words = name, values, words
        nearest = min(range(len(values)), key=lambda at: abs(values[at] - start))
        with ui.element().classes("steps"):
            self._label = ui.label()
            self.slider = ui.slider(min=0, max=len(values) - 1, value=nearest).props("dense")
        self.slider.props["aria-label"] = name
        self.slider.on_value_change(lambda: self._tell()).on_value_change(lambda: on_change())
        self._tell()

    @property
    def value(self) -> float:
        """The chosen one."""
        return self._values[int(self.slider.value or 0)]

    def overrule(self, words: str | None) -> None:
        """Disable it, and say this in place of its value. None enables it again."""
        self.slider.enabled = words is None
        self._tell(words)

    def _tell(self, words: str | None = None) -> None:
        self.slider.props["aria-valuetext"] = said = words or self._words.format(self.value)
        self._label.text = f"{self._name}: {said}"


def drop_zone(label: str, several: bool, take: Callable[[Uploaded], object]) -> None:
    """Files may be dropped on it, or chosen with its button."""

    async def received(event: events.MultiUploadEventArguments) -> None:
        zone.reset()
        take([(file.name, await file.read()) for file in event.files])

    zone = ui.upload(
        label=label,
        multiple=several,
        auto_upload=True,
        max_total_size=_MAX_UPLOAD_MB * 10**6,
        on_multi_upload=received,
        on_rejected=lambda: ui.notify(
            f"Give {'' if several else 'one file of '}at most {_MAX_UPLOAD_MB} MB."
        ),
    ).props("flat")
    with zone.add_slot("header"):
        button(label, lambda: None).on(
            "click", js_handler=f"() => getElement({zone.id}).$refs.qRef.pickFiles()"
        )
        ui.element("q-uploader-add-trigger").classes("hidden")


def read_uploads[Read](files: Uploaded, read: Callable[[list[Path]], Read]) -> Read:
    """The files are on disk, in a private folder, only while they are read."""
    if len({name.casefold() for name, _ in files}) < len(files):
        raise InputError("Two of the files have one name. Rename one.")
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files:
            Path(folder, name).write_bytes(content)
        try:
            return read([Path(folder, name) for name, _ in files])
        except InputError as error:
            raise InputError(without(Path(folder), str(error))) from None


def without(folder: Path, message: str) -> str:
    """A message about uploads, in which they have the names that the user knows."""
    return message.replace(f"{folder}{os.sep}", "").replace(str(folder), "the upload")
