"""Finds the nodes that XLA would never store, since their users work out what they need."""

from collections import defaultdict
from collections.abc import Sequence

import compute_api as ca
from compute_api.program import Var
from xla_backend.tuned.choices import Kind

_PICKS = ("dynamic_slice", "gather", "slice")
_JOINS = ("concatenate", "pad")
_LITTLE = 1 / 4


def left_to_xla(program: ca.Program, kinds: Sequence[Kind]) -> set[int]:
    """The positions of arrays of which little is read, and their readers, and of fusable joins."""
    shares, only_mapped = _uses(program, kinds)
    positions, lazy = set[int](), set[Var]()
    for index, (node, kind) in enumerate(zip(program.nodes, kinds, strict=True)):
        if not (_passes_demand(node, kind) or node.op in _PICKS):
            continue
        (result,) = node.results
        reads_lazy = not lazy.isdisjoint(node.operands)
        if shares[result] < _LITTLE and (reads_lazy or kind is not Kind.MOVE):
            lazy.add(result)
        if reads_lazy or result in lazy or (node.op in _JOINS and only_mapped[result]):
            positions.add(index)
    return positions


def _passes_demand(node: ca.Node, kind: Kind) -> bool:
    is_fused = kind in (Kind.ELEMENTWISE, Kind.MOVE, Kind.FOREIGN) or node.op in _JOINS
    return is_fused and not node.op.startswith("reduce_")


def _uses(program: ca.Program, kinds: Sequence[Kind]) -> tuple[dict[Var, float], dict[Var, bool]]:
    """How much of each array is read, and whether that is only by elementwise ops and slices."""
    shares = defaultdict(float, dict.fromkeys(program.outputs, 1.0))
    only_mapped = defaultdict(lambda: True, dict.fromkeys(program.outputs, False))
    for node, kind in zip(reversed(program.nodes), reversed(kinds), strict=True):
        passes = _passes_demand(node, kind) or node.op in _PICKS
        for var in dict.fromkeys(node.inputs):
            result = node.results[0] if passes else var
            wanted = min(shares[result], 1) * result.shape.size if passes else var.shape.size
            shares[var] += wanted / max(var.shape.size, 1)
            is_mapped = kind is Kind.ELEMENTWISE or (node.op == "slice" and only_mapped[result])
            only_mapped[var] &= is_mapped
    return shares, only_mapped
