"""Random bits. The specification leaves them open, so they are those of XLA's CPU compiler."""

import math

import compute_api as ca
from compute_api import dtypes
from compute_bridges.stablehlo.op import InexpressibleError, Op, Rule, Values

_ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)
_KEY_PARITY = 0x1BD11BDA


def _bit_generator(op: Op, state: ca.Value) -> Values:
    f, wanted = op.f, op.shapes[1]
    words = f.reshape(f.bitcast(state, dtype=dtypes.uint32), dims=-1)
    if words.dims[0] not in (4, 6) or wanted.dtype not in dtypes.REAL:
        raise InexpressibleError(f"of {wanted.dtype}, from a state of {state.shape}")
    generate = _threefry if op.choice("rng_algorithm") == "THREE_FRY" else _philox
    words, bits = generate(f, words, wanted.with_dtype(dtypes.unsigned_like(wanted.dtype)))
    words = f.reshape(words, dims=(*state.dims, 2) if state.dtype.itemsize == 8 else state.dims)
    return f.bitcast(words, dtype=state.dtype), f.bitcast(bits, dtype=wanted.dtype)


def _philox(f: ca.Function, words: ca.Value, shape: ca.Shape) -> Values:
    """A state with no top half for the counter has the key in its place."""
    state, bits = f.rng_bit_generator(f.concatenate(words, words[:2], axis=0)[:6], shape=shape)
    return state[: words.dims[0]], bits


def _threefry(f: ca.Function, words: ca.Value, shape: ca.Shape) -> Values:
    """Each count gives two words. For 32 bits or fewer, they are neighbours along one axis."""
    dims = shape.dims or (1,)
    axis = next((i for i, size in enumerate(dims) if size % 2 == 0), dims.index(max(dims)))
    halved = (*dims[:axis], -(-dims[axis] // 2), 1, *dims[axis + 1 :])
    counted = dims if shape.dtype == dtypes.uint64 else halved
    start = f.bitcast(words[2:4], dtype=dtypes.uint64)
    counts = start + f.iota(shape=ca.Shape(dtypes.uint64, [math.prod(counted)]))
    pairs = f.bitcast(f.reshape(counts, dims=counted), dtype=dtypes.uint32)
    low, high = _threefry_rounds(f, words[0], words[1], pairs[..., 0], pairs[..., 1])
    if shape.dtype == dtypes.uint64:
        bits = f.bitcast(f.concatenate(low[..., None], high[..., None], axis=-1), dtype=shape.dtype)
    else:
        bits = f.collapse(f.concatenate(low, high, axis=axis + 1), axes=(axis, axis + 1))
        bits = f.convert(f.slice_in_dim(bits, stop=dims[axis], axis=axis), dtype=shape.dtype)
    following = f.bitcast(start + math.prod(counted), dtype=dtypes.uint32)
    return f.concatenate(words[:2], following, words[4:], axis=0), f.reshape(bits, dims=shape.dims)


def _threefry_rounds(
    f: ca.Function, first: ca.Value, second: ca.Value, x: ca.Value, y: ca.Value
) -> Values:
    keys = [first, second, first ^ second ^ _KEY_PARITY]
    x, y = x + first, y + second
    for group in range(1, 6):
        for turn in _ROTATIONS[4:] if group % 2 == 0 else _ROTATIONS[:4]:
            x = x + y
            y = x ^ ((y << turn) | (y >> (32 - turn)))
        x, y = x + keys[group % 3], y + keys[(group + 1) % 3] + group
    return x, y


RULES: dict[str, Rule] = {"stablehlo.rng_bit_generator": _bit_generator}
