"""Running a command: check where it writes, call the function of its name, save, and tell."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import photopsia
from photopsia.app.design import SETTINGS
from photopsia.common.files import folders
from photopsia.common.results import FolderResult, Result


def run(command: str, **options: Any) -> int:
    """Its exit status."""
    if command == "explore":
        photopsia.explore(**options)
        return 0
    return _study(**options) if command == "study" else _call_and_save(command, **options)


def _call_and_save(command: str, output: str, force: bool, **options: Any) -> int:
    sources = folders.paths_among(*options.values())
    getattr(photopsia, f"{command.capitalize()}Result").check_writable(output, force, sources)
    result: Result = getattr(photopsia, command)(**options)
    _print_notes(result)
    saved = result.save(output, force)
    print(result)
    print(
        f"Open {saved / result.shown_file}"
        if isinstance(result, FolderResult)
        else f"Wrote {saved}"
    )
    return 0


def _print_notes(result: Result) -> None:
    for note in result.notes:
        print(f"photopsia: {note}", file=sys.stderr)


def _study(
    output: str,
    force: bool,
    source: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    estimate: bool = False,
    **options: Any,
) -> int:
    """Unlike the others, it writes as it goes, and may find its work done."""
    from photopsia.app.seeing.workflows.study import plan_study

    settings = {name: options.pop(name) for name in SETTINGS if name in options}
    plan, failed = plan_study(source, None, settings, options, jobs), False
    if estimate:
        print(plan.cost(jobs))
        return 0
    if not force and folders.holds_run(output, plan.record):
        print("This study is already finished.")
    else:
        result = plan.run_into(output, force, jobs, scheduler, partial(print, flush=True))
        _print_notes(result)
        failed = bool(result.findings.failed)
    print(f"Open {Path(output, 'report.html')}")
    return int(failed)
