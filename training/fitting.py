"""Gradient descent on the network of `learned`."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np

from photopsia.decoders import unrolled
from training import optimiser
from training.examples import examples, frames, matrix_of
from training.eyes import SIDE

STAGES, CHANNELS = 10, 64
EYES_A_STEP, FRAMES_AN_EYE = 2, 8
_STEPS_IN_STOCK = 16
_PEAK_RATE, _WARM_UP_STEPS = 8e-4, 200
_SSIM_WEIGHT = 1.0


def first_weights(random, stages=STAGES, channels=CHANNELS):
    scales = {"enter": 1.0, "first": 1.4, "second": 0.3, "leave": 0.005}
    return {
        name: scales.get(name, 0) * random.normal(size=shape) / np.sqrt(_fan_in(name, shape))
        for name, shape in unrolled.shapes(stages, channels).items()
    }


def _fan_in(name, shape):
    return np.prod(shape[-4:-1]) if len(shape) >= 4 else shape[-2] if name == "leave" else 1


def _convolve(planes, kernel):
    # Half precision is several times as fast on a GPU, and slower elsewhere.
    kind = jnp.bfloat16 if jax.default_backend() == "gpu" else jnp.float32
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(
        planes.astype(kind), kernel.astype(kind), (1, 1), "SAME", dimension_numbers=layout
    ).astype(jnp.float32)


def _levels(light):
    """sRGB, continued beyond black and white so that the gradient never vanishes."""
    curved = 1.055 * jnp.maximum(light, 0.0031308) ** (1 / 2.4) - 0.055
    return 255 * jnp.where(
        light > 0.0031308, curved, 12.92 * light / (1 + 200 * jnp.maximum(-light, 0))
    )


def restored(weights, batch):
    """The network in JAX. Each array of these `Examples` has a first axis of eyes."""

    def as_decoded(scenes):
        rows = scenes.reshape(len(batch.matrix), -1, SIDE**2)
        return (rows @ batch.matrix + batch.offset[:, None]).reshape(scenes.shape)

    hints = jnp.repeat(batch.hints, batch.linear.shape[1], axis=0)
    linear = batch.linear.reshape(-1, SIDE, SIDE)
    light = unrolled.restore(weights, linear, hints, as_decoded, _convolve, both_ways_up=False)
    return light.reshape(batch.linear.shape)


def scores(weights, batch):
    """Each eye's MSE and SSIM."""
    levels, targets = _levels(restored(weights, batch)), batch.targets.astype(jnp.float32)
    # Beyond black or white is no error where the target is black or white.
    levels = jnp.clip(
        levels, jnp.where(targets > 0, -jnp.inf, 0), jnp.where(targets < 255, jnp.inf, 255)
    )
    maps = jnp.square(levels - targets), ssim(levels, targets)
    return tuple(values.mean(axis=(1, 2, 3)) for values in maps)


def ssim(ours, theirs):
    """At each place, as `photopsia.score` has it."""
    lags = np.arange(SIDE) - np.arange(5, SIDE - 5)[:, None]
    window = np.exp(-0.5 * (lags / 1.5) ** 2) * (abs(lags) <= 5)
    window /= window.sum(axis=1, keepdims=True)
    planes = jnp.stack([ours, theirs, ours**2 + theirs**2, (ours - theirs) ** 2])
    x, y, energy, error = jnp.einsum(
        "ai,...ij,bj->...ab", window, planes, window, precision="highest"
    )
    brightness = 1 - (x - y) ** 2 / (x**2 + y**2 + 2.55**2)
    return brightness * (1 - (error - (x - y) ** 2) / (energy - x**2 - y**2 + 7.65**2))


def loss(weights, batch):
    mse, similarity = scores(weights, batch)
    # Logarithms let a share of an easy eye's error count as much as that of a hard one's.
    return (jnp.log(mse + 0.5) + _SSIM_WEIGHT * jnp.log(1.005 - similarity)).mean()


def stacked(some):
    return jax.tree.map(lambda *arrays: jnp.stack(arrays), *some)


def train(weights, eyes, scenes, steps, first_step=0, frames_an_eye=FRAMES_AN_EYE):
    """Yields the weights and the loss after each step from `first_step` on."""
    weights = jax.tree.map(lambda array: jnp.asarray(array, jnp.float32), weights)
    directions = optimiser.directions()
    state = directions.init(weights)

    @jax.jit
    def step(weights, state, rate, stocks, start):
        def part(array):
            return jax.lax.dynamic_slice_in_dim(array, start, frames_an_eye)

        batch = [one._replace(linear=part(one.linear), targets=part(one.targets)) for one in stocks]
        error, slope = jax.value_and_grad(loss)(weights, stacked(batch))
        change, state = directions.update(slope, state, weights)
        return jax.tree.map(lambda old, by: old - rate * by, weights, change), state, error

    batches = _batches(eyes, jnp.asarray(scenes), frames_an_eye, seed=first_step)
    for number, batch in zip(range(first_step, steps), batches, strict=False):
        warmth = min(1, (number - first_step + 1) / min(_WARM_UP_STEPS, steps / 10))
        rate = _PEAK_RATE * warmth * (1 - number / steps)
        weights, state, error = step(weights, state, rate, *batch)
        yield weights, error


def _batches(eyes, scenes, frames_an_eye, seed):
    """Some eyes' stocks of examples, and where in them a step starts. None is used twice."""
    random, matrices = np.random.default_rng(seed), [matrix_of(eye) for eye in eyes]
    count, at_once = _STEPS_IN_STOCK * frames_an_eye, min(EYES_A_STEP, len(eyes))
    while True:
        keys = random.integers(2**32, size=(len(eyes), 2, 2), dtype=np.uint32)
        stocks = [
            examples(eye, matrix, frames(scenes, cutting, count), noise)
            for eye, matrix, (cutting, noise) in zip(eyes, matrices, keys, strict=True)
        ]
        for start in range(0, count, frames_an_eye):
            for chosen in itertools.batched(random.permutation(len(eyes)), at_once):  # noqa: B911
                if len(chosen) == at_once:
                    yield [stocks[at] for at in chosen], start
