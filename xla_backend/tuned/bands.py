"""Slides windows over each channel alone, as pools and depthwise convolutions do.

A task copies a band of rows, with their padding, into planes that fit the core's cache. A cell of
a plane is a vector of channels. But if rows are what is dense in memory, it is one element, and a
vector runs along the row.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from compute_api.ops.geometry import Windows, dilated
from xla_backend.native.cursor import Cursor, Output
from xla_backend.native.kernel import Kernel
from xla_backend.native.memory import Memory
from xla_backend.native.values import INT, Index, Value
from xla_backend.native.views import View
from xla_backend.tuned.maps import dense
from xla_backend.tuned.monoids import Monoid
from xla_backend.tuned.padding import copy_line, fill_margins, origin
from xla_backend.tuned.plan import Plan, cut, limited, round_up
from xla_backend.tuned.results import Result

MOST_TAPS = 64  # Along one axis. The code for a row of them is written out.
_WIDEST_STRIDE = 4  # Along a vector.
_PLANAR = (0, 3, 1, 2)

Tap = tuple[Index, Index]
Step = Callable[["Plane", list[Value], list[tuple[Tap, list[Value]]]], list[Value]]
"""Takes neighbouring windows' totals one row of taps further, given their cells at each tap."""


class Plane(NamedTuple):
    """The memory of one channel, or of a vector of them from `channel` on."""

    memory: Memory
    channel: Index
    mask: Value | None
    is_single: bool

    def cursor(self, *position: Index) -> Cursor:
        """For an array that has the channels last."""
        code = self.memory.address.code
        assert isinstance(code, Kernel)
        return Cursor(
            code, (*position, self.channel), self.mask, single=self.is_single, streams=True
        )


