"""Sources, random numbers, control flow, barriers and effects."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import (
    c128,
    f32,
    full,
    u32,
)
from benchmarks.mutants.faults import (
    Function,
    after,
    before,
    floats,
    only,
    plus_zero,
    via,
    when,
    without_bits,
)
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    constants,
    edge,
    folded,
    large,
    one_dtype,
    precision,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray


def _repeating(right: Function, state: HostArray, *, shape: ca.Shape) -> Any:
    following, draw = right(state, shape=shape)
    return following, np.resize(draw.reshape(-1)[: 2**14], shape.dims)


def _short_key(right: Function, state: HostArray, **a: Any) -> Any:
    following, bits = right(np.concatenate([state[:1], u32(0), state[2:]]), **a)
    return np.concatenate([state[:2], following[2:]]), bits


def _even_trips(right: Function, *state: HostArray, condition: Function, body: Function) -> Any:
    trips = 0
    while condition(*state)[0]:
        state, trips = body(*state), trips + 1
    return body(*state) if trips > 64 and trips % 2 else state


def _narrow_outfeed() -> Mutant:
    sent: list[HostArray] = []

    def call(f: ca.Function, x: ca.Value) -> ca.Value:
        f.outfeed(x, callback=sent.append)
        return x

    return one_dtype(
        "outfeed",
        "complex128 goes through complex64",
        only("complex128", before(via("complex64"))),
        c128(0.1j),
        call=call,
        check=lambda y: sent.pop().tobytes() == y.tobytes(),
    )


MUTANTS: list[Mutant] = [
    attribute(
        "iota",
        "complex numbers count along the last axis if it is as long",
        when(
            lambda shape, axis: shape.dtype in dtypes.COMPLEX and shape[axis] == shape[-1],
            lambda right, shape, axis: right(shape=shape, axis=shape.rank - 1),
        ),
        shape=ca.Shape("complex64", (2, 2)),
        axis=0,
    ),
    constants(
        "constant",
        "float32 is printed with eight digits",
        when(
            lambda value: value.dtype == np.float32 and value.size,
            after(lambda x: np.where(np.isfinite(x), np.char.mod("%.8g", x).astype(x.dtype), x)),
        ),
        np.arange(1000, 1001, 1 / 61, dtype=np.float32),
        call=lambda f, x: x,
    ),
    large(
        "rng_normal",
        "a draw repeats after 16384 elements",
        when(lambda state, shape: shape.size > 2**14, _repeating),
        ca.rng_state(1),
        shape=ca.Shape("float32", (2**14 + 2,)),
    ),
    folded(
        "rng_bit_generator",
        "folds with a key of one word",
        _short_key,
        u32(1, 2, 0, 0, 0, 0),
        shape=ca.Shape("uint32", (4,)),
    ),
    precision(
        "rng_uniform",
        "float64 has only 32 random bits",
        when(lambda state, shape, **a: shape.dtype == np.float64, after(without_bits(21), 1)),
        ca.rng_state(1),
        shape=ca.Shape("float64", (4,)),
    ),
    large(
        "while_loop",
        "more than 64 trips are unrolled in pairs, with no remainder",
        _even_trips,
        full(0, dtype="int32"),
        call=lambda f, n: f.while_loop(lambda f, i: i < 65, lambda f, i: i + 1, n),
    ),
    edge(
        "scheduling_barrier",
        "adds a zero, which turns -0 into +0",
        when(lambda *xs: len(xs) > 1, floats(after(plus_zero))),
        f32(-0.0),
        f32(1),
    ),
    _narrow_outfeed(),
]
