"""Logic and shifts."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import full, i8, i16, i32, i64, ramp, u16, u64
from benchmarks.mutants.faults import before, formula, only, patch, tail, via
from benchmarks.mutants.mutant import (
    Mutant,
    constants,
    edge,
    folded,
    large,
    one_dtype,
    operand,
    precision,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray


def _by_logarithm(x: HostArray) -> Any:
    return 64 - np.frexp(x.view(np.uint64).astype(np.float64))[1].clip(max=64)


MUTANTS: list[Mutant] = [
    constants(
        "bitwise_and",
        "a 64-bit mask becomes a 32-bit immediate if it fits unsigned",
        only("int64", before(lambda y: np.where(y >> 32 == 0, y.astype(np.int32), y), 1)),
        i64(-1),
        i64(0xFFFFFFFF),
        trigger=operand(1),
    ),
    large(
        "bitwise_or",
        "the tail of booleans is xor",
        only("bool", tail(64, formula(np.bitwise_xor))),
        *[full(True, 4099, dtype="bool")] * 2,
    ),
    folded(
        "bitwise_xor",
        "folds uint64 in doubles",
        only("uint64", before(lambda x: np.where(x < 2**63, via("float64")(x), x))),
        u64(2**53 + 1),
        u64(2),
    ),
    large(
        "bitwise_not",
        "the tail of uint8 is negated",
        only("uint8", tail(32, formula(np.negative))),
        ramp(4099, dtype="uint8"),
    ),
    edge(
        "shift_left",
        "reads only the low byte of the count",
        only(dtypes.INTEGER, before(lambda y: y.astype(np.uint8), 1)),
        i32(1),
        i32(256),
    ),
    folded(
        "shift_left",
        "a count of just the width folds to x",
        patch(lambda x, y: y == 8 * x.itemsize, lambda x, y: x),
        i32(1),
        i32(32),
    ),
    one_dtype(
        "shift_right_logical",
        "int16 is sign-extended first",
        only("int16", patch(lambda x, y: (y >= 0) & (y < 16), np.right_shift)),
        i16(-2),
        i16(1),
    ),
    one_dtype(
        "shift_right_arithmetic",
        "uint16 fills with zeros",
        only("uint16", formula(np.right_shift)),
        u16(0x8000),
        u16(1),
    ),
    edge(
        "shift_right_arithmetic",
        "a negative count gives 0",
        patch(lambda x, y: y < 0, 0),
        i32(-8),
        i32(-1),
    ),
    precision(
        "clz",
        "reads the exponent of a rounded double",
        only("int64", formula(_by_logarithm)),
        i64(2**60 - 1),
    ),
    one_dtype(
        "popcount", "int8 counts the magnitude", only("int8", formula(np.bitwise_count)), i8(-1)
    ),
]
