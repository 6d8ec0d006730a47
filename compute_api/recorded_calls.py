"""Ops on named axes, kept as the calls that added them.

The method of an op picks its nodes by the sizes: it drops a slice of everything, and works out
"same" padding. So no one set of nodes is right for every size. Once a builder has a named axis, it
runs each method only to check the op and to learn its shapes, and keeps one node that holds the
arguments. Replaying that node calls the method again, with the sizes filled in.
"""

from __future__ import annotations

import array
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence, ValuesView
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from compute_api import host
from compute_api.binding import with_sizes
from compute_api.errors import ComputeError, ShapeError
from compute_api.limits import check_constant
from compute_api.location import Location
from compute_api.named_sizes import Size, differ, substituted
from compute_api.printing import POSITIONAL
from compute_api.program import Node, Region, Var
from compute_api.shapes import Shape
from compute_api.value import Value, is_value

if TYPE_CHECKING:
    from compute_api.function import Function


def snapshot(item: Any) -> Any:
    """An argument that can be read twice, and that later writes by the caller do not change."""
    if isinstance(item, (tuple, Iterator, ValuesView, deque)):
        return tuple(map(snapshot, item))
    if isinstance(item, list):
        return list(map(snapshot, item))
    is_array = hasattr(item, "__array__") or isinstance(item, (array.array, bytearray, memoryview))
    if is_array and not (is_value(item) or isinstance(item, (type, np.generic))):
        check_constant(item)
        return host.frozen_copy(host.as_array(item))
    return item


def recorded_node(
    op: str,
    arguments: Mapping[str, Any],
    var_of: Callable[[Value], Var],
    regions: Sequence[tuple[object, Region[Var]]],
    results: Sequence[Var],
    location: Location,
) -> Node:
    """The node for a call. `regions` has each function among `arguments` that became one."""
    operands, waiting = [], list(regions)

    def stored(item: Any) -> Any:
        if is_value(item):
            operands.append(var_of(item))
            return operands[-1]
        for place, (code, _) in enumerate(waiting):
            if code is item:
                return waiting.pop(place)[1]
        return item

    attributes = MappingProxyType({name: mapped(stored, x) for name, x in arguments.items()})
    held = tuple(region for _, region in regions)
    return Node(op, tuple(operands), attributes, tuple(results), location, held)


def call_again(
    f: Function, node: Node, values: Mapping[Var, Value], sizes: Mapping[str, int]
) -> Sequence[Value]:
    """Makes the call that `node` holds on `f`, with `sizes` for the named axes."""

    def given(item: Any) -> Any:
        if isinstance(item, Var):
            return values[item]
        if isinstance(item, Region):
            return _as_code(item, [values[var] for var in item.captures], sizes)
        if isinstance(item, Shape):
            return with_sizes(item, sizes)
        return substituted(item, sizes) if isinstance(item, Size) else item

    try:
        keywords = {name: mapped(given, item) for name, item in node.attributes.items()}
        results = as_results(getattr(f, node.op)(*keywords.pop(POSITIONAL), **keywords))
        for result, var in zip(results, node.results, strict=True):
            # Later ops were checked against this shape, and the caller has been told it.
            if differ(result.dims, with_sizes(var.shape, sizes).dims):
                raise ShapeError(f"these sizes give {result.shape}; expected {var.shape}")
    except ComputeError as error:
        if error.op is None:
            error.op, error.location = node.op, node.location
        raise
    return results


def as_results(returned: Any) -> Sequence[Value]:
    """What the method of an op returned, as a sequence."""
    return (returned,) if is_value(returned) else returned or ()


def _as_code(
    region: Region[Var], captures: Sequence[Value], sizes: Mapping[str, int]
) -> Callable[..., object]:
    def code(f: Function, *arguments: Value) -> tuple[Value, ...]:
        return region.program.replay_with(f, (*arguments, *captures), sizes)

    code.__name__ = region.program.name
    return code


def mapped(change: Callable[[Any], Any], item: Any) -> Any:
    """An argument with `change` applied to each item in it, and with tuples for lists."""
    if isinstance(item, (tuple, list)):
        return tuple([mapped(change, part) for part in item])
    if isinstance(item, slice):
        return slice(*map(change, (item.start, item.stop, item.step)))
    return change(item)
