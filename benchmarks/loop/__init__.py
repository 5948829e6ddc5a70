"""`suggest`, `fit --prior` and `encode` on simulated volunteers, against their true phosphenes."""

from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.loop import drawings, priors, speed, start, suggestions


def _on_one_thread(part, options):
    with threadpool_limits(1):
        part.run()


PARTS = {
    name: partial(_on_one_thread, part)
    for name, part in (
        ("start", start),
        ("suggest", suggestions),
        ("prior", priors),
        ("encode", drawings),
        ("loop-speed", speed),
    )
}
