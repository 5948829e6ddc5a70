"""Gradient descent on the network of `learned`."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from photopsia import to_light
from photopsia.core.window import centred
from photopsia.decoders import unrolled
from training.eyes import SIDE
from training.scenes import frames

STAGES, CHANNELS = 8, 48
_EYES_A_STEP, _FRAMES_AN_EYE = 2, 4
_PEAK_RATE = 1e-3


def first_weights(random, stages=STAGES, channels=CHANNELS):
    scales = {"enter": 1.0, "first": 1.4, "second": 0.3, "leave": 0.005}
    return {
        name: scales.get(name, 0) * random.normal(size=shape) / np.sqrt(_fan_in(name, shape))
        for name, shape in unrolled.shapes(stages, channels).items()
    }


def _fan_in(name, shape):
    return np.prod(shape[-4:-1]) if len(shape) >= 4 else shape[-2] if name == "leave" else 1


def _convolve(planes, kernel):
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(planes, kernel, (1, 1), "SAME", dimension_numbers=layout)


def _levels(light):
    """sRGB, continued beyond black and white so that the gradient never vanishes."""
    curved = 1.055 * jnp.maximum(light, 0.0031308) ** (1 / 2.4) - 0.055
    return 255 * jnp.where(
        light > 0.0031308, curved, 12.92 * light / (1 + 200 * jnp.maximum(-light, 0))
    )


def restored(weights, eyes, linear, hints):
    """The network in JAX. The rows are shared equally among `eyes`: (matrix, offset) pairs."""

    def as_decoded(scenes):
        rows = scenes.reshape(len(eyes), -1, SIDE**2)
        parts = [some @ matrix + offset for some, (matrix, offset) in zip(rows, eyes, strict=True)]
        return jnp.concat(parts).reshape(scenes.shape)

    return unrolled.restore(weights, linear, hints, as_decoded, _convolve)


def loss(weights, eyes, linear, hints, targets):
    levels = _levels(restored(weights, eyes, linear, hints))
    # Beyond black or white is no error where the target is black or white.
    levels = jnp.clip(
        levels, jnp.where(targets > 0, -jnp.inf, 0), jnp.where(targets < 255, jnp.inf, 255)
    )
    errors = jnp.square(levels - targets).mean(axis=(1, 2))
    # The root lets easy eyes and smooth scenes count beside hard ones.
    return jnp.sqrt(errors + 10).mean()


def train(weights, eyes, scenes, steps, random, rate=_PEAK_RATE):
    """Yields the weights and the loss after each step."""
    schedule = optax.warmup_cosine_decay_schedule(0, rate, steps // 50, steps)
    optimiser = optax.chain(optax.clip_by_global_norm(10), optax.adam(schedule, b2=0.99))
    weights = jax.tree.map(lambda array: jnp.asarray(array, jnp.float32), weights)
    state = optimiser.init(weights)
    operators = [(jnp.asarray(eye.matrix), jnp.asarray(eye.offset)) for eye in eyes]

    @jax.jit
    def step(weights, state, *batch):
        error, slope = jax.value_and_grad(loss)(weights, *batch)
        change, state = optimiser.update(slope, state, weights)
        return optax.apply_updates(weights, change), state, error

    for number in range(steps):
        chosen = random.integers(len(eyes), size=_EYES_A_STEP)
        drawn = [examples(eyes[at], scenes, number, random) for at in chosen]
        batch = map(np.concatenate, zip(*drawn, strict=True))
        weights, state, error = step(weights, state, [operators[at] for at in chosen], *batch)
        yield weights, error


def examples(trained, scenes, step, random):
    eye, summary = trained.eye, trained.summary
    shown = frames(scenes, eye.viewing.frame_px, _FRAMES_AN_EYE, random)
    linear = summary.linear(eye.absorb(to_light(shown), draw=step * _FRAMES_AN_EYE))
    hints = np.broadcast_to(summary.hints, (*linear.shape, unrolled.HINTS))
    return linear, hints, centred(shown, SIDE).astype(np.float32)
