"""Arithmetic."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import bf16, c128, f16, f32, f64, full, i8, i32, i64, ramp
from benchmarks.mutants.faults import (
    after,
    before,
    floats,
    formula,
    only,
    patch,
    plus_zero,
    tail,
    ties_away,
    when,
)
from benchmarks.mutants.mutant import (
    Mutant,
    constants,
    edge,
    large,
    one_dtype,
    operand,
    precision,
    ties,
    unfolded,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.precision import wide


def _schoolbook_div(x: HostArray, y: HostArray) -> Any:
    return x * y.conj() / (y.real * y.real + y.imag * y.imag)


MUTANTS: list[Mutant] = [
    ties(
        "add",
        "bfloat16 rounds halves away from zero",
        only("bfloat16", lambda right, x, y: ties_away(wide(x) + wide(y), x.dtype)),
        bf16(256),
        bf16(1),
    ),
    large(
        "add",
        "the tail of an int16 sum saturates",
        only("int16", tail(16, formula(lambda x, y: np.clip(x.astype(int) + y, -32768, 32767)))),
        *[full(30000, 4099, dtype="int16")] * 2,
    ),
    constants(
        "sub",
        "x - c becomes x + -c, with a negation that saturates",
        only(dtypes.SIGNED, before(lambda y: np.maximum(y, dtypes.lowest(y.dtype) + 1), 1)),
        i32(5),
        i32(-(2**31)),
        trigger=operand(1),
    ),
    edge(
        "sub",
        "equal infinities give 0",
        floats(patch(lambda x, y: np.isinf(x) & (x == y), 0)),
        f32(np.inf),
        f32(np.inf),
    ),
    constants(
        "mul",
        "x * 0 becomes 0",
        floats(when(lambda x, y: not y.any(), after(np.zeros_like))),
        f32(np.inf),
        call=lambda f, x: f.mul(x, 0.0),
        trigger=unfolded(1),
    ),
    ties(
        "mul",
        "float16 rounds halves away from zero",
        only("float16", lambda right, x, y: ties_away(wide(x) * wide(y), x.dtype)),
        f16(683),
        f16(3),
    ),
    constants(
        "div",
        "x / c becomes x * (1 / c)",
        only("float32", formula(lambda x, y: x * (1 / y))),
        ramp(20),
        call=lambda f, x: f.div(x, 3.0),
        trigger=unfolded(1),
    ),
    constants(
        "div",
        "a power of two becomes a shift",
        only(
            dtypes.SIGNED, patch(lambda x, y: (y > 0) & (np.bitwise_count(y) == 1), np.floor_divide)
        ),
        i32(-7),
        i32(2),
        trigger=operand(1),
    ),
    edge(
        "div",
        "lowest / -1 saturates",
        only(
            dtypes.SIGNED,
            patch(lambda x, y: (x == dtypes.lowest(x.dtype)) & (y == -1), lambda x, y: ~x),
        ),
        i8(-128),
        i8(-1),
    ),
    one_dtype(
        "div",
        "complex128 squares the divisor",
        only("complex128", formula(_schoolbook_div)),
        c128(1),
        c128(1e200),
    ),
    precision(
        "rem",
        "float32 is x - trunc(x / y) y in float64",
        only(
            "float32",
            patch(
                lambda x, y: np.isfinite(y) & (np.abs(x / y) > 2**29),
                lambda x, y: x - np.trunc(x / y) * y,
            ),
        ),
        f32(1e30),
        f32(7),
    ),
    edge("rem", "a zero remainder loses its sign", floats(after(plus_zero)), f32(-4), f32(2)),
    constants(
        "pow",
        "x ** 0.5 becomes sqrt",
        floats(patch(lambda x, y: y == 0.5, lambda x, y: np.sqrt(x))),
        f32(-np.inf),
        f32(0.5),
        trigger=operand(1),
    ),
    precision(
        "pow",
        "float64 is exp(y log x)",
        only(
            "float64",
            patch(
                lambda x, y: (x > 0) & (x != 1) & np.isfinite(x * y),
                lambda x, y: np.exp(y * np.log(x)),
            ),
        ),
        f64(10),
        f64(250),
    ),
    one_dtype(
        "pow",
        "int64 reads six bits of the exponent",
        only("int64", before(lambda y: np.where(y > 0, y & 63, y), 1)),
        i64(3),
        i64(65),
    ),
    ties(
        "maximum",
        "the first of two zeros wins",
        floats(patch(np.equal, lambda x, y: x)),
        f32(-0.0),
        f32(0),
    ),
    large(
        "maximum",
        "the tail drops NaN",
        floats(tail(8, formula(np.fmax))),
        full(np.nan, 4099),
        ramp(4099),
    ),
    ties(
        "minimum",
        "the second of two zeros wins in bfloat16",
        only("bfloat16", patch(np.equal, lambda x, y: y)),
        bf16(-0.0),
        bf16(0),
    ),
    edge(
        "atan2",
        "two zeros give y",
        patch(lambda y, x: (y == 0) & (x == 0), lambda y, x: y),
        f32(0),
        f32(-0.0),
    ),
    ties("next_after", "equal operands give x", patch(np.equal, lambda x, y: x), f32(0), f32(-0.0)),
    precision(
        "lerp",
        "always measures from the start",
        floats(patch(lambda a, b, w: np.isfinite(b - a), lambda a, b, w: a + w * (b - a))),
        f64(1e20),
        f64(1),
        f64(1),
    ),
]
