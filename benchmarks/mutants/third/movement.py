"""Moving data, counting and random numbers."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import c64, f32, full, i32, ramp, u32
from benchmarks.mutants.faults import (
    LARGE,
    Function,
    floats,
    having,
    only,
    plus_zero,
    ragged_end,
    when,
)
from benchmarks.mutants.mutant import (
    Mutant,
    constants,
    large,
    one_dtype,
    operand,
    precision,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.random import block_count
from reference_backend.kernels.complexes import join
from reference_backend.kernels.random import rng_bit_generator


def _whole_vectors(right: Function, x: HostArray, indices: HostArray, **a: Any) -> Any:
    y, axis = right(x, indices, **a), a["offset_axes"][-1]
    return np.where(ragged_end(y, axis, 8) & (y.shape[axis] > 128), np.zeros_like(y), y)


def _by_parts(right: Function, x: HostArray, indices: HostArray, new: HostArray, **a: Any) -> Any:
    return join(right(x.real, indices, new.real, **a), right(x.imag, indices, new.imag, **a))


def _low_word_only(right: Function, state: HostArray, *, shape: ca.Shape) -> Any:
    following, bits = right(state, shape=shape)
    room = 2**32 - int(state[2])
    if room >= block_count(shape):
        return following, bits
    _, wrapped = right(state * u32(1, 1, 0, 1, 1, 1), shape=shape)
    good = room * (2 if shape.dtype.itemsize == 8 else 4)
    return following, np.append(bits.ravel()[:good], wrapped.ravel()[:-good]).reshape(shape.dims)


def _coarse_radius(right: Function, state: HostArray, *, shape: ca.Shape) -> Any:
    following, z = right(state, shape=shape)
    _, words = rng_bit_generator(state, shape=ca.Shape("uint32", (shape.size + 1,)))
    u = ((words[: shape.size : 2] >> 8) | 1) / 2**24
    coarse = (np.floor(u * 2**16) + 0.5) / 2**16
    ratio = np.sqrt(np.log(coarse) / np.log(u)).repeat(2)[: shape.size]
    return following, (z * ratio.reshape(shape.dims)).astype(z.dtype)


def _zeros_as_padding(right: Function, *parts: HostArray, **a: Any) -> Any:
    return right(*parts[:-1], parts[-1] if parts[-1].any() else plus_zero(parts[-1]), **a)


def _cut_to_fit(right: Function, x: HostArray, update: HostArray, *starts: HostArray) -> Any:
    firsts = [min(max(int(s), 0), n - 1) for s, n in zip(starts, x.shape, strict=True)]
    fitting = update[tuple(slice(n - s) for s, n in zip(firsts, x.shape, strict=True))]
    return right(x, fitting, *map(np.asarray, firsts))


_ROWS: dict[str, Any] = {"collapsed_axes": (0,), "indexed_axes": (0,)}

MUTANTS: list[Mutant] = [
    precision(
        "rng_normal",
        "the radius of float32 has only 16 random bits",
        when(lambda state, shape: shape.dtype == dtypes.float32 and shape.size, _coarse_radius),
        ca.rng_state(1),
        shape=ca.Shape("float32", (256,)),
    ),
    large(
        "gather",
        "wide rows are copied in whole vectors only",
        when(lambda x, i, offset_axes, **a: offset_axes, _whole_vectors),
        ramp(2, 131),
        i32([1]),
        offset_axes=(1,),
        slice_sizes=(1, 131),
        **_ROWS,
    ),
    large(
        "rng_bit_generator",
        "a large draw counts its blocks without carry",
        when(lambda state, shape: shape.size >= LARGE, _low_word_only),
        u32(0, 0, 2**32 - 2, 0, 0, 0),
        shape=ca.Shape("uint32", (LARGE,)),
    ),
    one_dtype(
        "scatter",
        "complex64 multiplies part by part",
        only("complex64", having(_by_parts, mode="mul")),
        c64(1 + 2j),
        i32([0]),
        c64(3 + 4j),
        offset_axes=(),
        mode="mul",
        **_ROWS,
    ),
    one_dtype(
        "iota",
        "int8 saturates",
        when(
            lambda shape, axis: shape.dtype == dtypes.int8,
            lambda right, shape, axis: np.minimum(
                right(shape=ca.Shape("int64", shape.dims), axis=axis), 127
            ).astype(shape.dtype),
        ),
        shape=ca.Shape("int8", (130,)),
        axis=0,
    ),
    constants(
        "concatenate",
        "a known last part that equals 0 becomes padding",
        floats(_zeros_as_padding),
        f32(1),
        f32(-0.0),
        trigger=operand(-1),
    ),
    constants(
        "dynamic_update_slice",
        "known starts are clamped to the array, and the update is cut to fit",
        when(lambda x, update, *starts: update.size, _cut_to_fit),
        ramp(3),
        f32(8, 9),
        full(2, dtype="int32"),
        trigger=lambda known: all(known[2:]),
    ),
]
