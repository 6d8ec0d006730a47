"""Recognises cumulative ops, which StableHLO writes as a window that is as long as the axis."""

from typing import Any

from compute_api import dtypes
from compute_api.program import Node, Program
from xla_backend.passes.editing import Editor, Replacement, edit, holds

_OPS = {"max_pool", "reduce_window"}
_SCANS = {"add": "cumsum", "maximum": "cummax", "minimum": "cummin"}


def recognise_scans(program: Program) -> Program:
    """`program`, with `cumsum`, `cummax` and `cummin` in place of such windows."""
    return edit(program, _recognise, _OPS) if holds(program, _OPS) else program


def _recognise(f: Editor, node: Node) -> Replacement:
    x, attributes = node.operands[0], node.attributes
    axes = [axis for axis, taps in enumerate(attributes["window"]) if taps > 1]
    if len(axes) != 1 or len(node.results) != 1 or x.shape != node.results[0].shape:
        return None
    axis, size = axes[0], x.shape.dims[axes[0]]
    steps = {*attributes["strides"], *attributes.get("window_dilation", ())}
    if attributes["window"][axis] != size or steps != {1} or x.shape.dtype not in dtypes.REAL:
        return None
    low, high = attributes["padding"][axis]
    scan = "cummax" if node.op == "max_pool" else _scan_of(f, node)
    if scan is None or (low and high):
        return None
    result: Replacement = getattr(f, scan)(f.value(x), axis=axis, reverse=not low)
    return result


def _scan_of(f: Editor, node: Node) -> str | None:
    """The scan whose step is the reducer of `node`, if `node` starts from that step's identity."""
    reducer, initial = node.regions[0].program, f.producers.get(node.operands[1])
    if len(reducer.nodes) != 1 or not initial or initial.op != "constant":
        return None
    (step,), dtype = reducer.nodes, node.operands[0].shape.dtype
    if step.results != reducer.outputs or {*step.operands} != {*reducer.parameters[:2]}:
        return None
    identities: dict[str, Any] = {
        "add": 0,
        "maximum": dtypes.lowest(dtype),
        "minimum": dtypes.highest(dtype),
    }
    is_scan = step.op in _SCANS and initial.attributes["value"] == identities[step.op]
    return _SCANS[step.op] if is_scan else None
