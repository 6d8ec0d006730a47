"""Pooling layers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import FLOAT, REAL
from compute_api.errors import ShapeError
from compute_api.ops.family import OpFamily, widen
from compute_api.ops.geometry import (
    Padding,
    Pairs,
    Steps,
    Windows,
    as_window,
    default_layout,
    layout_axes,
    place_windows,
    plain_windows,
)
from compute_api.ops.windows import (
    MOST_UNROLLED_TAPS,
    check_one_for_each_window,
    cropped,
    row_major_positions,
    send_to,
    uncropped,
)
from compute_api.registry import composite, default_body
from compute_api.shapes import Dims
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function

Entry = TypeVar("Entry")


class PoolOps(OpFamily):
    """Pools slide a window over the spatial axes, of which there may be any number.

    `layout` has a letter for each axis: N for the batch, C for the channels, and any other for a
    spatial axis. By default the channels are last: "NWC", "NHWC", "NDHWC". `window` and `strides`
    have a positive number for each spatial axis, or one for all; strides are 1 by default.
    `padding` is "valid" (the default), "same", or a `(low, high)` pair for each spatial axis; a
    negative one cuts. A kernel sees an entry for every axis, and no negative padding.
    """

    @composite(REAL, sample=lambda f, x: f.max_pool(x[None], window=2))
    def max_pool(
        self,
        x: Operand,
        *,
        window: int | Sequence[int],
        strides: Steps = None,
        padding: Padding = None,
        layout: str | None = None,
    ) -> Value:
        """The greatest element of each window. NaN wins, and +0 beats -0.

        Padding never wins. A window of nothing else gives the dtype's lowest value.

        >>> x = [[[-1, -5, -3, -4, -9]]]
        >>> ca.evaluate(f.max_pool(x, window=[2], strides=[2], padding="same", layout="NCW"))
        array([[[-1, -3, -9]]], dtype=int32)
        """
        return self._pool("max_pool", x, window, strides, padding, layout)

    @composite(FLOAT, sample=lambda f, x: f.avg_pool(x[None], window=2))
    def avg_pool(
        self,
        x: Operand,
        *,
        window: int | Sequence[int],
        strides: Steps = None,
        padding: Padding = None,
        layout: str | None = None,
    ) -> Value:
        """The mean of each window. 16-bit floats add up in `float32`.

        Padding is not counted. A window of nothing else gives NaN.

        >>> x = [[[1.0, 2.0, 7.0]]]
        >>> ca.evaluate(f.avg_pool(x, window=[2], strides=[2], padding="same", layout="NCW"))
        array([[[1.5, 7. ]]], dtype=float32)
        """
        return self._pool("avg_pool", x, window, strides, padding, layout)

    @composite(FLOAT, sample=lambda f, x: f.max_pool_gradient(x[None, :1], x[None], window=2))
    def max_pool_gradient(
        self,
        grad: Operand,
        x: Operand,
        *,
        window: int | Sequence[int],
        strides: Steps = None,
        padding: Padding = None,
        layout: str | None = None,
    ) -> Value:
        """The gradient for `x`, given `grad`, the gradient for its `max_pool`.

        Each window adds its `grad` at its first NaN in row-major order, or else at its first
        maximum. The two zeros tie. 16-bit floats add up in `float32`.

        >>> grad, x = [[[1.0, 2.0, 4.0]]], [[[0.0, 7.0, 7.0, 3.0]]]
        >>> ca.evaluate(f.max_pool_gradient(grad, x, window=[2], layout="NCW"))
        array([[[0., 3., 4., 0.]]], dtype=float32)
        """
        grad, x = self._matching(grad, x)
        windows = _pool_windows(x, window, strides, padding, layout)
        check_one_for_each_window("grad", grad, windows.output_dims(x.dims))
        x, cuts, attributes = cropped(x, windows)
        result = self._emit("max_pool_gradient", x.shape, grad, x, **attributes)
        return uncropped(self._function, result, 0, cuts)

    def _pool(
        self,
        op: str,
        x: Operand,
        window: Steps,
        strides: Steps,
        padding: Padding,
        layout: str | None,
    ) -> Value:
        x = self.as_value(x)
        windows = _pool_windows(x, window, strides, padding, layout)
        shape = x.shape.with_dims(windows.output_dims(x.dims))
        x, _, attributes = cropped(x, windows)
        return self._emit(op, shape, x, **attributes)


def _pool_windows(
    x: Value, window: Steps, strides: Steps, padding: Padding, layout: str | None
) -> Windows:
    """The windows of a pool, over every axis of `x`."""
    if x.rank < 2:
        raise ShapeError(f"x has rank {x.rank}; expected a batch, channels and the spatial axes")
    layout = default_layout(x.rank) if layout is None else layout
    _, _, *axes = layout_axes("layout", layout, x.rank)
    sizes = tuple(x.dims[axis] for axis in axes)
    spatial = place_windows(sizes, as_window(window, len(axes)), strides, padding)

    def on_every_axis(entries: Sequence[Entry], other: Entry) -> tuple[Entry, ...]:
        by_axis = dict(zip(axes, entries, strict=True))
        return tuple(by_axis.get(axis, other) for axis in range(x.rank))

    return plain_windows(
        on_every_axis(spatial.window, 1),
        on_every_axis(spatial.strides, 1),
        on_every_axis(spatial.padding, (0, 0)),
    )


@default_body("max_pool")
def _max_pool(f: Function, x: Value, **windows: Any) -> Value:
    result: Value = f.reduce_window(
        lambda f, a, b: f.maximum(a, b), x, dtypes.lowest(x.dtype), **windows
    )
    return result


@default_body("avg_pool")
def _avg_pool(f: Function, x: Value, *, window: Dims, strides: Dims, padding: Pairs) -> Value:
    sums: Value = f.reduce_window(
        lambda f, a, b: a + b, widen(x), 0, window=window, strides=strides, padding=padding
    )
    counts = np.ones((), np.int64)
    for size, count, taps, stride, (low, high) in zip(
        x.dims, sums.dims, window, strides, padding, strict=True
    ):
        starts = np.arange(count if low or high else 1) * stride - low
        inside = np.clip(starts + taps, 0, size) - np.clip(starts, 0, size)
        counts = np.multiply.outer(counts, inside)
    return f.convert(sums / f.constant(counts, sums.dtype), dtype=x.dtype)


@default_body("max_pool_gradient")
def _max_pool_gradient(f: Function, grad: Value, x: Value, **windows: Any) -> Value:
    def keeps(f: Function, a: Value, b: Value) -> Value:
        return (a >= b) | (a != a)

    if math.prod(windows["window"]) <= MOST_UNROLLED_TAPS or not (x.shape.size and grad.shape.size):
        return f.select_and_scatter(keeps, lambda f, a, b: a + b, x, grad, 0, **windows)

    # That op would loop over the taps. This choice is associative, so a tree can make it.
    def first(f: Function, a: Value, i: Value, b: Value, j: Value) -> tuple[Value, Value]:
        kept = (j < 0) | (keeps(f, a, b) & (i >= 0))
        return f.where(kept, a, b), f.where(kept, i, j)

    _, picks = f.reduce_window(first, (x, row_major_positions(f, x)), (0, -1), **windows)
    return send_to(f, picks, grad, f.zeros_like(x), "add")
