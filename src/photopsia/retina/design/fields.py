"""How a setting is declared and checked.

A field is the one definition of a setting. Its name is also its TOML key, its command option and
its results column.
"""

import numbers
from collections.abc import Iterable
from dataclasses import Field, dataclass, field, fields
from typing import Any, Self

from photopsia.common.errors import InputError, one_of

Value = float | str | bool


class Open(float):
    """A default that a design may replace to suit its other settings."""


class OpenChoice(str):
    """A choice's default, which a design may replace likewise."""


class Named(str):
    """A device's or a file's name, which carries what it stands for, and its reader's notes."""

    content: Any
    notes: tuple[str, ...]

    @classmethod
    def of(cls, name: str, content: Any, notes: Iterable[str] = ()) -> Self:
        named = cls(name)
        named.content, named.notes = content, tuple(notes)
        return named


def number(
    default: float | None, low: float, high: float, unit: str, meaning: str, otherwise: str = ""
) -> Any:
    """`otherwise` tells the default in words, where it depends on other settings."""
    about = {"range": (low, high), "unit": unit, "meaning": meaning, "otherwise": otherwise}
    return field(default=default, metadata=about)


def choice(*choices: str, meaning: str) -> Any:
    """The first choice is the default."""
    return field(default=choices[0], metadata={"choices": choices, "meaning": meaning})


def switch(meaning: str) -> Any:
    """On by default."""
    return field(default=True, metadata={"meaning": meaning})


def source(meaning: str) -> Any:
    """A name or a table, which its part reads into a `Named`."""
    return field(default=None, metadata={"source": True, "meaning": meaning})


@dataclass(frozen=True)
class Part:
    """Some settings, checked on construction."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is not setting.default and "source" not in setting.metadata:
                object.__setattr__(self, setting.name, _checked(setting, value))

    @property
    def values(self) -> dict[str, Any]:
        """Each setting by its name."""
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}


def _checked(setting: Field[Any], value: object) -> Value:
    if "choices" in setting.metadata:
        return one_of(setting.name, value, setting.metadata["choices"])
    if "range" not in setting.metadata:
        if value not in (True, False):
            raise InputError(f"{setting.name} must be true or false, not {value!r}.")
        return bool(value)
    low, high = setting.metadata["range"]
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and low <= value <= high:
        return float(value) + 0.0  # Adding zero turns -0.0 into 0.0.
    raise InputError(
        f"{setting.name} must be a number from {low:g} to {high:g} {setting.metadata['unit']}, "
        f"not {value!r}."
    )
