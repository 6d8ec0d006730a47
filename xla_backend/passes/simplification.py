"""Inlines calls, and drops work that is dead, repeated or changes nothing."""

from collections.abc import Hashable

from compute_api.program import Node, Program, Var
from compute_api.registry import OPS
from xla_backend.passes import identities, movement
from xla_backend.passes.editing import Editor, Replacement, Rule, edit

# Larger constants are compared by identity, so that weights are never read.
_MOST_COMPARED_BYTES = 1024
# Two barriers on one value are there to keep what follows them apart.
_BARRIERS = ("optimization_barrier", "scheduling_barrier")


def simplify(program: Program) -> Program:
    """`program`, with fewer nodes and the same results."""
    seen: dict[Hashable, tuple[Var, ...]] = {}

    def rule(f: Editor, node: Node) -> Replacement:
        key = _key(node)
        if key in seen:
            return [f.value(var) for var in seen[key]]
        results = _RULES[node.op](f, node) if node.op in _RULES else None
        if results is None and key is not None:
            seen[key] = node.results
        return results

    return edit(program, rule, repeat=True)


def _key(node: Node) -> Hashable:
    """What is equal for nodes that give the same results. None if `node` is one of a kind."""
    if node.op == "constant":
        value = node.attributes["value"]
        is_small = value.nbytes <= _MOST_COMPARED_BYTES
        return value.dtype, value.shape, value.tobytes() if is_small else id(value)
    if node.regions or node.op in _BARRIERS or node.op not in OPS or node.has_effects:
        return None
    return node.op, node.operands, *node.attributes.items()


def _inlined(f: Editor, node: Node) -> Replacement:
    return node.regions[0].program.replay(f, *map(f.value, node.inputs))


_RULES: dict[str, Rule] = {"call": _inlined, **movement.RULES, **identities.RULES}
