"""Ops that make a tensor from numbers."""

from typing import Any

import compute_api as ca
from compute_bridges.torch.lowerings.table import Call, Number, lowers


@lowers(
    "empty empty_like empty_permuted empty_strided new_empty new_empty_strided new_zeros zero "
    "zeros zeros_like _efficientzerotensor prims::empty prims::empty_permuted prims::empty_strided"
)
def _zeros(call: Call, *arguments: Any) -> ca.Value:
    return call.f.full(0, shape=call.out)


@lowers("new_ones ones ones_like")
def _ones(call: Call, *arguments: Any) -> ca.Value:
    return call.f.full(call.cast(1), shape=call.out)


@lowers(
    "fill full full_like new_full scalar_tensor prims::fill prims::full prims::full_like "
    "prims::scalar_tensor"
)
def _full(call: Call, *arguments: Any) -> ca.Value:
    return call.f.full(call.cast(arguments[-1]), shape=call.out)


@lowers("prims::iota")
def _iota(call: Call, length: int, *, start: Number, step: Number) -> ca.Value:
    steps = call.f.iota(shape=call.out)
    return steps if (start, step) == (0, 1) else steps * call.cast(step) + call.cast(start)
