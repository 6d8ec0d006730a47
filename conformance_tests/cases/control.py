"""Cases for calls, loops and branches."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.bounds import BITS
from conformance_tests.choices import Choices
from conformance_tests.inputs import all_kinds, array, random, special
from conformance_tests.records import Case, Invalid, OpRecord
from conformance_tests.usage import Usage


def same_bits(*expected: HostArray) -> Callable[..., bool]:
    """A check for programs that also count or compare, where the oracle takes all NaNs as one."""

    def bits(x: HostArray) -> bytes:
        return (x.astype(np.int8) if x.dtype in dtypes.INT4 else x).tobytes()

    return lambda *results: list(map(bits, results)) == list(map(bits, expected))


def _same(f: ca.Function, x: ca.Value) -> ca.Value:
    return x


def _call_cases(dtype: ca.DType) -> Iterator[Case]:
    x, y = all_kinds(dtype), all_kinds(dtype, 1)
    yield Case("captures", lambda f, x, y: f.call(lambda f, a: (y, a), x), [x, y], (y, x))


def _loop_cases(dtype: ca.DType) -> Iterator[Case]:
    def rotate(f: ca.Function, turns: ca.Value, x: ca.Value, y: ca.Value, z: ca.Value) -> Any:
        return f.while_loop(lambda f, i, *_: i < turns, lambda f, i, a, b: (i + 1, b, z), 0, x, y)[
            1:
        ]

    def swap(f: ca.Function, x: ca.Value, y: ca.Value) -> Any:
        return f.while_loop(lambda f, i, *_: i < 3, lambda f, i, a, b: (i + 1, b, a), 0, x, y)[1:]

    x, y, z = (all_kinds(dtype, seed) for seed in range(3))
    yield Case("one-turn", rotate, [array(1, "int32"), x, y, z], check=same_bits(y, z))
    yield Case("swaps", swap, [x, y], check=same_bits(y, x))
    if dtype in (dtypes.float32, dtypes.bfloat16, dtypes.int4):
        yield Case("no-turn", rotate, [array(0, "int32"), x, y, z], check=same_bits(x, y))
        yield Case("empty", rotate, [array(3, "int32"), *[random(dtype, [0, 2])] * 3])


def _cond_cases(dtype: ca.DType) -> Iterator[Case]:
    def choose(f: ca.Function, predicate: ca.Value, x: ca.Value, y: ca.Value) -> Any:
        def branch(predicate: ca.Value) -> Any:
            return f.cond(predicate, _same, lambda f, a: y, x)

        return branch(predicate[0]), branch(predicate[1])

    x, y, both = all_kinds(dtype), all_kinds(dtype, 1), np.array([True, False])
    yield Case("both-ways", choose, [both, x, y], (x, y))
    if dtype == dtypes.float32:
        yield Case("empty", choose, [both, x[:0], y[:0]])


def _switch_cases(dtype: ca.DType) -> Iterator[Case]:
    def choose(f: ca.Function, index: ca.Value, x: ca.Value, y: ca.Value) -> Any:
        branches = [lambda f, a: (a, a), lambda f, a: (y, a), lambda f, a: (y, y)]
        return f.switch(index, branches, x)

    x, y = all_kinds(dtype), all_kinds(dtype, 1)
    yield Case("middle", choose, [array(1, "int32"), x, y], check=same_bits(y, x))
    if dtype in dtypes.ANY_INTEGER:
        indices = [int(i) for i in special(dtype)] + [2**32, 2**32 + 1] * (dtype.itemsize == 8)
        expected = [i if 0 <= i < 3 else 3 for i in indices]
        yield Case("as-index", _branch_of_each(4), [array(indices, dtype)], expected)


def _branch_of_each(count: int) -> Callable[..., Any]:
    """For each of a vector of indices, which of `count` branches it takes."""
    branches = [lambda f, taken=taken: taken for taken in range(count)]

    def call(f: ca.Function, indices: ca.Value) -> Any:
        def step(f: ca.Function, i: ca.Value, taken: ca.Value) -> Any:
            here = f.iota(shape=taken.shape) == i
            return i + 1, f.where(here, f.switch(f.take(indices, i), branches), taken)

        start = np.zeros(indices.dims, np.int32)
        return f.while_loop(lambda f, i, _: i < indices.dims[0], step, 0, start)[1]

    return call


def _collatz_steps(f: ca.Function, start: ca.Value, factor: ca.Value) -> Any:
    """`factor` is captured three regions down."""

    def odd(f: ca.Function, n: ca.Value) -> Any:
        return f.call(lambda f: n * factor + 1)

    def step(f: ca.Function, n: ca.Value, steps: ca.Value) -> Any:
        return f.cond(n & 1 == 1, odd, lambda f, n: n >> 1, n), steps + 1

    return f.while_loop(lambda f, n, steps: n != 1, step, start, 0)


def _triangular(f: ca.Function, n: ca.Value) -> Any:
    def row(f: ca.Function, i: ca.Value, total: ca.Value) -> Any:
        _, total = f.while_loop(lambda f, j, _: j <= i, lambda f, j, t: (j + 1, t + 1), 0, total)
        return i + 1, total

    return f.while_loop(lambda f, i, _: i < n, row, 0, 0)[1]


def _counted_loops(f: ca.Function, start: ca.Value) -> list[ca.Value]:
    """Loops whose trip count a compiler can work out, with steps that overshoot the end."""

    def loop(test: str, stop: int, step: int) -> Any:
        return f.while_loop(lambda f, i: getattr(f, test)(i, stop), lambda f, i: i + step, start)

    up = [loop(test, 7, step) for test in ("less", "less_equal") for step in (1, 2, 4)]
    return [*up, *[loop(test, -5, -3) for test in ("greater", "greater_equal")], loop("less", 0, 1)]


def _count_in(dtype: str, start: float, stop: float, step: float, turns: int) -> Case:
    """A compiler that works out the trip count must wrap and round as the loop does."""

    def call(f: ca.Function, x: ca.Value) -> Any:
        return f.while_loop(lambda f, x, n: x != stop, lambda f, x, n: (x + step, n + 1), x, 0)[1]

    return Case(f"trip-count-{dtype}", call, [array(start, dtype)], turns)


def _never_ends(f: ca.Function, x: ca.Value) -> Any:
    return f.while_loop(lambda f, x: x > 0, lambda f, x: x | 1, x)


def _ints(*values: int) -> list[HostArray]:
    return [array(value, "int32") for value in values]


_NOT_CODE: Any = 3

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


def _draw_body(c: Choices, x: ca.Value) -> Callable[[ca.Function, ca.Value], ca.Value]:
    """A region of a few ops, which captures an outer value."""
    ops = _LINKS if c.chains_roundings or x.dtype not in dtypes.INEXACT else _MOVES
    fitting = [_LINKS[op] for op in ops if x.dtype in ca.OPS[op].dtypes]
    links, captured = [c.pick(fitting) for _ in range(c.between(1, 3))], c.partner(x)

    def body(f: ca.Function, x: ca.Value) -> ca.Value:
        for link in links:
            x = link(f, x, f.as_value(captured))
        return x

    return body


def _use_switch(c: Choices, x: ca.Value) -> Any:
    branches = [_draw_body(c, x) for _ in range(c.between(1, 3))]
    return c.apply(c.indices([], len(branches)), branches, x)


def _use_while_loop(c: Choices, x: ca.Value) -> Any:
    body, swaps, writes_row = _draw_body(c, x), c.chance(0.3), x.rank > 0 and c.chance(0.3)
    trips = c.f.minimum(c.operand(dtypes.int32, [], (0, 4)), 4) if c.chance() else c.between(0, 3)

    def step(f: ca.Function, i: ca.Value, x: ca.Value, y: ca.Value) -> tuple[ca.Value, ...]:
        if writes_row:
            starts = [i, *[f.constant(0)] * (x.rank - 1)]
            row = f.dynamic_slice(body(f, x), *starts, sizes=[1, *x.dims[1:]])
            y = f.dynamic_update_slice(y, row, *starts)
        return (i + 1, y, body(f, x)) if swaps else (i + 1, body(f, x), y)

    return c.apply(lambda f, i, *_: i < trips, step, 0, x, c.operand(x.dtype, x.dims))[1:]


RECORDS = [
    OpRecord(
        "call",
        BITS,
        _call_cases,
        known=[
            Case(
                "nested",
                lambda f, x, y: f.call(lambda f, a: f.call(lambda f, b: b * a - y, a + 1), x),
                _ints(3, 2),
                10,
            ),
            Case("constant", lambda f: f.call(lambda f: 7, name="seven"), [], 7),
        ],
        invalid=[
            Invalid(lambda f: f.call(_NOT_CODE, name="f"), ca.ArgumentError, "must be a function"),
            Invalid(lambda f: f.call(_same, 1, 2), ca.ArgumentError, "and 2 values"),
            Invalid(lambda f: f.call(_same, 1, name=_NOT_CODE), ca.ArgumentError, "a string"),
        ],
        usage=Usage(lambda c, x: c.apply(_draw_body(c, x), x, name="body")),
    ),
    OpRecord(
        "while_loop",
        BITS,
        _loop_cases,
        known=[
            Case("collatz", _collatz_steps, _ints(27, 3), (1, 111)),
            Case("nested", _triangular, _ints(100), 5050),
            Case("never", lambda f, x: f.while_loop(lambda f, x: False, _same, x), _ints(4), 4),
            Case("counted", _counted_loops, _ints(1), (7, 7, 9, 8, 9, 9, -5, -8, 1)),
            Case(
                "only-a-count",
                lambda f, i: f.while_loop(lambda f, i: i < 7, lambda f, i: i + 3, i),
                _ints(0),
                9,
            ),
            _count_in("int32", 0, 5000, 1, 5000),
            _count_in("uint8", 250, 4, 2, 5),
            _count_in("int8", 100, -116, 20, 2),
            Case(
                "rounds-each-turn",
                lambda f, x: f.while_loop(
                    lambda f, i, x: i < 300, lambda f, i, x: (i + 1, x + 1), 0, x
                )[1],
                [array(0, "bfloat16")],
                check=lambda total: bool(total == 256),
            ),
        ],
        invalid=[
            Invalid(lambda f: f.while_loop(_same, _same), ca.ArgumentError, "no state"),
            Invalid(lambda f: f.while_loop(_same, _same, 1), ca.DTypeError, "expected bool[]"),
            Invalid(lambda f: f.while_loop(_same, _same, [True]), ca.ShapeError, "expected bool[]"),
            Invalid(
                lambda f: f.while_loop(_same, lambda f, x: (x, x), True),
                ca.ArgumentError,
                "body returned 2 values",
            ),
            Invalid(
                lambda f: f.while_loop(_same, lambda f, x: x[None], True),
                ca.ShapeError,
                "result 0 of body",
            ),
            Invalid(
                lambda f: f.while_loop(_same, lambda f, x: np.int8(0), True),
                ca.DTypeError,
                "result 0 of body",
            ),
        ],
        usage=Usage(_use_while_loop),
    ),
    OpRecord(
        "cond",
        BITS,
        _cond_cases,
        known=[
            Case("no-operands", lambda f, x: f.cond(x > 0, lambda f: x, lambda f: 0), _ints(-3), 0),
            Case("runs-one-branch", lambda f, x: f.cond(x < 0, _never_ends, _same, x), _ints(5), 5),
        ],
        invalid=[
            Invalid(lambda f: f.cond(1, _same, _same, 1), ca.DTypeError, "predicate has dtype"),
            Invalid(lambda f: f.cond([True], _same, _same, 1), ca.ShapeError, "a scalar"),
            Invalid(
                lambda f: f.cond(True, _same, lambda f, x: x[None], 1),
                ca.ShapeError,
                "result 0 of on_false",
            ),
            Invalid(
                lambda f: f.cond(True, _same, lambda f, x: x > 0, 1),
                ca.DTypeError,
                "result 0 of on_false",
            ),
            Invalid(
                lambda f: f.cond(True, _same, lambda f, x: None, 1),
                ca.ArgumentError,
                "on_false returned 0 values",
            ),
        ],
        usage=Usage(
            lambda c, x: c.apply(c.operand(dtypes.bool_), _draw_body(c, x), _draw_body(c, x), x)
        ),
    ),
    OpRecord(
        "switch",
        BITS,
        _switch_cases,
        known=[
            Case("one-branch", _branch_of_each(1), [array([0, 1, -1], "int32")], 0),
            Case("two-branches", _branch_of_each(2), [array([0, 1, 2, -1], "int32")], [0, 1, 1, 1]),
            Case(
                "more-branches-than-indices",
                _branch_of_each(19),
                [array([0, 5, 7, -1, -8], "int4")],
                [0, 5, 7, 18, 18],
            ),
            Case(
                "runs-one-branch",
                lambda f, x: f.switch(x, [_never_ends, _same, _never_ends], x),
                _ints(1),
                1,
            ),
        ],
        invalid=[
            Invalid(lambda f: f.switch(0.0, [_same], 1), ca.DTypeError, "index has dtype"),
            Invalid(lambda f: f.switch([0], [_same], 1), ca.ShapeError, "a scalar"),
            Invalid(lambda f: f.switch(0, [], 1), ca.ArgumentError, "no branches"),
            Invalid(lambda f: f.switch(0, _NOT_CODE, 1), ca.ArgumentError, "must be a sequence"),
            Invalid(
                lambda f: f.switch(0, [_same, _same, lambda f, x: x[None]], 1),
                ca.ShapeError,
                "result 0 of branch2",
            ),
        ],
        usage=Usage(_use_switch),
    ),
]
