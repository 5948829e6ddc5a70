"""Findings and numbers in words."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Answer:
    """One finding."""

    topic: str
    text: str

    def __str__(self) -> str:
        return f"{self.topic}: {self.text}"


def number(value: float, digits: int = 0) -> str:
    """A score. One that is undefined, as R² is for flat pictures, is a dash."""
    if math.isnan(value):
        return "–"
    return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")


def figures(value: float) -> str:
    """A number to three significant figures."""
    rounded = float(f"{value:.3g}")
    return number(rounded, int(np.clip(2 - np.floor(np.log10(abs(rounded) or 1)), 0, 12)))


def counted(count: int, noun: str) -> str:
    """As in "1 trial" and "1,000 trials"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
