"""Factorisations and linear systems."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from compute_api import dtypes
from compute_api.checks import as_bool
from compute_api.dtypes import INEXACT
from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.family import OpFamily, widen
from compute_api.registry import composite, default_body
from compute_api.shapes import Shape, broadcast_dims
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class SolverOps(OpFamily):
    """Ops on the matrices in the last two axes. 16-bit floats are worked on in `float32`."""

    @composite(INEXACT)
    def cholesky(self, a: Operand, *, lower: bool = True) -> Value:
        """The lower triangle `l` with `l @ l.H == a`, or if not `lower`, the upper one, `l.H`.

        Only that triangle of `a` is read, and only the real part of its diagonal. The other
        triangle of the result is zero. A matrix that is not finite and positive definite gives NaN
        in every place, and does not affect the others of its batch.

        >>> ca.evaluate(f.cholesky([[4.0, 2.0], [2.0, 10.0]])).tolist()
        [[2.0, 0.0], [1.0, 3.0]]
        """
        a = _square(self._typed("a", a, INEXACT))
        return self._emit("cholesky", a.shape, a, lower=as_bool("lower", lower))

    @composite(INEXACT)
    def triangular_solve(
        self,
        a: Operand,
        b: Operand,
        *,
        left_side: bool = True,
        lower: bool = True,
        unit_diagonal: bool = False,
        transpose: bool = False,
        adjoint: bool = False,
    ) -> Value:
        """The `x` with `t @ x == b`, or if not `left_side`, with `x @ t == b`.

        `t` is the `lower` or else the upper triangle of `a`; the rest is not read, and with
        `unit_diagonal`, ones stand in for the diagonal. `transpose` transposes that triangle, and
        `adjoint` conjugates it as well. Batch axes broadcast. A zero on the diagonal is no error,
        but leaves the solution for that matrix undefined.

        >>> ca.evaluate(f.triangular_solve([[2.0, 0.0], [1.0, 4.0]], [[2.0], [9.0]])).tolist()
        [[1.0], [2.0]]
        """
        a, b = self._matching(a, b)
        a, left_side = _square(self._typed("a", a, INEXACT)), as_bool("left_side", left_side)
        transpose, adjoint = as_bool("transpose", transpose), as_bool("adjoint", adjoint)
        if transpose and adjoint:
            raise ArgumentError("got both transpose and adjoint; expected one at most")
        if b.rank < 2:
            raise ShapeError(f"b has rank {b.rank}; expected matrices (f.expand_dims makes one)")
        size, lines = (b.dims[-2], "rows") if left_side else (b.dims[-1], "columns")
        if differ(size, a.dims[-1]):
            raise ShapeError(f"b has {size} {lines}; expected {a.dims[-1]}, as a has")
        batch = broadcast_dims([a.dims[:-2], b.dims[:-2]])
        a, b = (self._expand(x, batch + x.dims[-2:]) for x in (a, b))
        return self._emit(
            "triangular_solve",
            b.shape,
            a,
            b,
            left_side=left_side,
            lower=as_bool("lower", lower),
            unit_diagonal=as_bool("unit_diagonal", unit_diagonal),
            transpose=transpose,
            adjoint=adjoint,
        )


def _square(a: Value) -> Value:
    if a.rank < 2 or differ(a.dims[-1], a.dims[-2]):
        raise ShapeError(f"a has sizes {a.dims}; expected square matrices in the last two axes")
    return a


@default_body("cholesky")
def _cholesky(f: Function, a: Value, *, lower: bool) -> Value:
    if not a.shape.size:
        return a
    if not lower:
        return f.swap_axes(f.cholesky(f.swap_axes(a)))
    size = a.dims[-1]
    rows, columns = _rows(f, size), f.iota(shape=Shape("int32", (size,)))

    def eliminate(f: Function, j: Value, work: Value, sound: Value) -> tuple[Value, ...]:
        column = f.take(work, j[None], axis=-1)
        pivot = f.real(f.take(column, j[None], axis=-2))
        root = f.convert(f.sqrt(pivot), dtype=work.dtype)
        column = f.where(rows == j, root, column / root)
        rest = f.where(columns > j, work - column * f.conj(f.swap_axes(column)), work)
        return j + 1, f.where(columns == j, column, rest), sound & (pivot > 0) & (pivot < np.inf)

    sound = f.full(True, shape=Shape("bool", (*a.dims[:-2], 1, 1)))
    _, factor, sound = f.while_loop(lambda f, j, *_: j < size, eliminate, 0, widen(a), sound)
    nan = complex(np.nan, np.nan) if a.dtype in dtypes.COMPLEX else np.nan
    return f.convert(f.where(sound, f.where(rows >= columns, factor, 0), nan), dtype=a.dtype)


@default_body("triangular_solve")
def _triangular_solve(
    f: Function,
    a: Value,
    b: Value,
    *,
    left_side: bool,
    lower: bool,
    unit_diagonal: bool,
    transpose: bool,
    adjoint: bool,
) -> Value:
    if not b.shape.size:
        return b
    t, size = widen(f.conj(a) if adjoint else a), a.dims[-1]
    if (transpose or adjoint) == left_side:
        t, lower = f.swap_axes(t), not lower
    rows = _rows(f, size)

    def substitute(f: Function, step: Value, x: Value) -> tuple[Value, Value]:
        j = (step if lower else size - 1 - step)[None]
        column, solved = f.take(t, j, axis=-1), f.take(x, j, axis=-2)
        if not unit_diagonal:
            solved = solved / f.take(column, j, axis=-2)
        x = f.where(rows > j if lower else rows < j, x - column * solved, x)
        return step + 1, f.where(rows == j, solved, x)

    start = widen(b if left_side else f.swap_axes(b))
    _, x = f.while_loop(lambda f, step, _: step < size, substitute, 0, start)
    return f.convert(x if left_side else f.swap_axes(x), dtype=b.dtype)


def _rows(f: Function, size: int) -> Value:
    return f.iota(shape=Shape("int32", (size, 1)))
