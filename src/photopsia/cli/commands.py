"""Each command: check the output folder, call the function of its name, save, and tell."""

import sys
from pathlib import Path
from typing import Any

import photopsia
from photopsia.common.files import folders
from photopsia.retina.design import SETTINGS


def demo(output: str, force: bool, **options: Any) -> None:
    folders.check_writable(output, photopsia.DemoResult.FILES, force)
    result = photopsia.demo(**options)
    print(f"{result}\nOpen {result.save(output, force) / 'report.html'}")


def see(output: str, force: bool, **options: Any) -> None:
    files = (*photopsia.SeeResult.possible_files(), *photopsia.VideoResult.FILES)
    folders.check_writable(output, files, force)
    result = photopsia.see(**options)
    print(f"{result}\nOpen {result.save(output, force) / result.shown_file}")


def study(
    output: str,
    force: bool,
    source: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    estimate: bool = False,
    **options: Any,
) -> int:
    from photopsia.common.parallel import job_count
    from photopsia.retina.files import checkpoints
    from photopsia.retina.studies.costs import Cost
    from photopsia.retina.workflows.study import plan_study

    settings = {name: options.pop(name) for name in SETTINGS if name in options}
    plan = plan_study(source, None, settings, options, jobs)
    cost = Cost.of_study(plan.study, job_count(jobs))
    if estimate:
        print(cost)
        return 0
    if not force and folders.holds_run(output, plan.record):
        print(f"This study is already finished.\nOpen {Path(output, 'report.html')}")
        return 0

    def may_replace(record: dict[str, Any]) -> bool:
        allowed = force or checkpoints.continues(output, record)
        folders.check_writable(output, photopsia.StudyResult.FILES, allowed)
        return allowed

    may_replace(plan.record)
    with plan.workers(jobs, True, scheduler) as workers, checkpoints.opened(output) as store:
        assert store
        print(cost, flush=True)
        result = plan.run(workers, store)
        print(result)
        # A design that failed this time must not take its earlier rows away.
        replace = may_replace(result.record)
        with store.saving(result.record):
            print(f"Open {result.save(output, replace) / 'report.html'}")
    return 1 if result.findings.failed else 0


def acuity(output: str, force: bool, **options: Any) -> None:
    folders.check_writable(output, photopsia.AcuityResult.FILES, force)
    result = photopsia.acuity(**options)
    print(f"{result}\nOpen {result.save(output, force) / 'figure.png'}")


def linearity(output: str, force: bool, **options: Any) -> None:
    folders.check_writable(output, photopsia.LinearityResult.FILES, force)
    result = photopsia.linearity(**options)
    print(f"{result}\nOpen {result.save(output, force) / 'figure.png'}")


def volunteer(output: str, force: bool, **options: Any) -> None:
    folders.check_file_writable(output, force)
    result = photopsia.volunteer(**options)
    print(f"{result}\nWrote {result.save(output, force)}")


def fit(output: str, force: bool, **options: Any) -> None:
    folders.check_writable(output, photopsia.FitResult.FILES, force)
    result = photopsia.fit(**options)
    _warn(result.notes)
    print(f"{result}\nOpen {result.save(output, force) / 'report.html'}")


def predict(output: str, force: bool, **options: Any) -> None:
    folders.check_file_writable(output, force)
    result = photopsia.predict(**options)
    _warn(result.notes)
    print(f"{result}\nWrote {result.save(output, force)}")


def suggest(output: str, force: bool, **options: Any) -> None:
    folders.check_file_writable(output, force)
    result = photopsia.suggest(**options)
    _warn(result.notes)
    print(f"{result}\nWrote {result.save(output, force)}")


def encode(output: str, force: bool, **options: Any) -> None:
    folders.check_writable(output, photopsia.EncodeResult.FILES, force)
    result = photopsia.encode(**options)
    _warn(result.notes)
    print(f"{result}\nOpen {result.save(output, force) / 'reach.png'}")


def _warn(notes: tuple[str, ...]) -> None:
    for note in notes:
        print(f"photopsia: {note}", file=sys.stderr)
