"""Conversions of values and of bits."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import c128, f16, f32, f64, full, i32, ramp, u32, u64
from benchmarks.mutants.faults import (
    Function,
    before,
    floats,
    formula,
    having,
    only,
    patch,
    tail,
    ties_away,
    via,
    when,
)
from benchmarks.mutants.mutant import (
    Broken,
    Mutant,
    attribute,
    edge,
    folded,
    large,
    one_dtype,
    precision,
    ties,
)
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from reference_backend.precision import wide


def _to(target: str, broken: Broken) -> Broken:
    return having(broken, dtype=ca.as_dtype(target))


def _away(right: Function, x: HostArray, *, dtype: DType) -> HostArray:
    return ties_away(x, dtype)


def _wraps(x: HostArray, *, dtype: DType) -> Any:
    return np.clip(np.nan_to_num(wide(x)), -(2**31), 2**31 - 1).astype(np.int32)


def _nudged(right: Function, x: HostArray, **a: Any) -> HostArray:
    nudged = (np.abs(x) > 0) & np.isfinite(x) & (a["mantissa_bits"] < 20)
    return np.asarray(right((x.view(np.uint32) | nudged).view(x.dtype), **a))


def _no_underflow(right: Function, x: HostArray, *, exponent_bits: int, mantissa_bits: int) -> Any:
    narrowed, kept = (
        right(x, exponent_bits=n, mantissa_bits=mantissa_bits) for n in (exponent_bits, 11)
    )
    return np.where(narrowed == 0, kept, narrowed)


MUTANTS: list[Mutant] = [
    ties(
        "convert",
        "float32 to bfloat16 rounds halves away",
        only("float32", _to("bfloat16", _away)),
        f32(257),
        dtype="bfloat16",
    ),
    ties(
        "convert",
        "int32 to float32 rounds halves away",
        only("int32", _to("float32", _away)),
        i32(2**24 + 1),
        dtype="float32",
    ),
    ties(
        "convert",
        "float16 to float8_e5m2 rounds halves away",
        only("float16", _to("float8_e5m2", _away)),
        f16(9),
        dtype="float8_e5m2",
    ),
    precision(
        "convert",
        "float64 to float16 rounds twice",
        only("float64", _to("float16", before(via("float32")))),
        f64(2049 + 1e-9),
        dtype="float16",
    ),
    precision(
        "convert",
        "uint64 to float32 rounds twice",
        only("uint64", _to("float32", formula(lambda x, dtype: x.astype(float)))),
        u64(2**60 + 2**36 + 1),
        dtype="float32",
    ),
    edge(
        "convert",
        "2 ** 63 wraps in int64",
        floats(_to("int64", patch(lambda x: x == 2.0**63, -(2**63)))),
        f32(2.0**63),
        dtype="int64",
    ),
    one_dtype(
        "convert",
        "float8_e4m3fn saturates",
        floats(
            _to("float8_e4m3fn", before(lambda x: np.where(np.isinf(x), x, np.clip(x, -448, 448))))
        ),
        f32(1000),
        dtype="float8_e4m3fn",
    ),
    one_dtype(
        "convert",
        "complex128 to bool reads the real part",
        only("complex128", _to("bool", before(np.real))),
        c128(1j),
        dtype="bool",
    ),
    large(
        "convert",
        "the tail saturates to int32 and wraps to int8",
        floats(_to("int8", tail(16, formula(_wraps)))),
        full(300, 4099),
        dtype="int8",
    ),
    folded(
        "convert",
        "NaN folds to the lowest int32",
        floats(_to("int32", patch(np.isnan, -(2**31)))),
        f32(np.nan),
        dtype="int32",
    ),
    folded(
        "bitcast",
        "folding quiets a signalling NaN",
        only(
            "float32",
            before(lambda x: np.where(np.isnan(x), (x.view(np.uint32) | 1 << 22).view(x.dtype), x)),
        ),
        u32(0x7F800001).view(np.float32),
        dtype="uint32",
    ),
    one_dtype(
        "bitcast",
        "int4 packs the high half first",
        only(
            "int4",
            when(
                lambda x, dtype: dtypes.bit_width(dtype) > 4,
                before(lambda x: x.reshape(-1, 2)[:, ::-1].reshape(x.shape)),
            ),
        ),
        ramp(2, dtype="int4"),
        dtype="uint8",
    ),
    ties(
        "reduce_precision",
        "float32 rounds halves away",
        only("float32", _nudged),
        f32(1.25),
        exponent_bits=8,
        mantissa_bits=1,
    ),
    attribute(
        "reduce_precision",
        "exponent_bits does not limit small numbers",
        _no_underflow,
        f32(1e-6),
        exponent_bits=5,
        mantissa_bits=10,
    ),
]
