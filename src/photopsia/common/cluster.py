"""Work sent to a Dask cluster. Everything travels with the tasks, so no file system is shared."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

from photopsia.common.build import code_digest
from photopsia.common.errors import InputError, check_extra

CONNECT_SECONDS = 10
_OTHER_BUILD = "Install the very same photopsia on the scheduler, on every worker and here."


class _WrongWorker(Exception):
    pass


class Cluster:
    """A connected client."""

    def __init__(self, client: Any) -> None:
        self._client = client

    @property
    def memory_bytes(self) -> int | None:
        """What the smallest worker allows each of its threads, if any has a limit."""
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        return min(
            (w["memory_limit"] // w["nthreads"] for w in workers if w["memory_limit"]), default=None
        )

    def share(self, value: object) -> Any:
        """A stand-in to pass to tasks. The scheduler keeps the value, so it outlives any worker."""
        return self._submit(_unwrapped, _Wrapped(value))

    def map(
        self, function: Callable[..., Any], arguments: Sequence[Sequence[Any]]
    ) -> Iterator[tuple[int, Any]]:
        """Each call's number with its result, or with its exception, as they finish."""
        from distributed import as_completed

        futures = {
            self._submit(_checked, code_digest(), function, *given): number
            for number, given in enumerate(arguments)
        }
        for future in as_completed(list(futures), loop=self._client.loop):
            try:
                result = future.result()
            except _WrongWorker, ImportError:
                raise InputError(
                    f"A worker has another photopsia, or none. {_OTHER_BUILD}"
                ) from None
            except CancelledError:
                raise InputError("The scheduler was lost. Start it, and run this again.") from None
            except Exception as error:
                result = error
            yield futures.pop(future), result
            future.release()

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False)


class _Wrapped:
    """Dask searches plain containers for tasks, which is slow for large ones."""

    def __init__(self, value: object) -> None:
        self.value = value


def _unwrapped(wrapped: _Wrapped) -> object:
    return wrapped.value


def _checked(digest: str, function: Callable[..., Any], *arguments: Any) -> Any:
    if digest != code_digest():
        raise _WrongWorker
    with ThreadpoolController().limit(limits=1):
        return function(*arguments)


@contextmanager
def connected(address: str | None) -> Iterator[Cluster | None]:
    """The cluster behind a scheduler's address, such as tcp://host:8786, if one is given."""
    if address is None:
        yield None
        return
    check_extra("cluster", "distributed", "A scheduler")
    from distributed import Client, Security
    from distributed.comm.addressing import get_address_host_port, parse_address

    try:
        # A client that fails while it is being made then hangs for a while.
        scheme = parse_address(address)[0]
        get_address_host_port(address)
        if scheme == "tls" and not Security().get_connection_args("client")["ssl_context"]:
            raise InputError(f"{address} needs certificates in Dask's configuration.")
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except InputError:
        raise
    except OSError, ValueError, TypeError, NotImplementedError:
        raise InputError(
            f"No Dask scheduler answers at {address}. Give the address that 'dask scheduler' "
            "printed, such as tcp://127.0.0.1:8786."
        ) from None
    # It logs a traceback for a lost scheduler, which has a message of its own.
    logger = logging.getLogger("distributed")
    loggers = {one: one.level for one in (logger, logger.getChild("client"))}
    try:
        for one in loggers:
            one.setLevel(logging.CRITICAL)
        with client:
            yield Cluster(client)
    finally:
        for one, level in loggers.items():
            one.setLevel(level)
