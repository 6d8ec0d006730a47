"""Ops that make a value out of nothing, or pass one on."""

from __future__ import annotations

from typing import Any

from compute_api import host
from compute_api.checks import canonical_axis
from compute_api.dtypes import ALL, NUMBER, DTypeLike, as_dtype
from compute_api.errors import ArgumentError, ShapeError
from compute_api.limits import check_constant
from compute_api.ops.family import OpFamily
from compute_api.registry import primitive, sugar
from compute_api.shapes import Shape, as_shape
from compute_api.value import Operand, Value


class SourceOps(OpFamily):
    """Parameters, constants and filled arrays."""

    @primitive(ALL, typed_by_result=True)
    def parameter(self, name: str, shape: Shape) -> Value:
        """An input of the program. Calls pass arguments in the order that parameters were added.

        >>> print(f.parameter("x", ca.Shape("float32", (2, 3))).shape)
        float32[2,3]
        """
        if not isinstance(name, str) or not name:
            raise ArgumentError(f"name must be a string that is not empty, got {name!r}")
        if not (isinstance(shape, Shape) and shape.names):
            return self._emit("parameter", as_shape(shape), name=name)
        axes = self._axes_with(shape)
        if unknown := shape.names - axes:
            raise ShapeError(
                f"no call could tell the size of {min(unknown)!r} from {shape}; "
                "expected an axis of just that name, here or in an earlier parameter"
            )
        value = self._emit("parameter", shape, name=name)
        self._axes = axes
        return value

    @primitive(ALL, typed_by_result=True)
    def constant(self, value: Any, dtype: DTypeLike | None = None) -> Value:
        """A copy of an array, a number or a nested list of numbers.

        Python numbers are `float32`, `int32`, `complex64` or `bool` unless `dtype` is given. Every
        element must fit `dtype`: floats may round, but nothing wraps or overflows.

        >>> ca.evaluate(f.constant([1, 2], dtype="uint8"))
        array([1, 2], dtype=uint8)
        """
        check_constant(value)
        return self._constant(host.as_array(value, None if dtype is None else as_dtype(dtype)))

    @primitive(NUMBER, core=True, typed_by_result=True)
    def iota(self, *, shape: Shape, axis: int = 0) -> Value:
        """An array that holds each element's position along `axis`, converted to the dtype.

        >>> ca.evaluate(f.iota(shape=ca.Shape("int32", (2, 3)), axis=1)).tolist()
        [[0, 1, 2], [0, 1, 2]]
        """
        shape = as_shape(shape)
        return self._emit("iota", shape, shape=shape, axis=canonical_axis(axis, shape.rank))

    @sugar(ALL, sample=lambda f, x: f.full(1, shape=x.shape))
    def full(self, fill: Operand, *, shape: Shape) -> Value:
        """An array of `shape` with the scalar `fill`, of that dtype, in every place.

        >>> ca.evaluate(f.full(7, shape=ca.Shape("int8", (3,))))
        array([7, 7, 7], dtype=int8)
        """
        shape = as_shape(shape)
        return self._expand(self._scalar("fill", fill, shape.dtype), shape.dims)

    @sugar(ALL, sample=lambda f, x: f.full_like(x, 1))
    def full_like(self, x: Operand, fill: Operand) -> Value:
        """`full`, with the shape and dtype of `x`.

        >>> ca.evaluate(f.full_like([1.0, 2.0], 7))
        array([7., 7.], dtype=float32)
        """
        return self.full(fill, shape=self.as_value(x).shape)

    @sugar(ALL)
    def zeros_like(self, x: Operand) -> Value:
        """Zeros, with the shape and dtype of `x`.

        >>> ca.evaluate(f.zeros_like([1, 2]))
        array([0, 0], dtype=int32)
        """
        return self.full_like(x, 0)

    @sugar(ALL)
    def identity(self, x: Operand) -> Value:
        """`x` itself. To hide a value from the compiler, use `optimization_barrier`.

        >>> ca.evaluate(f.identity([1, 2]))
        array([1, 2], dtype=int32)
        """
        return self.as_value(x)
