"""What the ops that take a reducer share: its operands, and trees of logarithmic depth."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from compute_api.checks import as_tuple
from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.family import OpFamily
from compute_api.program import Region
from compute_api.shapes import Dims, Shape
from compute_api.value import Operand, Value, spread

if TYPE_CHECKING:
    from compute_api.function import Function

Values: TypeAlias = Sequence[Value]
Combine: TypeAlias = Callable[..., Values]
"""`combine(*earlier, *later)`, elementwise. It must be associative."""


class FoldingFamily(OpFamily):
    """The base of the families that have an op with a reducer."""

    def _fold_operands(self, x: Operand, initial: Operand) -> tuple[Values, Values, bool]:
        """The arrays, an initial value for each, and whether they came as a sequence."""
        items = spread([x])
        many = items[0] is not x
        arrays = [self.as_value(item) for item in items]
        if any(differ(array.dims, arrays[0].dims) for array in arrays):
            sizes = " and ".join(str(array.dims) for array in arrays)
            raise ShapeError(f"the operands have sizes {sizes}; expected equal sizes")
        given = as_tuple("initial", initial, length=len(arrays)) if many else (initial,)
        pairs = zip(given, arrays, strict=True)
        return arrays, [self._scalar("initial", item, array.dtype) for item, array in pairs], many

    def _reducer(self, name: str, code: Callable[..., object], initials: Values) -> Region[Value]:
        """Records a region from two sets of scalars like `initials` to one."""
        scalars = [initial.shape for initial in initials]
        return self._pure_region(name, code, scalars * 2, scalars)

    def _pure_region(
        self, name: str, code: Callable[..., object], arguments: list[Shape], results: list[Shape]
    ) -> Region[Value]:
        """Records a region that a backend may run any number of times."""
        region, _ = self._region(name, code, arguments, results)
        if region.program.has_effects:
            raise ArgumentError(f"{name} has effects; expected a region that only computes")
        return region


def halves(operands: Values) -> tuple[Values, Values]:
    """The operands of a node with a reducer, as its arrays and their initial values."""
    return operands[: len(operands) // 2], operands[len(operands) // 2 :]


def combining(f: Function, op: str) -> Combine:
    """The binary op `op`, as a `Combine`."""
    return lambda x, y: [getattr(f, op)(x, y)]


def every(x: Value, axis: int, start: int, count: int, step: int = 1) -> Value:
    """`count` entries along `axis`, which lie `step` apart from `start` on."""
    cut = slice(start, start + count * step, step)
    return x[(*[slice(None)] * axis, cut)]


def slide(
    combine: Combine, arrays: Values, axis: int, count: int, size: int, stride: int, dilation: int
) -> Values:
    """Combines, in order, the `size` entries of each of `count` windows along `axis`.

    Each round joins neighbours, which halves the size. Windows that overlap share that work.
    """

    def taps(start: int, count: int, step: int) -> Values:
        return [every(x, axis, start, count, step or 1) for x in arrays]

    if size == 1:
        return taps(0, count, stride)
    pairs, stride = size // 2, stride * (count > 1)
    gap = 2 * dilation * (pairs > 1)
    step = math.gcd(stride, gap) or 1  # Only at multiples of this does a pair start.
    needed = ((count - 1) * stride + (pairs - 1) * gap) // step + 1
    joined = combine(*taps(0, needed, step), *taps(dilation, needed, step))
    results = slide(combine, joined, axis, count, pairs, stride // step, gap // step)
    return combine(*results, *taps((size - 1) * dilation, count, stride)) if size % 2 else results


def fold(f: Function, combine: Combine, arrays: Values, axes: Dims) -> Values:
    """Combines the elements along `axes` in row-major order. There must be some."""
    shape = arrays[0].shape
    kept = [axis for axis in range(shape.rank) if axis not in axes]
    size = math.prod(shape[axis] for axis in axes)
    # Where it can, the merged axis stays in place, so that no data moves.
    place = sum(axis < min(axes, default=0) for axis in kept)
    order = [*kept[:place], *axes, *kept[place:]]
    dims = shape.without_axes(axes).dims
    merged = (math.prod(dims[:place]), size, math.prod(dims[place:]))
    arrays = [f.reshape(f.transpose(x, axes=order), dims=merged) for x in arrays]
    return [f.reshape(x, dims=dims) for x in slide(combine, arrays, 1, 1, size, 1, 1)]
