"""Running totals along an axis."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from compute_api.checks import as_bool, canonical_axis
from compute_api.dtypes import BOOL, NUMBER, REAL
from compute_api.ops.family import OpFamily, widen
from compute_api.ops.folding import every
from compute_api.registry import composite, default_body
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class ScanOps(OpFamily):
    """Each entry along `axis` reduces itself and those before it; with `reverse`, those after."""

    @composite(NUMBER, sample=lambda f, x: f.cumsum(x, axis=0))
    def cumsum(self, x: Operand, *, axis: int, reverse: bool = False) -> Value:
        """The running sum, grouped in any way. Integers wrap; 16-bit floats add up in `float32`.

        >>> ca.evaluate(f.cumsum([1, 2, 3], axis=0))
        array([1, 3, 6], dtype=int32)
        """
        return self._scan("cumsum", x, axis, reverse)

    @composite(NUMBER, sample=lambda f, x: f.cumprod(x, axis=0))
    def cumprod(self, x: Operand, *, axis: int, reverse: bool = False) -> Value:
        """The running product, in any grouping. Integers wrap; 16-bit floats run in `float32`.

        >>> ca.evaluate(f.cumprod([2, 3, 4], axis=0, reverse=True))
        array([24, 12,  4], dtype=int32)
        """
        return self._scan("cumprod", x, axis, reverse)

    @composite(REAL | BOOL, sample=lambda f, x: f.cummax(x, axis=0))
    def cummax(self, x: Operand, *, axis: int, reverse: bool = False) -> Value:
        """The greatest element so far. NaN wins, and +0 beats -0.

        >>> ca.evaluate(f.cummax([2, 1, np.nan, 3], axis=0))
        array([ 2.,  2., nan, nan], dtype=float32)
        """
        return self._scan("cummax", x, axis, reverse)

    @composite(REAL | BOOL, sample=lambda f, x: f.cummin(x, axis=0))
    def cummin(self, x: Operand, *, axis: int, reverse: bool = False) -> Value:
        """The least element so far. NaN wins, and -0 beats +0.

        >>> ca.evaluate(f.cummin([2, 3, 1], axis=0))
        array([2, 2, 1], dtype=int32)
        """
        return self._scan("cummin", x, axis, reverse)

    def _scan(self, op: str, x: Operand, axis: int, reverse: bool) -> Value:
        x = self.as_value(x)
        axis = canonical_axis(axis, x.rank)
        return self._emit(op, x.shape, x, axis=axis, reverse=as_bool("reverse", reverse))


def _scan(op: str, f: Function, x: Value, *, axis: int, reverse: bool) -> Value:
    flipped = (axis,) if reverse else ()
    totals = _prefixes(f, getattr(f, op), f.reverse(widen(x), axes=flipped), axis)
    return f.convert(f.reverse(totals, axes=flipped), dtype=x.dtype)


def _prefixes(f: Function, combine: Callable[..., Value], x: Value, axis: int) -> Value:
    """A scan in linear work: that of the pairs gives the odd entries, and those give the even."""
    size = x.dims[axis]
    if size < 2 or not x.shape.size:
        return x
    pairs, rest = size // 2, (size - 1) // 2
    odd = _prefixes(f, combine, combine(*[every(x, axis, i, pairs, 2) for i in (0, 1)]), axis)
    later = combine(every(odd, axis, 0, rest), every(x, axis, 2, rest, 2))
    even = f.concatenate(every(x, axis, 0, 1), later, axis=axis)
    # Joining along the next axis puts each odd entry straight after its even one.
    before, after = math.prod(x.dims[:axis]), math.prod(x.dims[axis + 1 :])
    columns = [
        f.reshape(y, dims=(before, pairs, after)) for y in (every(even, axis, 0, pairs), odd)
    ]
    dims = (*x.dims[:axis], 2 * pairs, *x.dims[axis + 1 :])
    woven = f.reshape(f.concatenate(columns, axis=2), dims=dims)
    return f.concatenate(woven, every(even, axis, pairs, 1), axis=axis) if size % 2 else woven


default_body("cumsum")(functools.partial(_scan, "add"))
default_body("cumprod")(functools.partial(_scan, "mul"))
default_body("cummax")(functools.partial(_scan, "maximum"))
default_body("cummin")(functools.partial(_scan, "minimum"))
