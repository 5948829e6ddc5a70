"""A user's own stage where a name is expected: how it is named, and how it is found."""

import functools
import inspect
import re
from dataclasses import dataclass
from typing import Any

from photopsia.common.errors import InputError, as_list, as_names, one_of

_MAX_NAME = 60


class OwnStage(str):
    """The name under which a user's object is reported. It carries the object as `content`.

    Two are equal only if they carry the same object, so that no result of one stands for another.
    """

    content: Any
    is_installed = False
    _identity: int

    @classmethod
    def of(cls, name: str, content: Any) -> "OwnStage":
        stage = cls(name)
        # A bound method is a new object at each mention. The number survives a trip to a cluster.
        owner = getattr(content, "__self__", content) if inspect.ismethod(content) else content
        stage.content, stage._identity = content, id(owner)
        return stage

    def __eq__(self, other: object) -> bool:
        same = not isinstance(other, OwnStage) or self._identity == other._identity
        return same and str.__eq__(self, other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


@dataclass(frozen=True)
class StageKind:
    """What an argument takes: one of `names`, an installed package's name, or an object.

    An object needs all of `methods`, or may be a plain function if `function` is set. No object is
    reported under one of the `reserved` names.
    """

    argument: str
    group: str
    names: tuple[str, ...]
    methods: tuple[str, ...]
    function: bool = False
    reserved: tuple[str, ...] = ()

    def resolve(self, given: Any) -> str:
        """A built-in name as photopsia spells it, or an `OwnStage`."""
        if isinstance(given, OwnStage):
            return given
        if isinstance(given, str):
            try:
                return one_of(self.argument, given, self.names)
            except InputError:
                return self._installed(given)
        self._check(given)
        name = _name_of(given)
        return OwnStage.of(f"own {name}" if name in (*self.names, *self.reserved) else name, given)

    def _installed(self, given: str) -> OwnStage:
        from importlib.metadata import entry_points

        points = {
            point.name.lower().replace("_", "-").replace("ized", "ised"): point
            for point in entry_points(group=f"photopsia.{self.group}")
            if point.name.lower() not in self.reserved
        }
        name = one_of(self.argument, given, (*self.names, *points))
        stage = _loaded(points[name].name, points[name].value)
        self._check(stage)
        found = OwnStage.of(name, stage)
        found.is_installed = True
        return found

    def _check(self, given: Any) -> None:
        if inspect.isclass(given):
            name = given.__name__
            raise InputError(f"{self.argument} takes an object, not a class: write {name}().")
        has_methods = all(callable(getattr(given, name, None)) for name in self.methods)
        if not (has_methods or (self.function and callable(given))):
            raise InputError(
                f"{self.argument} must be one of {', '.join(self.names)}, "
                f"{'a function, ' * self.function}or an object with "
                f"{' and '.join(self.methods)}; not {_name_of(given)}."
            )


class DistinctNames:
    """Numbers the stages of one run that would otherwise be reported under the same name."""

    def __init__(self) -> None:
        self._seen: dict[str, list[OwnStage]] = {}

    def __call__(self, stage: str) -> str:
        if not isinstance(stage, OwnStage):
            return stage
        namesakes = self._seen.setdefault(str(stage), [])
        if stage not in namesakes:
            namesakes.append(stage)
        number = namesakes.index(stage) + 1
        return stage if number == 1 else OwnStage.of(f"{stage} ({number})", stage.content)


def as_stages(given: Any) -> list[Any]:
    """Several names or objects, or one, as a list. One text may have commas between its names."""
    if isinstance(given, str) and not isinstance(given, OwnStage):
        return list(as_names(given))
    # A chain of estimators or of layers can be looped over, but it is one stage.
    return [given] if callable(given) or hasattr(given, "predict") else as_list(given)


@functools.cache
def _loaded(name: str, reference: str) -> Any:
    from importlib.metadata import EntryPoint

    try:
        found = EntryPoint(name, reference, "").load()
        return found() if inspect.isclass(found) else found
    except Exception as error:  # Another package's code may fail in any way.
        raise InputError(
            f"The installed stage {name} ({reference}) could not be loaded: {error!r}."
        ) from error


def _name_of(given: Any) -> str:
    """A function's name, or an object's short repr, which shows a dataclass's parameters."""
    if isinstance(given, functools.partial):
        shown = [*map(repr, given.args), *(f"{k}={v!r}" for k, v in given.keywords.items())]
        text, plain = f"{_name_of(given.func)}({', '.join(shown)})", _name_of(given.func)
    elif inspect.ismethod(given):
        text = plain = f"{_name_of(given.__self__)}.{given.__name__}"
    elif inspect.isroutine(given):
        text = plain = given.__name__.strip("<>")
    else:
        # A class that was defined inside a function has that function in its repr.
        text, plain = re.sub(r"^[\w.]*<locals>\.", "", repr(given)), type(given).__name__
        if steps := getattr(given, "named_steps", None):  # A scikit-learn pipeline.
            plain += f"({', '.join(type(step).__name__ for step in steps.values())})"
    text = " ".join(text.split()).removesuffix("()")
    return text if len(text) <= _MAX_NAME and " at 0x" not in text else plain
