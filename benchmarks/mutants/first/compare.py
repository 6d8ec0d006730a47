"""Comparisons and choices."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import f16, f32, full, i64, ramp
from benchmarks.mutants.faults import floats, formula, only, patch, tail, via
from benchmarks.mutants.mutant import (
    Mutant,
    constants,
    edge,
    folded,
    large,
    one_dtype,
    precision,
    ties,
    unfolded,
)
from compute_api.dtypes import HostArray


def _blend(condition: HostArray, x: HostArray, y: HostArray) -> Any:
    return np.where(np.isfinite(np.where(condition, y, x)), np.where(condition, x, y), np.nan)


MUTANTS: list[Mutant] = [
    precision(
        "equal",
        "int64 is compared as doubles",
        only("int64", formula(lambda x, y: x.astype(float) == y.astype(float))),
        i64(2**53),
        i64(2**53 + 1),
    ),
    one_dtype(
        "equal",
        "float8_e5m2 is compared by bits",
        only("float8_e5m2", formula(lambda x, y: x.view(np.uint8) == y.view(np.uint8))),
        full(0, dtype="float8_e5m2"),
        full(-0.0, dtype="float8_e5m2"),
    ),
    folded(
        "not_equal",
        "folds as less or greater",
        floats(formula(lambda x, y: (x < y) | (x > y))),
        f32(np.nan),
        f32(1),
    ),
    ties(
        "less",
        "-0 is less than +0 in float16",
        only("float16", patch(lambda x, y: x == y, lambda x, y: np.signbit(x) > np.signbit(y))),
        f16(-0.0),
        f16(0),
    ),
    one_dtype(
        "less",
        "uint4 is read as signed",
        only(
            "uint4",
            formula(lambda x, y: via("int4")(x.astype(np.int8)) < via("int4")(y.astype(np.int8))),
        ),
        full(1, dtype="uint4"),
        full(9, dtype="uint4"),
    ),
    ties(
        "less_equal",
        "equal infinities are not in order",
        floats(formula(lambda x, y: x - y <= 0)),
        f32(np.inf),
        f32(np.inf),
    ),
    large(
        "greater",
        "the tail is not less or equal",
        floats(tail(8, formula(lambda x, y: ~(x <= y)))),
        full(np.nan, 4099),
        ramp(4099),
    ),
    ties(
        "greater_equal",
        "-0 is below +0",
        floats(patch(lambda x, y: x == y, lambda x, y: np.signbit(x) <= np.signbit(y))),
        f32(-0.0),
        f32(0),
    ),
    constants(
        "where",
        "a known condition becomes a weighted sum",
        only("float32", formula(_blend), 1),
        f32(1, 2),
        f32(np.inf, 3),
        call=lambda f, x, y: f.where(f.constant([True, False]), x, y),
        trigger=unfolded(0),
    ),
    edge(
        "clamp",
        "low wins over a lesser high",
        patch(lambda x, low, high: (low > high) & (x < low), lambda x, low, high: low),
        f32(0),
        f32(2),
        f32(1),
    ),
    ties(
        "clamp",
        "a zero that equals a bound stays",
        floats(patch(lambda x, low, high: (low <= x) & (x <= high), lambda x, low, high: x)),
        f32(-0.0),
        f32(0),
        f32(1),
    ),
]
