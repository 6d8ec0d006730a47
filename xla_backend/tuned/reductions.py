"""Reductions, and the positions of extremes."""

import functools
import math
from collections.abc import Callable

import compute_api as ca
from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.native.cursor import Cursor, Output
from xla_backend.native.formulas import Array, views_of
from xla_backend.native.values import FLOAT, INT, LONG, Value
from xla_backend.native.views import View
from xla_backend.tuned.lines import Lines, dims_around, fills_lanes
from xla_backend.tuned.maps import cycles_of, in_form
from xla_backend.tuned.monoids import MONOIDS, Monoid, rank, with_position
from xla_backend.tuned.plan import Plan, Tuned
from xla_backend.tuned.results import Result


def reduce(name: str, plan: Plan, result: Result, x: Array, *, axes: Dims) -> None:
    monoid, order = MONOIDS[x.dtype][name], _memory_order(x)
    is_row = order[-1] in axes
    # The innermost run of axes that are all reduced, or all kept, fills the lanes.
    split = len(order)
    while split and (order[split - 1] in axes) == is_row:
        split -= 1
    kept = [axis for axis in order[:split] if axis not in axes]
    reduced, inner = [axis for axis in order[:split] if axis in axes], order[split:]
    count, length, width = (math.prod(x.dims[a] for a in part) for part in (kept, reduced, inner))
    left = [axis for axis in range(len(order)) if axis not in axes]
    result_order = tuple(left.index(axis) for axis in order if axis in left)

    def output(dims: Dims) -> Output:
        return result.output(plan, dims, result_order)

    order = (*kept, *reduced, *inner)
    if is_row and length > 1:
        x = partial_totals(plan, monoid, in_form(plan, x, order, (count * length, width)))
        x = x.reshaped((count, math.prod(x.dims) // count))
    elif is_row or width == 1:
        x = in_form(plan, x, order, (count, length * width))
    else:
        x = in_form(plan, x, order, (count, length, width))
    reduce_lines(plan, monoid, x, output)


def reduce_lines(plan: Plan, monoid: Monoid, x: Array, output: Callable[[Dims], Output]) -> None:
    """Combines `x`, which has the sizes that `Lines` takes, along axis 1."""
    lines = Lines(plan, x.dims, cycles_of(x), divisible=True)
    while lines.parts.number > 1:
        x = partial_totals(plan, monoid, x, lines)
        x = x.reshaped(dims_around(x.dims, 1))
        lines = Lines(plan, x.dims, cycles_of(x), divisible=True)
    _fold(plan, monoid, x, lines, output(lines.result_dims))


def partial_totals(plan: Plan, monoid: Monoid, x: Array, lines: Lines | None = None) -> View:
    """The total of each part of each line."""
    lines = lines or Lines(plan, x.dims, cycles_of(x), divisible=True)
    totals = plan.temporary(x.dtype, lines.result_dims)
    _fold(plan, monoid, x, lines, Output.into(totals))
    return totals


def _fold(plan: Plan, monoid: Monoid, x: Array, lines: Lines, output: Output) -> None:
    with plan.kernel("reduce", output.target) as code:
        for line in lines.each(code):
            total = line.fold(monoid, lambda at: monoid.enter(at.read(x)))
            for at in line.ends():
                at.write(output, monoid.leave(total(at)))


def _memory_order(x: Array) -> Dims:
    """The axes as they lie in the largest view, from the outermost."""
    axes = range(len(x.dims))
    view = max(views_of(x), key=lambda view: view.distinct, default=None)
    if view is None:
        return tuple(axes)
    return tuple(sorted(axes, key=lambda axis: -(abs(view.stride(axis)) or math.inf)))


def position(is_max: bool, plan: Plan, result: Result, x: Array, *, axis: int) -> None:
    x = in_form(plan, x, None, dims_around(x.dims, axis))
    lines, first_least = Lines(plan, x.dims, cycles_of(x) + 4), Monoid(LONG, 2**63 - 1, Value.min)
    output = result.output(plan, lines.result_dims)

    def term(at: Cursor) -> Value:
        value = at.read(x)
        if value.element == FLOAT:  # A NaN wins either way.
            key = ~rank(value if is_max else -value)
        else:
            key = ~value if is_max else value
        place = at.position[1]
        places = at.code.positions(place) if lines.are_rows else at.code.index(place).to(INT)
        return with_position(key, places)

    with plan.kernel("position", output.target) as code:
        for line in lines.each(code):
            best = line.fold(first_least, term)
            for at in line.ends():
                at.write(output, best(at).to(INT))


def _is_reduced(name: str, x: ca.Shape, *, axes: Dims) -> bool:
    sizes = [(size, axis in axes) for axis, size in enumerate(x.dims) if size > 1]
    run = 1
    for size, is_reduced in reversed(sizes):
        if is_reduced != sizes[-1][1]:
            break
        run *= size
    is_empty = not any(is_reduced for _, is_reduced in sizes)
    return name in MONOIDS.get(x.dtype, {}) and not is_empty and fills_lanes(x.with_dims([run]), 0)


def _has_position(x: ca.Shape, *, axis: int) -> bool:
    return x.dtype in (dtypes.float32, dtypes.int32) and fills_lanes(x, axis)


TUNED = {
    **{
        f"reduce_{name}": Tuned(
            functools.partial(reduce, name), functools.partial(_is_reduced, name), True
        )
        for name in ("sum", "prod", "max", "min", "and", "or")
    },
    "argmax": Tuned(functools.partial(position, True), _has_position, True),
    "argmin": Tuned(functools.partial(position, False), _has_position, True),
}
