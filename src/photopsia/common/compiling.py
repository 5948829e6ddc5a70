"""Inner loops that Numba compiles on first use."""

from collections.abc import Callable
from typing import Any, cast

import numba


def compiler[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """A decorator. The compiled code releases the interpreter, and is cached where it can be."""

    def compiled(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # Neither the package's folder nor the home folder can be written.
            return cast(Function, numba.njit(nogil=True, **options)(function))

    return compiled
