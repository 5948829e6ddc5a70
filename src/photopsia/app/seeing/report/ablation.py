"""The preset `electrodes` in numbers and words: avoid axons, or separate ON from OFF cells?"""

from collections.abc import Iterator
from dataclasses import dataclass

from photopsia.anatomy import topography
from photopsia.app.design import CONSTANTS, Design, Value
from photopsia.app.seeing.report import labels
from photopsia.app.studies.outcomes import HEALTHY, Findings
from photopsia.app.studies.presets import ABLATIONS
from photopsia.common.report.wording import Answer, number
from photopsia.evaluation.intervals import Estimate

NO_AXONS, SEPARABLE = ABLATIONS
CONDITIONS = {"real": {}, **ABLATIONS, "both": {**ABLATIONS[NO_AXONS], **ABLATIONS[SEPARABLE]}}


@dataclass(frozen=True)
class Variation:
    """R² under each ablation, with one constant changed."""

    constant: str
    value: Value
    scores: dict[str, Estimate]

    @property
    def lead(self) -> Estimate:
        """How far separating is ahead."""
        return self.scores[SEPARABLE] - self.scores[NO_AXONS]


class Ablation:
    """Reads the preset's findings. `rows` are the real array at each place, encoder and brain."""

    def __init__(self, findings: Findings, decoder: str) -> None:
        self._findings, self._decoder = findings, decoder
        main, *self._varied = findings.study.sweeps
        self.rows = [
            d for d in main.designs if d.settings["axons"] and d.settings["polarity"] == "mixed"
        ]
        self.places = [
            d
            for d in self.rows
            if d.settings["strategy"] == "optimised" and d.observer.brain == "fixed"
        ]

    def score(self, design: Design, column: str = "test_r2", name: str = "") -> Estimate:
        """Of the lead decoder, or of the baseline with this `name`."""
        return self._findings.designs[design].decoders[name or self._decoder].scores[column]

    def conditions(self, row: Design) -> dict[str, Design]:
        """The real array and its ablations."""
        return {name: row.replace(**changes) for name, changes in CONDITIONS.items()}

    def variations(self) -> list[Variation]:
        """First the constants as assumed, then each one changed."""
        assumed = self.conditions(self.places[-1])
        found = [Variation("", "", {name: self.score(assumed[name]) for name in ABLATIONS})]
        for sweeps in zip(self._varied[::2], self._varied[1::2], strict=True):
            constant = next(key for key in sweeps[0].keys if key in CONSTANTS)
            for designs in zip(*(sweep.designs for sweep in sweeps), strict=True):
                scores = dict(zip(ABLATIONS, map(self.score, designs), strict=True))
                found.append(Variation(constant, designs[0].settings[constant], scores))
        return found

    def answers(self) -> Iterator[Answer]:
        """The verdict first."""
        variations = self.variations()
        yield Answer("Answer", self._verdict(variations[0].lead))
        for place in self.places:
            r2 = {name: _share(self.score(d)) for name, d in self.conditions(place).items()}
            yield Answer(
                _place_name(place),
                f"At {labels.describe(place, ['x_deg', 'y_deg'])}, the real array explains "
                f"{r2['real']} of the variance; without axons {r2[NO_AXONS]}; with ON and OFF "
                f"separable {r2[SEPARABLE]}; with both {r2['both']}. Healthy vision explains "
                f"{_share(self.score(place, name=HEALTHY))}, and each window's own mean "
                f"{_share(self.score(place, name='own-mean'))}.",
            )
        real = self.places[0]
        plain, adapted = real.replace(strategy="brightness"), real.replace(brain="adapted")
        yield Answer(
            "Encoder and readout",
            f"{_place_name(real)}, optimised pulses explain {_share(self.score(real))} and the "
            f"best brightness mapping {_share(self.score(plain))}. Once the brain has adapted, "
            f"they explain {_share(self.score(adapted))} and "
            f"{_share(self.score(plain.replace(brain='adapted')))}.",
        )
        ranked = sorted(variations[1:], key=lambda variation: variation.lead.value)
        signs = [_sign(variation.lead) for variation in ranked]
        ends = [
            f"{number(v.lead.value, 2)} ({v.constant} = {labels.value_text(v.value)})"
            for v in (ranked[0], ranked[-1])
        ]
        yield Answer(
            "Assumed constants",
            f"Of {len(ranked)} variations, separating is clearly ahead in {signs.count(1)} and "
            f"clearly behind in {signs.count(-1)}. Its lead in R² runs from {ends[0]} to "
            f"{ends[1]}.",
        )

    def _verdict(self, lead: Estimate) -> str:
        verdicts = ("Neither clearly", "Separating ON from OFF cells", "Avoiding axons")
        low, high = lead.interval or (0, 0)
        spread = f" (95% interval {number(low, 2)} to {number(high, 2)})"
        return (
            f"{verdicts[_sign(lead)]} matters more, for optimised pulses and a fixed brain. "
            f"{_place_name(self.places[-1])}, R² with separable "
            f"cells less R² without axons is {number(lead.value, 2)}"
            f"{spread if lead.interval else ''}."
        )


def _sign(lead: Estimate) -> int:
    """0 unless its interval leaves out zero."""
    low, high = lead.interval or (0, 0)
    return (low > 0) - (high < 0)


def _place_name(design: Design) -> str:
    temporal = topography.as_right_eye(design.centre_deg[0], design.observer.eye) < 0
    return f"{'Off' if design.implant.y_deg else 'On'} the {'raphe' if temporal else 'meridian'}"


def _share(r2: Estimate) -> str:
    return f"{number(100 * r2.value)}%"
