"""How much memory a job may take."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from photopsia.common.errors import InputError


def limit_bytes() -> int:
    """The machine's memory, or less if a container, a batch job or this process has a limit."""
    limits = [psutil.virtual_memory().total]
    for file in _control_group_limits():
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    with suppress(AttributeError):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def _control_group_limits() -> Iterator[Path]:
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controller else "memory.max"
            own = Path(group.lstrip("/"))
            yield from (Path("/sys/fs/cgroup", controller, at, name) for at in (own, *own.parents))


def check_fits(needed: float, job: str, settings: str, limit: int | None = None) -> None:
    """Refuse a job that needs more bytes than there are, naming the settings to lower."""
    limit = limit or limit_bytes()
    if needed > limit:
        raise InputError(
            f"{job} needs about {needed / 2**30:,.1f} GiB of memory, and there is "
            f"{limit / 2**30:,.1f}. Lower {settings}."
        )
