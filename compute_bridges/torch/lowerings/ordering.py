"""Sorting, and what follows from it. PyTorch too puts NaN last, but ties the two zeros."""

from typing import Any

import torch

import compute_api as ca
from compute_api.ops.ordering import take_along
from compute_bridges import ordering
from compute_bridges.torch.lowerings.indexing import checked
from compute_bridges.torch.lowerings.table import Call, Number, lowers, with_axis
from compute_bridges.torch.tensors import FROM_TORCH


@lowers("sort")
def _sort(call: Call, x: ca.Value, dim: int, descending: bool, stable: bool | None = None) -> Any:
    f = call.f
    x, axis = with_axis(f, x, dim)
    if call.wanted == {0}:
        return ordering.sort(f, x, axis, descending), None
    order = ordering.argsort(f, x, axis, descending)
    return take_along(f, x, order, axis), order


@lowers("topk")
def _top_k(call: Call, x: ca.Value, k: int, dim: int, largest: bool, in_order: bool) -> Any:
    f = call.f
    (x, axis), k = with_axis(f, x, dim), k if x.rank else 1
    if largest:
        _, order = f.top_k(ordering.with_tied_zeros(f, x), k=k, axis=axis)
    else:
        order = f.slice_in_dim(ordering.argsort(f, x, axis), stop=k, axis=axis)
    return take_along(f, x, order, axis), order


@lowers("searchsorted")
def _search_sorted(
    call: Call,
    lines: ca.Value,
    x: ca.Value | Number,
    *,
    out_int32: bool,
    right: bool,
    side: str | None,
    sorter: ca.Value | None,
) -> ca.Value:
    f, axis, size = call.f, lines.rank - 1, lines.dims[-1]
    dtype = FROM_TORCH[torch.result_type(*call.arguments[:2])]
    lines, x = call.cast(lines, dtype), call.cast(x, dtype)
    if sorter is not None:
        lines = take_along(f, lines, checked(call, sorter, lines, axis), axis)
    x = x if axis else f.reshape(x, dims=-1)
    passed = f.full(0, shape=ca.Shape("int32", x.dims))
    for bit in reversed(range(size.bit_length())):
        further = passed + (1 << bit)
        probe = take_along(f, lines, further - 1, axis)
        stops = probe > x if right or side == "right" else probe >= x
        passed = f.where(stops | (further > size), passed, further)
    return passed
