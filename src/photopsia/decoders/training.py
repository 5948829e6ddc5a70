"""The networks' layers and their training, in JAX. Nothing else in the package imports it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen
from flax.traverse_util import flatten_dict, unflatten_dict

from photopsia.common.arrays import Floats, Grey

# A network's output is in this many grey levels, which is about their deviation in photographs.
_LEVELS = 64
_MEAN_OUTPUT = 1.75
_PATIENCE_SHARE = 0.4
_PREDICTED_AT_ONCE = 32


def _normalised(values: jax.Array, training: bool, offset: float = 0) -> jax.Array:
    """Batch normalisation, then rectification: what follows every layer of both networks."""
    start = linen.initializers.constant(offset)
    return linen.relu(linen.BatchNorm(not training, momentum=0.95, bias_init=start)(values))


class Dense(linen.Module):
    """(batch, cones) to (batch, rows, columns)."""

    shape: tuple[int, int]

    @linen.compact
    def __call__(self, cones: jax.Array, training: bool) -> jax.Array:
        # Random first weights would never be unlearned where the examples are too few to reach.
        start = linen.initializers.constant(1 / cones.shape[1] ** 0.5)
        pixels = linen.Dense(math.prod(self.shape), use_bias=False, kernel_init=start)(cones)
        return _normalised(pixels, training, _MEAN_OUTPUT).reshape(-1, *self.shape)


class Convolutional(linen.Module):
    """(batch, rows, columns) to the same.

    Image Reconstruction from Cone Absorptions ends it with 20% dropout. On the output that only
    teaches the network to be a fifth too dark, so it is left out.
    """

    @linen.compact
    def __call__(self, grid: jax.Array, training: bool) -> jax.Array:
        planes = grid[..., None]
        for channels, offset in ((8, 0.5), (16, 0.5), (32, 0.5), (1, _MEAN_OUTPUT)):
            planes = linen.Conv(channels, (5, 5), use_bias=False)(planes)
            planes = _normalised(planes, training, offset)
        return planes[..., 0]


@dataclass(frozen=True)
class Recipe:
    """Layers, with AdamW's batch, peak rate and weight decay."""

    layers: linen.Module
    batch: int
    rate: float
    decay: float


def train(
    recipe: Recipe,
    inputs: Floats,
    targets: Grey,
    held_out: np.ndarray,
    epochs: int,
    random: np.random.Generator,
    advance: Callable[[], object],
) -> tuple[dict[str, Floats], tuple[float, ...]]:
    """The weights of the epoch that did best on the `held_out` rows, and each epoch's MSE there."""
    rows = np.flatnonzero(~held_out)
    batch = min(recipe.batch, len(rows))
    batches = len(rows) // batch
    steps = batches * epochs
    rate = optax.warmup_cosine_decay_schedule(0, recipe.rate, steps // 20, steps + 1)
    kernels = partial(jax.tree.map, lambda array: array.ndim > 1)
    optimiser = optax.adamw(rate, weight_decay=recipe.decay, mask=kernels)
    key = jax.random.key(random.integers(2**31))
    variables = jax.jit(partial(recipe.layers.init, training=False))(key, inputs[:1])
    state = optimiser.init(variables["params"])

    def loss(params: Any, statistics: Any, given: Any, levels: Any) -> tuple[jax.Array, Any]:
        whole = {"params": params, "batch_stats": statistics}
        output, changed = recipe.layers.apply(whole, given, True, mutable="batch_stats")
        return jnp.square(output - levels / _LEVELS).mean(), changed

    @partial(jax.jit, donate_argnums=(0, 1))
    def step(variables: Any, state: Any, given: Any, levels: Any) -> tuple[Any, Any]:
        params = variables["params"]
        slope, changed = jax.grad(loss, has_aux=True)(
            params, variables["batch_stats"], given, levels
        )
        change, state = optimiser.update(slope, state, params)
        return {"params": optax.apply_updates(params, change), **changed}, state

    history: list[float] = []
    while len(history) < epochs:
        for some in random.permutation(rows)[: batches * batch].reshape(batches, batch):
            variables, state = step(variables, state, inputs[some], targets[some])
        weights = {
            name: np.array(array) for name, array in flatten_dict(variables, sep="/").items()
        }
        guesses = predict(recipe, weights, inputs[held_out]).clip(0, 255)
        history.append(float(np.square(guesses - targets[held_out]).mean()))
        advance()
        since_best = len(history) - 1 - int(np.argmin(history))
        if since_best == 0:
            best = weights
        elif since_best > _PATIENCE_SHARE * epochs:
            break
    return best, tuple(history)


def predict(recipe: Recipe, weights: Mapping[str, Floats], inputs: Floats) -> Floats:
    """Unclipped grey levels."""
    variables = jax.device_put(unflatten_dict(dict(weights), sep="/"))
    # Whole batches only, so that it compiles once.
    count = len(inputs)
    at_once = min(_PREDICTED_AT_ONCE, 1 << (count - 1).bit_length())
    rows = np.arange(-(-count // at_once) * at_once).reshape(-1, at_once) % count
    outputs = [_applied(recipe.layers, variables, inputs[some]) for some in rows]
    return _LEVELS * np.concatenate(outputs)[:count]


@partial(jax.jit, static_argnums=0)
def _applied(layers: linen.Module, variables: Any, inputs: Floats) -> Any:
    return layers.apply(variables, inputs, False)
