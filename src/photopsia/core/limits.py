"""The limits that a user sets on what a stimulator gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from photopsia.common.errors import InputError, as_names, in_range, unknown, whole_number
from photopsia.common.setting_words import with_parameters
from photopsia.core.limit_checks import check_limits
from photopsia.core.limit_settings import FINEST_STEP_UA, LimitSettings
from photopsia.core.stimulus import Stimulus
from photopsia.core.trains import label

__all__ = ["FINEST_STEP_UA", "Limits"]

_DECLARED = {setting.name: setting.metadata for setting in fields(LimitSettings)}
# These describe the patient and the device, so no value of them is stricter than another.
_FACTS = ("current_step_ua", "contact_area_mm2", "patient")


@with_parameters
@dataclass(frozen=True, repr=False)
class Limits(LimitSettings):
    """Limits on what a stimulator gives, on a retina or on an optic nerve.

    A `Device` has them, `stimulate` refuses a pulse beyond them, and they bound what `suggest` and
    `encode` propose for a patient.

    Each is optional, and is checked when the limits are made. A limit only tightens what a contact
    was tested with, unless `beyond_tested` is given with it. Of two limits on one quantity, the
    stricter holds. A charge is that of one phase of each pulse.

    Parameters
    ----------
    {parameters}
    patient : str, optional
        Whose limits these are. They are refused for a model of anyone else.
    by_contact : mapping of str to Limits or dict, optional
        Further limits on single contacts. A contact's own area and step replace the others.

    Raises
    ------
    InputError
        If a value is out of range, or two contradict each other.

    See Also
    --------
    read_limits : The same, from a file.

    Examples
    --------
    >>> import photopsia
    >>> limits = photopsia.Limits(max_current_ua=800, by_contact={"90": {"max_current_ua": 300}})
    >>> limits.on("90").max_current_ua, limits.on("0").max_current_ua
    (300.0, 800.0)
    """

    patient: str | None = None
    by_contact: Mapping[str, "Limits"] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for name, value in self._given.items():
            object.__setattr__(self, name, _checked(name, value))
        for name in ("current_ua", "pulses"):
            least, most = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if least and most and least > most:
                raise InputError(f"min_{name} is above max_{name}.")
        if not isinstance(self.by_contact, Mapping):
            raise InputError("by_contact must map each contact's name to its limits.")
        found: dict[str, tuple[str, Limits]] = {}
        for contact, given in self.by_contact.items():
            name = label(str(contact))
            try:
                if name.casefold() in found:
                    raise InputError("It is named twice.")
                found[name.casefold()] = name, self._checked_for_one_contact(given)
            except InputError as error:
                raise InputError(f"In the limits of contact {contact}: {error}") from None
        object.__setattr__(self, "by_contact", dict(found.values()))

    def __repr__(self) -> str:
        given = self._given | ({"by_contact": self.by_contact} if self.by_contact else {})
        return f"Limits({', '.join(f'{name}={value!r}' for name, value in given.items())})"

    @classmethod
    def of(cls, given: "Mapping[str, Any] | Limits") -> "Limits":
        """Limits from a mapping, in which a misspelt name is refused.

        Parameters
        ----------
        given : mapping or Limits
            Values by the names of the parameters of `Limits`, in the same units.

        Returns
        -------
        Limits
            The checked limits.

        Examples
        --------
        >>> import photopsia
        >>> photopsia.Limits.of({"durations_us": "100,25"})
        Limits(durations_us=(25.0, 100.0))
        """
        if isinstance(given, Limits):
            return given
        if not isinstance(given, Mapping):
            raise InputError(f"Give limits by their names, not as {given!r}.")
        names = [one.name for one in fields(cls)]
        for name in (name for name in given if name not in names):
            raise unknown("option", name, names)
        return cls(**given)

    def on(self, contact: object) -> "Limits":
        """All that bears on one contact.

        Parameters
        ----------
        contact : str or int
            Its name, in any case.

        Returns
        -------
        Limits
            The stricter of the patient's limits and the contact's own.

        Examples
        --------
        >>> import photopsia
        >>> photopsia.Limits(max_pulses=5, by_contact={"A1": {"max_pulses": 9}}).on("a1")
        Limits(max_pulses=5)
        """
        own = self._own(contact)
        return Limits(**_stricter(self._given, own._given if own else {}))

    def check(self, stimulus: Stimulus) -> None:
        """Refuse a stimulus that breaks any limit but `max_thresholds`, which needs a model.

        Parameters
        ----------
        stimulus : Stimulus
            The trains to check.

        Raises
        ------
        InputError
            With the train's row, its value and the limit, in the limit's unit.

        Examples
        --------
        >>> import photopsia
        >>> photopsia.Limits(max_current_ua=100).check(photopsia.Stimulus("A1", [50, 150], 200))
        Traceback (most recent call last):
        photopsia.core.stimulus.RowError: The stimulus, row 2, column current_ua: 150 µA is over ...
        """
        check_limits(self, stimulus.replace())  # Its arrays may have been edited since.

    def __and__(self, other: "Limits") -> "Limits":
        """The limits that keep to both."""
        for name in _FACTS:
            ours, theirs = getattr(self, name), getattr(other, name)
            if ours and theirs and ours != theirs:
                raise InputError(f"{name} is given twice, as {ours!r} and as {theirs!r}.")
        added = {name: own for name, own in other.by_contact.items() if not self._own(name)}
        both = {n: own & (other._own(n) or Limits()) for n, own in self.by_contact.items()}
        return Limits(**_stricter(self._given, other._given), by_contact=both | added)

    @property
    def _given(self) -> dict[str, Any]:
        values = ((one.name, getattr(self, one.name)) for one in fields(self)[:-1])
        return {name: value for name, value in values if value is not None}

    @cached_property
    def _by_name_in_any_case(self) -> dict[str, "Limits"]:
        return {name.casefold(): own for name, own in self.by_contact.items()}

    def _own(self, contact: object) -> "Limits | None":
        return self._by_name_in_any_case.get(label(str(contact)).casefold())

    def _checked_for_one_contact(self, given: "Mapping[str, Any] | Limits") -> "Limits":
        own = Limits.of(given)
        if own.patient or own.by_contact:
            raise InputError("patient and by_contact are not for one contact.")
        Limits(**_stricter(self._given, own._given))  # Refuses any contradiction between the two.
        return own


def _checked(name: str, value: Any) -> Any:
    if name == "patient":
        return label(str(value))
    kind, allowed = _DECLARED[name]["kind"], _DECLARED[name]["range"]
    if kind is tuple:
        return tuple(sorted({in_range(name, one, *allowed) for one in as_names(value) or [""]}))
    return whole_number(name, value, *allowed) if kind is int else in_range(name, value, *allowed)


def _stricter(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    both = {**first, **second}
    for name in (first.keys() & second.keys()).difference(_FACTS):
        if _DECLARED[name]["kind"] is tuple:
            both[name] = set(first[name]) & set(second[name])
            if not both[name]:
                raise InputError(f"The two lists of {name} have no value in common.")
        else:
            both[name] = (max if name.startswith("min") else min)(first[name], second[name])
    return both
