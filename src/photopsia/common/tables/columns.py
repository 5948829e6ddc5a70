"""Recognising a column by its heading, whatever its case, punctuation and unit."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

DEGREES = {"deg": 1.0, "degree": 1.0, "degrees": 1.0, "dva": 1.0, "arcmin": 1 / 60}
MICROMETRES = {"um": 1.0, "micron": 1.0, "microns": 1.0, "mm": 1000.0}
MICROAMPERES = {"uA": 1.0, "microamps": 1.0, "mA": 1e3, "milliamps": 1e3, "A": 1e6, "nA": 1e-3}
_LOST_MICRO = re.compile(r"[?\ufffd](?=(?:a|s|sec)\b)")


def words(heading: object) -> str:
    """A heading without its case and punctuation: "Aperture (µm)" is "aperture_um"."""
    text = unicodedata.normalize("NFKC", str(heading)).casefold()
    # A µ that was lost in saving must not leave amperes or seconds behind.
    text = _LOST_MICRO.sub("x", text)
    return "_".join(re.findall(r"[^\W_]+", text.replace("μ", "u").replace("°", " deg")))


def parts(heading: object) -> list[str]:
    """The words of a heading, even where only capitals part them, as in "PainScore"."""
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(heading))).split("_")


@dataclass(frozen=True)
class Column:
    """A wanted column: the words that name it, and each unit's factor to the product's unit.

    With `needs_unit`, several units are in common use, so a heading must state one.
    """

    name: str
    stems: tuple[str, ...]
    units: Mapping[str, float] = field(default_factory=dict)
    required: bool = True
    needs_unit: bool = False

    def factor(self, heading: object) -> float | None:
        """The factor for a heading that names this column. None for any other heading."""
        if not self.units and self._has_stem(heading):
            return 1.0
        return self._factors.get(words(heading))

    def unit_problem(self, heading: object) -> str | None:
        """What is wrong with a heading that names this column, but not in a known unit."""
        if self.factor(heading) or not self._has_stem(heading):
            return None
        example = f"{self.stems[0]} ({next(iter(self.units))})"
        return (
            f"the column {heading!r} states no known unit. Write it like {example!r}, "
            f"with one of: {', '.join(self.units)}."
        )

    def _has_stem(self, heading: object) -> bool:
        return words(re.split(r"[(\[]", str(heading))[0]) in map(words, self.stems)

    @cached_property
    def _factors(self) -> dict[str, float]:
        units = {**self.units} if self.needs_unit else {"": 1.0, **self.units}
        return {
            words(f"{stem} {joint} {unit}"): units[unit]
            for stem in self.stems
            for joint in ("", "in")
            for unit in units
        }
