"""Stores an array that is a formula or a view."""

import math
from collections.abc import Sequence

import compute_api as ca
from compute_api import dtypes
from compute_api.program import Var
from compute_api.shapes import Dims
from xla_backend.native.cursor import Cursor
from xla_backend.native.elementwise import TRANSCENDENTAL
from xla_backend.native.formulas import Array, Formula, arranged, parts_of, views_of, with_views
from xla_backend.native.views import IrregularError, View, merged
from xla_backend.tuned.plan import Plan, cut, divide_up
from xla_backend.tuned.transposing import transpose

_SHORTEST_TRANSPOSED = 6


def write(plan: Plan, array: Array, target: View) -> None:
    """Fills `target`, which is a whole buffer."""
    if isinstance(array, View) and _is_transposed(array):
        _write_transposed(plan, array, target)
    else:
        write_all(plan, [(array, target)])


def write_all(plan: Plan, pairs: Sequence[tuple[Array, View]]) -> None:
    """Stores each array in its target. Together, those fill one buffer."""
    parts = []
    for given, whole in pairs:
        array = with_quick_views(plan, given)
        dims = _as_matrix(array, whole, plan.lanes)
        grid = plan.grid(dims, cycles_of(array) + 4)
        parts.append((arranged(array, None, dims), whole.reshaped(dims), *grid))
    counts = [rows.number * columns.number for _, _, rows, columns in parts]
    with plan.kernel("map", pairs[0][1]) as code:
        # A task takes a block of each part, since they often lie side by side.
        for (task,) in code.tasks(max(counts)):
            for count, (array, target, rows, columns) in zip(counts, parts, strict=True):
                with code.when(code.index(task) < count):
                    for row in code.loop(*rows.span(task // columns.number)):
                        span = columns.span(task % columns.number)
                        for column, mask in code.vectors(columns.size, *span):
                            cursor = Cursor(code, (row, column), mask)
                            cursor.store(target, cursor.read(array))


def stored(plan: Plan, array: Array) -> View:
    """`array`, in a buffer of its own."""
    target = plan.temporary(array.dtype, array.dims)
    write(plan, array, target)
    return target


def dense(plan: Plan, view: View) -> View:
    """`view`, or a copy if the elements along its last axis are not neighbours."""
    return view if view.is_dense(-1) else stored(plan, view)


def with_quick_views(plan: Plan, array: Array) -> Array:
    """`array`, with a copy of each transposed view in it, which is quicker than to gather."""
    return with_views(array, lambda view: stored(plan, view) if _is_transposed(view) else view)


def in_form(plan: Plan, array: Array, order: Dims | None, dims: Dims) -> Array:
    """`array`, transposed and reshaped, for reading along its last axis."""
    array = with_quick_views(plan, arranged(array, order, _permuted(array.dims, order)))
    try:
        return arranged(array, None, dims)
    except IrregularError:
        return stored(plan, array).reshaped(dims)


def needs_gather(array: Array, lanes: int) -> bool:
    """Whether `write` would load some of it an element at a time."""
    dims = _as_matrix(array, View.of(Var(ca.Shape(array.dtype, array.dims))), lanes)
    views = [view.reshaped(dims) for view in views_of(array) if not _is_transposed(view)]
    return not all(view.is_even(1, lanes) and -1 <= view.stride(1) <= 2 for view in views)


def cycles_of(array: Array) -> int:
    """About how long a vector of it takes."""
    ops = [part.op for part in parts_of(array) if isinstance(part, Formula)]
    return 4 * len(views_of(array)) + sum(12 if op in TRANSCENDENTAL else 1 for op in ops)


def _permuted(dims: Dims, order: Dims | None) -> Dims:
    return dims if order is None else tuple(dims[axis] for axis in order)


def _as_matrix(array: Array, target: View, lanes: int) -> tuple[int, int]:
    """The longest rows along which every view has one stride, unless those leave lanes empty."""
    dims, views = array.dims, [part for part in parts_of(array) if isinstance(part, View)]

    def from_axis(view: View, axis: int) -> View:
        return view._replace(axes=(merged(sum(view.axes[axis:], ())),))

    first = len(dims)
    while first and from_axis(target, first - 1).is_dense(0):
        is_short = math.prod(dims[first:]) < lanes // 2
        if not (is_short or all(from_axis(view, first - 1).is_even(0) for view in views)):
            break
        first -= 1
    return math.prod(dims[:first]), math.prod(dims[first:])


def _is_transposed(view: View) -> bool:
    digits = merged(sum(view.axes, ()))
    return (
        view.buffer is not None
        and view.dtype != dtypes.bool_
        and view.distinct == math.prod(view.dims)
        and any(stride == 1 and size >= _SHORTEST_TRANSPOSED for size, stride in digits[:-1])
        and digits[-1][0] >= _SHORTEST_TRANSPOSED
        and abs(digits[-1][1]) > 2
    )


def _write_transposed(plan: Plan, source: View, target: View) -> None:
    sizes, strides = zip(*merged(sum(source.axes, ())), strict=True)
    along, last = strides.index(1), len(sizes) - 1
    order = [*(axis for axis in range(last) if axis != along), last, along]
    count, height, width = (
        math.prod(sizes) // sizes[last] // sizes[along],
        sizes[last],
        sizes[along],
    )
    source, target = (
        arranged(view.reshaped(sizes), order, (count, height, width)) for view in (source, target)
    )
    wanted = plan.task_count(math.prod(sizes))
    matrices = cut(count, wanted)
    # Strips are narrow, so that the lines that one touches stay in the cache.
    rows = cut(
        height, max(divide_up(wanted, count) * (height > width), height // 256, 1), plan.lanes
    )
    columns = cut(width, max(divide_up(wanted, count * rows.number), width // 256), plan.lanes)
    with plan.kernel("transpose", target) as code:
        for block, i, j in code.tasks(matrices.number, rows.number, columns.number):
            (top, bottom), (left, right) = rows.span(i), columns.span(j)
            for matrix in code.loop(*matrices.span(block)):
                start, end = (code.address(view, matrix, top, left) for view in (source, target))
                transpose(
                    start, source.stride(1), bottom - top, right - left, end, target.stride(2)
                )
