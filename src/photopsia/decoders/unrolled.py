"""The network of `learned`: stages that each consult the eye, then improve the picture.

A stage asks what the linear decoder would give if the present picture were the scene. The
difference from what it did give is all that the cones still have to say. The network never sees a
cone, so one set of weights serves every design.

It is written once for two array libraries: NumPy runs it, and JAX trains it.
"""

from collections.abc import Callable, Mapping
from typing import Any

from photopsia.decoders.convolution import convolve

Array = Any
Weights = Mapping[str, Array]

HINTS = 3
"""Planes that describe the eye to the network."""

_TOE = 0.05
# Keeps absorptions that no scene explains, such as a silenced cone's, from running away.
_RANGE = (-0.5, 1.5)
_MISMATCH_GAIN, _TRUST_GAIN = 8, 8
# The first hint is log(1 + 16 × noise), so this counts a mismatch in threes of deviations.
_DEVIATIONS, _LEAST_NOISE = 3 / 16, 0.02


def shapes(stages: int, channels: int) -> dict[str, tuple[int, ...]]:
    """Each weight's shape. Planes are folded to half their size, so each counts as four."""
    return {
        "enter": (3, 3, 4 * (2 + HINTS), channels),
        "enter_bias": (channels,),
        "first": (stages, 3, 3, channels + 4 * 4, channels),
        "first_bias": (stages, channels),
        "second": (stages, 3, 3, channels, channels),
        "leave": (stages, channels, 4 * 2),
    }


def restore(
    weights: Weights,
    linear: Array,
    hints: Array,
    as_decoded: Callable[[Array], Array],
    convolve: Callable[[Array, Array], Array] = convolve,
    both_ways_up: bool = True,
) -> Array:
    """Linear light (batch, rows, columns) from the linear decoder's, and `HINTS` for each sample.

    `as_decoded` takes scenes to the linear decoder's output for them, without noise. With
    `both_ways_up`, each stage also sees the picture upside down, and takes the mean of its two
    answers. Their errors partly cancel.
    """
    xp, shape = linear.__array_namespace__(), linear.shape[1:]

    def shown(planes: Array) -> Array:
        return _folded(xp.concat([planes, planes[:, ::-1, ::-1]]) if both_ways_up else planes)

    def answer(blocks: Array) -> Array:
        planes, count = _unfolded(blocks, shape), len(linear)
        return (planes[:count] + planes[count:, ::-1, ::-1]) / 2 if both_ways_up else planes

    tone = xp.clip(_tone(linear), *_RANGE)
    given = xp.concat([xp.stack([2 * tone - 1, 2 * linear - 0.5], axis=-1), hints], axis=-1)
    memory = convolve(shown(given), weights["enter"]) + weights["enter_bias"]
    noise = _DEVIATIONS * xp.expm1(hints[..., 0]) + _LEAST_NOISE
    for stage in range(len(weights["first"])):
        light = _light(tone)
        mismatch = linear - as_decoded(light)
        wanted = _tone(light + mismatch) - tone
        surprise = mismatch / (noise * (abs(tone) + _TOE))
        news = [_MISMATCH_GAIN * mismatch, _MISMATCH_GAIN * wanted, surprise, 2 * tone - 1]
        known = xp.concat([memory, shown(xp.tanh(xp.stack(news, axis=-1)))], axis=-1)
        hidden = convolve(known, weights["first"][stage])
        # NumPy adds in place, and JAX makes a new array.
        hidden += weights["first_bias"][stage]
        memory += convolve(xp.maximum(hidden, 0), weights["second"][stage])
        # A stage draws a change of its own, and says how far to follow the cones at each sample.
        leaving = memory @ weights["leave"][stage]
        drawn, trust = answer(leaving[..., :4]), answer(leaving[..., 4:])
        tone = xp.clip(tone + drawn + _TRUST_GAIN * trust * wanted, *_RANGE)
    return _light(tone)


def _tone(light: Array) -> Array:
    """Nearly the square root of light, in which photon noise is even. It is odd and smooth."""
    return (1 + 2 * _TOE) * light / (_TOE + (_TOE**2 + (1 + 2 * _TOE) * abs(light)) ** 0.5)


def _light(tone: Array) -> Array:
    return tone * (abs(tone) + 2 * _TOE) / (1 + 2 * _TOE)


def _folded(planes: Array) -> Array:
    """Each 2 × 2 block as one place with four times the channels, which quarters the work."""
    odd = [(0, side % 2) for side in planes.shape[1:3]]
    even = planes.__array_namespace__().pad(planes, ((0, 0), *odd, (0, 0)), mode="edge")
    batch, rows, columns = len(even), even.shape[1] // 2, even.shape[2] // 2
    return (
        even.reshape(batch, rows, 2, columns, -1).swapaxes(2, 3).reshape(batch, rows, columns, -1)
    )


def _unfolded(blocks: Array, shape: tuple[int, int]) -> Array:
    batch, rows, columns = blocks.shape[:3]
    planes = blocks.reshape(batch, rows, columns, 2, 2).swapaxes(2, 3)
    return planes.reshape(batch, 2 * rows, 2 * columns)[:, : shape[0], : shape[1]]
