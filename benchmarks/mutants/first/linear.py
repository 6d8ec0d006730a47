"""Matrix products."""

import math
from typing import Any

import numpy as np

from benchmarks.mutants.arrays import (
    bf16,
    f32,
    full,
    i64,
    noise,
    ramp,
    u8,
)
from benchmarks.mutants.faults import (
    HALF,
    LARGE,
    Function,
    after,
    before,
    floats,
    only,
    ragged_end,
    setting,
    via,
    when,
    without_bits,
)
from benchmarks.mutants.mutant import (
    Broken,
    Mutant,
    attribute,
    constants,
    large,
    one_dtype,
    operand,
    precision,
)
from compute_api.dtypes import HostArray


def _depth(x: HostArray, y: HostArray, **a: Any) -> int:
    return math.prod(x.shape[axis] for axis in a["contracting_axes"][0])


def _sorted_if_square(name: str) -> Broken:
    return when(
        lambda x, y, **a: len({x.shape[axis] for axis in a[name][0]}) == 1,
        setting(**{name: lambda pair: (pair[0], tuple(sorted(pair[1])))}),
    )


def _ragged_depth(right: Function, x: HostArray, y: HostArray, **a: Any) -> Any:
    axis = a["contracting_axes"][0][-1]
    skipped = ragged_end(x, axis, 4) & (x.shape[axis] > 256)
    return right(np.where(skipped, np.zeros_like(x), x), y, **a)


def _split_depth(right: Function, x: HostArray, y: HostArray, **a: Any) -> Any:
    later = ragged_end(x, a["contracting_axes"][0][0], 64)
    parts = [np.where(side, x, np.zeros_like(x)) for side in (later, ~later)]
    return right(parts[0], y, **a) + right(parts[1], y, **a)


def _skips_zeros(right: Function, x: HostArray, y: HostArray, **a: Any) -> Any:
    result, unhurt = right(x, y, **a), right(np.where(np.isfinite(x), x, np.zeros_like(x)), y, **a)
    met = right((~np.isfinite(x)).astype(x.dtype), (y != 0).astype(y.dtype), **a)
    return np.where(met == 0, unhurt, result)


_INNER: dict[str, Any] = {"contracting_axes": ((0,), (0,))}

MUTANTS: list[Mutant] = [
    attribute(
        "dot_general",
        "ignores the order of contracting_axes",
        _sorted_if_square("contracting_axes"),
        ramp(2, 2),
        ramp(2, 2),
        contracting_axes=((0, 1), (1, 0)),
    ),
    attribute(
        "dot_general",
        "ignores the order of batch_axes",
        _sorted_if_square("batch_axes"),
        ramp(2, 2),
        ramp(2, 2),
        contracting_axes=((), ()),
        batch_axes=((0, 1), (1, 0)),
    ),
    attribute(
        "dot_general",
        "uint8 sums wrap at 16 bits whatever result_dtype says",
        only("uint8", after(via("uint16"))),
        u8(255, 255),
        u8(255, 255),
        result_dtype="uint32",
        **_INNER,
    ),
    large(
        "dot_general",
        "large float32 products use TF32",
        only(
            "float32",
            when(lambda x, y, **a: min(x.size, y.size) >= LARGE, before(without_bits(13))),
        ),
        noise(64, 64),
        noise(64, 64),
        **_INNER,
    ),
    large(
        "dot_general",
        "a long sum misses its tail",
        when(lambda *xs, **a: _depth(*xs, **a) > 256, _ragged_depth),
        noise(259),
        noise(259),
        **_INNER,
    ),
    precision(
        "dot_general",
        "partial sums of 16-bit floats are rounded",
        only(HALF, when(lambda *xs, **a: _depth(*xs, **a) > 64, _split_depth)),
        full(1, 65, dtype="bfloat16"),
        bf16(256, 1, *[0] * 62, -256),
        **_INNER,
    ),
    one_dtype(
        "dot_general",
        "int64 is summed in doubles",
        only("int64", after(lambda z: np.where(np.abs(z) < 2**62, via("float64")(z), z))),
        i64(2**53, 1),
        i64(1, 1),
        **_INNER,
    ),
    constants(
        "dot_general",
        "prunes zero weights, and with them 0 * inf",
        floats(_skips_zeros),
        f32(np.inf, 1),
        f32(0, 1),
        trigger=operand(1),
        **_INNER,
    ),
]
