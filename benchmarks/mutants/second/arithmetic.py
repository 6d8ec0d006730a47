"""Arithmetic, bits, comparisons, conversions and rounding."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import (
    bf16,
    bools,
    f16,
    f32,
    f64,
    full,
    i32,
    ramp,
    u32,
    u64,
)
from benchmarks.mutants.faults import (
    LARGE,
    Function,
    before,
    floats,
    formula,
    having,
    negative_zero,
    only,
    patch,
    plus_zero,
    replacing,
    tail,
    ties_away,
    via,
    when,
    zeros_apart,
)
from benchmarks.mutants.mutant import (
    Broken,
    Mutant,
    constants,
    edge,
    folded,
    large,
    one_dtype,
    operand,
    ties,
    unfolded,
)
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from reference_backend.precision import narrow, wide


def _ties_inward(x: HostArray, dtype: DType) -> HostArray:
    return narrow(wide(x) * (1 - 2.0**-53), dtype)


def _converting(source: str, target: str, function: Function) -> Broken:
    return only(
        source,
        when(lambda x, dtype: dtype.name == target, lambda right, x, dtype: function(x, dtype)),
    )


def _splat(x: HostArray) -> bool:
    return bool(x.size and (x == x.flat[0]).all())


def _masked(right: Function, x: HostArray, y: HostArray) -> Any:
    return x & (y - 1) if _splat(y) and (y > 1).all() and not (y & (y - 1)).any() else right(x, y)


def _carries_nan(right: Function, x: HostArray, *, mantissa_bits: int, **a: Any) -> Any:
    bits = x.view(np.uint32)
    payload = (bits & 0x7FFFFF) >> (23 - mantissa_bits)
    lost = np.isnan(x) & (payload == 0)
    return np.where(lost, np.copysign(np.inf, x), right(x, mantissa_bits=mantissa_bits, **a))


def _halves_up(right: Function, x: HostArray, **a: Any) -> Any:
    return right(np.where(np.abs(np.frexp(wide(x))[0]) == 0.75, np.nextafter(x, x + x), x), **a)


MUTANTS: list[Mutant] = [
    constants(
        "add",
        "drops a known addend below the dtype's epsilon",
        only("float32", when(lambda x, y: (np.abs(y) < 2.0**-24).all(), before(np.zeros_like, 1))),
        f32(1e-9),
        call=lambda f, x: x + 1e-8,
        trigger=unfolded(1),
    ),
    ties(
        "sub",
        "float16 rounds halves towards zero",
        only("float16", lambda right, x, y: _ties_inward(wide(x) - wide(y), x.dtype)),
        f16(2052),
        f16(1),
    ),
    constants(
        "rem",
        "a power of two becomes a mask",
        only(dtypes.SIGNED, _masked),
        i32(-7),
        i32(4),
        trigger=operand(1),
    ),
    edge(
        "rem",
        "an infinite divisor gives NaN",
        floats(patch(lambda x, y: np.isinf(y), np.nan)),
        f32(3),
        f32(np.inf),
    ),
    edge(
        "pow",
        "-1 to an infinite power is NaN",
        floats(patch(lambda x, y: (x == -1) & np.isinf(y), np.nan)),
        f32(-1),
        f32(np.inf),
    ),
    constants(
        "maximum",
        "against a known 0 is a ReLU that drops NaN",
        floats(when(lambda x, y: (y == 0).all(), before(replacing(np.isnan, 0), 0))),
        f32(np.nan),
        call=lambda f, x: f.maximum(x, 0),
        trigger=unfolded(1),
    ),
    one_dtype(
        "minimum",
        "uint32 is compared as signed",
        only("uint32", formula(lambda x, y: np.minimum(x.view(np.int32), y.view(np.int32)))),
        u32(2**31),
        u32(1),
    ),
    edge(
        "next_after",
        "-0 steps up to +0",
        floats(patch(lambda x, y: negative_zero(x) & (y > 0), 0.0)),
        f32(-0.0),
        f32(1),
    ),
    edge(
        "clz",
        "a 64-bit 0 counts as 1",
        only(frozenset({dtypes.int64, dtypes.uint64}), before(lambda x: x | 1)),
        u64(0),
    ),
    one_dtype(
        "shift_left",
        "uint64 drops the carry between its two words",
        only(
            "uint64",
            patch(
                lambda x, y: y < 32, lambda x, y: (x >> 32 << 32 << y) | ((x << y) & (2**32 - 1))
            ),
        ),
        u64(2**31),
        u64(1),
    ),
    constants(
        "shift_right_logical",
        "a known count is taken modulo the width",
        before(lambda y: y & (8 * y.itemsize - 1), 1),
        u32(8),
        call=lambda f, x: f.shift_right_logical(x, 33),
        trigger=unfolded(1),
    ),
    large(
        "popcount",
        "the tail of 64-bit integers counts the low word",
        only(frozenset({dtypes.int64, dtypes.uint64}), tail(8, before(via("uint32")))),
        full(-1, 4099, dtype="int64"),
    ),
    constants(
        "less_equal",
        "against a known infinity is always true",
        floats(when(lambda x, y: (y == np.inf).all(), before(np.zeros_like, 0))),
        f32(np.nan),
        call=lambda f, x: f.less_equal(x, np.inf),
        trigger=unfolded(1),
    ),
    ties(
        "greater",
        "+0 is greater than -0 in bfloat16",
        only("bfloat16", before(zeros_apart)),
        bf16(0),
        bf16(-0.0),
    ),
    one_dtype(
        "greater_equal",
        "the NaN of float8_e4m3fn is read as 480",
        only(
            "float8_e4m3fn",
            formula(
                lambda *xs: np.greater_equal(
                    *[np.where(np.isnan(x), np.copysign(480, x), x) for x in map(wide, xs)]
                )
            ),
        ),
        full(np.nan, 1, dtype="float8_e4m3fn"),
        full(1, 1, dtype="float8_e4m3fn"),
    ),
    constants(
        "where",
        "known branches that compare equal are merged",
        when(lambda c, x, y: (x == y).all(), lambda right, c, x, y: right(c, x, x)),
        bools(False),
        f32(0),
        f32(-0.0),
        trigger=lambda known: all(known[1:]),
    ),
    large(
        "clamp",
        "a large array reads one pair of bounds for each row",
        when(
            lambda x, *bounds: x.size >= LARGE and all(b.shape == x.shape for b in bounds),
            before(lambda bound: np.broadcast_to(bound[..., :1], bound.shape), 1, 2),
        ),
        full(0, LARGE),
        ramp(LARGE),
        full(1e4, LARGE),
    ),
    constants(
        "complex",
        "a known zero imaginary part becomes a conversion",
        when(lambda real, imag: (imag == 0).all(), before(plus_zero, 1)),
        f32(1),
        f32(-0.0),
        trigger=operand(1),
    ),
    one_dtype(
        "is_inf",
        "bfloat16 is tested as float16",
        only("bfloat16", before(via("float16"))),
        bf16(1e5),
    ),
    ties(
        "convert",
        "float64 to float32 rounds halves towards zero",
        _converting("float64", "float32", _ties_inward),
        f64(1 + 3 * 2.0**-24),
        dtype="float32",
    ),
    ties(
        "convert",
        "subnormal float16 results round halves away",
        _converting(
            "float32",
            "float16",
            lambda x, dtype: np.where(np.abs(x) < 2.0**-14, ties_away(x, dtype), narrow(x, dtype)),
        ),
        f32(5 * 2.0**-25),
        dtype="float16",
    ),
    one_dtype(
        "convert",
        "float64 to uint32 saturates as int32",
        _converting(
            "float64",
            "uint32",
            lambda x, dtype: np.clip(np.nan_to_num(x), 0, 2**31 - 1).astype(dtype),
        ),
        f64(3e9),
        dtype="uint32",
    ),
    edge(
        "reduce_precision",
        "a NaN whose payload is cut off becomes infinite",
        only("float32", _carries_nan),
        u32(0x7F800001).view(np.float32),
        exponent_bits=8,
        mantissa_bits=7,
    ),
    ties(
        "reduce_precision",
        "with no mantissa, halves always go up",
        having(_halves_up, mantissa_bits=0),
        f32(1.5, 3),
        exponent_bits=8,
        mantissa_bits=0,
    ),
    ties("round_even", "-0.5 goes to +0", patch(lambda x: x == -0.5, 0.0), f32(-0.5)),
    folded(
        "floor",
        "folds float64 with a tolerance",
        only(
            "float64", formula(lambda x: np.where(np.ceil(x) - x < 1e-12, np.ceil(x), np.floor(x)))
        ),
        f64(3 - 1e-14),
    ),
]
