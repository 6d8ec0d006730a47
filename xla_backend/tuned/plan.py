"""`Plan`: the kernels that a program's nodes turn into, and the buffers between them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import compute_api as ca
from compute_api.dtypes import DType
from compute_api.program import Var
from xla_backend.native.kernel import Blocks, Kernel
from xla_backend.native.machine import Machine
from xla_backend.native.runtime import NATIVE, Launch
from xla_backend.native.views import View

_TASK_CYCLES = 30_000  # Less work than this is not worth waking a thread for.
_TASKS_PER_WORKER = 16  # Enough that none waits long for the last one.


class Tuned(NamedTuple):
    """How an op is run. `write(plan, *results, *operands, **attributes)` adds its kernels."""

    write: Callable[..., None]
    accepts: Callable[..., bool]
    """Called as a plain kernel is, but with a `Shape` for each operand."""
    takes_formulas: bool = False
    """Whether it reads each element about once. If not, its operands are views."""
    has_epilogue: bool = True
    """Whether elementwise ops may be applied to its last result on the way to memory."""


class Plan:
    """Collects the nodes that stand in for some nodes. A profile counts them as `lead`."""

    def __init__(self, machine: Machine, lead: ca.Node, read_only: Container[Var]) -> None:
        self.machine, self.lanes, self._lead = machine, machine.lanes, lead
        self.read_only = read_only
        """The buffers that XLA would have to copy before a kernel could write over them."""
        self._cycles = 0
        self.nodes: list[ca.Node] = []
        self.afterwards: list[Callable[[], None]] = []
        """Steps that follow the op's own kernels."""

    def temporary(self, dtype: DType, dims: Iterable[int]) -> View:
        return View.of(Var(ca.Shape(dtype, dims)))

    @contextmanager
    def kernel(self, name: str, *targets: View, over: View | None = None) -> Iterator[Kernel]:
        """Its body writes the kernel that fills `targets`. The first starts as a copy of `over`."""
        code = Kernel(self.machine, [view.buffer for view in targets if view.buffer])
        if over:
            code.memory(over)
        yield code
        workers = min(self.machine.workers, code.task_count)
        attributes = {
            "name": name,
            "op": self._lead.op,
            "launch": Launch(code.text(), self.machine, code.task_count, workers),
            "shapes": tuple(var.shape for var in code.results),
            "scratch": code.scratch_bytes // 4,
            "over": None if over is None else 0,
            "cycles": self._cycles,
        }
        operands, results = tuple(code.operands), tuple(code.results)
        self._cycles = 0
        self.nodes.append(ca.Node(NATIVE, operands, attributes, results, self._lead.location, ()))

    def task_count(self, cycles: float) -> int:
        """How many tasks to cut this much work into, for the next kernel."""
        self._cycles = int(cycles)
        count, workers = int(cycles // _TASK_CYCLES), self.machine.workers
        return (
            max(1, count) if count < workers else workers * min(count // workers, _TASKS_PER_WORKER)
        )

    def grid(self, dims: Sequence[int], cycles: float) -> tuple[Blocks, Blocks]:
        """Blocks of rows and of columns, for work of so many `cycles` for each vector."""
        rows, columns = dims
        wanted = self.task_count(rows * divide_up(columns, self.lanes) * cycles)
        return cut(rows, wanted), cut(columns, divide_up(wanted, rows), self.lanes)


def divide_up(size: int, length: int) -> int:
    return -(-size // length)


def round_up(size: int, multiple: int) -> int:
    return divide_up(size, multiple) * multiple


def cut(size: int, number: int, multiple: int = 1) -> Blocks:
    """At most `number` blocks, of about one length, which is a `multiple`."""
    return Blocks(size, round_up(divide_up(size, number), multiple))


def limited(size: int, longest: int, multiple: int = 1) -> Blocks:
    """The fewest blocks, of about one length, that are not much over `longest`."""
    return cut(size, divide_up(size, max(longest, 1)), multiple)
