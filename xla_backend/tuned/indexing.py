"""Gathers and sums whole rows, as embedding tables and their gradients do."""

import math
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.native.cursor import Cursor
from xla_backend.native.formulas import arranged
from xla_backend.native.kernel import Kernel
from xla_backend.native.values import LONG, Index, Value
from xla_backend.native.views import View
from xla_backend.tuned.lines import FEWEST_LANES
from xla_backend.tuned.maps import cycles_of, dense, stored
from xla_backend.tuned.plan import Plan, Tuned, cut, divide_up
from xla_backend.tuned.results import Result

_FLOATS_AHEAD = 512  # How far in advance rows are prefetched: the CPU cannot guess where they are.


def gather(plan: Plan, result: Result, x: View, indices: View, **how: Any) -> None:
    outer, size, width = _around(x.dims, *how["indexed_axes"])
    x, count = arranged(x, None, (outer, size, width)), math.prod(indices.dims)
    indices, output = indices.reshaped([count]), result.output(plan, (outer, count, width))
    rows, columns = plan.grid((outer * count, width), cycles_of(output.formula) + 12)
    with plan.kernel("gather", output.target) as code:
        for block, part in code.tasks(rows.number, columns.number):
            for row in code.loop(*rows.span(block)):
                image, place = row // count, row % count
                source, later = (
                    i.max(0).min(size - 1) for i in _now_and_later(code, indices, place, width)
                )
                for column, mask in code.vectors(width, *columns.span(part)):
                    code.address(x, image, later, column).prefetch()
                    value = Cursor(code, (image, source, column), mask).read(x)
                    Cursor(code, (image, place, column), mask).write(output, value)


def scatter(plan: Plan, result: Result, x: View, indices: View, updates: View, **how: Any) -> None:
    """Each worker owns some of the rows, so the sums are made in one order."""
    (_, size, width), count = _around(x.dims, 0), math.prod(indices.dims)
    x = x if x.buffer and x == View.of(x.buffer) else stored(plan, x)
    target, indices = View.of(result.var).reshaped((size, width)), indices.reshaped([count])
    # The kernel writes over `x`.
    indices, updates = (stored(plan, y) if y.buffer is x.buffer else y for y in (indices, updates))
    updates = dense(plan, updates.reshaped((count, width)))
    rows = cut(size, min(plan.task_count(count * width), plan.machine.workers))
    with plan.kernel("scatter", target, over=x) as code:
        for (block,) in code.tasks(rows.number):
            first, last = rows.span(block)
            for place in code.loop(0, count):
                row, later = _now_and_later(code, indices, place, width)
                with code.when((later >= first) & (later < last)):
                    for column in code.loop(0, min(width, _FLOATS_AHEAD), code.lanes):
                        code.address(target, later, column).prefetch()
                with code.when((row >= first) & (row < last)):
                    for column, mask in code.vectors(width):
                        at = Cursor(code, (row, column), mask)
                        update = Cursor(code, (place, column), mask).read(updates)
                        at.store(target, at.read(target) + update)


def _now_and_later(code: Kernel, indices: View, place: Index, width: int) -> list[Value]:
    later = code.index(place + divide_up(_FLOATS_AHEAD, width)).min(indices.dims[0] - 1)
    return [code.address(indices, i).scalar().to(LONG) for i in (place, later)]


def _around(dims: Dims, axis: int) -> tuple[int, int, int]:
    return math.prod(dims[:axis]), dims[axis], math.prod(dims[axis + 1 :])


def _takes_rows(x: ca.Shape, indices: ca.Shape, **how: Any) -> bool:
    """Whether the axes are those of `take`."""
    if indices.dtype != dtypes.int32 or len(how["indexed_axes"]) != 1 or how["index_batch_axes"]:
        return False
    (axis,), leading = how["indexed_axes"], indices.rank - 1
    return bool(
        how["collapsed_axes"] == (axis,)
        and how["offset_axes"] == (*range(axis), *range(axis + leading, x.rank - 1 + leading))
        and _around(x.dims, axis)[2] >= FEWEST_LANES
    )


def _gathers_rows(x: ca.Shape, indices: ca.Shape, **how: Any) -> bool:
    sizes = tuple(1 if axis in how["indexed_axes"] else size for axis, size in enumerate(x.dims))
    return _takes_rows(x, indices, **how) and how["slice_sizes"] == sizes


def _sums_rows(x: ca.Shape, indices: ca.Shape, updates: ca.Shape, **how: Any) -> bool:
    return (
        how["mode"] == "add"
        and x.dtype != dtypes.bool_
        and how["indexed_axes"] == (0,)
        and _takes_rows(x, indices, **how)
        and updates.dims[indices.rank - 1 :] == x.dims[1:]
    )


TUNED = {
    "gather": Tuned(gather, _gathers_rows),
    "scatter": Tuned(scatter, _sums_rows, has_epilogue=False),
}
