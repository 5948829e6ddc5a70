"""Results that follow their controls, while the page stays responsive."""

import asyncio
import logging
import time
from collections.abc import Callable

from nicegui import app, background_tasks, run, ui

from photopsia import InputError

# Quicker work is finished even if overtaken, so that a drag shows something on its way.
_LONG_SECONDS = 0.6


class _OvertakenError(Exception):
    pass


class Follower[Result]:
    """A region of the page that shows the latest work asked of it, or why that failed.

    Work runs on a thread, one piece at a time. What is overtaken before it starts is dropped,
    and so is long work that reports its `progress` here. That also stops while the page is
    disconnected. After a failure, `hide` removes anything that `show` drew outside the region.
    """

    def __init__(
        self, name: str, show: Callable[[Result], object], hide: Callable[[], object] = lambda: None
    ) -> None:
        self._show, self._hide, self._running = show, hide, False
        self._waiting: Callable[[], Result] | None = None
        self._loop, self._started = asyncio.get_running_loop(), 0.0
        self._client = ui.context.client
        self._region = ui.element("section").classes("follower")
        self._region.props.update({"aria-label": name, "aria-busy": "false"})
        with self._region:
            self._problem = ui.label().classes("problem").props("role=alert")
            self._stage = ui.label().classes("stage quiet")
            self.content = ui.element().classes("content")

    @property
    def overtaken(self) -> bool:
        """Whether later work is waiting."""
        return self._waiting is not None

    @property
    def settled(self) -> bool:
        """Whether it shows the result of the latest work."""
        return not (self._running or self._problem.text)

    def follow(self, work: Callable[[], Result]) -> None:
        """Show this, once any earlier work is done."""
        self._waiting = work
        if not self._running:
            self._running = True
            self._region.props["aria-busy"] = "true"
            background_tasks.create(self._catch_up())

    def progress(self, stage: str, done: int, total: int) -> None:
        """For the `progress` of the work, which calls it on its own thread."""
        if time.monotonic() - self._started > _LONG_SECONDS:
            if self.overtaken or not (self._client.has_socket_connection and app.is_started):
                raise _OvertakenError
            words = stage + (f": {done} of {total}" if total > 1 else "")
            self._loop.call_soon_threadsafe(self._stage.set_text, words)

    async def _catch_up(self) -> None:
        while (work := self._waiting) and not self._region.is_deleted:
            self._waiting, self._started, problem = None, time.monotonic(), ""
            self._problem.text = ""
            try:
                result = await run.io_bound(work)
                if self._region.is_deleted:
                    return
                with self.content:
                    self._show(result)
            except _OvertakenError:
                if not app.is_started:
                    return
                self._waiting = self._waiting or work
                await self._client.connected()
                continue
            except InputError as error:
                problem = str(error)
            except Exception as error:  # The page must not go on showing an earlier result.
                logging.getLogger(__name__).exception("The explorer could not compute this.")
                problem = f"This failed: {error!r}"
            if problem:
                self._hide()
            self._problem.text, self.content.visible = problem, not problem
        self._running, self._stage.text = False, ""
        self._region.props["aria-busy"] = "false"
