"""Timing, and tables in Markdown."""

import time

from threadpoolctl import threadpool_limits


def cpu_seconds(function, repeats=3):
    """The least CPU time of some runs on one thread, and the last result."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            result = function()
            times.append(time.process_time() - start)
    return min(times), result


def seconds_text(seconds):
    """Two figures, or whole seconds from 10."""
    return (
        f"{seconds:.0f}"
        if seconds >= 10
        else "<0.001"
        if seconds < 0.001
        else f"{seconds:#.2g}".rstrip(".")
    )


def print_findings(result):
    """A result's own sentences, as a list."""
    print("", *(f"- {line}" for line in str(result).splitlines()), sep="\n")


def print_table(title, header, rows):
    print(f"\n**{title}**\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
