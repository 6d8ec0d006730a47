"""Random numbers."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import u32
from benchmarks.mutants.faults import LARGE, Function, after, setting, via, when
from benchmarks.mutants.mutant import (
    Broken,
    Mutant,
    attribute,
    edge,
    folded,
    large,
    one_dtype,
    precision,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray


def _short_carry(right: Function, state: HostArray, **a: Any) -> Any:
    following, bits = right(state, **a)
    return np.concatenate([following[:4], state[4:]]), bits


def _shape_is(test: Function, broken: Broken) -> Broken:
    return when(lambda state, shape, **a: test(shape), broken)


def _whole_blocks_only(right: Function, state: HostArray, *, shape: ca.Shape) -> Any:
    following, _ = right(state, shape=shape.with_dims((shape.size // 4 * 4,)))
    return following, right(state, shape=shape)[1]


def _high_bits(right: Function, state: HostArray, *, shape: ca.Shape) -> Any:
    following, words = right(state, shape=ca.Shape("uint32", shape.dims))
    return following, (words >> 16).astype(shape.dtype)


def _inclusive(right: Function, state: HostArray, *, count: int, **a: Any) -> Any:
    fits = a["first"] + count <= dtypes.highest(a["shape"].dtype)
    return right(state, count=count + (fits and a["first"] < 0), **a)


_STATE = ca.rng_state(1)

MUTANTS: list[Mutant] = [
    edge(
        "rng_bit_generator",
        "the next state carries through 64 bits only",
        _short_carry,
        u32(0, 0, 2**32 - 1, 2**32 - 1, 0, 0),
        shape=ca.Shape("uint32", (4,)),
    ),
    large(
        "rng_bit_generator",
        "the last partial block of a large draw is used again",
        _shape_is(lambda shape: shape.size >= LARGE, _whole_blocks_only),
        _STATE,
        shape=ca.Shape("uint32", (4099,)),
    ),
    one_dtype(
        "rng_bit_generator",
        "int16 takes the high bits",
        _shape_is(lambda shape: shape.dtype == np.int16, _high_bits),
        _STATE,
        shape=ca.Shape("int16", (4,)),
    ),
    precision(
        "rng_uniform",
        "the count of integers is rounded to a double",
        setting(count=lambda count: min(count, int(float(count)))),
        _STATE,
        shape=ca.Shape("int64", (8,)),
        high=2**60 + 100,
    ),
    attribute(
        "rng_uniform",
        "high is included for a negative low",
        _shape_is(lambda shape: shape.dtype in dtypes.SIGNED, _inclusive),
        _STATE,
        shape=ca.Shape("int32", (16,)),
        low=-2,
        high=2,
    ),
    edge(
        "rng_normal",
        "clips at four deviations",
        after(lambda z: np.clip(z, -4, 4), 1),
        _STATE,
        shape=ca.Shape("float32", (2**16,)),
    ),
    folded(
        "rng_normal",
        "folds float64 in float32",
        _shape_is(lambda shape: shape.dtype == np.float64, after(via("float32"), 1)),
        _STATE,
        shape=ca.Shape("float64", (2,)),
    ),
]
