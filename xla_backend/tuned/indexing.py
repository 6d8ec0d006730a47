"""Gathers and sums whole rows, as embedding tables and their gradients do."""

import math
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.native.cursor import Cursor
from xla_backend.native.formulas import Array, arranged, views_of
from xla_backend.native.kernel import Kernel
from xla_backend.native.values import LONG, Index, Value, least
from xla_backend.native.views import View
from xla_backend.tuned.lines import FEWEST_LANES
from xla_backend.tuned.maps import cycles_of, in_form, stored
from xla_backend.tuned.plan import Plan, Tuned, cut, divide_up
from xla_backend.tuned.results import Result

_FLOATS_AHEAD = 512  # How far in advance rows are prefetched: the CPU cannot guess where they are.


def gather(plan: Plan, result: Result, x: Array, indices: Array, **how: Any) -> None:
    outer, size, width = dims = _around(x.dims, *how["indexed_axes"])
    count = math.prod(indices.dims)
    x, indices = arranged(x, None, dims), arranged(indices, None, [count])
    output = result.output(plan, (outer, count, width))
    rows, columns = plan.grid((outer * count, width), cycles_of(x) + cycles_of(output.formula) + 8)
    with plan.kernel("gather", output.target) as code:
        for block, part in code.tasks(rows.number, columns.number):
            for row in code.loop(*rows.span(block)):
                image, place = row // count, row % count
                source = _index(code, indices, place).max(0).min(size - 1)
                for column, mask in code.vectors(width, *columns.span(part)):
                    value = Cursor(code, (image, source, column), mask).read(x)
                    Cursor(code, (image, place, column), mask, streams=True).write(output, value)


def scatter(plan: Plan, result: Result, x: Array, indices: Array, updates: Array, **_: Any) -> None:
    """Each worker owns some of the rows, so the sums are made in one order."""
    (size, width), count = _around(x.dims, 0)[1:], math.prod(indices.dims)
    is_whole = isinstance(x, View) and x.buffer and x == View.of(x.buffer)
    over = x if isinstance(x, View) and is_whole and x.buffer not in plan.read_only else None
    if over:
        indices, updates = (
            stored(plan, y) if any(view.buffer is over.buffer for view in views_of(y)) else y
            for y in (indices, updates)
        )
    x, updates = in_form(plan, x, None, (size, width)), in_form(plan, updates, None, (count, width))
    target, indices = View.of(result.var).reshaped((size, width)), arranged(indices, None, [count])
    work = (count + (0 if over else size)) * width
    rows = cut(size, min(plan.task_count(work), plan.machine.workers))
    with plan.kernel("scatter", target, over=over) as code:
        for (block,) in code.tasks(rows.number):
            first, last = rows.span(block)
            for row in () if over else code.loop(first, last):
                for at in (Cursor(code, (row, j), mask) for j, mask in code.vectors(width)):
                    at.store(target, at.read(x))
            for place in code.loop(0, count):
                ahead = least(place + divide_up(_FLOATS_AHEAD, width), count - 1)
                row, later = _index(code, indices, place), _index(code, indices, ahead)
                with code.when((later >= first) & (later < last)):
                    for column in code.loop(0, min(width, _FLOATS_AHEAD), code.lanes):
                        code.address(target, later, column).prefetch()
                with code.when((row >= first) & (row < last)):
                    for column, mask in code.vectors(width):
                        at = Cursor(code, (row, column), mask)
                        update = Cursor(code, (place, column), mask).read(updates)
                        at.store(target, at.read(target) + update)


def _index(code: Kernel, indices: Array, place: Index) -> Value:
    return Cursor(code, [place], single=True).read(indices).lane(0).to(LONG)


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
    "gather": Tuned(gather, _gathers_rows, takes_formulas=True),
    "scatter": Tuned(scatter, _sums_rows, takes_formulas=True, has_epilogue=False),
}
