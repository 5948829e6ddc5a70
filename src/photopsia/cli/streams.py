"""Standard output and error, which must not stop a command from saving its results."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

# Windows reports a pipe that has lost its reader as an invalid argument.
_READER_GONE = (errno.EPIPE, errno.EINVAL)


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """Within the block, text that cannot be encoded is replaced, and unread text is dropped."""
    with open(os.devnull, "w", encoding="utf-8") as nowhere:
        for number, stream in enumerate((sys.stdout, sys.stderr), start=1):
            if stream is None:  # It was closed from the start, and worker processes need one.
                os.set_inheritable(os.dup2(nowhere.fileno(), number), True)
        out, err = (_Forgiving(stream or nowhere, nowhere) for stream in (sys.stdout, sys.stderr))
        with redirect_stdout(out), redirect_stderr(err):
            try:
                yield
            finally:
                out.flush()
                err.flush()


class _Forgiving:
    def __init__(self, stream: TextIO, nowhere: TextIO) -> None:
        self._stream, self._nowhere = stream, nowhere
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._reader_may_go():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._reader_may_go():
            self._stream.flush()

    @contextmanager
    def _reader_may_go(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _READER_GONE:
                raise
            # What is still buffered would otherwise fail again when Python exits.
            os.dup2(self._nowhere.fileno(), self._stream.fileno())
