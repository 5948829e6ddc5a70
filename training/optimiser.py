"""Muon (Jordan et al. 2024) for the stages' kernels, and Adam for the other weights."""

import jax
import jax.numpy as jnp
import optax

_KERNELS = ("first", "second")
# These move a whole picture at once, so full steps would make it swing.
_SHARES_OF_RATE = {"enter": 0.5, "enter_bias": 0.3, "first_bias": 0.5, "leave": 0.03}
_DECAY = 0.05
# An orthogonal step is scaled to this rms, which is about that of Adam's.
_STEP_RMS = 0.2
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def directions():
    """It gives the change to subtract, for a learning rate of 1."""
    muon = optax.chain(
        optax.trace(0.95, nesterov=True),
        optax.stateless(lambda slopes, _: jax.tree.map(_orthogonal, slopes)),
        optax.add_decayed_weights(_DECAY),
    )
    kinds = dict.fromkeys(_KERNELS, muon) | {
        name: optax.chain(optax.scale_by_adam(b2=0.99), optax.scale(share))
        for name, share in _SHARES_OF_RATE.items()
    }
    return optax.chain(
        optax.zero_nans(),
        optax.clip_by_global_norm(10),
        optax.partition(kinds, {name: name for name in kinds}),
    )


def _orthogonal(kernels):
    """Each stage's matrix with its singular values brought near 1."""
    tall = kernels.reshape(len(kernels), -1, kernels.shape[-1])
    tall /= jnp.linalg.norm(tall, axis=(1, 2), keepdims=True) + 1e-20
    first, third, fifth = _NEWTON_SCHULZ
    for _ in range(5):
        square = tall.mT @ tall
        tall = first * tall + tall @ (third * square + fifth * square @ square)
    return (_STEP_RMS * tall.shape[1] ** 0.5 * tall).reshape(kernels.shape)
