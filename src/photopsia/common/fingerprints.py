"""A digest of a user's stage that changes whenever its code or its parameters do."""

import hashlib
import inspect
import pickle
import secrets
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

_MEMBERS = (FunctionType, staticmethod, classmethod, property, cached_property)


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
        if isinstance(one, ModuleType):
            return _described, (one.__name__, _release(one.__name__))
        if isinstance(one, FunctionType | type):
            name = (one.__qualname__, one.__module__, _release(one.__module__))
            # As state, the parts are written after the object itself, so they may refer to it.
            return _described, name, None if _is_installed(one.__module__) else _parts(one)
        if isinstance(one, _MEMBERS):
            names = ("__func__", "fget", "func")
            return _described, tuple(getattr(one, name, None) for name in names)
        if inspect.ismethod(one):
            return _described, (one.__func__, one.__self__)
        if hasattr(one, "__wrapped__") and callable(one):
            return _described, (one.__wrapped__,)
        return NotImplemented


def _parts(one: FunctionType | type) -> list[Any]:
    if isinstance(one, type):
        return [one.__bases__, [item for item in vars(one).items() if _is_written(*item)]]
    names = list(dict.fromkeys(_names(one.__code__)))
    used = [(name, one.__globals__[name]) for name in names if name in one.__globals__]
    closure = [cell.cell_contents for cell in one.__closure__ or ()]
    imported = [sys.modules[name] for name in names if name in sys.modules]
    # What it takes from the user's other modules, as in `helpers.gain` or `lab.filters.edges`.
    modules = [m for m in (*dict(used).values(), *closure, *imported) if _is_users_module(m)]
    for module in modules:
        taken = [(name, vars(module)[name]) for name in names if name in vars(module)]
        modules += [m for _, m in taken if _is_users_module(m) and m not in modules]
        used += taken
    return [one.__code__, one.__defaults__, one.__kwdefaults__, vars(one), closure, used]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_written(name: str, member: Any) -> bool:
    """Whether a class's author wrote this member, and not Python or `dataclass`."""
    if isinstance(member, FunctionType):
        made_by = inspect.unwrap(member).__code__.co_qualname
        return "__create_fn__" not in made_by and name != "__annotate_func__"
    by_python = name.startswith(("__", "_abc_")) or inspect.isdatadescriptor(member)
    return isinstance(member, _MEMBERS) or not by_python


def _is_users_module(value: Any) -> bool:
    return isinstance(value, ModuleType) and not _is_installed(value.__name__)


def _is_installed(module: str | None) -> bool:
    package = (module or "__main__").partition(".")[0]
    if package == "photopsia" or package in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return file.startswith((sysconfig.get_path("purelib"), sysconfig.get_path("platlib")))


def _release(module: str | None) -> tuple[str, str] | None:
    """An installed package's version, and the text of this one of its modules."""
    if not (module and _is_installed(module)):
        return None
    version = getattr(sys.modules.get(module.partition(".")[0]), "__version__", "")
    return str(version), _file_digest(getattr(sys.modules.get(module), "__file__", None) or "")


@cache
def _file_digest(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if file.endswith(".py") else ""
