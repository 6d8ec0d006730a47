"""The ways to combine many elements, which reductions, scans and pools have in common."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from compute_api import dtypes
from compute_api.dtypes import DType
from xla_backend.native.values import FLOAT, INT, LONG, Value

MOST, LEAST = 2**31 - 1, -(2**31)


class Monoid(NamedTuple):
    """Elements are combined, in any order, in the form that `enter` gives and `leave` undoes."""

    element: str
    identity: float
    combine: Callable[[Value, Value], Value]
    enter: Callable[[Value], Value] = lambda x: x
    leave: Callable[[Value], Value] = lambda x: x

    def across(self, x: Value) -> Value:
        """All the lanes combined, in each."""
        for step in range(1, x.lanes.bit_length()):
            x = self.combine(x, x.shuffle(lane ^ x.lanes >> step for lane in range(x.lanes)))
        return x


def flip_negatives(bits: Value) -> Value:
    """Turns the bits of floats into integers that are in their total order, and back."""
    return bits ^ (bits >> 31 & MOST)


def rank(x: Value) -> Value:
    """Integers in the order of floats, where the zeros tie, and all NaNs do at the top."""
    bits = x.bits_as(INT)
    return x.is_nan().select(MOST, (bits < 0).select(-(bits & MOST), bits))


def with_position(key: Value, position: Value) -> Value:
    """Long integers that are ordered by `key`, and then by `position`, which is their low half."""
    return position.spread(key.lanes).woven(key).bits_as(LONG)


def _extreme(combine: Callable[[Value, Value], Value], infinity: int, nan: int) -> Monoid:
    # As integers, one instruction gets both NaNs and the signs of zeros right.
    return Monoid(
        INT,
        infinity,
        combine,
        lambda x: x.is_nan().select(nan, flip_negatives(x.bits_as(INT))),
        lambda key: flip_negatives(key).bits_as(FLOAT),
    )


def _logical(combine: Callable[[Value, Value], Value], identity: int) -> Monoid:
    return Monoid(INT, identity, combine, lambda x: x.to(INT), lambda x: x.differs(0))


_INFINITY = 0x7F800000
_ANY, _ALL = _logical(operator.or_, 0), _logical(operator.and_, 1)

SUM = Monoid(FLOAT, -0.0, operator.add)
MAXIMUM = _extreme(Value.max, ~_INFINITY, MOST)

MONOIDS: dict[DType, dict[str, Monoid]] = {
    dtypes.float32: {
        "sum": SUM,
        "prod": Monoid(FLOAT, 1.0, operator.mul),
        "max": MAXIMUM,
        "min": _extreme(Value.min, _INFINITY, LEAST),
    },
    dtypes.int32: {
        "sum": Monoid(INT, 0, operator.add),
        "prod": Monoid(INT, 1, operator.mul),
        "max": Monoid(INT, LEAST, Value.max),
        "min": Monoid(INT, MOST, Value.min),
    },
    dtypes.bool_: {"max": _ANY, "or": _ANY, "min": _ALL, "and": _ALL},
}
