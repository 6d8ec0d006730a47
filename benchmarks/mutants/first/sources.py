"""Constants and counting arrays."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import u32
from benchmarks.mutants.faults import Function, after, one_nan, ties_away, when
from benchmarks.mutants.mutant import Broken, Mutant, attribute, constants, large, ties
from compute_api import dtypes
from compute_api.dtypes import HostArray


def _value(test: Function, change: Function) -> Broken:
    return when(lambda value: test(value), after(change))


def _counts(dtype: str, broken: Broken) -> Broken:
    return when(lambda shape, axis: shape.dtype == dtype, broken)


def _away(right: Function, *, shape: ca.Shape, axis: int) -> Any:
    return ties_away(right(shape=ca.Shape("int32", shape.dims), axis=axis), shape.dtype)


def _first_of_its_size(right: Function, *, shape: ca.Shape, axis: int) -> Any:
    return right(shape=shape, axis=shape.dims.index(shape[axis]) if shape.rank > 2 else axis)


def _looks_uniform(value: HostArray) -> bool:
    return value.size > 64 and bool((value.flat[:64] == value.flat[0]).all())


MUTANTS: list[Mutant] = [
    constants(
        "constant",
        "NaNs are printed without their payload",
        _value(
            lambda x: x.dtype in dtypes.FLOAT,
            lambda x: np.where(np.isnan(x), np.copysign(one_nan(x), x), x),
        ),
        u32(0x7FC00001).view(np.float32),
        call=lambda f, x: x,
    ),
    constants(
        "constant",
        "one that starts with 64 equal elements is a splat",
        _value(_looks_uniform, lambda x: np.full_like(x, x.flat[0])),
        np.arange(65) == 64,
        call=lambda f, x: x,
    ),
    ties(
        "iota",
        "bfloat16 rounds halves away",
        _counts("bfloat16", _away),
        shape=ca.Shape("bfloat16", (258,)),
    ),
    large(
        "iota",
        "float16 stops counting at 2048",
        _counts("float16", after(lambda x: np.minimum(x, 2048))),
        shape=ca.Shape("float16", (2052,)),
    ),
    attribute(
        "iota",
        "from rank 3, finds the axis by its size",
        _first_of_its_size,
        shape=ca.Shape("int32", (2, 1, 2)),
        axis=2,
    ),
]
