"""Keeps a graph right when an input that it mutates shares memory with another.

AOTAutograd builds into a graph how the inputs of its first call overlap, or that they do not, and
Dynamo has no guard on that. So such a graph is traced again for each other way that they lie.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import SymInt, Tensor
from torch._functorch._aot_autograd import descriptors
from torch._guards import TracingContext
from torch.fx import Graph, GraphModule, Node
from torch.nn import Parameter

import compute_api as ca
from compute_bridges.torch.calling import CACHE_SIZE, compiling
from compute_bridges.torch.tensors import to_host

Run = Callable[..., Any]


class Mutations(NamedTuple):
    """What AOTAutograd found of a graph's inputs."""

    positions: Collection[int]
    """Those that it mutates."""
    are_merged: bool
    """Whether it has replaced some that overlap by their base, and built in their offsets."""


def mutations_in(forward: GraphModule) -> Mutations:
    """To be called while AOTAutograd hands over its `forward` graph."""
    bases = descriptors.SyntheticBaseAOTInput, descriptors.ViewBaseAOTInput
    inputs = forward.graph.find_nodes(op="placeholder")
    context = TracingContext.try_get()  # Only a first trace has one, and only that is asked.
    infos = context.fw_metadata.input_info if context else ()
    return Mutations(
        {position for position, info in enumerate(infos) if info.mutates_data},
        any(isinstance(node.meta.get("desc"), bases) for node in inputs),
    )


def minding_overlaps(
    graph: GraphModule,
    examples: Sequence[Any],
    trace: Callable[[GraphModule, Sequence[Any]], tuple[Run, Mutations]],
) -> Run:
    """What `trace(graph, examples)` gives, or else a trace of its own for a call that needs one."""
    first, (mutated, are_merged) = trace(graph, examples)
    tensors = [i for i, x in enumerate(examples) if _has_memory(x)]
    if len(tensors) < 2 or not (mutated or are_merged):
        return first
    mutated = tensors if are_merged else mutated
    reads = _numbers_read(graph)

    def key(arguments: Sequence[Any]) -> Hashable:
        return _layout(arguments), *[repr(arguments[i].item()) for i in reads.values()]

    traces = {key(examples): first}

    def run(*arguments: Any) -> Any:
        pairs = [pair for pair in _near(arguments, tensors) if not pair.isdisjoint(mutated)]
        if not (pairs or are_merged):
            return first(*arguments)
        for pair in pairs:
            _check_one_storage(*(arguments[i] for i in pair))
        layout = key(arguments)
        with compiling:
            found = traces.pop(layout, None) or trace(_with_numbers(graph, arguments), arguments)[0]
            traces[layout] = found
            if len(traces) > CACHE_SIZE:
                del traces[next(iter(traces))]
        return found(*arguments)

    return run


def _numbers_read(graph: GraphModule) -> dict[Node, int]:
    """Dynamo passes a float that varies as a tensor. These nodes read one, from that position."""
    return {
        user: position
        for position, node in enumerate(graph.graph.find_nodes(op="placeholder"))
        for user in node.users
        if user.target == "item"
    }


def _with_numbers(graph: GraphModule, arguments: Sequence[Any]) -> GraphModule:
    """`graph` with those numbers built in, since only Dynamo can leave one open."""
    known: dict[Node, Any] = {
        node: arguments[position].item() for node, position in _numbers_read(graph).items()
    }
    fixed = Graph()
    fixed.output(fixed.graph_copy(graph.graph, known))
    return GraphModule(graph, fixed)


def _has_memory(x: Any) -> bool:
    """A subclass of `Tensor` may only wrap others."""
    return type(x) in (Tensor, Parameter) and x.is_cpu


def _near(arguments: Sequence[Any], positions: Sequence[int]) -> Iterator[set[int]]:
    """Each pair of `positions` whose tensors span some of the same addresses."""
    reaching: list[tuple[int, int]] = []
    for start, position in sorted([(arguments[i].data_ptr(), i) for i in positions]):
        reaching = [(end, other) for end, other in reaching if end > start]
        for _, other in reaching:
            yield {other, position}
        reaching.append((start + _span(arguments[position]), position))


def _span(x: Tensor) -> int:
    if x.is_contiguous():
        return int(x.nbytes)
    last = sum((size - 1) * stride for size, stride in zip(x.shape, x.stride(), strict=True))
    return int((last + 1) * x.itemsize)


def _check_one_storage(x: Tensor, y: Tensor) -> None:
    if not _same_storage(x, y) and np.shares_memory(to_host(x), to_host(y)):
        raise ca.ArgumentError(
            "the graph mutates an input that shares memory with another, but PyTorch does not know "
            "them as views of one tensor; slice both from one tensor, or clone one"
        )


def _same_storage(x: Tensor, y: Tensor) -> bool:
    return bool(x.untyped_storage()._cdata == y.untyped_storage()._cdata)


def _layout(arguments: Sequence[Any]) -> Hashable:
    """All that a trace for fixed sizes builds in."""
    storages: dict[int, int] = {}

    def facts(x: Any) -> Hashable:
        if not _has_memory(x):
            number: Hashable = x.node.hint if isinstance(x, SymInt) else getattr(x, "shape", x)
            return number
        storage = storages.setdefault(x.untyped_storage()._cdata, len(storages))
        views = [x] if x._base is None else [x, x._base]
        return storage, *[(y.dtype, y.shape, y.stride(), y.storage_offset()) for y in views]

    return tuple(map(facts, arguments))
