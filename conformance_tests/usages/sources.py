"""Ops that make an array from little or nothing. The operand lends only its shape."""

from typing import Any

import compute_api as ca
from compute_api import dtypes
from conformance_tests.usages.choices import ARRAYS, Choices, usages


def _state(c: Choices) -> ca.Value:
    return c.operand(dtypes.uint32, [6])


def _uniform(c: Choices, x: ca.Value) -> Any:
    low, high = c.pick(((0, 1), (1, 7), (0, 100)))
    return c.apply(_state(c), shape=x.shape, low=low, high=high)[::-1]


USAGES = {
    **usages("iota", lambda c, x: c.apply(shape=x.shape, axis=c.axis(x)), ARRAYS),
    **usages("full", lambda c, x: c.apply(c.operand(x.dtype), shape=x.shape)),
    **usages("full_like", lambda c, x: c.apply(x, c.operand(x.dtype))),
    **usages("zeros_like", lambda c, x: c.apply(x)),
    **usages("dimension_size", lambda c, x: c.apply(x, axis=c.axis(x)), ARRAYS),
    **usages("rng_bit_generator rng_normal", lambda c, x: c.apply(_state(c), shape=x.shape)[::-1]),
    **usages("rng_uniform", _uniform),
    **usages("rng_split", lambda c, x: c.apply(_state(c), count=c.between(1, 3))),
}
