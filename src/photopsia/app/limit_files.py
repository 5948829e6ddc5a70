"""A patient's limits in a TOML file."""

import os
from collections.abc import Mapping
from typing import Any

from photopsia.common.errors import InputError
from photopsia.common.files.text import user_path
from photopsia.common.files.toml import read_toml, tidy_keys
from photopsia.core.limits import Limits

_CONTACTS = "contacts"


def read_limits(path: str | os.PathLike[str]) -> Limits:
    """Read one patient's limits from a TOML file.

    Parameters
    ----------
    path : path-like
        Its keys are the parameters of `Limits`, in the same units. Those at the top hold on every
        contact, and those under a heading such as ``[contacts.90]`` on that contact.

    Returns
    -------
    Limits

    Raises
    ------
    InputError
        If the file cannot be read, or a key or a value is not understood.

    Examples
    --------
    >>> import pathlib, tempfile, photopsia
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "limits.toml")
    ...     _ = path.write_text("max_current_ua = 800\\n[contacts.90]\\nmax_current_ua = 300")
    ...     photopsia.read_limits(path).on(90)
    Limits(max_current_ua=300.0)
    """
    return read_toml(user_path(path), _limits)


def _limits(content: dict[str, Any]) -> Limits:
    if not content:
        raise InputError("It holds no limits.")
    values = tidy_keys(content)
    contacts = values.pop(_CONTACTS, {})
    if not (
        isinstance(contacts, Mapping) and all(isinstance(c, Mapping) for c in contacts.values())
    ):
        raise InputError(f"Put each contact's limits under a heading such as [{_CONTACTS}.90].")
    for key in (key for key, value in values.items() if isinstance(value, Mapping)):
        raise InputError(f"Unknown heading [{key}]. A contact's is like [{_CONTACTS}.90].")
    return Limits.of(values | {"by_contact": {n: tidy_keys(own) for n, own in contacts.items()}})
