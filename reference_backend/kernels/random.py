"""Random numbers by Philox 4x32-10."""

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.random import KEY_STEPS, MULTIPLIERS, ROUNDS, block_count, word_dtype
from reference_backend.precision import narrow

Draw = tuple[HostArray, HostArray]

_WORD = 2**32 - 1


def rng_bit_generator(state: HostArray, *, shape: ca.Shape) -> Draw:
    # One counter more than there are blocks: the last is that of the next state.
    carry, counters = np.arange(block_count(shape) + 1, dtype=np.uint64), []
    for word in state[2:]:
        total = carry + word
        counters.append(total & _WORD)
        carry = total >> 32
    following = np.array([*state[:2], *[words[-1] for words in counters]], np.uint32)

    a, b, c, d = (words[:-1] for words in counters)
    for done in range(ROUNDS):
        key = [(int(state[i]) + done * KEY_STEPS[i]) & _WORD for i in range(2)]
        first, second = a * MULTIPLIERS[0], c * MULTIPLIERS[1]
        a, b, c, d = (
            (second >> 32) ^ b ^ key[0],
            second & _WORD,
            (first >> 32) ^ d ^ key[1],
            first & _WORD,
        )
    elements = [a | b << 32, c | d << 32] if shape.dtype.itemsize == 8 else [a, b, c, d]
    bits = np.stack(elements, axis=1).reshape(-1)[: shape.size]
    return following, bits.astype(shape.dtype).reshape(shape.dims)


def rng_uniform(state: HostArray, *, shape: ca.Shape, first: int, count: int, step: float) -> Draw:
    word, pieces = word_dtype(shape.dtype), 2 if shape.dtype in dtypes.INTEGER else 1
    state, bits = rng_bit_generator(state, shape=ca.Shape(word, (shape.size, pieces)))
    width = dtypes.bit_width(word)
    # Python's integers take over where the products outgrow 64 bits.
    exact = bits.astype(np.int64 if width * pieces == 32 else object)
    numerator = exact[:, 0] if pieces == 1 else exact[:, 0] + (exact[:, 1] << width)
    multiples = first + (numerator * count >> width * pieces)
    values = multiples if shape.dtype in dtypes.INTEGER else multiples.astype(np.float64) * step
    return state, narrow(values, shape.dtype).reshape(shape.dims)


def rng_normal(state: HostArray, *, shape: ca.Shape) -> Draw:
    word = word_dtype(shape.dtype)
    digits = ml_dtypes.finfo(dtypes.accumulator(shape.dtype)).nmant + 1
    state, bits = rng_bit_generator(state, shape=ca.Shape(word, ((shape.size + 1) // 2, 2)))
    u, v = ((bits.T >> (dtypes.bit_width(word) - digits)) | 1) / 2**digits
    points = np.sqrt(-2 * np.log(u)) * np.exp(2j * np.pi * (v - 0.5))
    return state, narrow(points.view(np.float64)[: shape.size], shape.dtype).reshape(shape.dims)


KERNELS = {
    "rng_bit_generator": rng_bit_generator,
    "rng_normal": rng_normal,
    "rng_uniform": rng_uniform,
}
