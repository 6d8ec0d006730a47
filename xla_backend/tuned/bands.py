"""How images are cut up for windows that slide over each channel alone, as in a pool.

A task copies a band of rows, with their padding, into planes that fit the core's cache. A cell of
a plane is a vector of channels. But if it is rows that are dense in memory, the bands are planar:
a cell is one element, and a vector runs along the row.
"""

from compute_api.ops.geometry import Windows, dilated
from compute_api.shapes import Dims
from xla_backend.native.views import View
from xla_backend.tuned.maps import dense
from xla_backend.tuned.plan import Plan, cut, limited, round_up

MOST_TAPS = 64  # Along one axis. The code for a row of them is written out.
WIDEST_STRIDE = 4  # Along a vector.


class Bands:
    """For `x` as (batch, height, width, channels).

    The `counts` of windows are by default all that fit. Each band also has `lead` earlier rows.
    """

    def __init__(
        self,
        plan: Plan,
        x: View,
        windows: Windows,
        counts: Dims = (),
        *,
        may_be_planar: bool = False,
        lead: int = 0,
    ) -> None:
        sizes = x.dims[1:3]
        self.windows, self.lead, self.counts = windows, lead, counts or windows.output_dims(sizes)
        self.is_planar = (
            may_be_planar
            and (x.dims[3] == 1 or not x.is_dense(3))
            and x.stride(2) == 1 == windows.base_dilation[1]
            and windows.strides[1] <= WIDEST_STRIDE
        )
        self.x = x if self.is_planar else dense(plan, x)
        self.cell = 1 if self.is_planar else plan.lanes
        self.tile = limited(self.counts[not self.is_planar], plan.machine.registers // 8 + 4).length
        """The windows that are worked on at once: along a row, or down a column if planar."""
        self.columns = round_up(self.counts[1], plan.lanes if self.is_planar else self.tile)
        self.width = max(windows.padded_dims(sizes)[1], self.extent(self.columns + 1, 1))
        self.rows, self.channels = cut(self.counts[0], 1), cut(x.dims[3], 1, self.cell)
        self._shrink(plan)

    def extent(self, count: int, axis: int) -> int:
        """The cells that so many windows cover."""
        w = self.windows
        return (count - 1) * w.strides[axis] + dilated(w.window[axis], w.window_dilation[axis])

    @property
    def plane_size(self) -> int:
        """It reaches to where one more window would end. It is odd, to spread over cache sets."""
        return (self.extent(self._whole_rows + self.lead + 1, 0) * self.width | 1) * self.cell

    @property
    def planes(self) -> int:
        """How many a task holds at once."""
        return 1 if self.is_planar else self.channels.length // self.cell

    @property
    def totals_size(self) -> int:
        """For a cell from each window of those planes."""
        return self._whole_rows * self.columns * self.planes * self.cell

    @property
    def _whole_rows(self) -> int:
        return round_up(self.rows.length, self.tile) if self.is_planar else self.rows.length

    def _shrink(self, plan: Plan) -> None:
        """Halves the bands until they fit the cache, and there are enough for the workers."""
        (batch, _, _, channels), w = self.x.dims, self.windows
        vectors = batch * self.counts[0] * self.counts[1] * channels / plan.lanes
        cycles = vectors * (w.window[0] * w.window[1] / 2 + 16)
        wanted = min(plan.task_count(cycles), 4 * plan.machine.workers)
        while True:
            is_large = self.planes * self.plane_size + self.totals_size > plan.machine.cache
            if not is_large and batch * self.rows.number * self.channels.number >= wanted:
                return
            # Neighbouring bands both copy the rows that they share, so a low one wastes time.
            is_tall = self.rows.length * w.strides[0] >= 4 * self.extent(self.lead + 1, 0)
            if self.channels.length > self.cell and (self.is_planar or not is_tall):
                self.channels = limited(channels, self.channels.length // 2, self.cell)
            elif self.rows.length > 1 and (is_tall or is_large):
                self.rows = limited(self.counts[0], self.rows.length // 2)
            else:
                return


def as_image(x: View, windows: Windows) -> tuple[View, Windows]:
    """`x`, which is (batch, *spatial, channels), with two spatial axes."""
    if len(x.dims) == 4:
        return x, windows
    window, strides, padding, spacing, gaps = windows
    whole = Windows((1, *window), (1, *strides), ((0, 0), *padding), (1, *spacing), (1, *gaps))
    return x.reshaped((x.dims[0], 1, *x.dims[1:])), whole
