"""A pulse2percept stimulus as pulse trains. The package itself is not imported."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from photopsia.app.seeing.files.stimulus_tables import GivenStimulus
from photopsia.common.arrays import Floats
from photopsia.common.errors import InputError
from photopsia.core.device import Device
from photopsia.core.stimulus import RowError, Stimulus

# A pulse's edges take a microsecond or two, so a rectangle has nearly all of its full charge.
_LEAST_FILL = 0.8
_SAME, _IMBALANCE = 1e-4, 0.05


def is_waveform(given: object) -> bool:
    """Whether it is a pulse2percept stimulus."""
    return all(hasattr(given, name) for name in ("data", "electrodes", "time"))


def read_waveform(given: Any, device: Device) -> GivenStimulus:
    """Each cathodic phase is a pulse. An electrode that has a number is counted from 0."""
    if (unit := str(getattr(given, "unit", "uA"))) != "uA":
        raise InputError(f"The pulse2percept stimulus is in {unit or 'no unit'}. Give currents.")
    names = [_name(electrode, device) for electrode in np.asarray(given.electrodes, object)]
    currents, notes = np.asarray(given.data, float), tuple[str, ...]()
    for row in np.flatnonzero(~np.isfinite(currents).all(axis=1)):
        raise _error(row, names, "it holds NaN or infinite values")
    if given.time is None:
        usual = device.trains(0)[0]
        rows = list(range(len(names)))
        train = (usual.duration_us, usual.pulses, usual.frequency_hz)
        stimulus = Stimulus(names, np.abs(currents[:, 0]), *train)
        notes = (
            f"The stimulus has no times, so each electrode got {usual.pulses[0]} pulses of "
            f"{device.phase_us:g} µs at {device.frequency_hz:g} Hz.",
        )
    else:
        times_ms = np.asarray(given.time, float)
        found = [
            (row, *train)
            for row, wave in enumerate(currents)
            for train in _trains(_pulses(wave, times_ms, row, names))
        ]
        numbers, current, phase, pulses, rate, start = np.reshape(found, (-1, 6)).T
        rows = numbers.astype(int).tolist()
        stimulus = Stimulus([names[row] for row in rows], current, phase, pulses, rate, start)

    def locate(error: RowError) -> InputError:
        return _error(rows[error.row], names, error.problem)

    return GivenStimulus(stimulus, "pulse2percept stimulus", notes, locate)


def _name(electrode: object, device: Device) -> str:
    is_index = isinstance(electrode, int | np.integer) and 0 <= electrode < len(device)
    return device.names[electrode] if is_index else str(electrode)  # type: ignore[call-overload]


def _error(row: Any, names: list[str], problem: str) -> InputError:
    return InputError(f"The pulse2percept stimulus, row {row + 1} ({names[row]}): {problem}.")


def _pulses(wave_ua: Floats, times_ms: Floats, row: int, names: list[str]) -> Floats:
    """(pulses, 3): each cathodic phase's start in ms, its current and its length in µs."""
    wave, times = np.pad(wave_ua, 1), np.pad(times_ms, 1, mode="edge")
    before, last = (np.flatnonzero(np.diff((wave < 0).astype(int)) == step) for step in (1, -1))
    if wave.any() and not len(before):
        raise _error(row, names, "it has no cathodic phase; give biphasic pulses in µA")

    def crossing_ms(at: np.ndarray) -> Floats:
        return times[at] + (times[at + 1] - times[at]) * wave[at] / (wave[at] - wave[at + 1])

    starts, lengths = crossing_ms(before), crossing_ms(last) - crossing_ms(before)
    peaks = -np.minimum.reduceat(wave, before + 1) if len(before) else lengths
    cathodic = np.maximum(-wave, 0)
    charge = np.r_[0, (np.diff(times) * (cathodic[1:] + cathodic[:-1]) / 2).cumsum()]
    if (charge[last + 1] - charge[before] < _LEAST_FILL * peaks * lengths).any():
        raise _error(row, names, "its pulses are not rectangular, and no others are modelled")
    if not np.isclose(np.trapezoid(np.maximum(wave, 0), times), charge[-1], _IMBALANCE, 0):
        raise _error(row, names, "its charge is not balanced; give biphasic pulses")
    # The limits are checked on the cathodic phase, so the other must not be the stronger.
    if wave.max() > -wave.min() * (1 + _SAME):
        raise _error(row, names, "its anodic current exceeds its cathodic, which is not modelled")
    return np.column_stack([starts, peaks, (1000 * lengths).round(2)])


def _trains(pulses: Floats) -> Iterator[tuple[float, float, int, float, float]]:
    """Runs of like pulses at a steady rate, each as its current, phase, pulses, rate and start."""
    starts, first = pulses[:, 0], 0
    is_like: Any = np.isclose(pulses[1:, 1:], pulses[:-1, 1:], rtol=_SAME).all(axis=1)
    is_steady = np.isclose(np.diff(starts[1:]), np.diff(starts[:-1]), rtol=_SAME).tolist()
    for end in range(1, len(pulses) + 1):
        if end < len(pulses) and is_like[end - 1] and (end - first == 1 or is_steady[end - 2]):
            continue
        count, (start, current, phase) = end - first, pulses[first].tolist()
        rate = round(1000 * (count - 1) / (starts[end - 1] - start), 6) if count > 1 else np.nan
        yield current, phase, count, rate, start
        first = end
