"""How a matrix product is cut up, for the caches and for the workers."""

from xla_backend.native.kernel import Blocks
from xla_backend.native.views import View
from xla_backend.tuned.plan import Plan, cut, divide_up, limited, round_up
from xla_backend.tuned.tiles import Tile

_FEW_ROWS = 64
_STREAMED_COLUMNS, _SHORT_ROW = 192, 512
_FAR_APART = 64  # Floats. Lines further apart than this compete for a few of the cache's sets.


class Blocking:
    """For `a @ b`, as (batch, rows, depth) and (batch, depth, columns).

    The depth of `a` is runs of evenly spaced elements. A slab is some whole runs, or a piece of
    one. A block of `b` is one slab of some columns, and a panel is a tile's width of that.
    """

    def __init__(self, plan: Plan, a: View, b: View) -> None:
        (batch, rows, depth), columns, machine = a.dims, b.dims[2], plan.machine
        self._plan, self._a = plan, a
        wanted = plan.task_count(batch * (rows + 12) * depth * divide_up(columns, plan.lanes) / 2)
        workers = min(wanted, machine.workers)

        self.streams = rows <= _FEW_ROWS and depth * columns >= machine.cache // 4
        """With few rows, much of the time would go to waiting for `b`. So it comes in small
        blocks, each of which is prefetched while the one before is used."""
        has_rows = b.is_dense(2) and b.is_even(1) and not columns % plan.lanes
        self.packs_right = not (self.streams and has_rows)
        self.tile = Tile.fitting(machine, rows, columns, tall=self.streams)
        self.width = self.tile.vectors * plan.lanes
        is_transposed = a.is_dense(1) and abs(a.stride(2)) >= _FAR_APART
        self.packs_left = is_transposed and columns > self.width and not self.streams

        self.batches = cut(batch, wanted)
        if self.streams:
            count = divide_up(columns, _STREAMED_COLUMNS if b.is_dense(2) else self.width)
            count = round_up(count, divide_up(workers, batch))
            # Short rows are best read whole, and then the workers share the depth.
            is_short = b.is_dense(2) and columns <= _SHORT_ROW
            self.columns = cut(columns, 1 if is_short else count, self.width)
            shallow = 32 if rows <= _FEW_ROWS // 2 else 48
            self._cut_depth(shallow if b.is_dense(2) else machine.cache // 512)
            self.rows = cut(rows, 1, self.tile.rows)
        else:
            self._cut_depth(machine.cache // (512 if self.packs_left else 128))
            self.columns = limited(columns, machine.cache // self.depth, self.width)
            self.rows = cut(rows, self._row_blocks(wanted, workers), self.tile.rows)
        tasks = batch * self.columns.number * self.rows.number
        self.parts = cut(self.slabs, workers if tasks < 4 * workers and tasks % workers else 1)
        """Groups of slabs, which different workers sum."""

    def _cut_depth(self, deepest: int) -> None:
        depth = self._a.dims[2]
        run = self._a.axes[2][-1][0] if depth > 1 else 1
        self.pieces = limited(run, deepest, self._plan.lanes) if run > deepest else Blocks(run, run)
        self.runs = limited(depth // run, deepest // self.pieces.length)
        self.depth = self.runs.length * self.pieces.length
        self.slabs = self.runs.number * self.pieces.number

    def _row_blocks(self, wanted: int, workers: int) -> int:
        batch, rows, _ = self._a.dims
        others = batch * self.columns.number
        if self.slabs == 1:
            return divide_up(wanted, others)
        # Each block of rows packs `b` again, and its sums wait in the cache.
        count = divide_up(rows * self.columns.length, self._plan.machine.cache // 2)
        count = max(count, min(divide_up(4 * workers, others), rows // (2 * _FEW_ROWS)))
        while count * others % workers and count < rows // _FEW_ROWS:
            count += 1
        return count
