"""Pieces that the default bodies of the elementary functions share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.ops.family import widen
from compute_api.value import Value

if TYPE_CHECKING:
    from compute_api.function import Function

HUGE = 2.0**30
"""Beside the square of this, 1 is lost in every float dtype; yet that square is finite."""


def rounded_once(body: Callable[[Function, Value], Value]) -> Callable[[Function, Value], Value]:
    """`body`, run in `float32` if its operand is a 16-bit float."""

    @functools.wraps(body)
    def wide_body(f: Function, x: Value) -> Value:
        return f.convert(body(f, widen(x)), dtype=x.dtype)

    return wide_body


def as_bits(f: Function, x: Value) -> Value:
    """The bits of the float `x`, as a signed integer."""
    return f.bitcast(x, dtype=dtypes.signed_like(x.dtype))


def copy_sign(f: Function, x: Value, source: Value) -> Value:
    """`x` with the sign bit of `source`. No comparison could tell the sign of a zero."""
    bits = as_bits(f, source)
    return f.bitcast(as_bits(f, abs(x)) | (bits & dtypes.lowest(bits.dtype)), dtype=x.dtype)


def larger_part(f: Function, z: Value) -> Value:
    """The greater magnitude of the two parts of `z`: a size that cannot overflow."""
    return f.maximum(abs(f.real(z)), abs(f.imag(z)))


def mirrored(f: Function, op: Callable[[Value], Value], z: Value) -> Value:
    """`-i * op(i * z)` for an odd `op`, which turns circular into hyperbolic and back.

    Swapping the parts is exact, where a product with `i` would spoil zeros and infinities.
    """
    result = op(f.complex(f.imag(z), f.real(z)))
    return f.complex(f.imag(result), f.real(result))
