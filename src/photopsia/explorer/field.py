"""A map of the visual field that takes the pointer and the arrow keys, in degrees."""

from collections.abc import Callable
from typing import Any

import numpy as np
from nicegui import events, ui

from photopsia.explorer.widgets import markup

Extent = tuple[float, float, float, float]
"""Left, right, bottom and top."""

_TICKS = 8
_POINTED = """(event) => {
  if (event.buttons !== 1) return;
  const map = event.currentTarget, box = map.getBoundingClientRect();
  map.setPointerCapture(event.pointerId);
  emit((event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height,
       event.type === "pointerdown");
}"""
_KEYED = """(event) => {
  const step = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1]};
  if (!step[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  emit(...step[event.key], event.shiftKey);
}"""


class Field:
    """Its layers are SVG templates that draw in degrees, with y up."""

    def __init__(self, name: str, extent: Extent) -> None:
        self.extent = left, right, bottom, top = extent
        self.element = ui.element().classes("field").props("role=img")
        self.element.props["aria-label"] = name
        self.element.style(f"aspect-ratio: {right - left} / {top - bottom}")
        self._layers: dict[str, ui.html] = {}
        step = 5 * np.ceil(max(right - left, top - bottom) / _TICKS / 5)
        xs, ys = (
            np.arange(np.floor(low / step) + 1, high / step) * step
            for low, high in ((left, right), (bottom, top))
        )
        self.draw("grid.svg", xs=xs, ys=ys)

    def draw(self, template: str, **values: Any) -> None:
        """Make or replace the layer of that template."""
        if template not in self._layers:
            with self.element:
                self._layers[template] = ui.html(sanitize=False).classes(template.replace(".", "-"))
        edges = dict(zip(("left", "right", "bottom", "top"), self.extent, strict=True))
        self._layers[template].content = markup(template, **edges, **values)

    def within(self, x_deg: float, y_deg: float) -> tuple[float, float]:
        """The nearest place on the map."""
        left, right, bottom, top = self.extent
        return min(max(x_deg, left), right), min(max(y_deg, bottom), top)

    def listen(
        self,
        pointed: Callable[[float, float, bool], object],
        keyed: Callable[[int, int, bool], object],
    ) -> None:
        """`pointed` gets x, y and whether a drag starts; `keyed` steps in x and y, and Shift."""
        left, right, bottom, top = self.extent

        def in_degrees(event: events.GenericEventArguments) -> None:
            across, down, starts = event.args
            pointed(
                *self.within(left + across * (right - left), top - down * (top - bottom)), starts
            )

        self.element.props("role=application tabindex=0").classes("live")
        for kind in ("pointerdown", "pointermove"):
            self.element.on(kind, in_degrees, js_handler=_POINTED)
        self.element.on("keydown", lambda event: keyed(*event.args), js_handler=_KEYED)
