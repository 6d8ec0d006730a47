"""Pools, and the gradient of a maximum."""

import functools
import math
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.geometry import Windows, plain_windows
from compute_api.shapes import Dims
from xla_backend.native.formulas import arranged
from xla_backend.native.memory import Memory
from xla_backend.native.values import FLOAT, INT, Index, Value
from xla_backend.native.views import View
from xla_backend.tuned.bands import MOST_TAPS, WIDEST_STRIDE, Bands
from xla_backend.tuned.lines import FEWEST_LANES
from xla_backend.tuned.maps import dense
from xla_backend.tuned.monoids import MAXIMUM, MOST, SUM, Monoid, rank
from xla_backend.tuned.padding import is_modest
from xla_backend.tuned.plan import Plan, Tuned, divide_up
from xla_backend.tuned.planes import Band, Plane, each_band
from xla_backend.tuned.results import Result
from xla_backend.tuned.sliding import Taps, slide

_FEWEST_PLANAR = 3
_RANKS = Monoid(INT, -MOST, Value.max, rank)  # Padding is below -inf.


def pool(is_max: bool, plan: Plan, result: Result, x: View, **how: Any) -> None:
    order, dims, windows = _geometry(x.dims, **how)
    monoid = MAXIMUM if is_max else SUM

    def step(plane: Plane, totals: list[Value], taps: Taps) -> list[Value]:
        for _, cells in taps:
            totals = list(map(monoid.combine, totals, cells))
        return totals

    def finish(total: Value, *place: Value) -> Value:
        if is_max:
            return total
        down, across = (_inside(windows, dims, axis, place[axis]) for axis in (0, 1))
        return total / ((down[1] - down[0]) * (across[1] - across[0])).to(FLOAT)

    bands = Bands(plan, arranged(x, order, dims), windows, may_be_planar=True)
    slide(plan, bands, result, order, monoid, step, finish)


def max_pool_gradient(plan: Plan, result: Result, grad: View, x: View, **how: Any) -> None:
    """A band adds up the gradient of the rows from its first window to the next band's first."""
    order, dims, windows = _geometry(x.dims, **how)
    (down, _), ((top, _), (left, _)) = windows.strides, windows.padding
    bands = Bands(
        plan, arranged(x, order, dims), windows, lead=divide_up(windows.window[0], down) - 1
    )
    grad = dense(plan, arranged(grad, order, (dims[0], *bands.counts, dims[3])))
    output = result.output(plan, dims, order)
    with plan.kernel("max_pool_gradient", output.target) as code:
        sums = code.scratch(bands.planes * bands.plane_size)
        for band in each_band(code, bands, _RANKS):
            for plane in band.planes():
                own = sums.at(band.start_of(plane.channel))
                for place in code.loop(0, bands.plane_size, code.lanes):
                    own.store(place, code.vector(0, FLOAT))
                for row in code.loop(band.top, band.rows[1]):
                    for column in code.loop(0, bands.counts[1]):
                        _send(band, plane, grad, own, row, column)
            first, last = (code.index(row * down) - top for row in band.rows)
            last = (
                code.index(band.rows[1]).equals(bands.counts[0]).select(dims[1], last.min(dims[1]))
            )
            for row in code.loop(first.max(0), last):
                start = (row + top - band.top * down) * bands.width + left
                for column in code.loop(0, dims[2]):
                    for plane in band.planes():
                        total = sums.at(band.start_of(plane.channel)).load(
                            (start + column) * bands.cell
                        )
                        plane.cursor(band.image, row, column).write(output, total)


def _send(band: Band, plane: Plane, grad: View, sums: Memory, row: Index, column: Index) -> None:
    height, width = band.bands.windows.window
    places = [band.offset(row, column, (i, j)) for i in range(height) for j in range(width)]
    ranks = [plane.memory.load(place) for place in places]
    best, left = (
        functools.reduce(Value.max, ranks),
        plane.cursor(band.image, row, column).read(grad),
    )
    for place, own in zip(places, ranks, strict=True):
        wins = own.equals(best)
        sums.store(place, sums.load(place) + wins.select(left, 0.0))
        left = wins.select(0.0, left)


def _inside(windows: Windows, dims: Dims, axis: int, place: Value) -> tuple[Value, Value]:
    """The elements that a window covers along one axis."""
    start = place * windows.strides[axis] - windows.padding[axis][0]
    first, last = (end.max(0).min(dims[axis + 1]) for end in (start, start + windows.window[axis]))
    return first, last


def _geometry(dims: Dims, **how: Any) -> tuple[Dims, Dims, Windows]:
    """An order and sizes that make images, with the channels last, and the windows over those."""
    along = list(zip(how["window"], how["strides"], how["padding"], strict=True))
    moving = [axis for axis, steps in enumerate(along) if steps != (1, 1, (0, 0))]
    still = [axis for axis in range(len(dims)) if axis not in moving]
    channels = [axis for axis in still if axis > max(moving, default=0)] or still[-1:]
    batch = [axis for axis in still if axis not in channels]
    missing = 2 - len(moving)
    windows = plain_windows(
        *zip(*[(1, 1, (0, 0))] * missing, *(along[i] for i in moving), strict=True)
    )
    count, depth = (math.prod(dims[axis] for axis in axes) for axes in (batch, channels))
    sizes = (count, *[1] * missing, *(dims[axis] for axis in moving), depth)
    return (*batch, *moving, *channels), sizes, windows


def _accepts(most_taps: int, *shapes: ca.Shape, **how: Any) -> bool:
    x, (order, dims, windows) = shapes[-1], _geometry(shapes[-1].dims, **how)
    if x.dtype != dtypes.float32 or len(dims) != 4:
        return False
    rows, columns = windows.output_dims(dims[1:3])
    # Planar bands work on several rows at once. A gradient's never are planar.
    has_rows = order[-1] != x.rank - 1 or dims[3] == 1
    is_planar = len(shapes) == 1 and has_rows and windows.strides[1] <= WIDEST_STRIDE
    return (
        (min(rows, columns) >= _FEWEST_PLANAR if is_planar else dims[3] >= FEWEST_LANES)
        and max(windows.window) <= MOST_TAPS
        and math.prod(windows.window) <= most_taps
        and is_modest(windows, dims[1:3])
    )


TUNED = {
    "avg_pool": Tuned(functools.partial(pool, False), functools.partial(_accepts, MOST_TAPS**2)),
    "max_pool": Tuned(functools.partial(pool, True), functools.partial(_accepts, MOST_TAPS**2)),
    "max_pool_gradient": Tuned(max_pool_gradient, functools.partial(_accepts, MOST_TAPS)),
}
