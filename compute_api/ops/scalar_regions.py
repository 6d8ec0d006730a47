"""Regions on scalars, such as reducers and comparators, applied to whole arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from compute_api.location import source_location
from compute_api.program import Node, Program, Region, Var, map_regions
from compute_api.registry import OPS
from compute_api.value import Value

if TYPE_CHECKING:
    from compute_api.function import Function

_ELEMENTWISE_FAMILIES = frozenset(
    {"activations", "binary", "bits", "compare", "complexes", "conversion", "gamma"}
    | {"hyperbolic", "predicates", "rounding", "special", "trigonometry", "unary"}
)
_USUAL_OPS = {
    **{op: op for op in ("add", "mul", "maximum", "minimum")},
    **{f"bitwise_{op}": f"bitwise_{op}" for op in ("and", "or", "xor")},
    **{f"logical_{op}": f"bitwise_{op}" for op in ("and", "or", "xor")},
}


def usual_ops(program: Program) -> tuple[str, ...] | None:
    """The op behind each result of a reducer, if each is one usual op of its own two arguments.

    The usual ops are `add`, `mul`, `maximum`, `minimum` and `bitwise_and`, `_or` and `_xor`.
    """
    count, producers = len(program.outputs), {node.results: node for node in program.nodes}
    ops = []
    for i, output in enumerate(program.outputs):
        node, pair = producers.get((output,)), {*program.parameters[i : 2 * count : count]}
        if node is None or node.op not in _USUAL_OPS or len(pair) < 2 or {*node.operands} != pair:
            return None
        ops.append(_USUAL_OPS[node.op])
    return None if program.has_effects else tuple(ops)


def is_elementwise(program: Program, count: int) -> bool:
    """Whether all that depends on the first `count` parameters is elementwise ops on scalars."""
    varying = set(program.parameters[:count])
    for node in program.nodes:
        if not varying.isdisjoint(node.inputs):
            if not _is_elementwise_node(node):
                return False
            varying.update(node.results)
    return not program.has_effects and not any(var.shape.rank for var in program.outputs)


def _is_elementwise_node(node: Node) -> bool:
    if any(var.shape.rank for var in (*node.inputs, *node.results)):
        return False
    if node.op == "call":
        return is_elementwise(node.attributes["body"].program, len(node.inputs))
    family = OPS[node.op].method.__module__.rpartition(".")[2]
    return family in _ELEMENTWISE_FAMILIES or node.op == "optimization_barrier"


def apply_elementwise(f: Function, region: Region[Value], *arrays: Value) -> Sequence[Value]:
    """Adds the ops of a region that `is_elementwise` to `f`, on `arrays` of equal sizes."""
    program, dims = region.program, arrays[0].dims
    values = dict(zip(program.parameters, (*arrays, *region.captures), strict=True))
    varying = set(program.parameters[: len(arrays)])

    def spread(variables: Sequence[Var]) -> list[Value]:
        return [f.broadcast_to(values[var], dims=dims) for var in variables]

    def rebind(inner: Region[Var]) -> Region[Value]:
        return Region(inner.program, tuple(values[var] for var in inner.captures))

    for node in program.nodes:
        with source_location(*node.location):
            if varying.isdisjoint(node.inputs):
                operands = [values[var] for var in node.operands]
                shapes = [var.shape for var in node.results]
                results = f.emit(node.op, operands, map_regions(node.attributes, rebind), shapes)
            elif node.op == "call":
                body = Region[Value](node.attributes["body"].program, ())
                results = apply_elementwise(f, body, *spread(node.inputs))
                varying.update(node.results)
            else:
                shapes = [var.shape.with_dims(dims) for var in node.results]
                results = f.emit(node.op, spread(node.operands), node.attributes, shapes)
                varying.update(node.results)
        values.update(zip(node.results, results, strict=True))
    return spread(program.outputs)


def apply_region(f: Function, region: Region[Value], *arrays: Value) -> Sequence[Value]:
    """Adds any region on scalars to `f`, for each position of `arrays`, which have equal sizes."""
    if is_elementwise(region.program, len(arrays)):
        return apply_elementwise(f, region, *arrays)
    dims, size = arrays[0].dims, arrays[0].shape.size
    flat = [f.reshape(x, dims=size) for x in arrays]
    results = [f.full(0, shape=var.shape.with_dims((size,))) for var in region.program.outputs]

    def step(f: Function, i: Value, *results: Value) -> list[Value]:
        elements = region.program.replay(f, *[f.take(x, i) for x in flat], *region.captures)
        pairs = zip(results, elements, strict=True)
        return [i + 1, *[f.dynamic_update_slice(result, new[None], i) for result, new in pairs]]

    if size:
        start = f.constant(0, index_dtype(size))
        _, *results = f.while_loop(lambda f, i, *results: i < size, step, start, *results)
    return [f.reshape(result, dims=dims) for result in results]


def map_elements(f: Function, code: Callable[..., object], *arrays: Value) -> Sequence[Value]:
    """Adds `code(f, *scalars)` to `f`, for each position of `arrays`, which have equal sizes."""
    region, _ = f._region("code", code, [x.shape.with_dims(()) for x in arrays])
    return apply_region(f, region, *arrays)


def index_dtype(size: int) -> str:
    """A dtype that counts up to `size`. It has 64 bits only if it must."""
    return "int32" if size < 2**31 else "int64"
