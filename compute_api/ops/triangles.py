"""Ops that keep one side of a matrix's diagonal, with every bit of it."""

from __future__ import annotations

from compute_api import dtypes
from compute_api.checks import as_int
from compute_api.dtypes import ALL
from compute_api.errors import ShapeError
from compute_api.named_sizes import larger, smaller, surely
from compute_api.ops.family import OpFamily
from compute_api.registry import sugar
from compute_api.shapes import Shape
from compute_api.value import Operand, Value


class TriangleOps(OpFamily):
    """Triangles of the matrices in the last two axes, which need not be square.

    `diagonal` is the last one kept: 0 is the main diagonal, and 1 the one above it.
    """

    @sugar(ALL)
    def lower_triangle(self, x: Operand, *, diagonal: int = 0) -> Value:
        """`x` with zeros above `diagonal`. It needs at least two axes.

        >>> ca.evaluate(f.lower_triangle([[1, 2], [3, 4]])).tolist()
        [[1, 0], [3, 4]]
        """
        x = self.as_value(x)
        return self._function.where(self._height_above(x, diagonal) <= 0, x, 0)

    @sugar(ALL)
    def upper_triangle(self, x: Operand, *, diagonal: int = 0) -> Value:
        """`x` with zeros below `diagonal`. It needs at least two axes.

        >>> ca.evaluate(f.upper_triangle([[1, 2], [3, 4]], diagonal=1)).tolist()
        [[0, 2], [0, 0]]
        """
        x = self.as_value(x)
        return self._function.where(self._height_above(x, diagonal) >= 0, x, 0)

    def _height_above(self, x: Value, diagonal: int) -> Value:
        """For each place in a matrix of `x`, how far above `diagonal` it lies."""
        if x.rank < 2:
            raise ShapeError(f"got rank {x.rank}; expected at least 2")
        rows, columns = x.dims[-2:]
        diagonal = smaller(larger(as_int("diagonal", diagonal), -rows), columns)
        dtype = dtypes.int64 if surely(rows + columns >= 2**31) else dtypes.int32
        shape = Shape(dtype, (rows, columns))
        row, column = (self._function.iota(shape=shape, axis=axis) for axis in (0, 1))
        return column - row if diagonal == 0 else column - row - diagonal
