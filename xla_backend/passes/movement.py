"""Merges chains of ops that only move data, and drops those that move nothing."""

from compute_api.program import Node, Var
from compute_api.shapes import Dims
from xla_backend.passes.editing import Editor, Replacement, Rule


def _source(f: Editor, node: Node, op: str) -> Node | None:
    """The node that gives the first operand of `node`, if it is an `op`."""
    source = f.producers.get(node.operands[0])
    return source if source and source.op == op else None


def _long_axes(var: Var) -> list[int]:
    return [axis for axis, size in enumerate(var.shape.dims) if size != 1]


def _long_dims(var: Var) -> Dims:
    return tuple(size for size in var.shape.dims if size != 1)


def _transpose(f: Editor, node: Node) -> Replacement:
    order = node.attributes["axes"]
    if inner := _source(f, node, "transpose"):
        axes = [inner.attributes["axes"][axis] for axis in order]
        return f.transpose(f.value(inner.operands[0]), axes=axes)
    if inner := _source(f, node, "broadcast_in_dim"):
        axes = [order.index(axis) for axis in inner.attributes["axes"]]
        dims = node.results[0].shape.dims
        return f.broadcast_in_dim(f.value(inner.operands[0]), dims=dims, axes=axes)
    return None


def _reshape(f: Editor, node: Node) -> Replacement:
    dims = node.results[0].shape.dims
    if inner := _source(f, node, "reshape"):
        return f.reshape(f.value(inner.operands[0]), dims=dims)
    inner = _source(f, node, "broadcast_in_dim")
    if inner and not inner.operands[0].shape.rank:
        return f.broadcast_to(f.value(inner.operands[0]), dims=dims)
    return None


def _broadcast(f: Editor, node: Node) -> Replacement:
    (x,), dims, axes = node.operands, node.attributes["dims"], node.attributes["axes"]
    if x.shape.size == node.results[0].shape.size != 0:
        return f.reshape(f.value(x), dims=dims)
    if inner := _source(f, node, "broadcast_in_dim"):
        axes = [axes[axis] for axis in inner.attributes["axes"]]
        return f.broadcast_in_dim(f.value(inner.operands[0]), dims=dims, axes=axes)
    inner = _source(f, node, "reshape")
    if inner and inner.operands[0].shape.dims == _long_dims(x):
        axes = [axes[axis] for axis in _long_axes(x)]
        return f.broadcast_in_dim(f.value(inner.operands[0]), dims=dims, axes=axes)
    return None


def _unless_resized(f: Editor, node: Node) -> Replacement:
    """A slice only removes and a pad only adds, so with the same sizes they do nothing."""
    x = node.operands[0]
    return f.value(x) if x.shape == node.results[0].shape else None


def _reverse(f: Editor, node: Node) -> Replacement:
    (x,), axes = node.operands, set(node.attributes["axes"])
    if inner := _source(f, node, "reverse"):
        return f.reverse(f.value(inner.operands[0]), axes=[*axes ^ {*inner.attributes["axes"]}])
    return f.value(x) if axes.isdisjoint(_long_axes(x)) else None


RULES: dict[str, Rule] = {
    "broadcast_in_dim": _broadcast,
    "pad": _unless_resized,
    "reshape": _reshape,
    "reverse": _reverse,
    "slice": _unless_resized,
    "transpose": _transpose,
}
