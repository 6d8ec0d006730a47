"""Runs several copies of one program, which collectives connect."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from compute_api.buffer import Buffer
from compute_api.errors import ArgumentError, ComputeError, ExecutionError, ScopeError
from compute_api.executable import Executable
from compute_api.ops.collectives import COLLECTIVES
from compute_api.ops.control import CONTROL_OPS
from compute_api.program import Node, Program
from compute_api.rewriting import Call, Rewriter, rewrite
from compute_api.value import Value

if TYPE_CHECKING:
    from compute_api.backend import Backend

MAX_DEVICES = 256  # Each takes a thread, where one machine stands in for many.

Rows: TypeAlias = Sequence[Sequence[Any]]
"""For each replica of this process, the backend's arrays: the arguments, or the results."""

ReplicatedCall: TypeAlias = Callable[..., tuple[tuple[Buffer, ...], ...]]
"""How an executable for replicas is typed: each of its results is a buffer for each replica."""


def as_count(name: str, count: Any) -> int:
    """A number of replicas or of devices."""
    is_integer = isinstance(count, (int, np.integer)) and not isinstance(count, bool)
    if not (is_integer and 1 <= count <= MAX_DEVICES):
        raise ArgumentError(f"{name} is {count!r}; expected an integer from 1 to {MAX_DEVICES}")
    return int(count)


def _check(program: Program, replicas: int, inside: str | None = None) -> None:
    """Raises unless each collective fits that many replicas. `inside` is an op on scalars."""
    for node in program.nodes:
        if node.op in COLLECTIVES and (error := _misfit(node, replicas, inside)):
            error.op, error.location = node.op, node.location
            raise error
        for region in node.regions:
            _check(region.program, replicas, inside if node.op in CONTROL_OPS else node.op)


def _misfit(node: Node, replicas: int, inside: str | None) -> ComputeError | None:
    if inside:
        return ScopeError(f"a region of {inside} cannot hold a collective; add it before that op")
    actual = f"the program is compiled for {replicas} (see compile's replicas=)"
    if (stated := node.attributes.get("replicas", replicas)) != replicas:
        return ArgumentError(f"it was added for {stated} replicas, but {actual}")
    paired = [index for pair in node.attributes.get("pairs", ()) for index in pair]
    if (last := max([node.attributes.get("source", 0), *paired])) >= replicas:
        return ArgumentError(f"it names replica {last}, and so needs {last + 1}, but {actual}")
    return None


def with_replicas(program: Program, replicas: int) -> Program:
    """`program`, with the attribute `replicas` on each collective, which must fit that many."""
    if not any(node.op in COLLECTIVES for node in program.walk()):
        return program
    _check(program, replicas)

    def rule(f: Rewriter, call: Call) -> Sequence[Value]:
        if call.op in COLLECTIVES:
            call = call._replace(attributes={**call.attributes, "replicas": replicas})
        return f.keep(call)

    return rewrite(program, rule)


class ReplicatedExecutable(Executable):
    """Each argument is a list or tuple with an entry for each replica of this process.

    Each result is a tuple with a buffer for each.
    """

    __slots__ = ("_replicas",)

    def __init__(
        self,
        backend: Backend,
        program: Program,
        run: Callable[[Rows], Rows],
        donated: Sequence[int],
        replicas: range,
    ) -> None:
        super().__init__(backend, program, run, donated)
        self._replicas = replicas

    def __call__(self, *arguments: Any) -> tuple[Any, ...]:
        self._check_counts(arguments)
        given = [[entries[i] for entries in arguments] for i in range(len(self._replicas))]
        rows = list(map(self._device_arrays, self._replicas, given))
        if self._donated:
            self._check_donations(arguments)
            for entries, arrays in zip(given, rows, strict=True):
                self._take_donations(entries, arrays)
        try:
            results = self._run(rows)
        except ComputeError:
            raise
        except Exception as error:
            raise ExecutionError(
                f"{self.program.name}: the {self.backend.name!r} backend failed: {error}"
            ) from error
        return tuple(
            tuple(Buffer(self.backend, row[index], var.shape) for row in results)
            for index, var in enumerate(self.program.outputs)
        )

    def _check_counts(self, arguments: Sequence[Any]) -> None:
        self.program.check_argument_count(len(arguments))
        for var, entries in zip(self.program.parameters, arguments, strict=True):
            is_sequence = isinstance(entries, (list, tuple))
            if not is_sequence or len(entries) != len(self._replicas):
                got = len(entries) if is_sequence else f"one {type(entries).__name__}"
                raise ArgumentError(
                    f"{self.program.name}: parameter {var.name!r} expects a list with an array for "
                    f"each of {len(self._replicas)} replicas, got {got}"
                )

    def _device_arrays(self, replica: int, entries: Sequence[Any]) -> list[Any]:
        try:
            return [self._device_array(index, x) for index, x in enumerate(entries)]
        except ComputeError as error:
            raise type(error)(f"replica {replica} of {error}") from None

    def _check_donations(self, arguments: Sequence[Any]) -> None:
        uses = Counter(id(x) for entries in arguments for x in entries if isinstance(x, Buffer))
        for index in self._donated:
            if any(uses[id(x)] > 1 for x in arguments[index]):
                raise ScopeError(
                    f"{self.program.name}: a buffer donated to parameter "
                    f"{self.program.parameters[index].name!r} is passed twice; expected each "
                    "replica to have its own"
                )
