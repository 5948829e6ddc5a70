"""Running a study: every design on the same windows, and each eye simulated once."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TypeVar

import numpy as np

from photopsia.common.arrays import Grey
from photopsia.common.errors import InputError
from photopsia.common.parallel import Workers
from photopsia.retina.design import Design
from photopsia.retina.eye.cones import window_mosaic
from photopsia.retina.eye.mosaic import Mosaic
from photopsia.retina.eye.retina import Retina, encoder_for
from photopsia.retina.implant.placement import Placement
from photopsia.retina.studies.impairing import Impairments
from photopsia.retina.studies.outcomes import HEALTHY, DesignOutcome
from photopsia.retina.studies.sweeps import Study
from photopsia.retina.studies.tally import Tally
from photopsia.retina.studies.training import Trainer, needs_examples
from photopsia.retina.studies.windows import Windows

Result = TypeVar("Result")
Finished = tuple[Design, DesignOutcome | str]
"""A design with its outcome, or with why it failed."""


def study_mosaics(
    study: Study, measured: Mosaic | None, workers: Workers
) -> dict[Design, Mosaic | str]:
    """Every design's cones, or why it has no place on the retina."""

    def place(design: Design) -> tuple[object, ...]:
        return design.observer.eye, design.centre_deg, design.window_deg

    def lay(design: Design) -> Mosaic | str:
        return _or_why(partial(window_mosaic, design, measured, study.seed))

    distinct = {place(design): design for design in study.designs}
    laid = dict(zip(distinct, workers.map(lay, distinct.values(), "Laying cones"), strict=True))
    found = {design: laid[place(design)] for design in study.designs}
    for design in (design for design in found if design.electrodes):
        if isinstance(placed := _or_why(partial(Placement.of, design)), str):
            found[design] = placed
    return found


def run_designs(
    study: Study, mosaics: Mapping[Design, Mosaic], windows: Windows, workers: Workers
) -> Iterator[Finished]:
    """Simulate, decode and score each design, here or on the workers' cluster."""
    by_eye = _grouped(mosaics, lambda design: design.healthy)
    if not (cluster := workers.cluster):
        for designs in by_eye:
            yield from _run_eye(study, designs, mosaics[designs[0]], windows, workers)
        return
    groups = [alike for designs in by_eye for alike in _alike(designs)]
    if groups:
        shared = cluster.share(study), cluster.share(windows.without_photos())
        frames = [cluster.share(batch) for batch in windows.whole_frames()]
        tasks = [(cluster.share((group, mosaics[group[0]])), *shared, frames) for group in groups]
        for number, result in cluster.map(_run_remotely, tasks):
            failed = isinstance(result, Exception)
            yield from ((design, _why(result)) for design in groups[number]) if failed else result


def _run_remotely(
    group: tuple[Sequence[Design], Mosaic], study: Study, windows: Windows, frames: Sequence[Grey]
) -> list[Finished]:
    return list(_run_eye(study, *group, windows.holding(frames), Workers()))


def _run_eye(
    study: Study, designs: Sequence[Design], mosaic: Mosaic, windows: Windows, workers: Workers
) -> Iterator[Finished]:
    @cache
    def impairments() -> Impairments:
        first = designs[0]
        shared = len(designs) > 1 or _learns(study, first) or first.loses_at_random
        return Impairments(
            Trainer(encoder_for(first, mosaic, study.seed), windows, workers, shared)
        )

    def run(alike: Sequence[Design]) -> list[Finished]:
        found = _or_why(lambda: list(_run_alike(study, impairments(), alike, windows, workers)))
        if not isinstance(found, str):
            return found
        return [(alike[0], found)] if len(alike) == 1 else [run([one])[0] for one in alike]

    for alike in _alike(designs):
        yield from run(alike)


def _or_why(work: Callable[[], Result]) -> Result | str:
    try:
        return work()
    except Exception as error:  # Whatever stops one design must not stop the others.
        return _why(error)


def _why(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "It ran out of memory. Lower size_deg, train or --jobs."
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _alike(designs: Iterable[Design]) -> list[list[Design]]:
    return _grouped(designs, lambda design: design.replace(brain="fixed"))


def _grouped(designs: Iterable[Design], key: Callable[[Design], Hashable]) -> list[list[Design]]:
    groups: dict[Hashable, list[Design]] = {}
    for design in designs:
        groups.setdefault(key(design), []).append(design)
    return list(groups.values())


def _learns(study: Study, design: Design) -> bool:
    return any(needs_examples(design, name) for name in study.decoders_of[design])


def _run_alike(
    study: Study,
    impairments: Impairments,
    designs: Sequence[Design],
    windows: Windows,
    workers: Workers,
) -> Iterator[Finished]:
    """Designs that differ only in their brain share their losses and their spikes."""
    trainer, first = impairments.trainer, designs[0]
    yardsticks = (HEALTHY,) if first.electrodes else ()
    tallies = {
        design: Tally(
            design, windows, study.decoders_of[design] + yardsticks, study.centre_deg, workers
        )
        for design in designs
    }
    draws = study.draws if first.loses_at_random else 1
    # The windows are shared out among the draws, so averaging over them costs no more decoding.
    parts = (windows.train, windows.test)
    draw_of = np.concatenate([np.arange(count) * draws // count for count in parts])
    shared = len(designs) > 1 or _learns(study, first)
    lost_shares = []
    for draw in np.unique(draw_of).tolist():
        source, lost = impairments.drawn(first, draw, shared)
        lost_shares.append(lost.mean())
        for design, tally in tallies.items():
            brains = [
                trainer.brain(name, design, source, lost) for name in study.decoders_of[design]
            ]
            if yardsticks:
                brains.append(trainer.brain("bayes", design, trainer.light, np.zeros_like(lost)))
            tally.add(brains, draw_of == draw)
            if draws > 1:
                tally.compare_draw(brains)
    eye = trainer.eye.still
    cells = len(eye) if isinstance(eye, Retina) else 0
    found = (
        eye.mosaic,
        cells,
        trainer.eye.unseen_share,
        float(np.mean(lost_shares)),
    )
    for design, tally in tallies.items():
        yield design, DesignOutcome(*found, tally.targets, tally.outcomes(study.seed))
