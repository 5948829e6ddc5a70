"""The names of contacts, and the quantities of a pulse train."""

import re
import unicodedata

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.tables.exports import unguarded

STIMULUS = ("current_ua", "duration_us", "pulses", "frequency_hz")
"""The columns of a stimulus, in the order that every array of stimuli has them."""

QUANTITIES = (*STIMULUS, "charge_nc", "train_charge_nc")
"""What has a range. A charge is that of one phase, or of one phase of every pulse."""
CURRENT, DURATION, PULSES, FREQUENCY, CHARGE, TRAIN_CHARGE = range(6)
NO_FREQUENCY_HZ = 1.0
"""What a single pulse carries in place of a frequency."""

_FULL_OR_HALF_WIDTH = re.compile("[\u3000\uff01-\uffee]+")


def contact_name(contact: object) -> str:
    """One spelling for 90, 90.0, "90°" and "90 deg". Other names stay as they are."""
    text = str(contact).strip()
    whole = re.fullmatch(r"(-?\d+)(?:[.,]0+)?\s*(?:°|º|˚|deg|degrees?)?", text, re.IGNORECASE)
    return str(int(whole[1])) if whole else text


def label(text: str) -> str:
    """One spelling for a name, but for its case. Signs that only look alike stay apart."""
    plain = _FULL_OR_HALF_WIDTH.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    name = unicodedata.normalize("NFC", unguarded(plain)).replace("\u00a0", " ")
    return contact_name(name).removesuffix(".")


def quantities(stimuli: Floats) -> Floats:
    """(rows, 4) stimuli as (rows, `QUANTITIES`). A single pulse's frequency is NaN."""
    current, duration, pulses, frequency = stimuli.T
    charge = current * duration / 1000
    frequency = np.where(pulses > 1, frequency, np.nan)
    return np.column_stack([current, duration, pulses, frequency, charge, charge * pulses])


def in_words(stimulus: Floats) -> str:
    """As in "100 µA, 200 µs, 5 pulses at 40 Hz"."""
    current, duration, pulses, frequency = stimulus
    train = f"{pulses:,.0f} pulses at {frequency:,.6g} Hz" if pulses > 1 else "1 pulse"
    return f"{current:,.6g} µA, {duration:,.6g} µs, {train}"


def ranges_of(values: Floats) -> Floats:
    """The (2, columns) least and greatest values, passing over NaN."""
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def outside(values: Floats, ranges: Floats, slack: float) -> np.ndarray:
    """Whether any of each row's values is out of range. NaN never is."""
    room = slack * np.abs(values)
    return ((values + room < ranges[0]) | (values - room > ranges[1])).any(axis=1)


def train_ms(stimuli: Floats) -> Floats:
    """How long each train lasts: a period for each pulse, or the two phases of a single one."""
    _, duration_us, pulses, frequency_hz = stimuli.T
    return np.where(pulses > 1, 1000 * pulses / frequency_hz, 2 * duration_us / 1000)
