"""Ops that change the dtype."""

from __future__ import annotations

from compute_api import dtypes
from compute_api.dtypes import ALL, BOOL, COMPLEX, DTypeLike, as_dtype
from compute_api.errors import DTypeError, ShapeError
from compute_api.ops.family import OpFamily
from compute_api.registry import primitive
from compute_api.shapes import Shape
from compute_api.value import Operand, Value


class ConversionOps(OpFamily):
    """Conversions of values and of bits."""

    @primitive(ALL, core=True)
    def convert(self, x: Operand, *, dtype: DTypeLike) -> Value:
        """The same numbers in another dtype.

        To a float, it rounds once, to nearest even. From a float to an integer, it truncates and
        saturates, and NaN gives 0. Between integers it wraps. To `bool` it is `x != 0`. From
        complex to a real number, it drops the imaginary part.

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
            if dims[-1:] != (new // old,):
                raise ShapeError(
                    f"got sizes {dims}; expected a last axis of {new // old} to make one {dtype}"
                )
            dims = dims[:-1]
        return x if dtype == x.dtype else self._emit("bitcast", Shape(dtype, dims), x, dtype=dtype)
