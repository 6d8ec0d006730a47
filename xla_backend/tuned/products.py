"""The product of two strided matrices, which is also every dense convolution.

The left operand is read where it lies. The right one is packed, a block at a time, into panels as
wide as a tile, which stay in the core's cache while the left one goes by.
"""

from collections.abc import Callable, Iterator

from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.native.cursor import Cursor, Output
from xla_backend.native.kernel import Blocks
from xla_backend.native.values import LONG, Index, least
from xla_backend.native.views import View, offset_on
from xla_backend.tuned.lines import dims_around
from xla_backend.tuned.maps import stored
from xla_backend.tuned.monoids import SUM
from xla_backend.tuned.plan import Plan, cut, divide_up, limited
from xla_backend.tuned.reductions import reduce_lines
from xla_backend.tuned.tiles import Left, Matrix, Tile
from xla_backend.tuned.transposing import transpose

_FEW_ROWS = 256  # Up to here, packing a panel costs too much for two workers to both do it.


def multiply(plan: Plan, a: View, b: View, output: Callable[[Dims], Output]) -> None:
    """`a @ b`, for (batch, rows, depth) and (batch, depth, columns)."""
    if not (b.is_dense(2, plan.lanes) or (b.is_dense(1) and b.is_even(2))):
        b = stored(plan, b)
    blocking, (batch, rows, _), columns = _Blocking(plan, a, b), a.dims, b.dims[2]
    if blocking.parts.number == 1:
        return _Product(blocking, a, b).write(plan, output((batch, rows, columns)))
    parts = plan.temporary(dtypes.float32, (blocking.parts.number * batch, rows, columns))
    _Product(blocking, a, b).write(plan, Output.into(parts))
    lines = parts.reshaped((blocking.parts.number, batch * rows, columns)).transposed((1, 0, 2))
    return reduce_lines(plan, SUM, lines.reshaped(dims_around(lines.dims, 1)), output)


