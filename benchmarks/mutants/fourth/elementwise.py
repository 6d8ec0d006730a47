"""Arithmetic, functions, bits, comparisons and conversions."""

from typing import Any

import ml_dtypes
import numpy as np

from benchmarks.mutants.arrays import c64, c128, f32, f64, full, i32, i64, u16, u32
from benchmarks.mutants.faults import (
    Function,
    before,
    big,
    floats,
    formula,
    having,
    negative_zero,
    only,
    patch,
    ties_away,
    via,
)
from benchmarks.mutants.mutant import (
    Mutant,
    constants,
    edge,
    folded,
    large,
    one_dtype,
    operand,
    precision,
    ties,
    unfolded,
)
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from reference_backend.precision import narrow, wide


def _plain_sinh(right: Function, x: HostArray) -> Any:
    return np.where((np.abs(x) > 2**-6) & (np.abs(x) < 1), (np.exp(x) - np.exp(-x)) / 2, right(x))


def _short_zeta(right: Function, x: HostArray, q: HostArray) -> Any:
    """Nine terms, and the Euler-Maclaurin formula as far as its third Bernoulli number."""
    end, total = q + 9, sum((q + k) ** -x for k in range(9))
    last = 1 - (x + 3) * (x + 4) / (42 * end**2)
    correction = x / (12 * end) * (1 - (x + 1) * (x + 2) / (60 * end**2) * last)
    total = total + end**-x * (end / (x - 1) + 0.5 + correction)
    return np.where((x > 1) & (q > 0) & np.isfinite(total), total, right(x, q))


def _third_as_root(right: Function, x: HostArray, y: HostArray) -> Any:
    is_third = (y == narrow(1 / 3, y.dtype)).all()
    return np.where(is_third & (x < 0), -right(-x, y), right(x, y))


def _greatest_is_identity(right: Function, x: HostArray, y: HostArray) -> HostArray:
    return x if (y == ml_dtypes.finfo(y.dtype).max).all() else np.asarray(right(x, y))


def _midpoint(right: Function, start: HostArray, end: HostArray, weight: HostArray) -> HostArray:
    halved = narrow(wide(start + end) / 2, start.dtype)
    return np.where((weight == 0.5).all(), halved, right(start, end, weight))


def _signed_parity(x: HostArray) -> HostArray:
    return np.where(np.fmod(x, 1) == -0.5, np.ceil(x), np.rint(x))


def _halves_away(right: Function, x: HostArray, *, dtype: DType) -> HostArray:
    return ties_away(x, dtype)


def _same_words(x: HostArray, y: HostArray) -> HostArray:
    return np.asarray(x >> 32 == y >> 32)


def _zero_signs_differ(x: HostArray, y: HostArray) -> HostArray:
    real, imag = (negative_zero(part(x)) != negative_zero(part(y)) for part in (np.real, np.imag))
    return np.asarray(real | imag)


MUTANTS: list[Mutant] = [
    precision(
        "sinh",
        "float32 subtracts two exponentials from 1 / 64 on",
        only("float32", _plain_sinh),
        np.linspace(0.016, 0.03, 64, dtype=np.float32),
    ),
    precision(
        "zeta",
        "float64 has only the correction terms of float32",
        only("float64", _short_zeta),
        f64(2),
        f64(1),
    ),
    edge(
        "cbrt",
        "a last Newton step turns an infinity into NaN",
        floats(patch(np.isinf, np.nan)),
        f32(np.inf),
    ),
    edge(
        "pow",
        "the integer -1 to a negative power is always -1",
        only(dtypes.SIGNED, patch(lambda x, y: (x == -1) & (y < 0), -1)),
        i32(-1),
        i32(-2),
    ),
    ties(
        "round_even",
        "a negative half goes up, since its remainder is never 1",
        formula(_signed_parity),
        f32(-1.5),
    ),
    ties(
        "convert",
        "integers to bfloat16 round halves away",
        only(dtypes.INTEGER, having(_halves_away, dtype=dtypes.bfloat16)),
        i32(257),
        dtype="bfloat16",
    ),
    large(
        "tanh",
        "the clamp of the vector path turns NaN into 1",
        floats(big(patch(np.isnan, 1))),
        full(np.nan, 4096),
    ),
    one_dtype(
        "clamp",
        "int64 is clamped in doubles",
        only("int64", before(lambda x: np.where(x < 2**63 - 512, via("float64")(x), x))),
        i64(2**53 + 1),
        i64(0),
        i64(2**60),
    ),
    one_dtype(
        "not_equal",
        "complex64 tells the two zeros apart",
        only("complex64", patch(_zero_signs_differ, True)),
        c64(complex(1, -0.0)),
        c64(1),
    ),
    one_dtype(
        "greater",
        "int64 compares its low words as signed",
        only("int64", patch(_same_words, lambda x, y: x.astype(np.int32) > y.astype(np.int32))),
        i64(2**31),
        i64(1),
    ),
    one_dtype(
        "expm1",
        "complex128 takes cos(y) - 1 as it stands",
        only(
            "complex128",
            patch(
                lambda z: np.abs(z) < 1,
                lambda z: np.expm1(z.real) * np.exp(1j * z.imag) + (np.exp(1j * z.imag) - 1),
            ),
        ),
        c128(1e-8j),
    ),
    constants(
        "pow",
        "a known third becomes a cube root, which takes negative numbers",
        floats(_third_as_root),
        f32(-8),
        call=lambda f, x: f.pow(x, 1 / 3),
        trigger=unfolded(1),
    ),
    constants(
        "minimum",
        "a known greatest finite number is taken for the identity",
        floats(_greatest_is_identity),
        f32(np.inf),
        f32(np.finfo(np.float32).max),
        trigger=operand(1),
    ),
    constants(
        "lerp",
        "a known weight of a half halves a sum that may overflow",
        floats(_midpoint),
        f32(3e38),
        f32(2e38),
        f32(0.5),
        trigger=operand(2),
    ),
    folded(
        "shift_right_arithmetic",
        "folds uint32 in a wider integer, which has no top bit to copy",
        only("uint32", formula(lambda x, y: x.astype(np.int64) >> np.minimum(y, 32))),
        u32(2**31),
        u32(1),
    ),
    folded(
        "mul",
        "folds unsigned products with saturation",
        only(
            dtypes.UNSIGNED,
            patch(lambda x, y: x.astype(np.float64) * y > dtypes.highest(x.dtype), -1),
        ),
        u16(300),
        u16(300),
    ),
]