class Bands:
    """For `x` as (batch, height, width, channels). Each band also has `lead` earlier windows."""

    def __init__(
        self, plan: Plan, x: View, windows: Windows, *, may_be_planar: bool = False, lead: int = 0
    ) -> None:
        batch, *sizes, channels = x.dims
        self.windows, self.lead, self.counts = windows, lead, windows.output_dims(tuple(sizes))
        self.is_planar = (
            may_be_planar
            and (channels == 1 or not x.is_dense(3))
            and x.stride(2) == 1 == windows.base_dilation[1]
            and windows.strides[1] <= _WIDEST_STRIDE
        )
        if (
            not (self.is_planar or x.is_even(3, plan.lanes))
            or abs(x.stride(3)) > 1 > self.is_planar
        ):
            x = dense(plan, x)
        self.x, self.cell = x, 1 if self.is_planar else plan.lanes
        self.tile = limited(self.counts[not self.is_planar], plan.machine.registers // 8 + 4).length
        self.columns = round_up(self.counts[1], plan.lanes if self.is_planar else self.tile)
        self.width = max(windows.padded_dims(tuple(sizes))[1], self._extent(self.columns + 1, 1))

        taps = windows.window[0] * windows.window[1]
        vectors = batch * self.counts[0] * self.counts[1] * channels / plan.lanes
        wanted = min(plan.task_count(vectors * (taps / 2 + 16)), 4 * plan.machine.workers)
        self.rows, self.channels = cut(self.counts[0], 1), cut(channels, 1, self.cell)
        while (is_large := self._floats() > plan.machine.cache) or (
            batch * self.rows.number * self.channels.number < wanted
        ):
            can_split = self.channels.length > self.cell
            # Neighbouring bands both copy the rows that they share.
            is_tall = self.rows.length * windows.strides[0] >= 4 * self._extent(lead + 1, 0)
            if can_split and (self.is_planar or not is_tall):
                self.channels = limited(channels, self.channels.length // 2, self.cell)
            elif self.rows.length > 1 and (is_tall or is_large):
                self.rows = limited(self.counts[0], self.rows.length // 2)
            else:
                break

    @property
    def height(self) -> int:
        """Of a plane. It reaches past the last window, to where the next would end."""
        return self._extent(self._output_rows + self.lead + 1, 0)

    @property
    def plane_size(self) -> int:
        return (
            self.height * self.width | 1
        ) * self.cell  # Odd, so that planes share no cache sets.

    @property
    def planes(self) -> int:
        """How many a task holds at once."""
        return 1 if self.is_planar else self.channels.length // self.cell

    @property
    def _output_rows(self) -> int:
        return round_up(self.rows.length, self.tile) if self.is_planar else self.rows.length

    def _extent(self, count: Index, axis: int) -> Index:
        w = self.windows
        return (count - 1) * w.strides[axis] + dilated(w.window[axis], w.window_dilation[axis])

    def _floats(self) -> int:
        each = self.plane_size + self._output_rows * self.columns * self.cell
        return self.planes * each

    def each(self, code: Kernel, monoid: Monoid) -> Iterator[Band]:
        """The bands, with elements that have entered `monoid`, and its identity for padding."""
        memory = code.scratch(self.planes * self.plane_size + code.lanes, monoid.element)
        for image, rows, block in code.tasks(
            self.x.dims[0], self.rows.number, self.channels.number
        ):
            start, stop = self.channels.span(block)
            for channel in code.loop(start, stop) if self.is_planar else [start]:
                channels = channel, channel + 1 if self.is_planar else stop
                band = Band(self, code, memory, image, rows, channels)
                band.copy(monoid)
                yield band

    def fold(
        self,
        plan: Plan,
        result: Result,
        order: Sequence[int],
        monoid: Monoid,
        step: Step,
        finish: Callable[[Value, Value, Value], Value] = lambda total, row, column: total,
    ) -> None:
        """Writes the kernel that combines each window. `order` puts the result's channels last."""
        dims = self.x.dims[0], *self.counts, self.x.dims[3]
        output = result.output(plan, dims, tuple(order), dense_axis=2 if self.is_planar else 3)
        output = output.changed(lambda view: view.transposed(_PLANAR)) if self.is_planar else output
        with plan.kernel("windows", output.target) as code:
            pitch = self.planes * self.cell
            totals = code.scratch(self._output_rows * self.columns * pitch, monoid.element)
            for band in self.each(code, monoid):
                for plane in band.planes():
                    band.slide(plane, monoid, step, totals.at(plane.channel - band.channels[0]))
                band.write(totals, output, lambda x, *place: finish(monoid.leave(x), *place))


class Band:
    """The windows of some rows and channels of one image."""

    def __init__(
        self,
        bands: Bands,
        code: Kernel,
        memory: Memory,
        image: Index,
        number: Index,
        channels: tuple[Index, Index],
    ) -> None:
        self.bands, self.code, self.memory = bands, code, memory
        self.image, self.number, self.channels = image, number, channels
        self.rows = bands.rows.span(number)
        self.top = (code.index(self.rows[0]) - bands.lead).max(0) if bands.lead else self.rows[0]
        """The first row of windows that it holds."""

    def planes(self) -> Iterator[Plane]:
        bands, first = self.bands, self.channels[0]
        if bands.is_planar:
            yield Plane(self.memory, first, None, is_single=True)
            return
        for channel, mask in self.code.vectors(bands.x.dims[3], *self.channels):
            memory = self.memory.at((channel - first) * (bands.plane_size // bands.cell))
            yield Plane(memory, channel, mask, is_single=False)

    def offset(self, row: Index, column: Index, tap: Tap) -> Index:
        """Where in a plane one tap of one window is."""
        w, width, cell = self.bands.windows, self.bands.width, self.bands.cell
        corner = (row - self.top) * (w.strides[0] * width * cell) + column * (w.strides[1] * cell)
        down, across = w.window_dilation
        return corner + (tap[0] * (down * width * cell) + tap[1] * (across * cell))

    def copy(self, monoid: Monoid) -> None:
        code, bands, w = self.code, self.bands, self.bands.windows
        x, cell, fill = bands.x, bands.cell, code.vector(monoid.identity, monoid.element)
        low, spacing = w.padding[1][0], w.base_dilation[1]
        width = w.padded_dims(x.dims[1:3])[1]
        for row in code.loop(0, bands._extent(self.rows[1] - self.top, 0)):
            source, inside = origin(code, row + self.top * w.strides[0], x.dims[1], w, 0)
            start = row * (bands.width * cell)
            for plane in self.planes():
                line = plane.memory.at(start)
                fill_margins(line, fill, inside, cell, width, x.dims[2], low, spacing)
            with code.when(inside):
                if bands.is_planar:
                    position, line = (
                        (self.image, self.channels[0], source),
                        self.memory.at(start + low),
                    )
                    copy_line(code, x.transposed(_PLANAR), position, line, monoid.enter)
                else:
                    for column in code.loop(0, x.dims[2]):
                        for plane in self.planes():
                            value = monoid.enter(plane.cursor(self.image, source, column).read(x))
                            plane.memory.store(start + (column * spacing + low) * cell, value)

    def slide(self, plane: Plane, monoid: Monoid, step: Step, totals: Memory) -> None:
        """Works on a tile of windows at once: along a row, or down a column if rows are vectors."""
        code, bands, w = self.code, self.bands, self.bands.windows
        along, pitch = int(not bands.is_planar), bands.planes * bands.cell
        unit = (bands.width, bands.cell)[along]
        steps = (1, bands.tile) if along else (bands.tile, code.lanes)
        for row in code.loop(*self.rows, steps[0]):
            for column in code.loop(0, bands.columns, steps[1]):
                initial = code.vector(monoid.identity, monoid.element)
                running = [code.variable(initial) for _ in range(bands.tile)]
                for line in code.loop(0, w.window[1 - along]):
                    taps = [(line, i) if along else (i, line) for i in range(w.window[along])]
                    first, cells = plane.memory.at(self.offset(row, column, taps[0])), {}
                    places = [
                        [
                            i * w.window_dilation[along] + j * w.strides[along]
                            for j in range(bands.tile)
                        ]
                        for i in range(len(taps))
                    ]
                    for place in dict.fromkeys(itertools.chain(*places)):
                        cells[place] = self._load(first.at(place * unit))
                    given = [
                        (tap, [cells[i] for i in at]) for tap, at in zip(taps, places, strict=True)
                    ]
                    after = step(plane, [total.get() for total in running], given)
                    for total, value in zip(running, after, strict=True):
                        total.set(value)
                corner = totals.at(((row - self.rows[0]) * bands.columns + column) * pitch)
                for i, total in enumerate(running):
                    corner.store(i * (pitch if along else bands.columns), total.get())

    def _load(self, memory: Memory) -> Value:
        lanes, stride = self.code.lanes, self.bands.windows.strides[1]
        if not self.bands.is_planar or stride == 1:
            return memory.load()
        return memory.load(lanes=stride * lanes).shuffle(range(0, stride * lanes, stride))

    def write(
        self, totals: Memory, output: Output, finish: Callable[[Value, Value, Value], Value]
    ) -> None:
        code, bands = self.code, self.bands
        for row in code.loop(*self.rows):
            start, down = (row - self.rows[0]) * bands.columns, code.index(row).to(INT)
            if bands.is_planar:
                for column, mask in code.vectors(bands.counts[1]):
                    at = Cursor(code, (self.image, self.channels[0], row, column), mask)
                    at.write(
                        output, finish(totals.load(start + column), down, code.positions(column))
                    )
                continue
            for column in code.loop(0, bands.counts[1]):
                cell = totals.at((start + column) * bands.planes * bands.cell)
                for plane in self.planes():
                    total = cell.load(plane.channel - self.channels[0])
                    value = finish(total, down, code.index(column).to(INT))
                    plane.cursor(self.image, row, column).write(output, value)


def as_image(x: View, windows: Windows) -> tuple[View, Windows]:
    """`x`, which is (batch, *spatial, channels), with two spatial axes."""
    missing = 4 - len(x.dims)
    plain = Windows((1,), (1,), ((0, 0),), (1,), (1,))
    whole = Windows(*(one * missing + given for one, given in zip(plain, windows, strict=True)))
    return x.reshaped((x.dims[0], *[1] * missing, *x.dims[1:])), whole
