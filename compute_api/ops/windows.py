"""Ops that run a region over sliding windows."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from compute_api.dtypes import ALL
from compute_api.errors import ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.family import widen
from compute_api.ops.folding import (
    Combine,
    FoldingFamily,
    Values,
    combining,
    halves,
    slide,
)
from compute_api.ops.geometry import (
    Padding,
    Pairs,
    Steps,
    Windows,
    as_window,
    dilated,
    place_windows,
    plain_windows,
    split_padding,
)
from compute_api.ops.scalar_regions import apply_region, index_dtype, usual_ops
from compute_api.program import Region
from compute_api.registry import composite, default_body
from compute_api.shapes import Dims, Shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function

Results = TypeVar("Results")

# Unrolled taps fuse into one pass, but each adds to the time that compiling takes.
MOST_UNROLLED_TAPS = 32
MOST_TAPS_IN_TURN = 9  # Larger windows share work between neighbours.


class WindowOps(FoldingFamily):
    """Windows slide over every axis.

    `window`, `strides` and the dilations have a positive number for each axis, or one for all.
    `padding` is "valid" (the default), "same", or a `(low, high)` pair for each axis; a negative
    one cuts. A kernel sees no negative padding and no base dilation.
    """

    @composite(ALL, sample=lambda f, x: f.reduce_window(lambda f, a, b: b, x, x[0, 0], window=2))
    def reduce_window(
        self,
        reducer: Callable[..., Results],
        x: Operand,
        initial: Operand,
        *,
        window: int | Sequence[int],
        strides: Steps = None,
        padding: Padding = None,
        base_dilation: Steps = None,
        window_dilation: Steps = None,
    ) -> Results:
        """`reduce` of each window, with the same rules for `reducer`, `x` and `initial`.

        First the elements are moved `base_dilation` apart, and then padded. Both fill with
        `initial`. The taps of a window lie `window_dilation` apart.

        >>> add = lambda f, a, b: a + b
        >>> ca.evaluate(f.reduce_window(add, [1, 2, 3, 4], 0, window=[2], padding="same"))
        array([3, 5, 7, 4], dtype=int32)
        """
        arrays, initials, many = self._fold_operands(x, initial)
        dims = arrays[0].dims
        window = as_window(window, len(dims))
        windows = place_windows(dims, window, strides, padding, base_dilation, window_dilation)
        region = self._reducer("reducer", reducer, initials)
        pairs = windows.padding
        if not self._shapes_only and (
            max(windows.base_dilation, default=1) > 1 or any(min(pair) < 0 for pair in pairs)
        ):
            gaps = [dilation - 1 for dilation in windows.base_dilation]
            triples = [(*pair, gap) for pair, gap in zip(pairs, gaps, strict=True)]
            arrays = list(
                map(functools.partial(self._function.pad, padding=triples), arrays, initials)
            )
            pairs = ((0, 0),) * len(dims)
        results = self._emit_many(
            "reduce_window",
            [array.shape.with_dims(windows.output_dims(dims)) for array in arrays],
            *arrays,
            *initials,
            reducer=region,
            window=window,
            strides=windows.strides,
            padding=pairs,
            window_dilation=windows.window_dilation,
        )
        return cast(Results, results if many else results[0])

    @composite(
        ALL,
        sample=lambda f, x: f.select_and_scatter(
            lambda f, a, b: a == b, lambda f, a, b: b, x, x, x[0, 0], window=2, padding="same"
        ),
    )
    def select_and_scatter(
        self,
        select: Callable[..., Operand],
        scatter: Callable[..., Operand],
        x: Operand,
        source: Operand,
        initial: Operand,
        *,
        window: int | Sequence[int],
        strides: Steps = None,
        padding: Padding = None,
    ) -> Value:
        """Picks one element in each window of `x`, and sends that window's `source` to its place.

        A window is read in row-major order, and `select(f, picked, next)` says whether to keep the
        pick so far. Padding is never picked, so a window of nothing else sends nothing. `source`
        has one element for each window, and its dtype is the result's. Each place starts as the
        scalar `initial`, and takes in what it is sent by `scatter(f, total, sent)`, in any order.
        If that is just `add` or `mul`, 16-bit floats accumulate in `float32`.

        >>> keep, add = (lambda f, a, b: a >= b), (lambda f, a, b: a + b)
        >>> ca.evaluate(f.select_and_scatter(keep, add, [1, 9, 2, 3], [10, 20, 40], 0, window=[2]))
        array([ 0, 30,  0, 40], dtype=int32)
        """
        x, (source, initial) = self.as_value(x), self._matching(source, initial)
        initial = self._scalar("initial", initial, source.dtype)
        windows = place_windows(x.dims, as_window(window, x.rank), strides, padding)
        check_one_for_each_window("source", source, windows.output_dims(x.dims))
        keeps = self._pure_region("select", select, [Shape(x.dtype)] * 2, [Shape("bool")])
        regions = {"select": keeps, "scatter": self._reducer("scatter", scatter, [initial])}
        x, cuts, attributes = cropped(x, windows)
        shape = source.shape.with_dims(x.dims)
        result = self._emit(
            "select_and_scatter", shape, x, source, initial, **regions, **attributes
        )
        return uncropped(self._function, result, initial, cuts)


def check_one_for_each_window(name: str, x: Value, dims: Dims) -> None:
    """Raises unless `x` has the sizes `dims`, which count the windows."""
    if differ(x.dims, dims):
        raise ShapeError(f"{name} has sizes {x.dims}; expected {dims}, one for each window")


def cropped(x: Value, windows: Windows) -> tuple[Value, Pairs, dict[str, Any]]:
    """`x` less what negative padding cuts, those cuts, and the attributes for what is left."""
    if x.function._shapes_only:
        return x, (), {}
    cuts, padding = split_padding(x.dims, windows.padding)
    kept = [slice(front, size - back) for size, (front, back) in zip(x.dims, cuts, strict=True)]
    attributes = {"window": windows.window, "strides": windows.strides, "padding": padding}
    return x[tuple(kept)], cuts, attributes


def uncropped(f: Function, x: Value, fill: Operand, cuts: Pairs) -> Value:
    """`x` with `fill` in place of `cuts`."""
    return f.pad(x, fill, padding=cuts) if any(map(any, cuts)) else x


def combine_in_turn(
    f: Function, combine: Combine, arrays: Values, initials: Values, windows: Windows
) -> Values:
    """Takes in one tap of every window at a time, and so rounds as a plain loop does."""
    counts = windows.output_dims(arrays[0].dims)
    totals: Values = [f.broadcast_to(initial, dims=counts) for initial in initials]
    if 0 in counts:
        return totals
    arrays = [uncropped(f, *pair, windows.padding) for pair in zip(arrays, initials, strict=True)]
    for tap in np.ndindex(*windows.window):
        starts = list(map(operator.mul, tap, windows.window_dilation))
        stops = list(map(operator.add, starts, map(dilated, counts, windows.strides)))
        taps = [f.slice(x, starts=starts, stops=stops, strides=windows.strides) for x in arrays]
        totals = combine(*totals, *taps)
    return totals


def _slide_all(
    f: Function, combine: Combine, arrays: Values, initials: Values, windows: Windows
) -> Values:
    if math.prod(windows.window) <= MOST_TAPS_IN_TURN:
        return combine_in_turn(f, combine, arrays, initials, windows)
    counts = windows.output_dims(arrays[0].dims)
    starts = [f.broadcast_to(initial, dims=counts) for initial in initials]
    if 0 in counts:
        return starts
    arrays = [uncropped(f, *pair, windows.padding) for pair in zip(arrays, initials, strict=True)]
    along = list(zip(counts, windows.window, windows.strides, windows.window_dilation, strict=True))
    for axis in reversed(range(len(counts))):  # From the last, which keeps row-major order.
        arrays = slide(combine, arrays, axis, *along[axis])
    return combine(*starts, *arrays)


@default_body("reduce_window")
def _reduce_window(
    f: Function,
    *operands: Value,
    reducer: Region[Value],
    window: Dims,
    strides: Dims,
    padding: Pairs,
    window_dilation: Dims,
) -> Values:
    arrays, initials = halves(operands)
    windows = plain_windows(window, strides, padding)._replace(window_dilation=window_dilation)

    def usual(op: str, x: Value, initial: Value) -> Value:
        wide = [widen(x)], [widen(initial)]
        return f.convert(_slide_all(f, combining(f, op), *wide, windows)[0], dtype=x.dtype)

    if ops := usual_ops(reducer.program):
        return list(map(usual, ops, arrays, initials))
    return _slide_all(f, functools.partial(apply_region, f, reducer), arrays, initials, windows)


def _picks(f: Function, x: Value, select: Region[Value], windows: Windows) -> Value:
    """For each window, the row-major position in `x` of what it picks, or -1."""
    counts = windows.output_dims(x.dims)
    positions = row_major_positions(f, x)
    padded = [uncropped(f, y, fill, windows.padding) for y, fill in ((x, 0), (positions, -1))]
    spans = list(map(dilated, counts, windows.strides))

    def tap(f: Function, offsets: Sequence[int]) -> Values:
        stops = [offset + span for offset, span in zip(offsets, spans, strict=True)]
        return [f.slice(y, starts=offsets, stops=stops, strides=windows.strides) for y in padded]

    def choose(f: Function, best: Value, place: Value, other: Value, other_place: Value) -> Values:
        (kept,) = apply_region(f, select, best, other)
        kept = (other_place < 0) | (kept & (place >= 0))
        return f.where(kept, best, other), f.where(kept, place, other_place)

    state, taps = tap(f, [0] * x.rank), math.prod(windows.window)
    if taps <= MOST_UNROLLED_TAPS:
        for offsets in list(np.ndindex(windows.window))[1:]:
            state = choose(f, *state, *tap(f, offsets))
        return state[1]

    def step(f: Function, i: Value, *state: Value) -> Values:
        weights = [math.prod(windows.window[axis + 1 :]) for axis in range(x.rank)]
        starts = f.rem(f.div(i, weights), windows.window)
        strided = tuple(slice(None, None, stride) for stride in windows.strides)
        others = [f.dynamic_slice(y, starts, sizes=spans)[strided] for y in padded]
        return i + 1, *choose(f, *state, *others)

    second = f.constant(1, index_dtype(taps))
    return f.while_loop(lambda f, i, *state: i < taps, step, second, *state)[2]


@default_body("select_and_scatter")
def _select_and_scatter(
    f: Function,
    x: Value,
    source: Value,
    initial: Value,
    *,
    select: Region[Value],
    scatter: Region[Value],
    window: Dims,
    strides: Dims,
    padding: Pairs,
) -> Value:
    if not (x.shape.size and source.shape.size):
        return f.broadcast_to(initial, dims=x.dims)
    picks = _picks(f, x, select, plain_windows(window, strides, padding))
    return send_to(
        f,
        picks,
        source,
        f.broadcast_to(initial, dims=x.dims),
        lambda f, total, sent: scatter.program.replay(f, total, sent, *scatter.captures)[0],
    )


def row_major_positions(f: Function, x: Value) -> Value:
    """For each element of `x`, its position."""
    shape = Shape(index_dtype(x.shape.size), (x.shape.size,))
    return f.reshape(f.iota(shape=shape), dims=x.dims)


def send_to(f: Function, picks: Value, source: Value, totals: Value, mode: Any) -> Value:
    """Scatters `source` into `totals`, at the row-major positions `picks`."""
    flat = f.scatter(
        f.reshape(totals, dims=totals.shape.size),
        f.reshape(picks, dims=(-1, 1)),  # A -1 is out of bounds, and so is dropped.
        f.reshape(source, dims=-1),
        offset_axes=(),
        collapsed_axes=(0,),
        indexed_axes=(0,),
        mode=mode,
    )
    return f.reshape(flat, dims=totals.dims)