class _Blocking:
    """The depth is runs of evenly spaced elements. A slab is some whole runs, or part of one."""

    def __init__(self, plan: Plan, a: View, b: View) -> None:
        (batch, rows, depth), columns, machine = a.dims, b.dims[2], plan.machine
        self.tile = Tile.fitting(machine, rows, columns)
        self.width = self.tile.vectors * plan.lanes
        deepest, run = machine.cache // 128, a.axes[2][-1][0] if depth > 1 else 1
        self.pieces = limited(run, deepest, plan.lanes) if run > deepest else Blocks(run, run)
        self.runs = limited(depth // run, deepest // self.pieces.length)
        self.depth = self.runs.length * self.pieces.length
        slabs, panels = self.runs.number * self.pieces.number, divide_up(columns, self.width)

        wanted = plan.task_count(batch * (rows + 12) * depth * divide_up(columns, plan.lanes) / 2)
        enough = min(wanted, 2 * machine.workers)
        count = divide_up(panels, max(1, machine.cache // (self.depth * self.width)))
        if rows <= _FEW_ROWS and batch < enough:
            count = min(panels, divide_up(count, enough) * enough)
        self.columns = cut(columns, count, self.width)
        others = batch * self.columns.number
        if slabs == 1:
            count = divide_up(wanted, others)
        else:  # Each block of rows packs the panels again, and its sums wait in the cache.
            count = divide_up(rows * self.columns.length, machine.cache // 2)
            count = max(count, min(divide_up(enough, others), rows // _FEW_ROWS))
        self.rows = cut(rows, count, self.tile.rows)
        others *= self.rows.number
        self.parts = cut(slabs, divide_up(2 * enough, others) if others < enough else 1)
        self.batches = cut(batch, wanted)


class _Product:
    def __init__(self, blocking: _Blocking, a: View, b: View) -> None:
        self.blocking, self.a, self.b = blocking, a, b

    def write(self, plan: Plan, output: Output) -> None:
        """With several parts of the depth, the output has a batch for each."""
        s = self.blocking
        with plan.kernel("product", output.target) as code:
            self.code, self.output = code, output
            self.panels = code.scratch(s.depth * s.columns.length)
            self.offsets, self.runs = (
                code.stack(LONG, s.tile.rows),
                code.scratch(s.runs.length, LONG),
            )
            waits = s.parts.length > 1
            self.sums = code.scratch(
                s.rows.length * s.columns.length if waits else s.tile.rows * s.width
            )
            self.packed = code.variable(-1)
            counts = s.parts.number, s.batches.number, s.columns.number, s.rows.number
            for part, batches, columns, rows in code.tasks(*counts):
                for batch in code.loop(*s.batches.span(batches)):
                    self._block(part, batch, columns, rows)

    def _block(self, part: Index, batch: Index, columns: Index, rows: Index) -> None:
        code, s, a = self.code, self.blocking, self.a
        (first, last), (left, right), (top, bottom) = (
            blocks.span(i) for blocks, i in ((s.parts, part), (s.columns, columns), (s.rows, rows))
        )
        for slab in code.loop(first, last):
            runs = s.runs.span(slab // s.pieces.number)
            piece = s.pieces.span(slab % s.pieces.number)
            name = code.index((slab * a.dims[0] + batch) * s.columns.number + columns)
            with code.when(self.packed.get().differs(name)):
                self.packed.set(name)
                start, stop = (
                    runs[0] * s.pieces.size + piece[0],
                    (runs[1] - 1) * s.pieces.size + piece[1],
                )
                self._pack(batch, start, stop, left, right)
                for run in code.loop(*runs):
                    offset = offset_on(a.axes[2], run * s.pieces.size + piece[0])
                    self.runs.store(run - runs[0], offset)
            lengths = runs[1] - runs[0], piece[1] - piece[0]
            operand = Left(
                code.address(a, batch, 0, 0), self.offsets, self.runs, *lengths, a.stride(2)
            )
            for row in code.loop(top, bottom, s.tile.rows):
                end = least(row + s.tile.rows, bottom)
                for i in code.loop(row, end):
                    self.offsets.store(i - row, offset_on(a.axes[1], i))
                for column in code.loop(left, right, s.width):
                    sums = self.sums
                    if s.parts.length > 1:
                        sums = sums.at(
                            (row - top) * s.columns.length + (column - left) * s.tile.rows
                        )
                    panel = Matrix(self.panels.at((column - left) * s.depth), s.width)
                    for tile in self._tiles(row, column):
                        tile.multiply(operand, panel, Matrix(sums, s.width), slab - first)
                    with code.when(code.index(slab + 1).equals(last)):
                        for i in code.loop(row, end):
                            stop = least(column + s.width, right)
                            for j, mask in code.vectors(s.columns.size, column, stop):
                                total = sums.load((i - row) * s.width + (j - column))
                                position = part * a.dims[0] + batch, i, j
                                Cursor(code, position, mask).write(self.output, total)

    def _tiles(self, row: Index, column: Index) -> Iterator[Tile]:
        """The tile at that place, which is smaller at an edge."""
        code, s = self.code, self.blocking
        for rows in code.lengths(s.rows.size, s.tile.rows, row):
            for columns in code.lengths(s.columns.size, s.width, column):
                yield Tile(rows, divide_up(columns, code.lanes))

    def _pack(self, batch: Index, start: Index, stop: Index, left: Index, right: Index) -> None:
        code, s, b = self.code, self.blocking, self.b
        if b.is_dense(2, code.lanes):
            for k in code.loop(start, stop):
                for column, mask in code.vectors(s.columns.size, left, right):
                    panel, within = (column - left) // s.width, (column - left) % s.width
                    place = (k - start) * s.width + (panel * s.depth * s.width + within)
                    self.panels.store(place, Cursor(code, (batch, k, column), mask).read(b))
            return
        for column in code.loop(left, right, s.width):
            count, panel = least(right - column, s.width), self.panels.at((column - left) * s.depth)
            source = code.address(b, batch, start, column)
            transpose(source, b.stride(2), count, stop - start, panel, s.width)
