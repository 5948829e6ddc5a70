"""Holding a stimulus against limits. Retinal arrays and nerve cuffs pass the same checks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.core import charge
from photopsia.core.stimulus import RowError, Stimulus, refuse_rows
from photopsia.core.trains import label, train_ms

if TYPE_CHECKING:
    from photopsia.core.limits import Limits

SLACK = 1 + 1e-8
"""Only the rounding of a written table may pass a limit."""

# So that k stays under the damaging one even as it is written, to three decimals.
_DEFAULT_K = charge.DAMAGING_K - 0.001


def highest_charge_nc(limits: "Limits", area_mm2: Floats | float | None) -> Floats:
    """The most in one phase, by itself, by charge density and by Shannon's k."""
    most = np.asarray(limits.max_charge_nc or np.inf)
    if area_mm2 is None:
        return most
    density = limits.max_charge_density_uc_cm2 or np.inf
    most = np.minimum(most, density / charge.charge_density_uc_cm2(1, area_mm2))
    return np.minimum(most, charge.charge_nc_at_k(_highest_k(limits), area_mm2))


def highest_currents_ua(limits: "Limits", stimulus: Stimulus, area_mm2: Floats) -> Floats:
    """The greatest current that each train may have, at its phase and its number of pulses."""
    highest = np.empty(len(stimulus))
    for own, rows in _by_contact(limits, stimulus):
        in_train = (own.max_train_charge_nc or np.inf) / stimulus.pulses[rows]
        most_nc = np.minimum(highest_charge_nc(own, _area(own, area_mm2[rows])), in_train)
        by_charge = 1000 * most_nc / stimulus.duration_us[rows]
        highest[rows] = np.minimum(by_charge, own.max_current_ua or np.inf)
    return highest


def check_limits(limits: "Limits", stimulus: Stimulus, area_mm2: Floats | None = None) -> None:
    """Refuse a train that breaks a limit, by its row. The areas are each train's electrode's."""
    for own, rows in _by_contact(limits, stimulus):
        trains = stimulus[rows]
        try:
            _check_trains(
                own,
                trains,
                own.contact_area_mm2 if area_mm2 is None else _area(own, area_mm2[rows]),
            )
            _check_totals(own, trains)
        except RowError as error:
            row = int(np.arange(len(stimulus))[rows][error.row])
            raise RowError(row, error.column, error.problem) from None


def _area(limits: "Limits", area_mm2: Floats) -> Floats:
    """Where the limits state an area too, the smaller is the safer."""
    return np.minimum(area_mm2, limits.contact_area_mm2 or np.inf)


def _highest_k(limits: "Limits") -> float:
    return _DEFAULT_K if limits.max_shannon_k is None else limits.max_shannon_k


def _by_contact(
    limits: "Limits", stimulus: Stimulus
) -> Iterator[tuple["Limits", np.ndarray | slice]]:
    if not limits.by_contact:
        yield limits, slice(None)
        return
    names, which = _contacts(stimulus)
    for at, name in enumerate(names):
        yield limits.on(name), np.flatnonzero(which == at)


def _contacts(stimulus: Stimulus) -> tuple[list[str], np.ndarray]:
    written, which = np.unique(stimulus.contact, return_inverse=True)
    spelt = [label(name).casefold() for name in written.tolist()]
    names, same = np.unique(np.array(spelt, str), return_inverse=True)
    return names.tolist(), same[which]


def _bound(name: str, limit: float | None, values: Floats, column: str, what: str) -> None:
    """`what` is a format for one of the values."""
    if limit is not None:
        room = (SLACK - 1) * max(abs(limit), 1)
        is_least = name.startswith("min")
        wrong = values < limit - room if is_least else values > limit + room
        beyond = f"{'under' if is_least else 'over'} the limit of {limit:,.4g} ({name})"
        refuse_rows(wrong, column, lambda row: f"{what.format(values[row])} is {beyond}")


def _check_trains(limits: "Limits", trains: Stimulus, area_mm2: Floats | float | None) -> None:
    current, phase, pulses, rate = trains.trains.T
    charge_nc = trains.charge_nc
    overlap = (pulses > 1) & (2 * phase * rate > 1e6 * SLACK)
    refuse_rows(overlap, "frequency_hz", "a pulse's two phases must end before the next pulse")
    for name, values, column, what in (
        ("min_current_ua", np.where(current > 0, current, np.inf), "current_ua", "{:,.6g} µA"),
        ("max_current_ua", current, "current_ua", "{:,.6g} µA"),
        ("min_pulses", pulses, "pulses", "a train of {:,.0f}"),
        ("max_pulses", pulses, "pulses", "a train of {:,.0f}"),
        ("max_train_ms", train_ms(trains.trains), "pulses", "a train of {:,.6g} ms"),
        ("max_charge_nc", charge_nc, "current_ua", "{:,.4g} nC in a phase"),
        ("max_train_charge_nc", charge_nc * pulses, "current_ua", "{:,.4g} nC in the train"),
    ):
        _bound(name, getattr(limits, name), values, column, what)
    if area_mm2 is not None:
        density = charge.charge_density_uc_cm2(charge_nc, area_mm2)
        name, what = "max_charge_density_uc_cm2", "a charge density of {:,.4g} µC/cm²"
        _bound(name, limits.max_charge_density_uc_cm2, density, "current_ua", what)
        k = charge.shannon_k(charge_nc, area_mm2)
        _bound("max_shannon_k", _highest_k(limits), k, "current_ua", "a Shannon's k of {:.4g}")
    for name, values, column, matters in (
        ("durations_us", phase, "duration_us", True),
        ("frequencies_hz", rate, "frequency_hz", pulses > 1),
    ):
        if listed := getattr(limits, name):
            unlisted = ~np.isclose(values[:, None], listed, rtol=SLACK - 1).any(axis=1)
            refuse_rows(unlisted & matters, column, f"it is not one of {name}, {list(listed)}")
    if step := limits.current_step_ua:
        between = np.abs(current / step - np.rint(current / step)) > 1e-3
        refuse_rows(between, "current_ua", f"it is no multiple of {step:g} (current_step_ua)")


def _check_totals(limits: "Limits", trains: Stimulus) -> None:
    if not (limits.max_total_charge_nc or limits.max_duty_cycle):
        return
    names, which = _contacts(trains)
    total_nc, duty = np.zeros((2, len(trains)))
    charges_nc, lengths_ms = trains.charge_nc * trains.pulses, train_ms(trains.trains)
    in_time = trains.time_ms.argsort(kind="stable")
    for at in range(len(names)):
        rows = in_time[which[in_time] == at]
        total_nc[rows] = charges_nc[rows].cumsum()
        with np.errstate(divide="ignore"):
            duty[rows[1:]] = lengths_ms[rows[:-1]] / np.diff(trains.time_ms[rows])
    what = "the contact's total of {:,.4g} nC"
    _bound("max_total_charge_nc", limits.max_total_charge_nc, total_nc, "current_ua", what)
    what = "a duty cycle of {:.3g} since the contact's last train"
    _bound("max_duty_cycle", limits.max_duty_cycle, duty, "time_ms", what)
