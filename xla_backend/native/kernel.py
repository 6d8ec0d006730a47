"""`Kernel`: code that XLA calls, with its buffers, its tasks and memory for each worker."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compute_api.program import Var
from xla_backend.native.code import Code
from xla_backend.native.elementwise import ELEMENTS
from xla_backend.native.jobs import KERNEL_PARAMETERS, next_task
from xla_backend.native.machine import Machine
from xla_backend.native.memory import Memory
from xla_backend.native.runtime import data_of, dims_of
from xla_backend.native.values import BITS, BOOL, BYTE, FLOAT, Index, least
from xla_backend.native.views import View


class Blocks(NamedTuple):
    """An axis of `size`, cut into pieces of `length`. The last may be shorter."""

    size: int
    length: int

    @property
    def number(self) -> int:
        return -(-self.size // self.length)

    def span(self, block: Index) -> tuple[Index, Index]:
        """The start and the stop of one piece."""
        if self.number == 1:
            return 0, self.size
        return block * self.length, least((block + 1) * self.length, self.size)


class Kernel(Code):
    """It learns its operands from the views that it reads. Its `results` are given."""

    def __init__(self, machine: Machine, results: Sequence[Var]) -> None:
        super().__init__(machine, KERNEL_PARAMETERS)
        self.operands: list[Var] = []
        self.results = list(results)
        self.task_count = 1
        self.scratch_bytes = 0
        self._memories: dict[Var, Memory] = {}

    def tasks(self, *counts: int) -> Iterator[list[Index]]:
        """Loops over this worker's share of a grid of tasks, which are mostly neighbours."""
        for count in counts:
            self.task_count *= count
        job, worker = self.parameters[2:]
        with self.repeating() as again:
            task = self.call(next_task(self.machine), job, worker)
            again.set(task >= 0)
            with self.when(task >= 0):
                position: list[Index] = []
                for count in reversed(counts):
                    position.insert(0, task % count if count > 1 else 0)
                    task //= count
                yield position

    def memory(self, view: View) -> Memory:
        """The buffer of `view`, from its own start."""
        buffer = view.buffer
        assert buffer is not None
        if buffer not in self._memories:
            is_result = buffer in self.results
            if not is_result:
                self.operands.append(buffer)
            position = self.results.index(buffer) if is_result else len(self.operands)
            element = ELEMENTS[buffer.shape.dtype]
            with self.at_entry():
                memory = data_of(self.parameters[is_result], position, element)
            self._memories[buffer] = memory.of(BYTE) if element == BOOL else memory
        return self._memories[buffer]

    def address(self, view: View, *position: Index) -> Memory:
        """The memory from one element of `view` on."""
        return self.memory(view).at(view.offset(position))

    def scratch(self, size: int, element: str = FLOAT) -> Memory:
        """Memory that is this worker's alone, and keeps its contents from task to task."""
        with self.at_entry():
            # It is one more result, with a row for each worker.
            _, results, _, worker = self.parameters
            length = dims_of(results, len(self.results)).scalar(1)
            row = data_of(results, len(self.results), FLOAT).at(worker * length)
            memory = row.of(BYTE).at(self.scratch_bytes).of(element)
        self.scratch_bytes += -(-size * BITS[element] // 512) * 64
        return memory
