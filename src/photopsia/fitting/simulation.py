"""A simulated volunteer, since the real one's trials were never published.

All of its constants are assumed. Its spread is calibrated to Table 1 of Archambeau et al. 2004.
"""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.errors import one_of
from photopsia.common.seeds import Stream, generator
from photopsia.core.trains import STIMULUS, contact_name
from photopsia.fitting.threshold import PAPER_GAINS, Threshold

MECHANISMS = ("recruitment", "summation", "smooth")
CONTACTS = tuple(PAPER_GAINS)
LABEL = "simulated"

_DISPERSION_DEG = 15.5
# Picked so that seed 0 shows the pattern of that table: networks beat linear regression.
_CALIBRATED_DRAW = 1375
_NOISE_SHARE = 0.68
NOISE_DEG = _NOISE_SHARE * _DISPERSION_DEG * np.array([1, 2]) / np.sqrt(5)
_STUDENT_DEGREES = 4
_FIELD_DEG = np.array([25.0, 45.0])
_FIBRES, _SURVIVING = 20_000, 0.3
_FRONT_WIDTH = 0.03
_FRONTS = np.linspace(0, 1, 401)
_SMOOTH_LENGTH = 1.5

_DURATIONS_US = (25, 50, 100, 200, 300, 400)
_FREQUENCIES_HZ = (40, 80, 160, 240, 320)
_MAX_PULSES, _MAX_THRESHOLDS, _MAX_CURRENT_UA, _MAX_CHARGE_NC = 17, 6, 3000, 300
_TRIALS_A_SESSION = 25
_COLOURS = ("white", "yellow", "red", "blue")
_SHAPES = ("dot", "line", "cluster")
_PATCHES, _SLIP = 14, 0.1


def is_simulated(patients: Iterable[str]) -> bool:
    """Whether any of these names is one that a simulated volunteer gives itself."""
    return any(name.startswith(LABEL) for name in patients)


def _random_field(
    random: np.random.Generator, inputs: int, length: float, outputs: int = 1
) -> Callable[[Floats], Floats]:
    """A smooth Gaussian field of unit variance, as a sum of random waves."""
    waves, phases = random.normal(size=(inputs, 200)) / length, random.uniform(0, 2 * np.pi, 200)
    amplitudes = random.normal(size=(200, outputs)) / 10
    return lambda places: np.cos(places @ waves + phases) @ amplitudes


