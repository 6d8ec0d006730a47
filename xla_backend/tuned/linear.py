"""Matrix products."""

import functools
import math
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.native.formulas import Formula, arranged
from xla_backend.native.views import View
from xla_backend.tuned.lines import FEWEST_LANES
from xla_backend.tuned.monoids import SUM
from xla_backend.tuned.plan import Plan, Tuned
from xla_backend.tuned.products import multiply
from xla_backend.tuned.reductions import reduce_lines
from xla_backend.tuned.results import Result

Pair = tuple[Dims, Dims]


def dot_general(
    plan: Plan,
    result: Result,
    x: View,
    y: View,
    *,
    contracting_axes: Pair,
    batch_axes: Pair,
    **_: Any,
) -> None:
    a, b = map(_as_matrices, (x, y), batch_axes, contracting_axes)
    if a.dims[1] == 1 or b.dims[1] == 1:
        return _times_vector(plan, result, *((b, a) if a.dims[1] == 1 else (a, b)))
    return multiply(plan, a, b.transposed((0, 2, 1)), functools.partial(result.output, plan))


def _times_vector(plan: Plan, result: Result, matrix: View, vector: View) -> None:
    """Each element of the matrix is used once, so this is a sum that reads it in its own order."""
    batch, rows, depth = matrix.dims
    terms = Formula("mul", (matrix, vector.broadcast(matrix.dims, range(3))), {}, matrix.dtype)
    if rows > 1 and abs(matrix.stride(1)) < abs(matrix.stride(2)):
        terms = arranged(terms, (0, 2, 1), (batch, depth, rows))
    else:
        terms = arranged(terms, None, (batch * rows, depth))
    reduce_lines(plan, SUM, terms, functools.partial(result.output, plan))


def _as_matrices(x: View, batch: Dims, summed: Dims) -> View:
    """As (batch, free, summed)."""
    groups = batch, [axis for axis in range(len(x.dims)) if axis not in batch + summed], summed
    dims = [math.prod(x.dims[axis] for axis in group) for group in groups]
    return arranged(x, [axis for group in groups for axis in group], dims)


def _accepts(
    x: ca.Shape, y: ca.Shape, *, contracting_axes: Pair, batch_axes: Pair, **_: Any
) -> bool:
    rows, columns = (
        shape.without_axes(batch + summed).size
        for shape, batch, summed in zip((x, y), batch_axes, contracting_axes, strict=True)
    )
    depth = math.prod(x[axis] for axis in contracting_axes[0])
    lanes_in_use = depth if 1 in (rows, columns) else columns
    # XLA writes out the loops of only the very smallest matrices in a batch.
    is_slow_in_xla = bool(batch_axes[0]) and min(rows, columns) > 1 and rows * columns * depth >= 64
    return x.dtype == dtypes.float32 and (lanes_in_use >= FEWEST_LANES or is_slow_in_xla)


TUNED = {"dot_general": Tuned(dot_general, _accepts)}
