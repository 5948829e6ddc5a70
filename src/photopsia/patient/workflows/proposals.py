"""What `suggest` and `encode` share: how proposed stimuli are written and described."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from photopsia.common.errors import InputError, as_names, in_range
from photopsia.patient.files.stimuli import label
from photopsia.patient.loop.limits import Envelope, shannon
from photopsia.patient.models.patient_model import PatientModel
from photopsia.patient.simulation import is_simulated
from photopsia.patient.stimuli import CHARGE, QUANTITIES, STIMULUS, Stimuli, quantities

Table = dict[str, np.ndarray]

# The least k at which the studies behind Shannon 1992, IEEE Trans Biomed Eng 39:424, saw damage.
_DAMAGING_K = 1.85


def checked_area(contact_area_mm2: float | None) -> float | None:
    """The area, if one is given and it could be a contact's."""
    if contact_area_mm2 is None:
        return None
    return in_range("contact_area_mm2", contact_area_mm2, 1e-6, 100)


def chosen_contacts(given: object, known: Collection[str] | None = None) -> list[str]:
    """The contacts that the user names, spelt as `known` spells them; by default, all of those."""
    if given is None and known:
        return list(known)
    names = {label(name).casefold(): label(name) for name in as_names(given) if name}
    if not names:
        raise InputError("contacts is empty. Name at least one.")
    spellings = names if known is None else {name.casefold(): name for name in known}
    for key in names.keys() - spellings.keys():
        raise InputError(
            f"The model has no contact {names[key]!r}, only {', '.join(spellings.values())}. "
            "For a new contact's first trials, run suggest without a model."
        )
    return [spellings[key] for key in names]


def stimulus_columns(stimuli: Stimuli, envelopes: Mapping[str, Envelope], group: str) -> Table:
    """The trials' stimulus columns. This is the last check before anything is proposed."""
    values = stimuli.values.copy()
    for contact in np.unique(stimuli.groups):
        own, envelope = stimuli.groups == contact, envelopes[contact]
        if not envelope.admits(values[own]).all():
            raise AssertionError(f"A stimulus on contact {contact} is outside its limits.")
        values[own] = envelope.written(values[own])
    columns = dict(zip(STIMULUS, values.T, strict=True))
    return {group: stimuli.groups, **columns, "pulses": columns["pulses"].astype(int)}


def safety_columns(stimuli: Stimuli, model: PatientModel | None, area_mm2: float | None) -> Table:
    """Charges, and whether the user's limits took a stimulus beyond what was tested."""
    charges = quantities(stimuli.values)[:, CHARGE:].T
    columns = dict(zip(QUANTITIES[CHARGE:], charges.round(6), strict=True))
    if area_mm2:
        density, k = shannon(charges[0], area_mm2)
        columns |= {"charge_density_uc_cm2": density.round(3), "shannon_k": k.round(3)}
    return columns | ({"extrapolated": model.extrapolated(stimuli)} if model else {})


def shannon_notes(columns: Table) -> Iterator[str]:
    """A note if any proposal reaches the level at which cortex has been damaged."""
    if count := np.sum(columns.get("shannon_k", np.zeros(0)) >= _DAMAGING_K):
        yield (
            f"{count:,} stimuli have a Shannon k of {_DAMAGING_K} or more, at which cortex has "
            "been damaged. Check the contact's area, or lower --max-charge-nc."
        )


def safety_sentences(columns: Table, model: PatientModel | None) -> Iterator[str]:
    """The strongest of some proposals, in words."""
    if len(columns["current_ua"]):
        most = {name: values.max() for name, values in columns.items() if values.dtype.kind == "f"}
        yield (
            f"At most {most['current_ua']:,.6g} µA, {most['charge_nc']:,.4g} nC a phase and "
            f"{most['train_charge_nc']:,.5g} nC a train."
        )
        # Shown, since a list typed with a decimal comma reads as other values.
        rates = columns["frequency_hz"][columns["pulses"] > 1]
        trains = f"Trains have up to {columns['pulses'].max():,} pulses, at {{}} Hz."
        yield f"Phases last {_span(columns['duration_us'])} µs. " + (
            trains.format(_span(rates)) if len(rates) else "All are single pulses."
        )
        if "shannon_k" in most:
            yield (
                f"Charge density is at most {most['charge_density_uc_cm2']:,.4g} µC/cm², and "
                f"Shannon's k {most['shannon_k']:.2f}."
            )
        if model:
            beyond = columns["extrapolated"].sum()
            yield (
                f"Under your limits, {beyond:,} lie outside what their contact was tested with."
                if beyond
                else "All lie within what their contact was tested with."
            )
    if model and is_simulated(model.patients):
        yield "The model is of a simulated volunteer, not a person."


def _span(values: np.ndarray) -> str:
    return " to ".join(dict.fromkeys(f"{end:,.6g}" for end in (values.min(), values.max())))