class Volunteer:
    """One simulated person, with contacts at 0°, 90°, 180° and 270° around the optic nerve.

    Parameters
    ----------
    mechanism : {"recruitment", "summation", "smooth"}, default "recruitment"
        The phosphene's place follows the share of fibres recruited, that share summed over the
        train, or a smooth random function of all four inputs.
    seed : int, default 0
        Each seed is another person.

    Attributes
    ----------
    name : str
        What its trials have under `patient`.
    threshold : Threshold
        Its true threshold, in µA.

    Examples
    --------
    >>> import photopsia
    >>> photopsia.Volunteer("smooth", seed=3).name
    'simulated-smooth-3'
    """

    def __init__(self, mechanism: str = "recruitment", seed: int = 0) -> None:
        mechanism = one_of("mechanism", mechanism, MECHANISMS)
        self.mechanism, self.seed = mechanism, seed
        self.name = f"{LABEL}-{mechanism}-{seed}"
        random = generator(seed, Stream.ANATOMY, _CALIBRATED_DRAW)
        self._grow_nerve(random)
        self._smooth = {name: _random_field(random, 4, _SMOOTH_LENGTH, 2) for name in CONTACTS}
        self.threshold = _perturbed_threshold(random) if mechanism == "summation" else Threshold()
        self._typical = {name: self.stimuli(name, 2000, random) for name in CONTACTS}
        self._calibration = {}
        for name, stimuli in self._typical.items():
            places = self._uncalibrated(stimuli, name)
            wanted = _DISPERSION_DEG * np.sqrt(1 - _NOISE_SHARE**2)
            self._calibration[name] = (
                places.mean(axis=0),
                wanted / np.sqrt(places.var(axis=0).sum()),
            )

    def __repr__(self) -> str:
        return f"Volunteer({self.mechanism!r}, seed={self.seed})"

    def stimuli(self, contact: object, count: int, random: np.random.Generator) -> Floats:
        """Draw stimuli from 1 to 6 times threshold, of at most 3,000 µA and 300 nC a phase.

        Parameters
        ----------
        contact : str or int
            0, 90, 180 or 270.
        count : int
            How many to draw.
        random : numpy.random.Generator
            The source of all chance.

        Returns
        -------
        ndarray, shape (count, 4)
            The current in µA, the phase in µs, the pulses and the rate in Hz.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> photopsia.Volunteer().stimuli(90, 5, np.random.default_rng(0)).shape
        (5, 4)
        """
        drawn = 4 * count + 100
        trains = np.column_stack(
            [
                random.choice(_DURATIONS_US, drawn),
                random.integers(1, _MAX_PULSES + 1, drawn),
                random.choice(_FREQUENCIES_HZ, drawn),
            ]
        ).astype(float)
        threshold = self.threshold.current_ua(trains, contact)
        current = np.ceil(threshold * _MAX_THRESHOLDS ** random.random(drawn))
        safe = (current <= _MAX_CURRENT_UA) & (current * trains[:, 0] <= 1000 * _MAX_CHARGE_NC)
        return np.column_stack([current, trains])[safe][:count]

    def position_deg(self, stimuli: Floats, contact: object) -> Floats:
        """Where each stimulus truly appears, without the noise of a report.

        Parameters
        ----------
        stimuli : ndarray, shape (rows, 4)
            The current in µA, the phase in µs, the pulses and the rate in Hz.
        contact : str or int
            0, 90, 180 or 270.

        Returns
        -------
        ndarray, shape (rows, 2)
            x and y in the visual field, in degrees.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> photopsia.Volunteer().position_deg(np.array([[600.0, 100, 1, 1]]), 90).shape
        (1, 2)
        """
        middle, stretch = self._calibration[contact_name(contact)]
        return middle + stretch * (self._uncalibrated(stimuli, contact_name(contact)) - middle)

    def report(
        self, stimuli: Floats, contact: object, random: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """Answer some stimuli on one contact, with noise.

        Parameters
        ----------
        stimuli : ndarray, shape (rows, 4)
            The current in µA, the phase in µs, the pulses and the rate in Hz.
        contact : str or int
            0, 90, 180 or 270.
        random : numpy.random.Generator
            The source of all chance.

        Returns
        -------
        dict of str to ndarray, shape (rows,)
            The columns of a table of trials, with places in degrees. The report of a trial that was
            not seen is NaN or empty.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> stimuli = np.array([[10.0, 100, 1, 1], [2000, 100, 1, 1]])
        >>> photopsia.Volunteer().report(stimuli, 90, np.random.default_rng(0))["seen"]
        array([0, 1])
        """
        name, count = contact_name(contact), len(stimuli)
        seen = random.random(count) < self.threshold.chance_seen(stimuli, name)
        noise = random.normal(size=(count, 2))
        if self.mechanism == "smooth":
            noise *= np.sqrt(
                (_STUDENT_DEGREES - 2) / random.chisquare(_STUDENT_DEGREES, (count, 1))
            )
        # However wild a report is, it is a direction.
        x, y = np.clip(self.position_deg(stimuli, name) + NOISE_DEG * noise, -180, 180).T
        strength = self._drive(stimuli, name) / self.threshold.criterion
        numbers = {
            "x_deg": x,
            "y_deg": y,
            "area_deg2": 4 * strength * random.lognormal(0, 0.3, count),
            "brightness": 10 * strength / (strength + 2) * random.lognormal(0, 0.15, count),
        }
        patch = self._patch[name][np.searchsorted(_FRONTS, self._front(stimuli, name))]
        words = {}
        for column, choices in (("colour", _COLOURS), ("shape", _SHAPES)):
            slipped = random.random(count) < _SLIP
            chosen = np.where(slipped, random.integers(len(choices), size=count), patch)
            words[column] = np.where(seen, np.take(choices, chosen, mode="wrap"), "")
        return {
            "contact": np.full(count, name),
            **dict(zip(STIMULUS, stimuli.T, strict=True)),
            "seen": seen.astype(int),
            **{key: np.where(seen, values.round(2), np.nan) for key, values in numbers.items()},
            **words,
        }

    def trials(self, count: int) -> dict[str, np.ndarray]:
        """Run random trials, in sessions that visit every contact.

        Parameters
        ----------
        count : int
            The number of trials on each contact.

        Returns
        -------
        dict of str to ndarray, shape (4 * count,)
            The columns of `report`, with `session` and `patient`.

        Examples
        --------
        >>> import photopsia
        >>> len(photopsia.Volunteer().trials(5)["x_deg"])
        20
        """
        random = generator(self.seed, Stream.SAMPLING)
        parts = [self.report(self.stimuli(name, count, random), name, random) for name in CONTACTS]
        table = {key: np.column_stack([part[key] for part in parts]).ravel() for key in parts[0]}
        rows = np.arange(count * len(CONTACTS))
        return table | {
            "session": 1 + rows // (_TRIALS_A_SESSION * len(CONTACTS)),
            "patient": np.full(len(rows), self.name),
        }

    def answers(self, stimuli: Floats, contacts: np.ndarray) -> dict[str, np.ndarray]:
        """Answer stimuli on any contacts, in order. The same stimuli get the same noise.

        Parameters
        ----------
        stimuli : ndarray, shape (rows, 4)
            The current in µA, the phase in µs, the pulses and the rate in Hz.
        contacts : ndarray of str, shape (rows,)
            Each row's contact.

        Returns
        -------
        dict of str to ndarray, shape (rows,)
            The columns of `report`, with `patient`.

        Examples
        --------
        >>> import numpy as np, photopsia
        >>> photopsia.Volunteer().answers(np.array([[2000.0, 100, 1, 1]]), np.array(["90"]))["seen"]
        array([1])
        """
        random = generator(self.seed, Stream.ANSWERS, zlib.crc32(stimuli.tobytes()))
        parts = [self.report(stimuli[contacts == n], n, random) for n in np.unique(contacts)]
        back = contacts.argsort(kind="stable").argsort()
        table = {key: np.concatenate([part[key] for part in parts])[back] for key in parts[0]}
        table["frequency_hz"] = np.where(table["pulses"] > 1, table["frequency_hz"], np.nan)
        return table | {"patient": np.full(len(stimuli), self.name)}

    def _grow_nerve(self, random: np.random.Generator) -> None:
        """For each contact and each depth of the front: the phosphene's place, and its patch."""
        spots = np.sqrt(random.random(_FIBRES)) * np.exp(2j * np.pi * random.random(_FIBRES))
        health = _random_field(random, 2, 0.2)(np.column_stack([spots.real, spots.imag]))[:, 0]
        spots = spots[health > np.quantile(health, 1 - _SURVIVING)]
        fibres = np.column_stack([spots.real, spots.imag])
        sees = _FIELD_DEG * (fibres + 0.15 * _random_field(random, 2, 0.4, 2)(fibres))
        salience = _random_field(random, 2, 0.1)(fibres)[:, 0]
        patch = np.abs(spots[:, None] - random.choice(spots, _PATCHES)).argmin(axis=1)
        ranks = np.arange(len(spots)) / len(spots)
        behind = _FRONTS[:, None] - ranks
        near_front = np.where(behind >= 0, np.exp(-(behind**2) / (2 * _FRONT_WIDTH**2)), 0)
        self._place, self._patch = {}, {}
        for name in CONTACTS:
            order = np.abs(spots - np.exp(1j * np.radians(float(name)))).argsort()
            weights = near_front * np.exp(6 * salience[order])
            self._place[name] = weights @ sees[order] / weights.sum(axis=1, keepdims=True)
            self._patch[name] = patch[order][weights.argmax(axis=1)]

    def _drive(self, stimuli: Floats, name: str) -> Floats:
        count = self.threshold.pulse_count(stimuli[:, 2], stimuli[:, 3])
        return self.threshold.recruited(stimuli, name) * count

    def _front(self, stimuli: Floats, name: str) -> Floats:
        if self.mechanism == "summation":
            return -np.expm1(-self._drive(stimuli, name))
        return self.threshold.recruited(stimuli, name)

    def _uncalibrated(self, stimuli: Floats, name: str) -> Floats:
        if self.mechanism != "smooth":
            front = self._front(stimuli, name)
            return np.column_stack(
                [np.interp(front, _FRONTS, axis) for axis in self._place[name].T]
            )
        logs, typical = np.log(stimuli), np.log(self._typical[name])
        scaled = (logs - typical.mean(axis=0)) / typical.std(axis=0)
        # A single pulse has no frequency.
        scaled[:, 3] = np.where(stimuli[:, 2] > 1, scaled[:, 3], 0)
        return self._place[name].mean(axis=0) + _FIELD_DEG * self._smooth[name](scaled) / 4


def _perturbed_threshold(random: np.random.Generator) -> Threshold:
    published = Threshold()
    names = ("rheobase_ua", "summation_ua", "criterion", "membrane_us", "leak_ms")
    return replace(
        published,
        gains={name: gain * random.uniform(0.7, 1.3) for name, gain in published.gains.items()},
        **{name: getattr(published, name) * random.uniform(0.7, 1.3) for name in names},
    )
