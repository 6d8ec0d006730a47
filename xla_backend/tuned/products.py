"""The product of two strided matrices, which is also every dense convolution."""

from collections.abc import Callable

from compute_api import dtypes
from compute_api.shapes import Dims
from xla_backend.native.cursor import Cursor, Output
from xla_backend.native.formulas import views_of
from xla_backend.native.kernel import Kernel
from xla_backend.native.memory import Memory
from xla_backend.native.values import Index, Span, Value, least
from xla_backend.native.views import View
from xla_backend.tuned.blocking import Blocking
from xla_backend.tuned.lines import dims_around
from xla_backend.tuned.maps import stored
from xla_backend.tuned.monoids import SUM
from xla_backend.tuned.packing import LeftOperand, RightOperand
from xla_backend.tuned.plan import Plan, divide_up
from xla_backend.tuned.reductions import reduce_lines
from xla_backend.tuned.tiles import LINE, Matrix, Tile


def multiply(plan: Plan, a: View, b: View, output: Callable[[Dims], Output]) -> None:
    """`a @ b`, for (batch, rows, depth) and (batch, depth, columns)."""
    if not (b.is_dense(2, plan.lanes) or (b.is_dense(1) and b.is_even(2))):
        b = stored(plan, b)
    blocking, (batch, rows, _), columns = Blocking(plan, a, b), a.dims, b.dims[2]
    count = blocking.parts.number
    if count == 1:
        direct = output((batch, rows, columns))
    else:
        direct = Output.into(plan.temporary(dtypes.float32, (count * batch, rows, columns)))
    with plan.kernel("product", direct.target) as code:
        _Product(code, blocking, a, b, direct).write()
    if count > 1:
        lines = direct.target.reshaped((count, batch * rows, columns)).transposed((1, 0, 2))
        reduce_lines(plan, SUM, lines.reshaped(dims_around(lines.dims, 1)), output)


class _Product:
    """With several parts of the depth, the output has a batch for each."""

    def __init__(self, code: Kernel, cuts: Blocking, a: View, b: View, output: Output) -> None:
        self.code, self.cuts, self.output = code, cuts, output
        self.left, self.right = LeftOperand(code, cuts, a), RightOperand(code, cuts, b)
        self.sums_wait = cuts.parts.length > 1
        area = cuts.rows.length * cuts.columns.length
        self.sums = code.scratch(area if self.sums_wait else cuts.tile.rows * cuts.width)

    def write(self) -> None:
        code, cuts = self.code, self.cuts
        counts = cuts.parts.number, cuts.batches.number, cuts.columns.number, cuts.rows.number
        for part, batches, block, rows in code.tasks(*counts):
            slabs, (top, bottom) = cuts.parts.span(part), cuts.rows.span(rows)
            for batch in code.loop(*cuts.batches.span(batches)):
                for slab in code.loop(*slabs):
                    self.right.load(batch, slab, block)
                    self.right.look_ahead(slab, slabs, block)
                    image, is_last = (
                        part * cuts.batches.size + batch,
                        code.index(slab + 1) >= slabs[1],
                    )
                    for start in code.loop(top, bottom, self.left.chunk):
                        stop = least(start + self.left.chunk, bottom)
                        self.left.load(batch, slab, (start, stop))
                        for row in code.loop(start, stop, cuts.tile.rows):
                            span = row, least(row + cuts.tile.rows, bottom)
                            sums = self.sums.at((row - top) * cuts.columns.length * self.sums_wait)
                            self._row_of_tiles(image, span, block, sums, slab - slabs[0], is_last)

    def _row_of_tiles(
        self, image: Index, rows: Span, block: Index, sums: Memory, adds: Index, is_last: Value
    ) -> None:
        code, cuts = self.code, self.cuts
        operand, (left, right) = self.left.tile(*rows), cuts.columns.span(block)
        for column in code.loop(left, right, cuts.width):
            own = Matrix(sums.at((column - left) * cuts.tile.rows * self.sums_wait), cuts.width)
            with code.when(is_last):
                self._prefetch_output(image, rows, column)
            for width in code.lengths(cuts.columns.size, cuts.width, column):
                for height in code.lengths(cuts.rows.size, cuts.tile.rows, rows[0]):
                    tile = Tile(height, divide_up(width, code.lanes))
                    tile.multiply(operand, self.right.panel(column), own, adds, self.right.ahead)
            with code.when(is_last):
                stop = least(column + cuts.width, right)
                for place, mask in code.vectors(cuts.columns.size, column, stop):
                    for row in code.loop(*rows):
                        total = own.memory.load((row - rows[0]) * cuts.width + (place - column))
                        Cursor(code, (image, row, place), mask).write(self.output, total)

    def _prefetch_output(self, image: Index, rows: Span, column: Index) -> None:
        """So that what the epilogue touches arrives while the tile is computed."""
        formula, result, target = self.output
        others = [view for view in views_of(formula) if view != result]
        for row in self.code.loop(*rows):
            for view in (target, *others):
                if view.stride(1) and view.is_dense(2):
                    for offset in range(0, self.cuts.width, LINE):
                        self.code.address(view, image, row, column).prefetch(offset)
