"""Plans how the outputs of a graph are made from the results of its program.

The program returns each block of memory once, and the outputs are views of those blocks or of the
arguments. So they have the strides of eager PyTorch, and alias each other just as they would there.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor

import compute_api as ca
from compute_api.program import Var
from compute_bridges.torch.layouts import as_stored
from compute_bridges.torch.tracing import Tracer

# A backend may answer one of these with a view of its first operand.
_MOVES = frozenset(
    [
        "bitcast",
        "broadcast_in_dim",
        "concatenate",
        "conj",
        "convert",
        "dynamic_slice",
        "imag",
        "pad",
        "real",
        "reshape",
        "reverse",
        "slice",
        "transpose",
    ]
)


class Output(NamedTuple):
    """A view of one of the call's sources: its arguments, and then the program's results."""

    source: int
    geometry: tuple[tuple[int, ...], tuple[int, ...], int] | None
    """The sizes, strides and offset of the view, or None for the source itself."""

    def of(self, sources: Sequence[Any]) -> Tensor:
        """The tensor, for one call."""
        source = sources[self.source]
        if self.geometry is None:
            return source
        sizes, strides, offset = self.geometry
        # Autograd forbids writing to an output that it knows to be a view.
        return source.as_strided(sizes, strides, source.storage_offset() + offset).detach()


def plan_outputs(
    tracer: Tracer, inputs: Sequence[Any], outputs: Sequence[Any]
) -> tuple[list[ca.Value], list[Any]]:
    """What the program must return, and an `Output` for each of `outputs` that is a tensor."""
    sources = {id(x): position for position, x in enumerate(inputs)}
    values: list[ca.Value] = []

    def plan(tensor: Tensor) -> Output:
        owner = tracer.owner(tensor)
        if _reading(owner) != _reading(tensor):
            owner = tensor
        if id(owner) not in sources:
            sources[id(owner)] = len(inputs) + len(values)
            values.append(as_stored(tracer.f, tracer.value(owner), owner))
        source = sources[id(owner)]
        if tensor is owner and (source < len(inputs) or _is_row_major(tensor)):
            return Output(source, None)
        offset = tensor.storage_offset() - owner.storage_offset()
        return Output(source, (tuple(tensor.shape), tensor.stride(), offset))

    return values, [plan(x) if isinstance(x, Tensor) else x for x in outputs]


def borrowed_results(program: ca.Program) -> list[int]:
    """The results that might share memory with an argument, a constant or an earlier result."""
    origins: dict[Var, Var] = {}
    taken = set(program.parameters)
    for node in program.nodes:
        if node.op == "constant":
            taken.update(node.results)
        elif node.op in _MOVES:
            origins[node.results[0]] = origins.get(node.operands[0], node.operands[0])
    borrowed = []
    for position, var in enumerate(program.outputs):
        origin = origins.get(var, var)
        if origin in taken:
            borrowed.append(position)
        taken.add(origin)
    return borrowed


def _reading(tensor: Tensor) -> tuple[object, ...]:
    """How a tensor reads its memory."""
    return tensor.dtype, tensor.is_conj(), tensor.is_neg()


def _is_row_major(tensor: Tensor) -> bool:
    """Stricter than `is_contiguous`, which ignores the stride of an axis of size 1."""
    return bool(tensor.stride() == tensor.new_empty(tensor.shape).stride())
