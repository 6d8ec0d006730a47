"""Walks an FX graph through a `Tracer`, and notes each node that cannot be expressed."""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule, Node
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_leaves

import compute_api as ca
from compute_bridges.torch.checkpoints import REPLAYS
from compute_bridges.torch.control import CONTROL_FLOW
from compute_bridges.torch.layouts import packed, unpacked
from compute_bridges.torch.locations import node_location
from compute_bridges.torch.lowerings import Call
from compute_bridges.torch.lowerings.preconditions import check_preconditions
from compute_bridges.torch.tensors import Unsupported, shape_of
from compute_bridges.torch.tracing import Tracer, is_known

_ITEM = torch.ops.aten._local_scalar_dense.default
_UNKNOWN = object()  # What a node gives if, after a gap, not even its shape is known.


def is_read_as_number(node: Node) -> bool:
    """Whether the graph calls `item` on `node`."""
    return any(user.target is _ITEM for user in node.users)


def declare_inputs(
    tracer: Tracer, graph: GraphModule, arguments: Sequence[Any]
) -> tuple[list[Any], dict[str, int]]:
    """`arguments` with fake tensors for real ones, and the position of each new parameter."""
    inputs, positions = list(arguments), {}
    for position, node in enumerate(graph.graph.find_nodes(op="placeholder")):
        if not isinstance(real := arguments[position], Tensor):
            continue
        with ca.source_location(*node_location(next(iter(node.users), node))):
            try:
                shape_of(real)
            except Unsupported as reason:
                tracer.gaps.add(f"an input ({reason})")
                inputs[position] = _UNKNOWN
                continue
            fake = inputs[position] = real if real._has_symbolic_sizes_strides else _fake_like(real)
            parameter = tracer.f.parameter(node.name, shape_of(packed(fake)))
            tracer.bind(fake, unpacked(tracer.f, parameter, fake))
            positions[node.name] = position
            if is_read_as_number(node):
                with _disable_current_modes():
                    tracer.numbers[id(fake)] = real.item()
    return inputs, positions


def run_graph(tracer: Tracer, graph: GraphModule, inputs: Sequence[Any]) -> Any:
    """The outputs of `graph`: fake tensors that `tracer` has values for, numbers and None."""
    known = dict(zip(graph.graph.find_nodes(op="placeholder"), inputs, strict=True))
    for node in graph.graph.nodes:
        arguments, keywords = torch.fx.map_arg((node.args, node.kwargs), known.__getitem__)
        if node.op == "output":
            return arguments[0]
        if node.op == "placeholder":
            continue
        with ca.source_location(*node_location(node)):
            if node.op == "get_attr":
                known[node] = _attribute(tracer, operator.attrgetter(node.target)(graph))
            elif any(known[source] is _UNKNOWN for source in node.all_input_nodes):
                known[node] = _after_gap(tracer, node)
            else:
                known[node] = _call(tracer, node, arguments, keywords)
    raise AssertionError("an FX graph ends in an output")


def _call(tracer: Tracer, node: Node, arguments: Any, keywords: Any) -> Any:
    op = node.target
    if not isinstance(op, torch._ops.OperatorBase):
        return op(*arguments, **keywords)  # Arithmetic on sizes, or `getitem`.
    if op is _ITEM and id(arguments[0]) in tracer.numbers:
        return tracer.numbers[id(arguments[0])]
    try:
        if op in CONTROL_FLOW:
            return CONTROL_FLOW[op](tracer, run_graph, *arguments)
        if op in REPLAYS:
            return REPLAYS[op](tracer, *arguments, **keywords)
        if isinstance(op, torch._ops.HigherOrderOperator):
            raise Unsupported
        wanted = {user.args[1] for user in node.users if user.target is operator.getitem}
        results = tracer.apply(op, arguments, keywords, wanted or None)
        if isinstance(results, Tensor):
            call = Call(tracer, op, arguments, results, [shape_of(results)], None)
            check_preconditions(call, keywords)
        return results
    except Unsupported as reason:
        # An op with an effect comes wrapped, after a token.
        name = arguments[1] if op is torch.ops.higher_order.with_effects else op
        tracer.gaps.add(f"{name} ({reason})" if reason.args else str(name))
    return _stand_in(tracer, op, arguments, keywords)


def _stand_in(tracer: Tracer, op: Any, arguments: Any, keywords: Any) -> Any:
    """Zeros for the results of a gap, so that later ops can still be tried."""
    try:
        results = op(*arguments, **keywords)
        for tensor in tree_leaves(results):
            tracer.bind(tensor, tracer.f.full(0, shape=shape_of(tensor)))
    except Exception:
        return _UNKNOWN
    return results


def _after_gap(tracer: Tracer, node: Node) -> object:
    """Judges a node by its op alone."""
    if isinstance(node.target, torch._ops.OpOverload):
        if node.meta.get("unbacked_bindings"):
            tracer.gaps.add(f"{node.target} (its result's size or number depends on data)")
        elif not is_known(node.target):
            tracer.gaps.add(str(node.target))
    return _UNKNOWN


def _attribute(tracer: Tracer, attribute: Any) -> Any:
    if not isinstance(attribute, Tensor):
        return attribute
    fake = _fake_like(attribute)
    tracer.bind(fake, tracer.value(attribute))
    return fake


def _fake_like(real: Tensor) -> Tensor:
    memory = torch.empty(real.untyped_storage().nbytes() // real.itemsize, dtype=real.dtype)
    fake = memory.as_strided(real.shape, real.stride(), real.storage_offset())
    fake = fake._neg_view() if real.is_neg() else fake
    return fake.conj() if real.is_conj() else fake
