"""Random bits. The distributions take their default bodies, on top of these."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

import compute_api as ca
from compute_api.ops.random import KEY_STEPS, MULTIPLIERS, ROUNDS, block_count


def rng_bit_generator(state: Array, *, shape: ca.Shape) -> tuple[Array, Array]:
    # XLA's own Philox uses the key again as the top half of the counter. Unlike the default body,
    # this one has 64-bit products, and no loop to stop the rounds from fusing.
    blocks = block_count(shape)
    a, b, c, d = _counter_plus(state, lax.iota(np.uint32, blocks))
    for done in range(ROUNDS):
        key = [state[i] + np.uint32(done * KEY_STEPS[i] % 2**32) for i in range(2)]
        first, second = _product(a, MULTIPLIERS[0]), _product(c, MULTIPLIERS[1])
        a, b, c, d = second[0] ^ b ^ key[0], second[1], first[0] ^ d ^ key[1], first[1]
    words = jnp.stack([a, b, c, d], axis=1)
    if shape.dtype.itemsize == 8:
        words = lax.bitcast_convert_type(words.reshape(2 * blocks, 2), np.uint64)
    bits = words.reshape(-1)[: shape.size].astype(shape.dtype).reshape(shape.dims)
    following = _counter_plus(state, jnp.full(1, blocks, np.uint32))
    return jnp.concatenate([state[:2], *following]), bits


def _counter_plus(state: Array, amount: Array) -> list[Array]:
    words = []
    for position in range(2, 6):
        words.append(state[position] + amount)
        amount = (words[-1] < amount).astype(np.uint32)
    return words


def _product(x: Array, factor: int) -> tuple[Array, Array]:
    """The high and the low word."""
    whole = x.astype(np.uint64) * np.uint64(factor)
    return (whole >> np.uint64(32)).astype(np.uint32), whole.astype(np.uint32)


KERNELS = {"rng_bit_generator": rng_bit_generator}
