"""Attention that never stores its scores, so that its memory is linear in the sequence.

A task has a block of queries, one in each lane, and meets the keys a block at a time. It rescales
its sums whenever a query's greatest score rises.
"""

import math
from collections.abc import Sequence

import compute_api as ca
from compute_api import dtypes
from xla_backend.native.cursor import Cursor
from xla_backend.native.functions import exp_up_to_one
from xla_backend.native.kernel import Kernel
from xla_backend.native.memory import Memory, Variable
from xla_backend.native.values import FLOAT, INT, LONG, Index, Value, least
from xla_backend.native.views import View
from xla_backend.tuned.maps import dense, stored
from xla_backend.tuned.monoids import MONOIDS
from xla_backend.tuned.one_query import LOWEST, Operands, attend_alone
from xla_backend.tuned.plan import Plan, Tuned, cut, divide_up
from xla_backend.tuned.results import Result
from xla_backend.tuned.tiles import MOST_ROWS, Left, Matrix, Tile
from xla_backend.tuned.transposing import transpose

_KEYS = 96  # In a block. Its scores stay in the L1 cache.
_FEWEST_QUERIES = 4
_DEEPEST = 512  # A query's vectors are written out.


def attention(
    plan: Plan, result: Result, q: View, k: View, v: View, *masks: View, causal: bool, scale: float
) -> None:
    q, k, v = (dense(plan, x) if x.is_even(2) else stored(plan, x) for x in (q, k, v))
    (batch, heads, queries, depth), keys = q.dims, k.dims[2]
    mask = masks[0].broadcast((batch, heads, queries, keys), range(4)) if masks else None
    diagonal = keys - queries if causal and queries > 1 else None
    operands = Operands(q, k, v, mask, diagonal, scale, View.of(result.var))
    tile = Tile.fitting(plan.machine, keys, queries)
    blocks = cut(queries, divide_up(queries, tile.vectors * plan.lanes), tile.vectors * plan.lanes)
    cycles = batch * heads * max(queries, 8) * keys * (depth + v.dims[3] + 24) / plan.lanes / 2
    work = cut(batch * heads * blocks.number, 4 * plan.task_count(cycles) if cycles > 6e4 else 1)
    with plan.kernel("attention", operands.result) as code:
        for (task,) in code.tasks(work.number):
            for item in code.loop(*work.span(task)):
                head = item // blocks.number // heads, item // blocks.number % heads
                first, last = blocks.span(item % blocks.number)
                if queries < _FEWEST_QUERIES:
                    for query in code.loop(first, last):
                        attend_alone(code, operands, *head, query)
                else:
                    _Block(code, operands, tile, head, first, last).attend()


