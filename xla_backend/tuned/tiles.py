"""The innermost loop of every matrix product: a tile of sums that stays in registers."""

from __future__ import annotations

from typing import NamedTuple

from xla_backend.native.code import Code
from xla_backend.native.compiler import routine
from xla_backend.native.machine import Machine
from xla_backend.native.memory import Memory
from xla_backend.native.values import FLOAT, LONG, POINTER, Index
from xla_backend.tuned.plan import divide_up, limited

MOST_ROWS = 8  # Each takes a general register.
LINE = 16  # The floats in a cache line.


class Left(NamedTuple):
    """The left operand. In each run, element `i` is at `rows[row] + runs[run] + i * step`."""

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


class Lookahead:
    """A walk through a matrix that will be needed next. Tiles prefetch it as they compute."""

    def __init__(self, code: Code, pace: int) -> None:
        """It moves on by `pace` floats for each row of a right operand."""
        self.state, self.pace, self.lines = code.stack(LONG, 5), pace, divide_up(pace, LINE)

    def start(self, matrix: Matrix, columns: Index, is_needed: Index) -> None:
        start = matrix.memory.address.cast("ptrtoint", LONG)
        lengths = columns, matrix.stride - columns, matrix.stride, is_needed * self.pace
        for place, item in enumerate(
            [start, start + 4 * lengths[0], *(4 * x for x in lengths[1:])]
        ):
            self.state.store(place, item)


class Tile(NamedTuple):
    """So many rows of so many vectors."""

    rows: int
    vectors: int

    @classmethod
    def fitting(cls, machine: Machine, rows: int, columns: int, *, tall: bool = False) -> Tile:
        """The tile for a result of that size. A `tall` one reads the right operand less often."""
        widest = max(2, machine.registers // 8 - tall)
        vectors = limited(divide_up(columns, machine.lanes), widest).length
        most = min(MOST_ROWS, (machine.registers - vectors - 1) // vectors)
        return cls(limited(rows, most).length, vectors)

    def multiply(
        self, left: Left, right: Matrix, sums: Matrix, adds: Index, ahead: Lookahead | None = None
    ) -> None:
        """Stores the product in `sums`, or adds it if `adds` is not 0."""
        code = left.memory.address.code
        name = _multiply(code.machine, *self, ahead.lines if ahead else 0)
        code.call(name, *left, *right, *sums, adds, ahead.state if ahead else sums.memory)


@routine
def _multiply(machine: Machine, rows: int, vectors: int, prefetches: int) -> Code:
    code = Code(machine, [*[POINTER] * 3, *[LONG] * 3, *[POINTER, LONG] * 2, LONG, POINTER])
    left, offsets, runs, run_count, run_length, step, *others = code.parameters
    right, right_stride, sums, sums_stride, adds, lookahead = others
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
    line, walk = code.variable(right), Memory(lookahead, LONG)
    ahead = code.variable(walk.scalar() if prefetches else 0)
    for run in code.loop(0, run_count):
        offset, count = code.variable(Memory(runs, LONG).scalar(run)), code.variable(run_length)
        with code.repeating() as again:
            if prefetches:
                for i in range(prefetches):
                    Memory(ahead.get().cast("inttoptr", POINTER), FLOAT).prefetch(i * LINE)
                ahead.set(ahead.get() + walk.scalar(4))
                with code.when(ahead.get() >= walk.scalar(1)):  # On to the next row.
                    ahead.set(ahead.get() + walk.scalar(2))
                    walk.store(1, walk.scalar(1) + walk.scalar(3))
            factors = [Memory(line.get(), FLOAT).load(i * code.lanes) for i in range(vectors)]
            for row, start in enumerate(starts):
                element = start.scalar(offset.get())
                for column, factor in enumerate(factors):
                    totals[row, column].set(factor.fma(element, totals[row, column].get()))
            line.set(Memory(line.get(), FLOAT).at(right_stride).address)
            offset.set(offset.get() + step)
            count.set(count.get() - 1)
            again.set(count.get().differs(0))
    if prefetches:
        walk.store(0, ahead.get())
    for place, memory in places.items():
        memory.store(0, totals[place].get())
    return code
