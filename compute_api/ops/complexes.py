"""The parts of complex numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.dtypes import FLOAT, INEXACT
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body, primitive
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class ComplexOps(OpFamily):
    """The parts of complex numbers. On a real float, `real`, `imag` and `conj` need no kernel."""

    @primitive(INEXACT)
    def real(self, x: Operand) -> Value:
        """The real part, bit for bit. A real float is its own.

        >>> ca.evaluate(f.real([1 + 2j, -3j]))
        array([ 1., -0.], dtype=float32)
        """
        x = self.as_value(x)
        if x.dtype in FLOAT:
            return x
        return self._emit("real", x.shape.with_dtype(dtypes.real_part(x.dtype)), x)

    @primitive(INEXACT)
    def imag(self, x: Operand) -> Value:
        """The imaginary part, bit for bit. That of a real float is zero.

        >>> ca.evaluate(f.imag([1 + 2j, -3j]))
        array([ 2., -3.], dtype=float32)
        """
        x = self.as_value(x)
        if x.dtype in FLOAT:
            return self._function.zeros_like(x)
        return self._emit("imag", x.shape.with_dtype(dtypes.real_part(x.dtype)), x)

    @composite(INEXACT)
    def conj(self, x: Operand) -> Value:
        """The conjugate: the sign bit of the imaginary part flips. A real float is its own.

        >>> ca.evaluate(f.conj([1 + 2j, 3]))
        array([1.-2.j, 3.-0.j], dtype=complex64)
        """
        x = self.as_value(x)
        return x if x.dtype in FLOAT else self._unary("conj", x)

    @primitive(dtypes.WIDE_FLOAT)
    def complex(
        self, real: Operand, imag: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """The complex number with these parts, bit for bit. They broadcast, as in `add`.

        `float32` parts give `complex64`, and `float64` parts `complex128`.

        >>> ca.evaluate(f.complex([1.0, 2.0], np.inf))
        array([1.+infj, 2.+infj], dtype=complex64)
        """
        real, imag = self._pair(real, imag, broadcast_axes)
        dtype = dtypes.complex128 if real.dtype == dtypes.float64 else dtypes.complex64
        return self._emit("complex", real.shape.with_dtype(dtype), real, imag)


@default_body("conj")
def _conj(f: Function, x: Value) -> Value:
    return f.complex(f.real(x), -f.imag(x))
