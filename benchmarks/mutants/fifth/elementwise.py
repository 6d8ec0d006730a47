"""Arithmetic, elementary functions, bits, comparisons and conversions."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import c64, f32, f64, i16, i32, i64, u16
from benchmarks.mutants.faults import (
    Function,
    floats,
    formula,
    having,
    only,
    patch,
    setting,
    ties_away,
    when,
)
from benchmarks.mutants.mutant import (
    attribute,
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
from compute_api.dtypes import HostArray


def _rem_by_mask(right: Function, x: HostArray, y: HostArray) -> Any:
    divisor = y.flat[0]
    is_power = divisor > 0 and np.bitwise_count(divisor) == 1 and (y == divisor).all()
    return x & (y - 1) if is_power else right(x, y)


def _rem_by_quotient(right: Function, x: HostArray, y: HostArray) -> Any:
    exact = right(x, y)
    rough = x - np.trunc(x.astype(np.float64) / y) * y
    return np.where(np.isfinite(rough), np.copysign(rough, x).astype(x.dtype), exact)


def _all_exponent_bits(right: Function, x: HostArray, **a: Any) -> Any:
    keeps_mantissa = x.dtype == dtypes.float32 and a["mantissa_bits"] == 23
    return setting(exponent_bits=8)(right, x, **a) if keeps_mantissa else right(x, **a)


MUTANTS = [
    precision(
        "atanh",
        "the log1p formula is not mirrored for negative operands",
        floats(formula(lambda x: np.log1p(2 * x / (1 - x)) / 2)),
        f32(-0.9999, -0.99999, -0.9997),
    ),
    precision(
        "rem",
        "float32 subtracts a multiple that was worked out in float64",
        only("float32", _rem_by_quotient),
        f32(1e20, 3e18),
        f32(3.7, 0.7),
    ),
    precision(
        "expm1",
        "a complex operand gets the series only if it is tiny",
        only(
            dtypes.COMPLEX,
            lambda right, x: np.where((abs(x) > 2**-12) & (abs(x) < 1), np.exp(x) - 1, right(x)),
        ),
        c64(3e-4 + 1e-4j, 5e-4 - 1e-4j),
    ),
    edge(
        "pow",
        "-1 to an infinite power is NaN, as before C99",
        floats(patch(lambda x, y: (x == -1) & np.isinf(y), np.nan)),
        f32(-1, -1),
        f32(np.inf, -np.inf),
    ),
    edge(
        "next_after",
        "the step up from the last negative subnormal lands on +0",
        floats(
            lambda right, x, y: np.where(
                (x < 0) & (right(x, y) == 0), np.zeros_like(x), right(x, y)
            )
        ),
        f32(-1e-45),
        f32(1),
    ),
    edge(
        "lgamma",
        "a negative number too large to have a fraction is not seen as a pole",
        patch(lambda x: np.isfinite(x) & (x < -(2.0**63)), np.nan),
        f32(-1e20),
    ),
    attribute(
        "reduce_precision",
        "float32 with its whole mantissa returns before the exponent is narrowed",
        _all_exponent_bits,
        f32(1e6, 1e-6),
        exponent_bits=5,
        mantissa_bits=23,
    ),
    ties(
        "convert",
        "the integer path to bfloat16 adds half a unit and truncates",
        only(
            dtypes.INTEGER,
            having(lambda right, x, dtype: ties_away(x, dtype), dtype=dtypes.bfloat16),
        ),
        i32(257, -261),
        dtype="bfloat16",
    ),
    ties(
        "clamp",
        "a zero that equals the upper bound is left alone, whatever its sign",
        floats(
            lambda right, x, low, high: np.where((x == high) & (x > low), x, right(x, low, high))
        ),
        f32(0.0),
        f32(-1),
        f32(-0.0),
    ),
    one_dtype(
        "shift_right_arithmetic",
        "uint16 is zero-extended to a register before the shift",
        only(
            "uint16",
            lambda right, x, y: right(x.astype(np.uint32), y.astype(np.uint32)).astype(x.dtype),
        ),
        u16(0x8010),
        u16(4),
    ),
    one_dtype(
        "clz",
        "int64 reads the exponent of a float64, which may have rounded up",
        only(
            "int64",
            lambda right, x: np.where(x > 0, 64 - np.frexp(x.astype(np.float64))[1], right(x)),
        ),
        i64(2**60 - 1),
    ),
    one_dtype(
        "greater",
        "int16 takes the sign of a difference that wraps",
        only("int16", lambda right, x, y: np.subtract(y, x) < 0),
        i16(30000),
        i16(-30000),
    ),
    constants(
        "rem",
        "a constant power of two becomes a mask, for signed dividends too",
        only(dtypes.SIGNED, _rem_by_mask),
        i32(-7, 7),
        call=lambda f, x: f.rem(x, 4),
        trigger=unfolded(1),
    ),
    constants(
        "pow",
        "a constant exponent of -0.5 is rewritten to rsqrt",
        floats(when(lambda x, y: (y == -0.5).all(), formula(lambda x, y: 1 / np.sqrt(x)))),
        f32(-np.inf, -0.0),
        call=lambda f, x: f.pow(x, -0.5),
        trigger=operand(1),
    ),
    constants(
        "less_equal",
        "range analysis takes everything to be at most a constant infinity",
        floats(when(lambda x, y: (y == np.inf).all(), lambda right, x, y: right(y, y))),
        f32(np.nan, 1),
        call=lambda f, x: f.less_equal(x, np.inf),
        trigger=unfolded(1),
    ),
    folded(
        "convert",
        "the folder takes a float to uint64 by way of int64",
        only(
            dtypes.FLOAT,
            having(
                lambda right, x, dtype: np.minimum(right(x, dtype=dtype), np.uint64(2**63 - 1)),
                dtype=dtypes.uint64,
            ),
        ),
        f64(1.5e19),
        dtype="uint64",
    ),
]
