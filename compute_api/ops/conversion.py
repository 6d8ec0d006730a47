"""Ops that change the dtype."""

from __future__ import annotations

from typing import TYPE_CHECKING

import ml_dtypes

from compute_api import dtypes, host
from compute_api.checks import as_int
from compute_api.dtypes import ALL, BOOL, COMPLEX, FLOAT, DTypeLike, as_dtype
from compute_api.errors import ArgumentError, DTypeError, ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.family import OpFamily
from compute_api.promotion import promote_types
from compute_api.registry import composite, default_body, primitive, sugar
from compute_api.shapes import Shape
from compute_api.value import Operand, Value, is_value, spread

if TYPE_CHECKING:
    from compute_api.function import Function


class ConversionOps(OpFamily):
    """Conversions of values and of bits."""

    @primitive(ALL, core=True)
    def convert(self, x: Operand, *, dtype: DTypeLike) -> Value:
        """The same numbers in another dtype.

        To a float, it rounds once, to nearest even, and overflows to infinity (to NaN in
        `float8_e4m3fn`, which has none). From a float to an integer, it truncates and saturates,
        and NaN gives 0. Between integers it wraps. To `bool` it is `x != 0`. From complex to a
        real number, it drops the imaginary part. It is arithmetic, so subnormals may be flushed.

        >>> ca.evaluate(f.convert([-1.9, 300.0, np.nan], dtype="int8"))
        array([ -1, 127,   0], dtype=int8)
        """
        x, dtype = self.as_value(x), as_dtype(dtype)
        return (
            x
            if dtype == x.dtype
            else self._emit("convert", x.shape.with_dtype(dtype), x, dtype=dtype)
        )

    @primitive(ALL - BOOL - COMPLEX, core=True)
    def bitcast(self, x: Operand, *, dtype: DTypeLike) -> Value:
        """The same bits, read as another integer or float dtype.

        A narrower dtype adds a last axis, with the low bits first. A wider one consumes it.

        >>> ca.evaluate(f.bitcast(np.uint16(0x0201), dtype="uint8"))
        array([1, 2], dtype=uint8)
        """
        x, dtype = self.as_value(x), as_dtype(dtype)
        if refused := {x.dtype, dtype} & (BOOL | COMPLEX):
            raise DTypeError(f"got {dtypes.describe(refused)}; expected integer or float dtypes")
        old, new, dims = dtypes.bit_width(x.dtype), dtypes.bit_width(dtype), x.dims
        if old > new:
            dims = (*dims, old // new)
        elif old < new:
            if differ(dims[-1:], (new // old,)):
                raise ShapeError(
                    f"got sizes {dims}; expected a last axis of {new // old} to make one {dtype}"
                )
            dims = dims[:-1]
        return x if dtype == x.dtype else self._emit("bitcast", Shape(dtype, dims), x, dtype=dtype)

    @composite(FLOAT, sample=lambda f, x: f.reduce_precision(x, exponent_bits=4, mantissa_bits=3))
    def reduce_precision(self, x: Operand, *, exponent_bits: int, mantissa_bits: int) -> Value:
        """Rounds to a float format with fewer bits, but keeps the dtype.

        The mantissa is rounded to `mantissa_bits >= 0` bits, to nearest even. Then, if the dtype
        has more than `exponent_bits >= 1` bits of exponent, what is too large for the format
        becomes infinite, and what is below its normal numbers becomes zero. Signs and NaNs stay.
        A kernel sees no count above the dtype's own.

        >>> ca.evaluate(f.reduce_precision([1.1, 7e4, 1e-5], exponent_bits=5, mantissa_bits=3))
        array([1.125,   inf, 0.   ], dtype=float32)
        """
        x = self._typed("x", x, FLOAT)
        own = ml_dtypes.finfo(x.dtype)
        return self._emit(
            "reduce_precision",
            x.shape,
            x,
            exponent_bits=min(as_int("exponent_bits", exponent_bits, least=1), own.nexp),
            mantissa_bits=min(as_int("mantissa_bits", mantissa_bits, least=0), own.nmant),
        )

    @sugar(ALL, sample=lambda f, x: f.promote(x, f.constant(True)))
    def promote(self, *values: Operand) -> tuple[Value, ...]:
        """Converts one or more values to the dtype that `promote_types` gives for theirs.

        Python numbers have no say, as in every op: they take that dtype, and must fit it.

        >>> [x.dtype.name for x in f.promote(np.int64(1), np.float16(2), 3)]
        ['float16', 'float16', 'float16']
        """
        if not (values := spread(values)):
            raise ArgumentError("got no values; expected at least one")
        values = tuple(x if host.is_untyped(x) else self.as_value(x) for x in values)
        found = [x.dtype for x in values if is_value(x)]
        dtype = promote_types(*found) if found else host.default_dtype(*values)
        return tuple(self.convert(self.as_value(x, dtype), dtype=dtype) for x in values)


@default_body("reduce_precision")
def _reduce_precision(f: Function, x: Value, *, exponent_bits: int, mantissa_bits: int) -> Value:
    own, unsigned = ml_dtypes.finfo(x.dtype), dtypes.unsigned_like(x.dtype)
    infinity = ((1 << own.nexp) - 1) << own.nmant
    bits = f.bitcast(x, dtype=unsigned)
    rounded = magnitude = bits & ((1 << (own.bits - 1)) - 1)
    if dropped := own.nmant - mantissa_bits:
        # Just under half a unit, and the rest of it if the last bit kept is odd.
        bias = ((magnitude >> dropped) & 1) + ((1 << (dropped - 1)) - 1)
        rounded = (magnitude + bias) >> dropped << dropped
    if exponent_bits < own.nexp:
        exponent, reach = rounded >> own.nmant, (1 << (exponent_bits - 1)) - 1
        rounded = f.where(exponent > own.maxexp - 1 + reach, infinity, rounded)
        rounded = f.where(exponent <= own.maxexp - 1 - reach, 0, rounded)
    signed = rounded | (bits ^ magnitude)
    return f.bitcast(f.where(magnitude > infinity, bits, signed), dtype=x.dtype)
