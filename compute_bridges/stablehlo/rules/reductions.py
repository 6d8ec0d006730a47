"""Reductions, windows and sorts. The usual ones become the ops that a backend has tuned."""

import functools
import math
from collections.abc import Callable
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.compare import total_order_key
from compute_api.ops.folding import halves
from compute_api.ops.geometry import place_windows
from compute_api.ops.scalar_regions import map_elements
from compute_api.ops.windows import MOST_TAPS_IN_TURN, combine_in_turn
from compute_bridges.pooling import as_pool
from compute_bridges.stablehlo.op import Op, Rule, Values

_REDUCTIONS: dict[str, tuple[str, Callable[[ca.DType], object]]] = {
    "stablehlo.add": ("reduce_sum", lambda dtype: 0),
    "stablehlo.multiply": ("reduce_prod", lambda dtype: 1),
    "stablehlo.maximum": ("reduce_max", ca.lowest),
    "stablehlo.minimum": ("reduce_min", ca.highest),
    "stablehlo.and": ("reduce_and", lambda dtype: -1 if ca.lowest(dtype) else ca.highest(dtype)),
    "stablehlo.or": ("reduce_or", lambda dtype: 0),
    "stablehlo.xor": ("reduce_xor", lambda dtype: 0),
}


def _for_region(op: Op, operands: Values, index: int = 0) -> Values:
    """A region may work in a wider dtype than the operands have."""
    pairs = zip(operands, op.region_dtypes(index), strict=True)
    return [op.f.convert(x, dtype=dtype) for x, dtype in pairs]


def _usual(op: Op, initial: ca.Value, index: int = 0) -> str | None:
    """Our reduction for a region of one op, if `initial` is that op's identity."""
    inner, known = op.lone_op(index), op.known(initial)
    if inner is None or known is None or inner.name not in _REDUCTIONS:
        return None
    name, identity = _REDUCTIONS[inner.name]
    is_usual = initial.dtype in ca.OPS[name].dtypes and known.item() == identity(initial.dtype)
    return name if is_usual else None


def _reduce(op: Op, *operands: ca.Value) -> Any:
    (arrays, initials), axes = halves(_for_region(op, operands)), op.items("dimensions")
    if name := _usual(op, initials[0]):
        return getattr(op.f, name)(arrays[0], axes=axes)
    return op.f.reduce(op.region(), tuple(arrays), tuple(initials), axes=axes)


def _geometry(op: Op, rank: int) -> dict[str, Any]:
    return {
        "window": op.items("window_dimensions") or [1] * rank,
        "strides": op.items("window_strides") or [1] * rank,
        "padding": op.items("padding") or [[0, 0]] * rank,
    }


def _reduce_window(op: Op, *operands: ca.Value) -> ca.Value | Values:
    arrays, initials = halves(_for_region(op, operands))
    geometry = _geometry(op, arrays[0].rank)
    base, gaps = op.items("base_dilations"), op.items("window_dilations")
    is_dense = {*(base or ()), *(gaps or ())} <= {1} and arrays[0].dtype in dtypes.REAL
    if is_dense and _usual(op, initials[0]) == "reduce_max" and (pool := as_pool(geometry)):
        return op.f.max_pool(arrays[0], **pool)
    is_usual = (inner := op.lone_op()) is not None and inner.name in _REDUCTIONS
    if is_dense and not is_usual and math.prod(geometry["window"]) <= MOST_TAPS_IN_TURN:
        # Any order is allowed. But a region of several ops rounds in each, so keep the usual one.
        combine = functools.partial(map_elements, op.f, op.region())
        windows = place_windows(arrays[0].dims, *geometry.values())
        return combine_in_turn(op.f, combine, arrays, initials, windows)
    return op.f.reduce_window(
        op.region(),
        tuple(arrays),
        tuple(initials),
        base_dilation=base,
        window_dilation=gaps,
        **geometry,
    )


def _select_and_scatter(op: Op, x: ca.Value, source: ca.Value, initial: ca.Value) -> ca.Value:
    geometry, select, scatter = _geometry(op, x.rank), op.region(0), op.region(1)
    source, initial = _for_region(op, [source, initial], 1)

    def in_general(f: ca.Function) -> ca.Value:
        return f.select_and_scatter(
            lambda f, a, b: select(f, a, b)[0],
            lambda f, a, b: scatter(f, a, b)[0],
            x,
            source,
            initial,
            **geometry,
        )

    is_sum = _usual(op, initial, 1) == "reduce_sum" and source.dtype == x.dtype in dtypes.FLOAT
    if is_sum and _keeps_first_maximum(op) and (pool := as_pool(geometry)):
        # `>=` drops a NaN for the next element, where our gradient stays with it.
        has_nan = op.f.reduce_or(op.f.is_nan(x))
        return op.f.cond(has_nan, in_general, lambda f: f.max_pool_gradient(source, x, **pool))
    return in_general(op.f)


def _keeps_first_maximum(op: Op) -> bool:
    inner = op.lone_op(0)
    if inner is None or inner.name != "stablehlo.compare":
        return False
    text = " ".join(str(inner.attributes[i].attr) for i in range(len(inner.attributes)))
    return " GE>" in text and "TOTALORDER" not in text


def _sort(op: Op, *operands: ca.Value) -> Any:
    comparator = op.region()
    return op.f.sort_by(
        lambda f, *pairs: comparator(f, *pairs)[0], *operands, axis=op.value("dimension", -1)
    )


def top_k(op: Op, x: ca.Value) -> Values:
    """By the total order, in which a negative NaN is least. Our own counts it as greatest."""
    f = op.f
    keys, indices = f.top_k(total_order_key(f, x), k=op.shape[-1])
    if x.dtype in dtypes.ANY_FLOAT:  # To make a key twice is to undo it.
        keys = f.bitcast(total_order_key(f, f.bitcast(keys, dtype=x.dtype)), dtype=x.dtype)
    return keys, indices


RULES: dict[str, Rule] = {
    "chlo.top_k": top_k,
    "stablehlo.map": lambda op, *arrays: map_elements(op.f, op.region(), *arrays),
    "stablehlo.reduce": _reduce,
    "stablehlo.reduce_window": _reduce_window,
    "stablehlo.select_and_scatter": _select_and_scatter,
    "stablehlo.sort": _sort,
}
