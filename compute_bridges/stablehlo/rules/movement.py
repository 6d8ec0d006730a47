"""Ops that move data. The result types are static, so a dynamic op's sizes are known."""

from typing import Any

import compute_api as ca
from compute_bridges.stablehlo.op import Op, Rule


def _broadcast_in_dim(op: Op, x: ca.Value, *sizes: ca.Value) -> ca.Value:
    if not op.shape.rank:
        return x  # It may be a constant, which a reduction wants to recognise.
    return op.f.broadcast_in_dim(x, dims=op.shape.dims, axes=op.items("broadcast_dimensions"))


def _reshape(op: Op, x: ca.Value, *sizes: ca.Value) -> ca.Value:
    return op.f.reshape(x, dims=op.shape.dims)


def _pad(op: Op, x: ca.Value, fill: ca.Value, *amounts: ca.Value) -> ca.Value:
    names = ("edge_padding_low", "edge_padding_high", "interior_padding")
    lists = map(op.known_ints, amounts) if amounts else map(op.items, names)
    return op.f.pad(x, fill, padding=list(zip(*lists, strict=True)))


def _slice(op: Op, x: ca.Value, *bounds: ca.Value) -> ca.Value:
    names = ("start_indices", "limit_indices", "strides")
    lists: Any = map(op.known_ints, bounds) if bounds else map(op.items, names)
    starts, stops, strides = lists
    return op.f.slice(x, starts=starts, stops=stops, strides=strides)


def _dynamic_slice(op: Op, x: ca.Value, *starts: ca.Value) -> ca.Value:
    return op.f.dynamic_slice(x, *starts, sizes=op.shape.dims) if starts else x


def _dynamic_update_slice(op: Op, x: ca.Value, update: ca.Value, *starts: ca.Value) -> ca.Value:
    return op.f.dynamic_update_slice(x, update, *starts) if starts else update


def _broadcast(op: Op, x: ca.Value) -> ca.Value:
    return op.f.broadcast_to(x, dims=op.shape.dims)


def _reverse(op: Op, x: ca.Value) -> ca.Value:
    return op.f.reverse(x, axes=op.items("dimensions"))


def _transpose(op: Op, x: ca.Value) -> ca.Value:
    return op.f.transpose(x, axes=op.items("permutation"))


RULES: dict[str, Rule] = {
    "stablehlo.broadcast": _broadcast,
    "stablehlo.broadcast_in_dim": _broadcast_in_dim,
    "stablehlo.concatenate": lambda op, *parts: op.f.concatenate(
        *parts, axis=op.value("dimension")
    ),
    "stablehlo.dynamic_broadcast_in_dim": _broadcast_in_dim,
    "stablehlo.dynamic_pad": _pad,
    "stablehlo.dynamic_reshape": _reshape,
    "stablehlo.dynamic_slice": _dynamic_slice,
    "stablehlo.dynamic_update_slice": _dynamic_update_slice,
    "stablehlo.pad": _pad,
    "stablehlo.real_dynamic_slice": _slice,
    "stablehlo.reshape": _reshape,
    "stablehlo.reverse": _reverse,
    "stablehlo.slice": _slice,
    "stablehlo.transpose": _transpose,
}
