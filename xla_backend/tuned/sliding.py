"""Combines the cells of each window, for pools and depthwise convolutions."""

import functools
from collections.abc import Callable, Sequence

from compute_api.shapes import Dims
from xla_backend.native.cursor import Cursor, Output
from xla_backend.native.memory import Memory
from xla_backend.native.values import INT, Index, Value
from xla_backend.tuned.bands import Bands
from xla_backend.tuned.monoids import Monoid
from xla_backend.tuned.plan import Plan
from xla_backend.tuned.planes import PLANAR, Band, Plane, Tap, each_band
from xla_backend.tuned.results import Result

Taps = Sequence[tuple[Tap, list[Value]]]
"""A line of taps, each with the cell that it has in every window of a tile."""
Step = Callable[[Plane, list[Value], Taps], list[Value]]
"""Takes the totals of those windows further."""
Finish = Callable[[Value, Value, Value], Value]
"""Gives a result from the total, the row and the column of its window."""


def slide(
    plan: Plan,
    bands: Bands,
    result: Result,
    order: Dims,
    monoid: Monoid,
    step: Step,
    finish: Finish = lambda total, row, column: total,
) -> None:
    """`order` puts the channels of the result last."""
    dims = bands.x.dims[0], *bands.counts, bands.x.dims[3]
    output = result.output(plan, dims, order, dense_axis=2 if bands.is_planar else 3)
    if bands.is_planar:
        output = output.changed(lambda view: view.transposed(PLANAR))
    with plan.kernel("windows", output.target) as code:
        totals, pitch = code.scratch(bands.totals_size, monoid.element), bands.planes * bands.cell
        steps = (bands.tile, code.lanes) if bands.is_planar else (1, bands.tile)
        for band in each_band(code, bands, monoid):
            for plane in band.planes():
                own = totals.at(plane.channel - band.channels[0])
                for row in code.loop(*band.rows, steps[0]):
                    for column in code.loop(0, bands.columns, steps[1]):
                        corner = own.at(((row - band.rows[0]) * bands.columns + column) * pitch)
                        for i, total in enumerate(_tile(band, plane, row, column, monoid, step)):
                            corner.store(i * (bands.columns if bands.is_planar else pitch), total)
            _write(band, totals, output, lambda x, *place: finish(monoid.leave(x), *place))


def _tile(
    band: Band, plane: Plane, row: Index, column: Index, monoid: Monoid, step: Step
) -> list[Value]:
    """The windows of a tile overlap, so each cell is loaded once for all of them."""
    code, bands, w = band.code, band.bands, band.bands.windows
    along = int(not bands.is_planar)
    totals = [
        code.variable(code.vector(monoid.identity, monoid.element)) for _ in range(bands.tile)
    ]
    for line in code.loop(0, w.window[1 - along]):
        taps: list[Tap] = [(line, i) if along else (i, line) for i in range(w.window[along])]
        first = plane.memory.at(band.offset(row, column, taps[0]))
        cell = functools.cache(functools.partial(_cell, bands, first))
        gap, stride = w.window_dilation[along], w.strides[along]
        cells = [[cell(i * gap + j * stride) for j in range(bands.tile)] for i in range(len(taps))]
        after = step(plane, [total.get() for total in totals], list(zip(taps, cells, strict=True)))
        for total, value in zip(totals, after, strict=True):
            total.set(value)
    return [total.get() for total in totals]


def _cell(bands: Bands, first: Memory, place: int) -> Value:
    if not bands.is_planar:
        return first.load(place * bands.cell)
    stride = bands.windows.strides[1]
    reach = stride * first.address.code.lanes
    cells = first.load(place * bands.width, lanes=reach)
    return cells if stride == 1 else cells.shuffle(range(0, reach, stride))


def _write(band: Band, totals: Memory, output: Output, finish: Finish) -> None:
    code, bands, first = band.code, band.bands, band.channels[0]
    for row in code.loop(*band.rows):
        start, down = (row - band.rows[0]) * bands.columns, code.index(row).to(INT)
        if bands.is_planar:
            for column, mask in code.vectors(bands.counts[1]):
                value = finish(totals.load(start + column), down, code.positions(column))
                Cursor(code, (band.image, first, row, column), mask).write(output, value)
            continue
        for column in code.loop(0, bands.counts[1]):
            cells = totals.at((start + column) * bands.planes * bands.cell)
            for plane in band.planes():
                value = finish(cells.load(plane.channel - first), down, code.index(column).to(INT))
                plane.cursor(band.image, row, column).write(output, value)