class _Block:
    """Arrays in its own memory are transposed: they have a lane for each query."""

    def __init__(
        self,
        code: Kernel,
        operands: Operands,
        tile: Tile,
        head: tuple[Index, Index],
        first: Index,
        last: Index,
    ) -> None:
        self.code, self.operands, self.tile = code, operands, tile
        self.head, self.first, self.last = head, first, last
        self.key_head = head[0], head[1] // (operands.q.dims[1] // operands.k.dims[1])
        self.width = tile.vectors * code.lanes
        self.columns = range(0, self.width, code.lanes)
        self.queries = code.scratch(operands.q.dims[3] * self.width)
        self.scores = code.scratch((_KEYS + tile.rows) * self.width)
        self.sums = code.scratch(operands.v.dims[3] * self.width)
        self.peaks = [code.variable(code.vector(LOWEST, FLOAT)) for _ in self.columns]
        self.totals = [code.variable(code.vector(0, FLOAT)) for _ in self.columns]
        self.offsets, self.one_run = code.stack(LONG, MOST_ROWS), code.stack(LONG, 1)

    def attend(self) -> None:
        code, (q, k, v, mask, diagonal, _, _) = self.code, self.operands
        source, count = code.address(q, *self.head, self.first, 0), self.last - self.first
        transpose(source, q.stride(2), count, q.dims[3], self.queries, self.width)
        self.one_run.store(0, 0)
        for place in code.loop(0, v.dims[3] * self.width, code.lanes):
            self.sums.store(place, code.vector(0, FLOAT))
        seen = k.dims[2] if diagonal is None else self.last + diagonal
        for start in code.loop(0, seen, _KEYS):
            stop, biases = code.index(least(start + _KEYS, seen)), None
            if mask:
                stop, biases = self._read_mask(mask, start, stop)
            with code.when(stop > start):
                self._score(start, stop)
                self._weigh(stop - start, biases)
                self._add_values(start, stop)
        self._finish()

    def _read_mask(self, mask: View, start: Index, stop: Value) -> tuple[Value, Matrix]:
        """Where the block's visible keys end, and what to add to their scores."""
        code, greatest = self.code, MONOIDS[dtypes.int32]["max"]
        is_shared = not any(stride for _, stride in mask.axes[2])
        rows, end = code.scratch(self.width * _KEYS), code.variable(code.vector(0, INT))
        whole = least(start + _KEYS, mask.dims[3])
        for query in [self.first] if is_shared else code.loop(self.first, self.last):
            for key, lanes in code.vectors(mask.dims[3], start, whole):
                bias = self.operands.bias(Cursor(code, (*self.head, query, key), lanes))
                rows.store((query - self.first) * _KEYS + (key - start), bias)
                ends = bias.differs(-math.inf).select(code.positions(key) + 1, 0)
                end.set(end.get().max(ends if lanes is None else lanes.select(ends, 0)))
        stop = greatest.across(end.get()).lane(0).to(LONG).min(stop)
        if is_shared:
            return stop, Matrix(rows, 0)
        biases = code.scratch(_KEYS * self.width)
        transpose(rows, _KEYS, self.last - self.first, stop - start, biases, self.width)
        return stop, Matrix(biases, self.width)

    def _score(self, start: Index, stop: Value) -> None:
        code, k, diagonal = self.code, self.operands.k, self.operands.diagonal
        keys = code.address(k, *self.key_head, 0, 0)
        left = Left(keys, self.offsets, self.one_run, 1, k.dims[3], 1)
        for key in code.loop(start, stop, self.tile.rows):
            for i in range(self.tile.rows):  # Past the last key, the tile repeats it.
                self.offsets.store(i, (stop - 1).min(key + i) * k.stride(2))
            scores = Matrix(self.scores.at((key - start) * self.width), self.width)
            self.tile.multiply(left, Matrix(self.queries, self.width), scores, 0)
        if diagonal is not None:
            hidden = -math.copysign(math.inf, self.operands.scale)
            for key in code.loop(code.index(self.first + diagonal + 1).max(start), stop):
                row = self.scores.at((key - start) * self.width)
                for column in self.columns:
                    is_seen = code.positions(self.first + column + diagonal) >= code.index(key).to(
                        INT
                    )
                    row.store(column, is_seen.select(row.load(column), hidden))

    def _weigh(self, count: Value, biases: Matrix | None) -> None:
        """Turns the scores into weights."""
        code, before = self.code, [peak.get() for peak in self.peaks]
        for key in code.loop(0, count):
            row = self.scores.at(key * self.width)
            for column, peak in zip(self.columns, self.peaks, strict=True):
                score = row.load(column) * self.operands.scale
                if biases:
                    memory, stride = biases
                    score += memory.load(key * stride + column) if stride else memory.scalar(key)
                row.store(column, score)
                peak.set(peak.get().max(score))
        peaks = [peak.get() for peak in self.peaks]
        factors = [exp_up_to_one(old - new) for old, new in zip(before, peaks, strict=True)]
        self._scale(self.sums, factors)
        for total, factor in zip(self.totals, factors, strict=True):
            total.set(total.get() * factor)
        for key in code.loop(0, count):
            row = self.scores.at(key * self.width)
            for column, peak_now, total in zip(self.columns, peaks, self.totals, strict=True):
                weight = exp_up_to_one(row.load(column) - peak_now)
                row.store(column, weight)
                total.set(total.get() + weight)

    def _add_values(self, start: Index, stop: Value) -> None:
        code, v = self.code, self.operands.v
        tile = Tile.fitting(code.machine, v.dims[3], self.width)
        for row in range(tile.rows):
            self.offsets.store(row, row)
        for first in code.loop(0, v.dims[3], tile.rows):
            values = code.address(v, *self.key_head, start, first)
            left = Left(values, self.offsets, self.one_run, 1, stop - start, v.stride(2))
            sums = Matrix(self.sums.at(first * self.width), self.width)
            for rows in code.lengths(v.dims[3], tile.rows, first):
                tile._replace(rows=rows).multiply(left, Matrix(self.scores, self.width), sums, 1)

    def _finish(self) -> None:
        code, operands = self.code, self.operands
        result, totals = operands.result, [total.get() for total in self.totals]
        checks = [code.variable(code.vector(0, FLOAT)) for _ in self.columns]
        self._scale(self.sums, [1.0 / total.max(0.5) for total in totals], checks)
        target, count = code.address(result, *self.head, self.first, 0), self.last - self.first
        transpose(self.sums, self.width, result.dims[3], count, target, result.stride(2))
        if operands.mask or operands.diagonal is not None:
            # A hidden NaN or infinity may have leaked into a query. It is then done again.
            for column, check in zip(self.columns, checks, strict=True):
                self.scores.store(column, check.get())
            for query in code.loop(self.first, self.last):
                with code.when(self.scores.scalar(query - self.first).is_nan()):
                    attend_alone(code, operands, *self.head, query)

    def _scale(self, sums: Memory, factors: list[Value], checks: Sequence[Variable] = ()) -> None:
        """Each of `checks` becomes NaN where a sum is not finite."""
        for place in self.code.loop(0, self.operands.v.dims[3] * self.width, self.width):
            for i, (column, factor) in enumerate(zip(self.columns, factors, strict=True)):
                scaled = sums.at(place).load(column) * factor
                sums.at(place).store(column, scaled)
                if checks:
                    checks[i].set(scaled.fma(0.0, checks[i].get()))


def _accepts(q: ca.Shape, k: ca.Shape, v: ca.Shape, *masks: ca.Shape, **_: object) -> bool:
    return q.dtype == dtypes.float32 and max(q[3], v[3]) <= _DEEPEST


TUNED = {"attention": Tuned(attention, _accepts, has_epilogue=False)}
