"""A digest of a user's stage that changes whenever its code or its parameters do."""

import dis
import hashlib
import inspect
import pickle
import secrets
import site
import sys
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from importlib import metadata
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

_MEMBERS = (FunctionType, staticmethod, classmethod, property, cached_property)
_LOOKUPS = ("LOAD_GLOBAL", "LOAD_NAME")


def stage_fingerprint(stage: Any) -> str:
    """It covers the user's functions, classes and modules that the stage reaches, and their data.

    What cannot be looked into gets a random digest, and so is never taken for an earlier run's.
    """
    digest = hashlib.sha256()
    try:
        _CodePickler(SimpleNamespace(write=digest.update)).dump(stage)
    except Exception:  # Pickling a user's object may fail in any way.
        return f"unknown-{secrets.token_hex(16)}"
    return digest.hexdigest()


def _described(*_: object) -> None:
    """Stands in the pickle for whatever is written out by its parts. Nothing ever loads it."""


class _CodePickler(pickle.Pickler):
    """Pickle names a function or a class. This one writes out what they hold instead."""

    def reducer_override(self, one: Any) -> Any:
        if one is _described or (isinstance(one, type) and one.__module__ == "builtins"):
            return NotImplemented
        if isinstance(one, CodeType):
            return _described, (one.co_code, one.co_consts, one.co_names)
        # As state, the parts are written after the object itself, so they may refer to it.
        if isinstance(one, ModuleType):
            own = [item for item in vars(one).items() if not item[0].startswith("__")]
            return _described, _source(one.__name__), None if _is_installed(one.__name__) else own
        if isinstance(one, FunctionType | type):
            return _described, (one.__qualname__, _source(one.__module__)), _parts(one)
        if isinstance(one, _MEMBERS):
            names = ("__func__", "fget", "func")
            return _described, tuple(getattr(one, name, None) for name in names)
        if inspect.ismethod(one):
            return _described, (one.__func__, one.__self__)
        if hasattr(one, "cache_info") or hasattr(one, "py_func"):  # Cached, or compiled by Numba.
            return _described, (one.__wrapped__,)
        return NotImplemented


def _parts(one: FunctionType | type) -> list[Any] | None:
    is_installed = _is_installed(one.__module__)
    if isinstance(one, type):
        members = [item for item in vars(one).items() if _decides_behaviour(*item)]
        return None if is_installed else [one.__bases__, members]
    closure = [cell.cell_contents for cell in one.__closure__ or ()]
    held = [one.__defaults__, one.__kwdefaults__, closure]
    if is_installed:
        return held if "<locals>" in one.__code__.co_qualname else None
    steps = list(_instructions(one.__code__))
    names = dict.fromkeys(step.argval for step in steps if step.opname in _LOOKUPS)
    used = [(name, one.__globals__[name]) for name in names if name in one.__globals__]
    return [one.__code__, vars(one), *held, used, list(_imported(one, steps))]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _imported(function: FunctionType, steps: list[dis.Instruction]) -> Iterator[ModuleType]:
    """The modules that a function imports when it runs, which are imported here as it would."""
    for level, wanted, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield __import__(step.argval, function.__globals__, None, wanted.argval, level.argval)


def _decides_behaviour(name: str, member: Any) -> bool:
    if isinstance(member, _MEMBERS):
        return name not in ("__annotate_func__", "__repr__")
    by_python = name.startswith(("__", "_abc_")) or inspect.isdatadescriptor(member)
    return name == "__pydantic_fields__" or not by_python


def _is_installed(module: str | None) -> bool:
    package = (module or "__main__").partition(".")[0]
    if package == "photopsia" or package in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return file.startswith((*site.getsitepackages(), site.getusersitepackages()))


def _source(module: str | None) -> tuple[str | None, ...]:
    """A module's name. For an installed one, also the release of its package."""
    package = (module or "").partition(".")[0]
    is_released = _is_installed(module) and package not in ("photopsia", *sys.stdlib_module_names)
    return (module, *(_releases(package) if is_released else ()))


@cache
def _releases(package: str) -> tuple[str, ...]:
    """The record of an installation has its version, and a digest of each of its files."""
    found = map(metadata.distribution, _distributions()[package])
    records = (f"{one.version} {one.read_text('RECORD')}" for one in found)
    return tuple(hashlib.sha256(record.encode()).hexdigest() for record in records)


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()
