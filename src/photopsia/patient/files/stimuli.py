"""The stimulus columns of a table: their headings, their units and their ranges."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.tables.columns import Column, words
from photopsia.common.tables.exports import unguarded
from photopsia.common.tables.reading import Table, is_missing
from photopsia.patient.stimuli import NO_FREQUENCY_HZ, STIMULUS, Stimuli
from photopsia.patient.threshold import contact_name
from photopsia.patient.trials import POOLED

AMPERES = {"uA": 1.0, "microamps": 1.0, "mA": 1e3, "milliamps": 1e3, "A": 1e6, "nA": 1e-3}
_SECONDS = {"us": 1.0, "usec": 1.0, "microseconds": 1.0, "ms": 1e3, "msec": 1e3, "s": 1e6}

CONTACT = Column("contact", ("contact", "electrode", "channel", "contact deg"))
CURRENT = Column("current_ua", ("current", "amplitude", "amp", "i"), AMPERES, needs_unit=True)
TRAIN = (
    Column(
        "duration_us",
        (
            "duration",
            "pulse duration",
            "pulse width",
            "pulsewidth",
            "phase duration",
            "phase width",
            "pw",
            "d",
        ),
        _SECONDS,
        needs_unit=True,
    ),
    Column("pulses", ("pulses", "n pulses", "number of pulses", "pulse count", "num pulses", "n")),
    Column(
        "frequency_hz",
        ("frequency", "freq", "pulse rate", "f"),
        {"Hz": 1.0, "kHz": 1e3, "pps": 1.0},
        required=False,
    ),
)
PLANNING_COLUMNS = (
    "trial",
    "chance_seen",
    "charge_nc",
    "train_charge_nc",
    "charge_density_uc_cm2",
    "shannon_k",
    "extrapolated",
)
"""What `suggest` writes beside a stimulus for the researcher, and `fit` passes over."""
_RANGES = ((1e-3, 1e5, "µA"), (1, 1e5, "µs"), (1, 1e5, "pulses"), (0.01, 1e5, "Hz"))


def named_column(name: str, known: Iterable[Column] = ()) -> Column:
    """One of the product's own columns, by its exact name, or else a column with that heading."""
    own = (column for column in known if column.name == words(name))
    return next(own, Column(name, (name,)))


def input_columns(names: Sequence[str]) -> tuple[Column, ...]:
    """The columns of a model's inputs. The four of a pulse train may come in any order."""
    if sorted(map(words, names)) == sorted(STIMULUS):
        return (CURRENT, *TRAIN)
    return other_columns(names)


def other_columns(names: Sequence[str]) -> tuple[Column, ...]:
    """The columns of inputs that are not a pulse train."""
    return tuple(named_column(name, (CURRENT, *TRAIN[:2])) for name in names)


def read_stimuli(table: Table, inputs: Sequence[Column], groups: Sequence[Column]) -> Stimuli:
    """Each row's inputs and group."""
    is_train = tuple(inputs[1:]) == TRAIN
    values = (
        _pulse_trains(table, inputs[0])
        if is_train
        else np.column_stack([table.numbers(c) for c in inputs])
    )
    parts = [labels(table, column, required=True) for column in groups]
    joined = ["/".join(names) for names in zip(*parts, strict=True)] or [POOLED] * len(values)
    return Stimuli(values, np.array(joined))


def label(text: str) -> str:
    """One spelling for a name, but for its case."""
    return unicodedata.normalize("NFKC", contact_name(unguarded(text))).removesuffix(".")


def labels(table: Table, column: Column, required: bool = False) -> list[str]:
    """A column of names, each spelt as it first appears whatever its case."""
    texts, spellings = table.texts(column), dict[str, str]()
    names = {}
    for text in dict.fromkeys(texts):
        name = label(text)
        names[text] = spellings.setdefault(name.casefold(), name)
    for text in filter(is_missing, names) if required else ():
        raise table.error(texts.index(text), column, "the cell is empty or marked missing")
    return [names[text] for text in texts]


def _pulse_trains(table: Table, current: Column) -> Floats:
    frequency = TRAIN[2]
    columns = (current, *TRAIN)
    values = np.column_stack([table.numbers(c, missing_ok=c is frequency) for c in columns])
    single = values[:, 2] == 1
    values[single, 3] = NO_FREQUENCY_HZ
    table.refuse(np.isnan(values[:, 3]), frequency, "a train of several pulses needs a frequency")
    for column, numbers, (low, high, unit) in zip(columns, values.T, _RANGES, strict=True):
        wrong = (numbers < low) | (numbers > high)
        if wrong.any():
            found = numbers[wrong.argmax()]
            hint = "; give sizes, without a sign" if found < 0 else ""
            table.refuse(
                wrong, column, f"{found:g} {unit} is outside {low:g} to {high:,.0f} {unit}{hint}"
            )
    pulses = np.rint(values[:, 2])
    table.refuse(np.abs(values[:, 2] - pulses) > 1e-6, TRAIN[1], "pulses must be a whole number")
    values[:, 2] = pulses
    overlapping = ~single & (values[:, 1] * values[:, 3] > 1e6)
    table.refuse(
        overlapping, TRAIN[0], "a pulse cannot outlast its period; is this the train's length?"
    )
    return values


def known_groups(
    table: Table, stimuli: Stimuli, columns: Sequence[Column], known: Iterable[str]
) -> Stimuli:
    """The stimuli, with their groups spelt as `known` spells them. Any other group is refused."""
    spellings = {name.casefold(): name for name in known}
    found, which = np.unique(stimuli.groups, return_inverse=True)
    for at, name in enumerate(found.tolist()):
        if name.casefold() not in spellings:
            listed = ", ".join(spellings.values())
            problem = f"unknown {columns[-1].name} {name!r}; the trials have {listed}"
            table.refuse(which == at, columns[-1], problem)
    return Stimuli(stimuli.values, np.array([spellings[name.casefold()] for name in found])[which])
