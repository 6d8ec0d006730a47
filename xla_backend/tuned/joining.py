"""Concatenation and padding: each part is written to its own place in the result."""

import compute_api as ca
from compute_api.shapes import Dims
from xla_backend.native.formulas import Array, with_views
from xla_backend.native.views import View
from xla_backend.tuned.lines import FEWEST_LANES
from xla_backend.tuned.maps import write_all
from xla_backend.tuned.plan import Plan, Tuned
from xla_backend.tuned.results import Result

Triples = tuple[tuple[int, int, int], ...]

_MOST_PARTS = 16  # Each has code of its own.


def concatenate(plan: Plan, result: Result, *parts: Array, axis: int) -> None:
    start, pairs = 0, []
    for part in parts:
        pairs.append((part, _part(View.of(result.var), axis, start, start + part.dims[axis])))
        start += part.dims[axis]
    write_all(plan, pairs)


def pad(plan: Plan, result: Result, x: Array, fill: Array, *, padding: Triples) -> None:
    rest, pairs = View.of(result.var), []
    for axis, (low, high, _) in enumerate(padding):
        size = rest.dims[axis]
        margins = [span for span in ((0, low), (size - high, size)) if span[0] < span[1]]
        for margin in (_part(rest, axis, *span) for span in margins):
            pairs.append((_spread(fill, margin.dims), margin))
        rest = _part(rest, axis, low, size - high)
    write_all(plan, [(x, rest), *pairs])


def _spread(scalar: Array, dims: Dims) -> Array:
    return with_views(scalar, lambda view: view.broadcast(dims, ()))


def _part(view: View, axis: int, start: int, stop: int) -> View:
    starts, stops = [0] * len(view.dims), list(view.dims)
    starts[axis], stops[axis] = start, stop
    return view.sliced(tuple(starts), tuple(stops), (1,) * len(starts))


def _has_long_rows(x: ca.Shape, axis: int) -> bool:
    return x.with_dims(x.dims[axis:]).size >= FEWEST_LANES


def _joins(*parts: ca.Shape, axis: int) -> bool:
    return len(parts) <= _MOST_PARTS and all(_has_long_rows(part, axis) for part in parts)


def _pads(x: ca.Shape, fill: ca.Shape, *, padding: Triples) -> bool:
    axes = [axis for axis, triple in enumerate(padding) if any(triple)]
    has_holes = any(holes for _, _, holes in padding)
    return bool(axes) and not has_holes and _has_long_rows(x, axes[-1])


TUNED = {
    "concatenate": Tuned(concatenate, _joins, takes_formulas=True, has_epilogue=False),
    "pad": Tuned(pad, _pads, takes_formulas=True, has_epilogue=False),
}
