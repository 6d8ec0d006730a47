"""`Term`: a value as a pattern sees it, through any transposes, reshapes and broadcasts.

A pattern starts at one array, its root. Each term below it knows which axes of the root its own
axes run along, so two terms are equal if they give the same element at every place of the root.
Terms work in `match` statements: `case Term("exp", [x])`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import compute_api as ca
from compute_api.program import Node, Var
from compute_api.shapes import Dims
from xla_backend.passes.editing import Editor
from xla_backend.passes.identities import number_in

Places: TypeAlias = tuple[Dims, ...]
"""For each axis of an array, the root's axes that it runs along: several if it merges them, and
none if its size is 1."""

# A chain of views is short after `simplify`. The limit keeps a pass linear if one is not.
MOST_VIEWS = 8


class Term:
    """An array under a root of the sizes `sizes`."""

    __match_args__ = ("op", "operands")

    def __init__(self, f: Editor, var: Var, places: Places, sizes: Dims) -> None:
        self.f, self.sizes = f, sizes
        self._seen = [var]
        for _ in range(MOST_VIEWS):
            node = f.producers.get(var)
            if not node or (inner := _places_before(node, places, sizes)) is None:
                break
            var, places = node.operands[0], inner
            self._seen.append(var)
        self.var, self.places = var, places
        self.node = f.producers.get(var)
        self.op = self.node.op if self.node else "parameter"

    @classmethod
    def root(cls, f: Editor, var: Var) -> Term:
        """The start of a pattern."""
        return cls(f, var, own_places(var.shape.dims), var.shape.dims)

    @classmethod
    def operands_of(cls, f: Editor, node: Node) -> list[Term]:
        """The operands of an elementwise `node`, whose result is the root."""
        return [cls.root(f, var) for var in node.operands]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and (self.var, self.places) == (other.var, other.places)

    @property
    def operands(self) -> list[Term]:
        """The operands, if the op is elementwise."""
        operands = self.node.operands if self.node else ()
        if any(var.shape.dims != self.var.shape.dims for var in operands):
            return []
        return [Term(self.f, var, self.places, self.sizes) for var in operands]

    @property
    def number(self) -> Any:
        """The constant that fills the term, or None."""
        return number_in(self.f, self.var)

    @property
    def axes(self) -> set[int]:
        """The axes of the root that the term varies along."""
        return {axis for place in self.places for axis in place}

    @property
    def other_readers(self) -> int:
        """How many reads there are of the term, apart from the one that led here."""
        return sum(max(self.f.readers(var) - 1, 0) for var in self._seen)

    def either_way(self, op: str) -> Iterator[tuple[Term, Term]]:
        """The operands in both orders, if this is an `op`."""
        if self.op == op:
            x, y = self.operands
            yield from ((x, y), (y, x))

    def reduced(self, op: str) -> tuple[Term, int] | None:
        """The operand and the root's axis, if this is the reduction `op` of each row along one."""
        if self.op != op or not self.node:
            return None
        x, axes = self.node.operands[0], self.node.attributes["axes"]
        missing = [a for a, size in enumerate(self.sizes) if size != 1 and a not in self.axes]
        lengths = [x.shape.dims[axis] for axis in axes if x.shape.dims[axis] != 1]
        if len(missing) != 1 or lengths != [self.sizes[missing[0]]]:
            return None
        kept = iter(self.places)
        places = tuple(
            next(kept) if axis not in axes else () if size == 1 else (missing[0],)
            for axis, size in enumerate(x.shape.dims)
        )
        return Term(self.f, x, places, self.sizes), missing[0]

    def arranged(self, places: Places) -> ca.Value:
        """The array with `places` for its own. It is broadcast along those that it lacks."""
        return arranged(self.f.value(self.var), self.places, places, self.sizes)

    def whole(self) -> ca.Value:
        """The array with the sizes of the root."""
        return self.arranged(own_places(self.sizes))


def own_places(dims: Dims) -> Places:
    """The places of a root."""
    return tuple(() if size == 1 else (axis,) for axis, size in enumerate(dims))


def arranged(x: ca.Value, old: Places, new: Places, sizes: Sequence[int]) -> ca.Value:
    """`x`, which has the places `old`, with the places `new`."""
    f = x.function.innermost
    before, after = ([axis for place in places for axis in place] for places in (old, new))
    x = f.reshape(x, dims=[sizes[axis] for axis in before])
    x = f.broadcast_in_dim(
        x, dims=[sizes[axis] for axis in after], axes=[after.index(axis) for axis in before]
    )
    return f.reshape(x, dims=[math.prod(sizes[axis] for axis in place) for place in new])


def regrouped(places: Places, dims: Dims, sizes: Dims) -> Places | None:
    """`places` after a reshape to `dims`, or None if that cuts through an axis of the root."""
    axes, groups = [axis for place in reversed(places) for axis in reversed(place)], []
    for size in dims:
        group: Dims = ()
        while axes and math.prod(sizes[axis] for axis in group) < size:
            group = (*group, axes.pop())
        if math.prod(sizes[axis] for axis in group) != size:
            return None
        groups.append(group)
    return tuple(groups)


def _places_before(node: Node, places: Places, sizes: Dims) -> Places | None:
    """The places of the operand of `node`, if it is a view."""
    if node.op == "reshape":
        return regrouped(places, node.operands[0].shape.dims, sizes)
    if node.op == "transpose":
        return tuple(places[node.attributes["axes"].index(axis)] for axis in range(len(places)))
    if node.op == "broadcast_in_dim":
        pairs = zip(node.operands[0].shape.dims, node.attributes["axes"], strict=True)
        return tuple(() if size == 1 else places[axis] for size, axis in pairs)
    return None
