"""Scenes through a `TrainingEye`, in JAX, so that a GPU need not wait for its examples."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from photopsia import to_light
from training.eyes import FRAME, MARGIN, SIDE

_FEW_PHOTONS, _MOST_OF_FEW = 10, 30
_exact = partial(jnp.einsum, precision="highest")


class Examples(NamedTuple):
    """Some pictures behind one eye. `as_decoded` is affine, so a matrix and an offset give it."""

    linear: jax.Array
    targets: jax.Array
    hints: jax.Array
    matrix: jax.Array
    offset: jax.Array


@partial(jax.jit, static_argnames="count")
def frames(scenes, key, count):
    """Squares cut from scenes, flipped, and with their tones changed. A few are flat."""

    def one(key):
        pick, place, chance, change = jax.random.split(key, 4)
        scene = scenes[jax.random.randint(pick, (), 0, len(scenes))]
        corner = jax.random.randint(place, (2,), 0, len(scene) - FRAME + 1)
        frame = jax.lax.dynamic_slice(scene, corner, (FRAME, FRAME)) / 255
        odds, (gamma, gain, shift) = jax.random.uniform(chance, 5), jax.random.normal(change, 3)
        frame = jnp.where(odds[0] < 0.5, frame.T, frame)
        frame = jnp.where(odds[1] < 0.5, frame[::-1], frame)
        frame = jnp.where(odds[2] < 0.5, frame[:, ::-1], frame)
        frame = jnp.where(odds[3] < 0.1, 1 - frame, frame).clip(0, 1) ** jnp.exp(0.25 * gamma)
        gain = jnp.exp(0.05 + 0.22 * gain) * (odds[4] > 0.015)
        return frame.mean() + 0.08 * shift + gain * (frame - frame.mean())

    levels = 255 * jax.vmap(one)(jax.random.split(key, count)).clip(0, 1)
    return jnp.rint(levels).astype(jnp.uint8)


@jax.jit
def decoded(eye, shown, key):
    """The linear decoder's output for frames of sRGB levels, with the eye's noise."""
    light = jnp.asarray(to_light(np.arange(256, dtype=np.uint8)), jnp.float32)[shown]
    responses = _exact("bij,cij->bc", light, _weights(eye, eye.on_frame))
    photons, steady = jax.random.split(key)
    counts = poisson(photons, eye.scale * jnp.maximum(responses, 0))
    responses = jnp.where(eye.has_photon_noise, counts / eye.scale, responses)
    responses += eye.steady_noise * jax.random.normal(steady, responses.shape)
    linear = eye.in_the_dark + _exact("bc,cp->bp", responses, eye.decoder)
    return linear.reshape(-1, SIDE, SIDE)


@jax.jit
def matrix_of(eye):
    weights = _weights(eye, eye.on_window).reshape(-1, SIDE**2)
    return _exact("cs,cp->sp", weights, eye.decoder)


def examples(eye, matrix, shown, key):
    targets = shown[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
    return Examples(decoded(eye, shown, key), targets, eye.hints, matrix, eye.in_the_dark)


def poisson(key, mean):
    """Without the loops of JAX's own. Many photons follow a normal curve with Poisson's skew."""
    normal = jax.random.normal(key, mean.shape)
    many = jnp.rint(mean + jnp.sqrt(mean) * normal + (normal**2 - 1) / 6).clip(0)
    left, chance, few = jax.scipy.special.ndtr(normal), jnp.exp(-mean), 0
    for count in range(1, _MOST_OF_FEW):
        left -= chance
        few += (left > 0) & (chance > 1e-7)
        chance *= mean / count
    return jnp.where(mean < _FEW_PHOTONS, few, many)


def _weights(eye, table):
    """(cells, rows, columns)."""
    before, past = eye.places.astype(int), (eye.places % 1)[..., None, None]
    down, across = (1 - past) * table[before] + past * table[before + 1]
    return _exact("cgi,cgj->cij", eye.blur[..., None] * down, across)
