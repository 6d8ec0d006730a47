"""Runs a program one kernel at a time, on any backend's arrays."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from compute_api import host
from compute_api.builder import Builder
from compute_api.decomposition import decompose
from compute_api.errors import ComputeError, ExecutionError
from compute_api.kernels import Kernel
from compute_api.ops.scalar_regions import apply_region
from compute_api.program import Node, Program, Region, Var, map_regions
from compute_api.shapes import Dims

if TYPE_CHECKING:
    from compute_api.backend import Backend


class BoundRegion:
    """A region as a kernel gets it: call it with arrays, and it returns a tuple of arrays."""

    def __init__(self, interpreter: Interpreter, captures: Sequence[Any]) -> None:
        self.interpreter = interpreter
        self.program = interpreter.program
        self.captures = captures

    def __call__(self, *arguments: Any) -> tuple[Any, ...]:
        return self.interpreter(*arguments, *self.captures)

    def map(self, dims: Sequence[int]) -> BoundRegion:
        """For a region on scalars, one that applies it at each position of arrays of `dims`.

        It runs on the backend's own kernels: once if it is elementwise, and otherwise in a loop.
        """
        interpreter = _mapped(self.interpreter, len(self.captures), tuple(dims))
        return BoundRegion(interpreter, self.captures)


class _Step(NamedTuple):
    node: Node
    kernel: Callable[..., Any]
    in_place: Callable[..., Any] | None
    regions: dict[Program, Interpreter]
    dead: list[Var]


class Interpreter:
    """A decomposed program as a callable. It lets go of each array after its last use."""

    def __init__(self, program: Program, backend: Backend, donated: Collection[int] = ()) -> None:
        self.program = program
        self.backend = backend
        self._steps: list[_Step] = []
        writable = {program.parameters[index] for index in donated}
        for node, dead in zip(program.nodes, _deaths(program), strict=True):
            kernel = backend.kernels.get(node.op) or _transferred_constant(backend, node)
            in_place = kernel.in_place if isinstance(kernel, Kernel) else None
            if in_place and node.operands[0] in writable and node.operands[0] in dead:
                writable.add(node.results[0])
            else:
                in_place = None
            regions = {r.program: Interpreter(r.program, backend) for r in node.regions}
            self._steps.append(_Step(node, kernel, in_place, regions, dead))
        self._owned = [
            var in writable and var not in program.outputs[:index]
            for index, var in enumerate(program.outputs)
        ]

    def __call__(self, *arguments: Any) -> tuple[Any, ...]:
        live = dict(zip(self.program.parameters, arguments, strict=True))
        for step in self._steps:
            live.update(zip(step.node.results, self._run(step, live), strict=True))
            for var in step.dead:
                del live[var]
        return tuple([live[var] for var in self.program.outputs])

    def run_unshared(self, *arguments: Any) -> tuple[Any, ...]:
        """As a call, but each result has memory of its own, which a later call may overwrite.

        A kernel may return a view of an argument or a constant, so only donated memory is kept.
        """
        pairs = zip(self(*arguments), self._owned, strict=True)
        return tuple([array if owned else self.backend.copy(array) for array, owned in pairs])

    def _run(self, step: _Step, live: dict[Var, Any]) -> Sequence[Any]:
        node, kernel, attributes = step.node, step.kernel, step.node.attributes
        if step.regions:

            def bind(region: Region[Var]) -> BoundRegion:
                captures = [live[var] for var in region.captures]
                return BoundRegion(step.regions[region.program], captures)

            attributes = map_regions(attributes, bind)
        if step.in_place and self._is_sole_user(node, live):
            kernel = step.in_place
        try:
            operands = [live[var] for var in node.operands]
            return self.backend.run_kernel(node, kernel, operands, attributes)
        except Exception as cause:
            if isinstance(cause, ComputeError) and cause.location:
                raise
            error = ExecutionError(
                f"the {self.backend.name!r} backend failed: {type(cause).__name__}: {cause}"
            )
            error.op, error.location = node.op, node.location
            error.operands = [(f"operand {i}", var.shape) for i, var in enumerate(node.operands)]
            raise error from cause

    def _is_sole_user(self, node: Node, live: dict[Var, Any]) -> bool:
        """Whether no other array is a view of the node's first operand."""
        target, overlap = node.operands[0], self.backend.may_overlap
        return node.inputs.count(target) == 1 and not any(
            var is not target and overlap(live[target], array) for var, array in live.items()
        )


def results_of(node: Node, returned: Any) -> Sequence[Any]:
    """What a kernel has returned for `node`, as an array for each result."""
    if not node.results:
        return ()
    return returned if isinstance(returned, (tuple, list)) else (returned,)


@functools.lru_cache(maxsize=64)
def _mapped(region: Interpreter, captured: int, dims: Dims) -> Interpreter:
    program, f = region.program, Builder(region.program.name)
    count = len(program.parameters) - captured
    values = [
        f.parameter(f"x{i}", var.shape.with_dims(dims) if i < count else var.shape)
        for i, var in enumerate(program.parameters)
    ]
    results = apply_region(f, Region(program, tuple(values[count:])), *values[:count])
    return Interpreter(decompose(f.build(*results), region.backend), region.backend)


def _deaths(program: Program) -> list[list[Var]]:
    """For each node, the arrays that nothing needs once it has run."""
    needed, deaths = set(program.outputs), []
    for node in reversed(program.nodes):
        dead = [var for var in dict.fromkeys((*node.inputs, *node.results)) if var not in needed]
        needed.update(dead)
        deaths.append(dead)
    return deaths[::-1]


def _transferred_constant(backend: Backend, node: Node) -> Callable[..., Any]:
    array = backend.to_device(host.private_copy(node.attributes["value"]))
    return lambda value: array
