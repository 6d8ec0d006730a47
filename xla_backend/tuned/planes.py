"""Copies each band of an image into its planes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from xla_backend.native.cursor import Cursor
from xla_backend.native.kernel import Kernel
from xla_backend.native.memory import Memory
from xla_backend.native.values import Index, Span, Value
from xla_backend.tuned.bands import Bands
from xla_backend.tuned.monoids import Monoid
from xla_backend.tuned.padding import copy_line, fill_margins, origin

PLANAR = (0, 3, 1, 2)
"""Moves the channels of images ahead of their rows."""

Tap = tuple[Index, Index]


class Plane(NamedTuple):
    """The memory of one channel, or of a vector of them from `channel` on."""

    code: Kernel
    memory: Memory
    channel: Index
    mask: Value | None = None
    is_single: bool = False

    def cursor(self, *position: Index) -> Cursor:
        """For an array that has the channels last."""
        place = (*position, self.channel)
        return Cursor(self.code, place, self.mask, single=self.is_single, streams=True)


def each_band(code: Kernel, bands: Bands, monoid: Monoid) -> Iterator[Band]:
    """Their elements have entered `monoid`, and their padding is its identity."""
    memory = code.scratch(bands.planes * bands.plane_size + code.lanes, monoid.element)
    counts = bands.x.dims[0], bands.rows.number, bands.channels.number
    for image, number, block in code.tasks(*counts):
        start, stop = bands.channels.span(block)
        for first in code.loop(start, stop) if bands.is_planar else [start]:
            band = Band(code, bands, memory, image, number, (first, stop))
            band.copy(monoid)
            yield band


class Band:
    """The windows of some rows and channels of one image."""

    def __init__(
        self,
        code: Kernel,
        bands: Bands,
        memory: Memory,
        image: Index,
        number: Index,
        channels: Span,
    ) -> None:
        self.code, self.bands, self._memory = code, bands, memory
        self.image, self.number, self.channels = image, number, channels
        self.rows = bands.rows.span(number)
        self.top = (code.index(self.rows[0]) - bands.lead).max(0) if bands.lead else self.rows[0]
        """The first row of windows that it holds."""

    def planes(self) -> Iterator[Plane]:
        if self.bands.is_planar:
            yield Plane(self.code, self._memory, self.channels[0], is_single=True)
            return
        for channel, mask in self.code.vectors(self.bands.x.dims[3], *self.channels):
            yield Plane(self.code, self._memory.at(self.start_of(channel)), channel, mask)

    def start_of(self, channel: Index) -> Index:
        """Where its plane is among the others."""
        return (channel - self.channels[0]) * (self.bands.plane_size // self.bands.cell)

    def offset(self, row: Index, column: Index, tap: Tap) -> Index:
        """Where in a plane one tap of one window is."""
        w, width, cell = self.bands.windows, self.bands.width, self.bands.cell
        corner = (row - self.top) * (w.strides[0] * width * cell) + column * (w.strides[1] * cell)
        down, across = w.window_dilation
        return corner + (tap[0] * (down * width * cell) + tap[1] * (across * cell))

    def copy(self, monoid: Monoid) -> None:
        code, bands, w = self.code, self.bands, self.bands.windows
        x, cell, fill = bands.x, bands.cell, code.vector(monoid.identity, monoid.element)
        low, spacing, width = w.padding[1][0], w.base_dilation[1], w.padded_dims(x.dims[1:3])[1]
        for row in code.loop(0, (self.rows[1] - self.top - 1) * w.strides[0] + bands.extent(1, 0)):
            source, inside = origin(code, row + self.top * w.strides[0], x.dims[1], w, 0)
            start = row * (bands.width * cell)
            for plane in self.planes():
                fill_margins(
                    plane.memory.at(start), fill, inside, cell, width, x.dims[2], low, spacing
                )
            with code.when(inside):
                if bands.is_planar:
                    position, line = (self.image, self.channels[0], source), self._memory.at(start)
                    copy_line(code, x.transposed(PLANAR), position, line.at(low), monoid.enter)
                    continue
                for column in code.loop(0, x.dims[2]):
                    for plane in self.planes():
                        value = monoid.enter(plane.cursor(self.image, source, column).read(x))
                        plane.memory.store(start + (column * spacing + low) * cell, value)
