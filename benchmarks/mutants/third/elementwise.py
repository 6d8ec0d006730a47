"""Arithmetic, bits, comparisons, conversions and functions of one number."""

from typing import Any

import ml_dtypes
import numpy as np

from benchmarks.mutants.arrays import c128, f16, f32, f64, full, i32, i64, u16, u32, u64
from benchmarks.mutants.faults import (
    Function,
    before,
    floats,
    having,
    only,
    patch,
    replacing,
    tail,
    ties_away,
    when,
    without_bits,
)
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    constants,
    edge,
    large,
    one_dtype,
    precision,
    ties,
    unfolded,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.precision import wide


def _one_newton_step(right: Function, x: HostArray) -> HostArray:
    exact = np.asarray(right(x))
    guess = wide(without_bits(14)(exact))
    refined = guess * (1.5 - 0.5 * wide(x) * guess * guess)
    return np.where(np.isfinite(refined), refined, exact).astype(x.dtype)


def _short_multiplier(right: Function, x: HostArray, y: HostArray) -> Any:
    divisor = np.maximum(y, 1).astype(np.uint64)
    shift = (31 + np.frexp(divisor)[1]).astype(np.uint64)
    multiplier = ((np.uint64(1) << shift) + divisor - 1) // divisor
    return np.where(y == 0, right(x, y), x * multiplier >> shift).astype(x.dtype)


def _signed(right: Function, *xs: HostArray) -> HostArray:
    signed = dtypes.signed_like(xs[0].dtype)
    return np.asarray(right(*[x.view(signed) for x in xs])).view(xs[0].dtype)


def _nan_bounds_ignored(right: Function, x: HostArray, low: HostArray, high: HostArray) -> Any:
    return right(x, replacing(np.isnan, -np.inf)(low), replacing(np.isnan, np.inf)(high))


def _halves_up(right: Function, x: HostArray, **a: Any) -> Any:
    result, above = right(x, **a), right(x + 1, **a)
    exact = [np.frompyfunc(int, 1, 1)(y) for y in (x, result, above)]
    is_half = (2 * exact[0] == exact[1] + exact[2]) & (x < dtypes.highest(x.dtype))
    return np.where(is_half, above, result)


def _keeps_mantissa(x: HostArray, *, exponent_bits: int, mantissa_bits: int) -> bool:
    return bool(mantissa_bits == ml_dtypes.finfo(x.dtype).nmant)


MUTANTS: list[Mutant] = [
    precision(
        "log1p",
        "float64 takes two terms of the series below 1e-5",
        only("float64", patch(lambda x: np.abs(x) < 1e-5, lambda x: x - x * x / 2)),
        f64(9e-6),
    ),
    precision(
        "rsqrt",
        "float32 refines its estimate only once",
        only("float32", _one_newton_step),
        f32(2, 3, 5, 7, 11),
    ),
    precision(
        "pow",
        "integer powers that fit are taken in doubles",
        only(
            dtypes.INTEGER,
            patch(
                lambda x, y: (y > 0) & (np.abs(np.float64(x) ** y) < dtypes.highest(x.dtype)),
                lambda x, y: np.float64(x) ** y,
            ),
        ),
        i64(3),
        i64(39),
    ),
    edge(
        "lerp",
        "the difference of the ends may overflow",
        floats(
            lambda right, x, y, weight: np.where(
                np.isinf(y - x), x + weight * (y - x), right(x, y, weight)
            )
        ),
        f32(-3e38),
        f32(3e38),
        f32(0.25),
    ),
    edge(
        "next_after",
        "never steps back from an infinity",
        patch(lambda x, y: np.isinf(x) & ~np.isnan(y), lambda x, y: x),
        f32(np.inf),
        f32(0),
    ),
    edge(
        "polygamma",
        "a negative pole is +inf for even orders too",
        lambda right, n, x: np.where((x < 0) & (x % 1 == 0), np.abs(right(n, x)), right(n, x)),
        f32(2),
        f32(-3),
    ),
    edge(
        "clamp", "a NaN bound is no bound", floats(_nan_bounds_ignored), f32(1), f32(np.nan), f32(2)
    ),
    attribute(
        "reduce_precision",
        "does nothing if the mantissa keeps its bits",
        when(_keeps_mantissa, lambda right, x, **a: x),
        f32(1e30),
        exponent_bits=5,
        mantissa_bits=23,
    ),
    ties(
        "div",
        "float16 rounds subnormal halves away from zero",
        only("float16", lambda right, x, y: ties_away(wide(x) / wide(y), x.dtype)),
        f16(5 * 2**-24),
        f16(2),
    ),
    ties(
        "round",
        "halves beyond int32 go to even",
        patch(lambda x: np.abs(x) >= 2**31, np.rint),
        f64(2**31 + 0.5),
    ),
    ties(
        "convert",
        "int64 to float64 rounds halves up",
        only("int64", having(_halves_up, dtype=dtypes.float64)),
        i64(2**53 + 1),
        dtype="float64",
    ),
    large(
        "shift_right_arithmetic",
        "the tail takes the count modulo the width",
        tail(8, before(lambda count: count % dtypes.bit_width(count.dtype), 1)),
        full(5, 4099, dtype="int32"),
        full(32, 4099, dtype="int32"),
    ),
    one_dtype(
        "rem", "uint64 is divided as signed", only("uint64", _signed), u64(2**63 + 1), u64(10)
    ),
    one_dtype(
        "clz",
        "uint16 is sign-extended first",
        only("uint16", patch(lambda x: x >= 2**15, 2**16 - 16)),
        u16(2**15),
    ),
    one_dtype(
        "is_nan",
        "complex128 tests the sum of its parts",
        only("complex128", lambda right, z: right(z.real + z.imag)),
        c128(complex(np.inf, -np.inf)),
    ),
    constants(
        "div",
        "a known uint32 divisor becomes a multiplier that lacks its 33rd bit",
        only("uint32", _short_multiplier),
        u32(2**32 - 5),
        call=lambda f, x: f.div(x, 7),
        trigger=unfolded(1),
    ),
    constants(
        "less",
        "x < c becomes x <= c - 1, which wraps",
        only(dtypes.INTEGER, lambda right, x, y: x <= y - np.ones_like(y)),
        i32(0),
        call=lambda f, x: f.less(x, -(2**31)),
        trigger=unfolded(1),
    ),
    constants(
        "pow",
        "a known base of 10 becomes exp(y ln 10)",
        only(
            "float32",
            patch(
                lambda x, y: x == 10, lambda x, y: np.exp(np.float32(y) * np.float32(np.log(10)))
            ),
        ),
        f32(25, 30, 35, 37),
        call=lambda f, y: f.pow(10, y),
        trigger=unfolded(0),
    ),
]
