"""The innermost loop of every matrix product: a tile of sums that stays in registers."""

from typing import NamedTuple

from xla_backend.native.code import Code
from xla_backend.native.compiler import routine
from xla_backend.native.machine import Machine
from xla_backend.native.memory import Memory
from xla_backend.native.values import FLOAT, LONG, POINTER, Index
from xla_backend.tuned.plan import divide_up, limited

_MOST_ROWS = 8  # Each takes a general register.


class Left(NamedTuple):
    """The left operand, whose element is at `rows[row] + runs[run] + i * step`, for each run's `i`."""

    memory: Memory
    rows: Memory
    runs: Memory
    run_count: Index
    run_length: Index
    step: int


class Matrix(NamedTuple):
    """Dense rows, which lie `stride` apart."""

    memory: Memory
    stride: int


class Tile(NamedTuple):
    """So many rows of so many vectors."""

    rows: int
    vectors: int

    @classmethod
    def fitting(cls, machine: Machine, rows: int, columns: int) -> "Tile":
        """The tile for a result of that size."""
        vectors = limited(divide_up(columns, machine.lanes), machine.registers // 8).length
        most = min(_MOST_ROWS, (machine.registers - vectors - 1) // vectors)
        return cls(limited(rows, most).length, vectors)

    def multiply(
        self, left: Left, right: Matrix, sums: Matrix, adds: Index, ahead: Matrix | None = None
    ) -> None:
        """Stores the product in `sums`, or adds it if `adds` is not 0.

        For each row of `right`, it prefetches the start of a row of `ahead`.
        """
        code, ahead = left.memory.address.code, ahead or right
        code.call(_multiply(code.machine, *self), *left, *right, *sums, adds, *ahead)


@routine
def _multiply(machine: Machine, rows: int, vectors: int) -> Code:
    code = Code(machine, [*[POINTER] * 3, *[LONG] * 3, *[POINTER, LONG] * 2, LONG, POINTER, LONG])
    left, offsets, runs, run_count, run_length, step, *others = code.parameters
    right, right_stride, sums, sums_stride, adds, ahead, ahead_stride = others
    places = {
        (row, column): Memory(sums, FLOAT).at(sums_stride * row).at(column * code.lanes)
        for row in range(rows)
        for column in range(vectors)
    }
    totals = {place: code.variable(code.vector(0, FLOAT)) for place in places}
    with code.when(adds.differs(0)):
        for place, memory in places.items():
            totals[place].set(memory.load())
    starts = [Memory(left, FLOAT).at(Memory(offsets, LONG).scalar(row)) for row in range(rows)]
    line, later = code.variable(right), code.variable(ahead)
    for run in code.loop(0, run_count):
        offset = code.variable(Memory(runs, LONG).scalar(run))
        count = code.variable(run_length)
        with code.repeating() as again:
            factors = [Memory(line.get(), FLOAT).load(i * code.lanes) for i in range(vectors)]
            Memory(later.get(), FLOAT).prefetch()
            for row, start in enumerate(starts):
                element = start.scalar(offset.get())
                for column, factor in enumerate(factors):
                    totals[row, column].set(factor.fma(element, totals[row, column].get()))
            line.set(Memory(line.get(), FLOAT).at(right_stride).address)
            later.set(Memory(later.get(), FLOAT).at(ahead_stride).address)
            offset.set(offset.get() + step)
            count.set(count.get() - 1)
            again.set(count.get().differs(0))
    for place, memory in places.items():
        memory.store(0, totals[place].get())
    return code
