"""Calls, branches, loops and barriers."""

from collections.abc import Callable
from typing import Any

import compute_api as ca
from compute_api import dtypes
from conformance_tests.usages.choices import Choices, usages

# Each keeps the shape and dtype of `x`, as the body of a loop must.
_LINKS: dict[str, Callable[[ca.Function, ca.Value, ca.Value], ca.Value]] = {
    "identity": lambda f, x, y: x,
    "add": lambda f, x, y: x + y,
    "sub": lambda f, x, y: y - x,
    "mul": lambda f, x, y: x * y,
    "div": lambda f, x, y: f.div(x, y),
    "rem": lambda f, x, y: f.rem(x, y),
    "maximum": lambda f, x, y: f.maximum(x, y),
    "bitwise_xor": lambda f, x, y: x ^ y,
    "neg": lambda f, x, y: -x,
    "exp": lambda f, x, y: f.exp(x),
    "log": lambda f, x, y: f.log(x),
    "sqrt": lambda f, x, y: f.sqrt(x),
    "reverse": lambda f, x, y: f.reverse(x),
    "where": lambda f, x, y: f.where(x == y, y, x),
    "broadcast_to": lambda f, x, y: f.broadcast_to(y, dims=x.dims),
    "transpose": lambda f, x, y: f.reshape(f.transpose(x), dims=x.dims),
    "reduce_sum": lambda f, x, y: x - f.reduce_sum(x, axes=range(x.rank)[-1:], keep_dims=True),
    "reduce_max": lambda f, x, y: f.minimum(f.reduce_max(x), x),
}
_MOVES = ("identity", "reverse", "broadcast_to", "transpose")


def _body(c: Choices, x: ca.Value) -> Callable[[ca.Function, ca.Value], ca.Value]:
    """A region of a few ops, which captures an outer value."""
    ops = _LINKS if c.chains_roundings or x.dtype not in dtypes.INEXACT else _MOVES
    fitting = [_LINKS[op] for op in ops if x.dtype in ca.OPS[op].dtypes]
    links, captured = [c.pick(fitting) for _ in range(c.between(1, 3))], c.partner(x)

    def body(f: ca.Function, x: ca.Value) -> ca.Value:
        for link in links:
            x = link(f, x, f.as_value(captured))
        return x

    return body


def _switch(c: Choices, x: ca.Value) -> Any:
    branches = [_body(c, x) for _ in range(c.between(1, 3))]
    return c.apply(c.indices([], len(branches)), branches, x)


def _while_loop(c: Choices, x: ca.Value) -> Any:
    body, swaps, writes_row = _body(c, x), c.chance(0.3), x.rank > 0 and c.chance(0.3)
    trips = c.f.minimum(c.operand(dtypes.int32, [], (0, 4)), 4) if c.chance() else c.between(0, 3)

    def step(f: ca.Function, i: ca.Value, x: ca.Value, y: ca.Value) -> tuple[ca.Value, ...]:
        if writes_row:
            starts = [i, *[f.constant(0)] * (x.rank - 1)]
            row = f.dynamic_slice(body(f, x), *starts, sizes=[1, *x.dims[1:]])
            y = f.dynamic_update_slice(y, row, *starts)
        return (i + 1, y, body(f, x)) if swaps else (i + 1, body(f, x), y)

    return c.apply(lambda f, i, *_: i < trips, step, 0, x, c.operand(x.dtype, x.dims))[1:]


USAGES = {
    **usages("call", lambda c, x: c.apply(_body(c, x), x, name="body")),
    **usages("cond", lambda c, x: c.apply(c.operand(dtypes.bool_), _body(c, x), _body(c, x), x)),
    **usages("switch", _switch),
    **usages("while_loop", _while_loop),
    **usages("optimization_barrier", lambda c, x: c.apply(x, *[c.partner(x)] * c.chance())),
    **usages("scheduling_barrier", lambda c, x: c.apply(x, c.partner(x, c.dtype()))),
}
