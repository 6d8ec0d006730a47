"""Passes along one axis of an array, written once for both ways that it can lie in memory.

A last axis is a row, whose lanes are combined at the end. Along any other axis, each lane has a
line of its own, and what is known of those lines is kept in memory.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator

import compute_api as ca
from compute_api.shapes import Dims
from xla_backend.native.cursor import Cursor
from xla_backend.native.formulas import Array, views_of
from xla_backend.native.kernel import Blocks, Kernel
from xla_backend.native.memory import Memory
from xla_backend.native.values import FLOAT, Index, Span, Value, least
from xla_backend.tuned.monoids import Monoid
from xla_backend.tuned.plan import Plan, cut, divide_up, limited, round_up

Term = Callable[[Cursor], Value]

FEWEST_LANES = 6  # With fewer in use, XLA's loops are as quick.
_WIDEST = 2048  # So that a number for each column stays in the L1 cache.
_LONGEST_RUN = 2048
_GROUP = 16


def fills_lanes(x: ca.Shape, axis: int) -> bool:
    """Whether lines along `axis` are worth a kernel."""
    return dims_around(x.dims, axis)[-1] >= FEWEST_LANES


def dims_around(dims: Dims, axis: int) -> Dims:
    """The sizes before, along and after `axis`, without the last if it is 1."""
    after = math.prod(dims[axis + 1 :])
    return (math.prod(dims[:axis]), dims[axis], *([after] if after > 1 else []))


class Lines:
    """Shares out the lines along axis 1 of `dims`. Those that are `divisible` may come in parts."""

    def __init__(self, plan: Plan, dims: Dims, cycles: int, *, divisible: bool = False) -> None:
        self.dims, self.are_rows = dims, len(dims) == 2
        count, length, width = (*dims, 1)[:3]
        wanted = plan.task_count(
            math.prod(dims[:-1]) * (divide_up(dims[-1], plan.lanes) + 2) * cycles
        )
        self.blocks = cut(count, wanted)
        self.columns = limited(width, _WIDEST, plan.lanes)
        if divisible:
            run = _LONGEST_RUN * (plan.lanes if self.are_rows else 1)
            parts = min(wanted // (count * self.columns.number), length // 64)
            self.parts = cut(length, max(parts, divide_up(length, run)), plan.lanes)
        else:
            self.parts = Blocks(length, length)
            fitting = divide_up(width * length, plan.machine.cache // 2)
            strips = min(max(divide_up(wanted, count), fitting), divide_up(width, 4 * plan.lanes))
            self.columns = cut(width, max(strips, self.columns.number), plan.lanes)

    @property
    def result_dims(self) -> Dims:
        """For one number from each part of each line."""
        return (self.dims[0], self.parts.number, math.prod(self.dims[2:]))

    def each(self, code: Kernel) -> Iterator[Line]:
        counts = self.blocks.number, self.parts.number, self.columns.number
        for block, part, strip in code.tasks(*counts):
            for index in code.loop(*self.blocks.span(block)):
                yield (Row if self.are_rows else Strip)(code, self, index, part, strip)


class Line:
    """One part of one row, or of a strip of neighbouring lines."""

    def __init__(self, code: Kernel, lines: Lines, index: Index, part: Index, strip: Index) -> None:
        self.code, self.lines, self.index, self.part = code, lines, index, part
        self.span, self.columns = lines.parts.span(part), lines.columns.span(strip)
        self._copy: Memory | None = None

    def cursors(self) -> Iterator[Cursor]:
        """Goes along it once."""
        raise NotImplementedError

    def ends(self) -> Iterator[Cursor]:
        """Its places in an array of the `result_dims`."""
        raise NotImplementedError

    def fold(self, monoid: Monoid, term: Term) -> Term:
        """Combines `term` at every position. Nothing enters or leaves the monoid here."""
        raise NotImplementedError

    def once(self, term: Term) -> Term:
        """`term`, which is the same all along a line, worked out ahead of the next pass."""
        raise NotImplementedError

    def keep(self, at: Cursor, value: Value) -> Value:
        """Saves a float for each position, for the next pass."""
        self._kept(at).store(0, value)
        return value

    def kept(self, at: Cursor) -> Value:
        return self._kept(at).load()

    def _kept(self, at: Cursor) -> Memory:
        raise NotImplementedError

    def _groups(self, length: int) -> Iterator[Span]:
        """Groups are combined first, since one long chain of additions would lose digits."""
        if self.lines.parts.length <= length:
            yield self.span
            return
        for start in self.code.loop(*self.span, length):
            yield start, least(start + length, self.span[1])


class Row(Line):
    def cursors(self) -> Iterator[Cursor]:
        return self._within(self.span)

    def _within(self, span: Span) -> Iterator[Cursor]:
        for position, mask in self.code.vectors(self.lines.dims[1], *span):
            yield Cursor(self.code, (self.index, position), mask, streams=True)

    def ends(self) -> Iterator[Cursor]:
        yield Cursor(self.code, (self.index, self.part, 0), single=True)

    def fold(self, monoid: Monoid, term: Term) -> Term:
        def masked(at: Cursor) -> Value:
            return term(at) if at.mask is None else at.mask.select(term(at), monoid.identity)

        total = self.code.variable(self.code.vector(monoid.identity, monoid.element))
        for span in self._groups(_GROUP * _GROUP * self.code.lanes):
            part = _fold(self.code, monoid, self._within(span), masked)
            total.set(monoid.combine(total.get(), part))
        result = monoid.across(total.get())
        return lambda at: result

    def once(self, term: Term) -> Term:
        return term  # `Code` moves it out of the loop.

    def _kept(self, at: Cursor) -> Memory:
        self._copy = self._copy or self.code.scratch(round_up(self.lines.dims[1], self.code.lanes))
        return self._copy.at(at.position[1])


class Strip(Line):
    def cursors(self) -> Iterator[Cursor]:
        for position in self.code.loop(*self.span):
            yield from self._across(position)

    def ends(self) -> Iterator[Cursor]:
        yield from self._across(self.part)

    def fold(self, monoid: Monoid, term: Term) -> Term:
        identity = self.code.vector(monoid.identity, monoid.element)
        totals = self.for_each_line(lambda at: identity, monoid.element)
        for span in self._groups(_GROUP):
            for top in self._across(span[0]):
                places = ((self.index, i, top.position[2]) for i in self.code.loop(*span))
                down = (Cursor(self.code, place, top.mask) for place in places)
                part = _fold(self.code, monoid, down, term)
                totals(top).store(0, monoid.combine(totals(top).load(), part))
        return lambda at: totals(at).load()

    def once(self, term: Term) -> Term:
        values = self.for_each_line(term, FLOAT)
        return lambda at: values(at).load()

    def for_each_line(self, initial: Term, element: str) -> Callable[[Cursor], Memory]:
        """Memory that starts with `initial`, as a function that gives a cursor's part of it."""
        memory = self.code.scratch(self.lines.columns.length, element)

        def place(at: Cursor) -> Memory:
            return memory.at(at.position[2] - self.columns[0])

        for at in self.ends():
            place(at).store(0, initial(at))
        return place

    def _across(self, position: Index) -> Iterator[Cursor]:
        for column, mask in self.code.vectors(self.lines.dims[2], *self.columns):
            yield Cursor(self.code, (self.index, position, column), mask)

    def _kept(self, at: Cursor) -> Memory:
        width = self.lines.columns.length
        self._copy = self._copy or self.code.scratch(self.lines.dims[1] * width)
        return self._copy.at(at.position[1] * width + (at.position[2] - self.columns[0]))


def _fold(code: Kernel, monoid: Monoid, cursors: Iterable[Cursor], term: Term) -> Value:
    total = code.variable(code.vector(monoid.identity, monoid.element))
    for at in cursors:
        total.set(monoid.combine(total.get(), term(at)))
    return total.get()


def prefetch_next_row(at: Cursor, *arrays: Array) -> None:
    """For a pass that only computes, so that memory is not idle meanwhile."""
    if len(at.position) == 2:
        row, column = at.position
        for view in (view for array in arrays for view in views_of(array)):
            if view.stride(0) and view.is_dense(1):
                at.code.address(view, row + 1, column).prefetch()
