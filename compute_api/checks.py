"""Readers for op attributes. Each returns the plain form that a node stores, or says why not."""

import math
import numbers
import operator
from collections.abc import Collection, Iterable
from typing import Any, cast

import numpy as np

from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import Size, check_in_scope, named_size, surely

# Sums of a few attributes must still fit the 64-bit integers of every compiler.
MAX_ATTRIBUTE = 2**60

_LONE_SIZES = (int, np.integer, Size)


def as_int(name: str, value: Any, *, least: int | None = None) -> int:
    """`value` as an int, not below `least`. The size of a named axis counts as one."""
    if type(value) is Size:
        check_in_scope(value.names)
        return _as_size(name, value, least)
    try:
        number = operator.index(value)
    except TypeError:
        number = None
    if number is None or isinstance(value, bool):
        raise ArgumentError(f"{name} must be an integer, got {value!r}")
    if least is not None and number < least:
        raise ShapeError(f"{name} must be at least {least}, got {number}")
    if not -MAX_ATTRIBUTE <= number <= MAX_ATTRIBUTE:
        raise ShapeError(f"{name} must lie within 2**60 of zero, got {number}")
    return number


def _as_size(name: str, value: Any, least: int | None) -> int:
    size: int = named_size(value) if isinstance(value, str) else value
    if not isinstance(size, Size):
        return as_int(name, size, least=least)
    if least is not None and surely(size < least):
        raise ShapeError(f"{name} must be at least {least}, got {size}")
    return size


def as_tuple(name: str, values: Any, *, length: int | None = None) -> tuple[Any, ...]:
    """The sequence `values` as a tuple, of the given length."""
    try:
        items = None if isinstance(values, (str, bytes, dict, set)) else tuple(values)
    except TypeError:
        items = None
    if items is None:
        raise ArgumentError(f"{name} must be a sequence, got {values!r}")
    if length is not None and len(items) != length:
        raise ShapeError(f"{name} must have {length} entries, got {len(items)}: {items}")
    return items


def as_ints(
    name: str, values: Any, *, length: int | None = None, least: int | None = None
) -> tuple[int, ...]:
    """`values` as a tuple of ints. A lone int counts as a sequence of one."""
    if isinstance(values, _LONE_SIZES):
        values = (values,)
    items, floor = as_tuple(name, values, length=length), -MAX_ATTRIBUTE if least is None else least
    for item in items:
        if type(item) is not int or not floor <= item <= MAX_ATTRIBUTE:
            return tuple([as_int(f"each entry of {name}", item, least=least) for item in items])
    return items


def as_dims(name: str, values: Any) -> tuple[int, ...]:
    """The sizes of a shape, each of which is a number, a name or arithmetic on named sizes."""
    items = (values,) if isinstance(values, _LONE_SIZES) else as_tuple(name, values)
    for item in items:
        if type(item) is not int or not 0 <= item <= MAX_ATTRIBUTE:
            return tuple([_as_size(f"each entry of {name}", item, 0) for item in items])
    return items


def as_float(name: str, value: Any, *, least: float = -math.inf) -> float:
    """`value` as a finite float, not below `least`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise ArgumentError(f"{name} must be a real number, got {value!r}")
    if not -(2**1024) < cast(float, value) < 2**1024:
        raise ArgumentError(f"{name} must be finite, got {value}")
    if value < least:
        raise ArgumentError(f"{name} must be at least {least}, got {value}")
    return float(value)


def as_bool(name: str, value: Any) -> bool:
    """`value` as a bool."""
    if not isinstance(value, (bool, np.bool_)):
        raise ArgumentError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def as_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """The one of the lower-case `choices` that `value` spells."""
    choice = value.strip().lower() if isinstance(value, str) else None
    if choice is None or choice not in choices:
        raise ArgumentError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return choice


def canonical_axis(axis: int, rank: int) -> int:
    """`axis` as a position in `range(rank)`. A negative axis counts from the end.

    >>> canonical_axis(-1, 3)
    2
    """
    axis = axis if type(axis) is int else as_int("an axis", axis)
    if not -rank <= axis < rank:
        expected = f"expected {-rank} to {rank - 1}" if rank else "a scalar has no axes"
        raise ShapeError(f"axis {axis} is out of range for rank {rank}; {expected}")
    return axis % rank


def canonical_axes(axes: int | Iterable[int], rank: int, name: str = "axes") -> tuple[int, ...]:
    """`canonical_axis` of each of `axes`, in the order given. No axis may come twice."""
    given = as_ints(name, axes)
    result = tuple([canonical_axis(axis, rank) for axis in given])
    if len(set(result)) != len(result):
        raise ShapeError(f"{name} {given} names an axis twice; expected distinct axes")
    return result
