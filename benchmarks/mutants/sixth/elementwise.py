"""Arithmetic, functions, bits, comparisons and conversions."""

from typing import Any

import numpy as np
from scipy import special

from benchmarks.mutants import faults
from benchmarks.mutants.arrays import bools, c64, c128, f32, f64, i32, u64
from benchmarks.mutants.faults import Function, floats, formula, only, patch, when
from benchmarks.mutants.mutant import (
    constants,
    edge,
    folded,
    one_dtype,
    operand,
    precision,
    ties,
    unfolded,
)
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from reference_backend.precision import narrow, wide


def _erfc_of_rounded_square(x: HostArray) -> HostArray:
    exact = wide(x)
    return np.where(x > 1, special.erfcx(exact) * np.exp(-wide(x * x)), special.erfc(exact))


def _log_of_modulus(right: Function, x: HostArray) -> HostArray:
    result, size = np.array(right(x)), np.abs(x)
    result.real = np.where((size > 0.5) & (size < 2), np.log(size), result.real)
    return result


def _flush_then_round(right: Function, x: HostArray, **a: Any) -> HostArray:
    result = right(x, **a)
    tiny = np.abs(wide(x)) < 2.0 ** (2 - 2 ** (a["exponent_bits"] - 1))
    kept = right(x, **a | {"mantissa_bits": 52}) != 0
    return np.where(tiny & ~kept, x * np.zeros_like(x), result)


def _halved_without_sticky_bit(right: Function, x: HostArray, *, dtype: DType) -> HostArray:
    return np.asarray(np.where(x >> 63, right(x >> 1 << 1, dtype=dtype), right(x, dtype=dtype)))


def _float8_ties_away(right: Function, x: HostArray, *, dtype: DType) -> HostArray:
    return faults.ties_away(x, dtype)


def _masked_by_product(
    right: Function, condition: HostArray, x: HostArray, y: HostArray
) -> HostArray:
    if x.dtype in dtypes.FLOAT and not y.any():
        return np.where(condition, x, narrow(wide(x) * 0 + wide(y), x.dtype))
    return np.asarray(right(condition, x, y))


MUTANTS = [
    precision(
        "erfc",
        "the tail takes the exponential of a rounded square",
        floats(formula(_erfc_of_rounded_square)),
        f32(7.3, 8.1, 8.7, 9.05),
    ),
    precision(
        "log",
        "near the unit circle, the real part comes from the rounded modulus",
        only(dtypes.COMPLEX, _log_of_modulus),
        c64(1 + 1e-4j),
    ),
    edge(
        "pow",
        "an infinite power of -1 counts as a fractional one",
        floats(patch(lambda x, y: (x == -1) & np.isinf(y), np.nan)),
        f32(-1, -1),
        f32(np.inf, -np.inf),
    ),
    edge(
        "reduce_precision",
        "a value that rounds up to the least normal number is flushed first",
        floats(_flush_then_round),
        f32(0.999 * 2.0**-14),
        exponent_bits=5,
        mantissa_bits=3,
    ),
    edge(
        "lgamma",
        "the reflection formula turns -inf into NaN",
        patch(np.isneginf, np.nan),
        f32(-np.inf),
    ),
    ties(
        "convert",
        "halves go away from zero on the way to float8_e5m2",
        floats(faults.having(_float8_ties_away, dtype=dtypes.as_dtype("float8_e5m2"))),
        f32(1.125, -4.5),
        dtype="float8_e5m2",
    ),
    ties(
        "clamp",
        "an element that equals a bound is kept, with its own sign of zero",
        floats(patch(lambda x, low, high: (low <= x) & (x <= high), lambda x, *bounds: x)),
        f32(-0.0),
        f32(0),
        f32(6),
    ),
    one_dtype(
        "convert",
        "a large uint64 is halved on its way to a float, with no sticky bit",
        only("uint64", when(lambda x, dtype: dtype in dtypes.FLOAT, _halved_without_sticky_bit)),
        u64(2**63 + 2**39 + 1),
        dtype="float32",
    ),
    one_dtype(
        "greater",
        "uint4 is unpacked with a sign",
        only("uint4", lambda right, *xs: right(*(x.astype(np.int8) << 4 for x in xs))),
        np.array([9], dtypes.as_dtype("uint4")),
        np.array([3], dtypes.as_dtype("uint4")),
    ),
    one_dtype(
        "is_inf",
        "complex128 is tested through its modulus, which can overflow",
        only("complex128", lambda right, x: right(np.hypot(x.real, x.imag))),
        c128(1.5e308 + 1.5e308j),
    ),
    constants(
        "pow",
        "a constant exponent of 1.5 becomes x * sqrt(x)",
        floats(
            when(
                lambda x, y: (y == 1.5).all(),
                formula(lambda x, y: x * np.sqrt(x)),
            )
        ),
        f64(-np.inf),
        f64(1.5),
        trigger=operand(1),
    ),
    constants(
        "less_equal",
        "a comparison with a constant +inf is simplified to true",
        floats(when(lambda x, y: np.isposinf(y).all(), lambda right, x, y: np.ones(x.shape, bool))),
        f32(np.nan, 1),
        call=lambda f, x: f.less_equal(x, np.inf),
        trigger=unfolded(1),
    ),
    constants(
        "where",
        "a choice against constant zeros becomes a product with the mask",
        _masked_by_product,
        bools(False, True),
        f32(np.inf, 1),
        f32(0, 0),
        trigger=operand(2),
    ),
    folded(
        "shift_right_arithmetic",
        "the folder takes a negative count for a shift to the left",
        lambda right, x, y: np.where(y < 0, np.left_shift(x, -y), right(x, y)),
        i32(5),
        i32(-1),
    ),
]
