"""The operands of a matrix product, in the form that tiles read. Some are copied for that."""

from xla_backend.native.cursor import Cursor
from xla_backend.native.kernel import Kernel
from xla_backend.native.values import LONG, Index, Span, least
from xla_backend.native.views import View, offset_on
from xla_backend.tuned.blocking import Blocking
from xla_backend.tuned.plan import divide_up
from xla_backend.tuned.tiles import MOST_ROWS, Left, Lookahead, Matrix
from xla_backend.tuned.transposing import transpose

_COPIED_TILES = 16


def _slab_parts(cuts: Blocking, slab: Index) -> tuple[Span, Span]:
    """Its runs, and its piece of each."""
    return cuts.runs.span(slab // cuts.pieces.number), cuts.pieces.span(slab % cuts.pieces.number)


def _slab_depths(cuts: Blocking, slab: Index) -> Span:
    (runs, piece), run = _slab_parts(cuts, slab), cuts.pieces.size
    return runs[0] * run + piece[0], (runs[1] - 1) * run + piece[1]


class LeftOperand:
    """It is read where it lies, unless it is transposed. Then it is copied in chunks."""

    def __init__(self, code: Kernel, cuts: Blocking, a: View) -> None:
        self.code, self.cuts, self.a = code, cuts, a
        self.offsets = code.stack(LONG, MOST_ROWS)
        self.runs = code.scratch(cuts.runs.length, LONG)
        self.chunk = cuts.tile.rows * _COPIED_TILES if cuts.packs_left else cuts.rows.length
        """The rows that `load` takes at once."""
        if cuts.packs_left:
            # One line more, so that the tiles do not share the cache's sets.
            self.tile_size = cuts.depth * MOST_ROWS + 16
            self.copy = code.scratch(_COPIED_TILES * self.tile_size)

    def load(self, batch: Index, slab: Index, rows: Span) -> None:
        code, cuts, a = self.code, self.cuts, self.a
        runs, piece = _slab_parts(cuts, slab)
        self._top, self._lengths = rows[0], (runs[1] - runs[0], piece[1] - piece[0])
        self._memory = code.address(a, batch, 0, 0)
        if not cuts.packs_left:
            for run in code.loop(*runs):
                offset = offset_on(a.axes[2], run * cuts.pieces.size + piece[0])
                self.runs.store(run - runs[0], offset)
            return
        self.runs.store(0, 0)
        self.offsets.store(0, code.numbers(range(MOST_ROWS), LONG))
        start, stop = _slab_depths(cuts, slab)
        for k in code.loop(start, stop):
            for row in code.loop(*rows, cuts.tile.rows):
                mask = code.first_lanes(rows[1] - row).shuffle(range(MOST_ROWS))
                elements = code.address(a, batch, row, k).load(0, mask, lanes=MOST_ROWS)
                code.address(a, batch, row, k + 8).prefetch()
                tile = (row - rows[0]) // cuts.tile.rows
                self.copy.store(tile * self.tile_size + (k - start) * MOST_ROWS, elements)

    def tile(self, top: Index, bottom: Index) -> Left:
        """Some of the rows that were loaded."""
        if self.cuts.packs_left:
            memory = self.copy.at((top - self._top) // self.cuts.tile.rows * self.tile_size)
            depth = self._lengths[0] * self._lengths[1]
            return Left(memory, self.offsets, self.runs, 1, depth, MOST_ROWS)
        for row in self.code.loop(top, bottom):
            self.offsets.store(row - top, offset_on(self.a.axes[1], row))
        return Left(self._memory, self.offsets, self.runs, *self._lengths, self.a.stride(2))


class RightOperand:
    """A block is copied into panels as wide as a tile, which stay in the core's cache."""

    def __init__(self, code: Kernel, cuts: Blocking, b: View) -> None:
        self.code, self.cuts, self.b = code, cuts, b
        if cuts.packs_right:
            self.panels = code.scratch(cuts.depth * cuts.columns.length)
            self.packed = code.variable(-1)
        pace = divide_up(cuts.width, divide_up(cuts.rows.size, cuts.tile.rows))
        self.ahead = Lookahead(code, pace) if cuts.streams else None

    def load(self, batch: Index, slab: Index, block: Index) -> None:
        code, cuts = self.code, self.cuts
        self._batch, self._depths = batch, _slab_depths(cuts, slab)
        self._columns = cuts.columns.span(block)
        if cuts.packs_right:
            name = code.index((slab * self.b.dims[0] + batch) * cuts.columns.number + block)
            with code.when(self.packed.get().differs(name)):
                self.packed.set(name)
                for column in code.loop(*self._columns, cuts.width):
                    self._pack(column)

    def panel(self, column: Index) -> Matrix:
        """The one that starts at `column`, in the block that was loaded."""
        if self.cuts.packs_right:
            offset = (column - self._columns[0]) * self.cuts.depth
            return Matrix(self.panels.at(offset), self.cuts.width)
        corner = self.code.address(self.b, self._batch, self._depths[0], column)
        return Matrix(corner, self.b.stride(1))

    def look_ahead(self, slab: Index, slabs: Span, block: Index) -> None:
        """To the next slab, or else to the first of the next block of columns."""
        if not self.ahead:
            return
        code, cuts, b = self.code, self.cuts, self.b
        is_last = code.index(slab + 1).equals(slabs[1])
        slab, following = is_last.select(slabs[0], code.index(slab + 1)), is_last.to(LONG) + block
        (start, stop), (left, right) = _slab_depths(cuts, slab), cuts.columns.span(following)
        corner = code.address(b, self._batch, start, left)
        stride, length = (
            (b.stride(1), right - left) if b.is_dense(2) else (b.stride(2), stop - start)
        )
        self.ahead.start(Matrix(corner, stride), length, (following < cuts.columns.number).to(LONG))

    def _pack(self, column: Index) -> None:
        code, cuts, b, batch = self.code, self.cuts, self.b, self._batch
        (start, stop), panel = self._depths, self.panel(column).memory
        if not b.is_dense(2, code.lanes):
            count = least(self._columns[1] - column, cuts.width)
            source = code.address(b, batch, start, column)
            transpose(source, b.stride(2), count, stop - start, panel, cuts.width)
            return
        for width in code.lengths(cuts.columns.size, cuts.width, column):
            for k in code.loop(start, stop):
                for j, mask in code.unrolled_vectors(width):
                    vector = Cursor(code, (batch, k, column + j), mask).read(b)
                    panel.at((k - start) * cuts.width).store(j, vector)
