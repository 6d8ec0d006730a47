"""Pairs of ops that are equal to something shorter on paper, but not in floats."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from conformance_tests.inputs import array, random
from conformance_tests.records import Case

INF, NAN = math.inf, math.nan


def _case(name: str, call: Callable[..., Any], inputs: list[Any], expected: Any) -> Case:
    """A case on `float32` vectors, each of which repeats one of `inputs`."""
    return Case(name, call, [array([x] * 3) for x in inputs], expected)


def _times_flag(f: ca.Function, x: ca.Value) -> ca.Value:
    return x * f.convert(f.less(x, 0), dtype=x.dtype)


def _flag_dot(f: ca.Function, x: ca.Value) -> ca.Value:
    return f.convert(f.less(x, 0), dtype=x.dtype) @ x


def _iota_like(f: ca.Function, x: ca.Value) -> ca.Value:
    return f.iota(shape=x.shape, axis=0)


def _pairs() -> Iterator[Case]:
    yield _case("log-exp", lambda f, x: f.log(f.exp(x)), [100], INF)
    yield _case("log-pow", lambda f, x, y: f.log(f.pow(x, y)), [-2, 3], NAN)
    yield _case("log-square", lambda f, x: f.log(f.pow(x, 2)), [1e30], INF)
    yield _case("exp-times-exp", lambda f, x, y: f.exp(x) * f.exp(y), [100, -50], INF)
    yield _case("exp-over-exp", lambda f, x, y: f.exp(x) / f.exp(y), [100, 100], NAN)
    yield _case("over-exp", lambda f, x, y: x / f.exp(y), [INF, 88], INF)
    yield _case("over-pow", lambda f, x, y: x / f.pow(x, y), [2.0**127, 1], 1)
    yield _case("pow-of-exp", lambda f, x, y: f.pow(f.exp(x), y), [200, 0.25], INF)
    yield _case("pow-of-pow", lambda f, x, y, z: f.pow(f.pow(x, y), z), [-3, 2, 0.5], 3)
    yield _case("quotient-over", lambda f, x, y: x / y / y, [2.0**120, 2.0**70], 2.0**-20)
    yield _case("over-quotient", lambda f, x, y: x / (y / x), [2.0**70, 2.0**120], 2.0**20)
    yield _case("root-of-square", lambda f, x: f.sqrt(x * x), [1e30], INF)
    yield _case("root-of-power", lambda f, x: f.sqrt(f.pow(x, 2)), [1e30], INF)
    yield _case("root-of-dot", lambda f, x: f.sqrt(x[:1, None] @ x[:1, None]), [1e30], INF)
    yield _case("rsqrt-of-power", lambda f, x: f.rsqrt(f.pow(abs(x), -2)), [1e30], INF)
    yield _case("add-and-subtract", lambda f, x: (x + 1e8) - 1e8, [1], 0)
    yield _case("subtract-and-add", lambda f, x: (1e8 - x) + -1e8, [1], 0)
    yield _case("add-and-take-back", lambda f, x, y: (x + y) - x, [1e8, 1], 0)
    yield _case("two-factors", lambda f, x: x * 1e30 * 1e-30, [1e30], INF)
    yield _case("factor-and-scalar", lambda f, x, y: x * 1e30 * y[0], [1e30, 1e-30], INF)
    yield _case("common-factor", lambda f, x, y: x * 0.5 + y * 0.5, [3e38, 3e38], 3e38)
    yield _case("times-zero", lambda f, x: x * 0, [INF], NAN)
    yield _case("minus-itself", lambda f, x: x - x, [INF], NAN)
    yield _case("equal-to-itself", lambda f, x: f.equal(x, x), [NAN], False)
    yield _case("abs-at-least-zero", lambda f, x: abs(x) >= 0, [NAN], False)
    yield _case("min-of-max", lambda f, x: f.minimum(f.maximum(x, 0), 6), [NAN], NAN)
    yield _case("times-flag", _times_flag, [INF], NAN)
    yield _case("flag-dot", _flag_dot, [INF], NAN)
    yield _case("flag-over", lambda f, x: f.convert(x < 0, dtype=x.dtype) / x[0], [0], NAN)
    yield _case("scaled-dot", lambda f, x, y: (x * 1e30) @ y, [1e30, 1e-30], INF)
    yield _case("mean-times", lambda f, x, y: f.reduce_mean(x) * y, [3e-20, 3e38], 9e18)
    yield _case("over-logistic", lambda f, x, y: x / f.logistic(y), [0, -200], NAN)
    yield _case("log-of-softmax", lambda f, x: f.log(f.softmax(x * [0, 1, 1]))[0], [200], -INF)
    yield Case(
        "sum-of-sums",
        lambda f, x: f.reduce_sum(f.reduce_sum(x, axes=[0])),
        [array([[3e38] * 4, [-3e38] * 4])],
        check=lambda total: bool(total == 0),
    )
    yield Case("abs-of-wrapped", lambda f, x: abs(x * x), [array([50000], "int32")], 1794967296)
    for name in ("complex64", "complex128"):
        z = array([1j, 1 + 1j, -2], name)
        yield Case(f"abs-of-iota-{name}", lambda f, z: abs(_iota_like(f, z)), [z], [0, 1, 2])
        yield Case(f"sign-of-iota-{name}", lambda f, z: f.sign(_iota_like(f, z)), [z], [0, 1, 1])
        yield Case(f"abs-of-square-{name}", lambda f, z: abs(z * z), [z], [1, 2, 4])
    yield Case(
        "power-of-wrapped-iota",
        lambda f, n: f.pow(n, _iota_like(f, n))[128:],
        [array([3] * 256, "int8")],
        0,
    )
    yield Case("made-zeros", lambda f, n: f.div(n - n, n - n), [array(3, "int32")], -1)


def _exact_quotients() -> Iterator[Case]:
    """A product with the reciprocal would miss many of these by a bit."""
    for dtype in ("float16", "bfloat16", "float32", "float64"):
        x, row = random(dtype, [8, 65]), random(dtype, [65], low=1, high=50)
        yield Case(f"over-constant-{dtype}", lambda f, x: x / 41, [x])
        yield Case(f"over-row-{dtype}", lambda f, x, row: x / row, [x, row])
        yield Case(f"column-over-row-{dtype}", lambda f, x, row: x[:, :1] / abs(row), [x, row])
    squares = np.arange(1, 300, dtype=np.float32) ** 2
    yield Case("over-root", lambda f, x, y: x / f.sqrt(y), [np.sqrt(squares), squares], 1)
    yield Case(
        "over-constant-in-a-comparator",
        lambda f, x: f.sort_by(lambda f, a, b: f.floor(a / 41) < f.floor(b / 41), x),
        [array([41, 40])],
        [40, 41],
    )


def _log_exp_across() -> Iterator[Case]:
    """`log(exp(100))`, with something between the two that a compiler can see through."""
    between: dict[str, Callable[..., Any]] = {
        "reshapes": lambda f, y: f.reshape(f.reshape(y, dims=[3, 1]), dims=[3]),
        "transposes": lambda f, y: f.transpose(y[None], axes=[1, 0]),
        "a-broadcast": lambda f, y: f.broadcast_to(y, dims=[2, 3]),
        "negations": lambda f, y: f.neg(f.neg(y)),
        "abs": lambda f, y: abs(y),
        "maximum": lambda f, y: f.maximum(y, y),
        "where": lambda f, y: f.where(y > 0, y, y),
        "conversions": lambda f, y: f.convert(f.convert(y, dtype="float64"), dtype="float32"),
        "a-complex-number": lambda f, y: f.real(f.complex(y, y)),
        "a-concatenation": lambda f, y: f.concatenate([y, -y], axis=0)[:3],
        "a-sum-of-one": lambda f, y: f.reduce_sum(y[None], axes=[0]),
        "a-mean-of-one": lambda f, y: f.reduce_mean(y[None], axes=[0]),
        "an-empty-sum": lambda f, y: y + f.reduce_sum(y[:0]),
        "an-iota-of-one": lambda f, y: y + f.iota(shape=ca.Shape("float32", (1,)), axis=0),
        "a-call": lambda f, y: f.call(lambda f, z: z, y),
        "a-loop": lambda f, y: f.while_loop(_once, lambda f, i, z: (i + 1, z), 0, y)[1],
    }
    for name, step in between.items():
        yield _case(f"log-exp-across-{name}", _log_exp_around(step), [100], INF)
    yield _case("log-exp-into-a-branch", _log_in_branch, [100], INF)
    yield _case("log-exp-into-a-loop", _log_in_loop, [100], INF)


def _log_exp_around(step: Callable[..., Any]) -> Callable[..., Any]:
    return lambda f, x: f.log(step(f, f.exp(x)))


def _once(f: ca.Function, count: ca.Value, x: ca.Value) -> ca.Value:
    return count < 1


def _log_in_branch(f: ca.Function, x: ca.Value) -> Any:
    return f.cond(x[0] > 0, lambda f, y: f.log(y), lambda f, y: y, f.exp(x))


def _log_in_loop(f: ca.Function, x: ca.Value) -> Any:
    captured = f.exp(x)
    return f.while_loop(_once, lambda f, i, y: (i + 1, y + f.log(captured)), 0, x)[1]


def _roundings() -> Iterator[Case]:
    """Each conversion rounds, even when the next one widens again."""
    for wide, narrow, value, rounded in [
        ("float32", "bfloat16", 257, 256),
        ("float32", "float16", 2049, 2048),
        ("float32", "float8_e4m3fn", 17, 16),
        ("float64", "float32", 2**24 + 1, 2**24),
        ("complex128", "complex64", 2**24 + 1, 2**24),
        ("float32", "int32", 2.5, 2),
        ("int32", "float32", 2**24 + 1, 2**24),
        ("int32", "int8", 257, 1),
    ]:
        yield Case(f"{wide}-via-{narrow}", _via(narrow, wide), [array([value] * 3, wide)], rounded)
    # The first rounding lands on a tie, which the second settles downwards.
    yield Case(
        "double-rounding", _via("float32", "float16"), [array([2049.00001], "float64")], 2048
    )
    beside_tie = array([2**60 + 2**36 + 1], "int64")
    yield Case("int64-rounded-twice", _via("float64", "float32"), [beside_tie], 2.0**60)
    yield Case(
        "shifted-integer-via-float16",
        lambda f, n: _via("float16", "float32")(f, f.shift_left(n, 24)),
        [array([1, 0, -1], "int32")],
        [INF, 0, -INF],
    )
    yield Case(
        "saturated-integer-via-float16",
        lambda f, x: _via("float16", "float64")(f, f.convert(x, dtype="int32")),
        [array([-1e30, 1e6, 3], "bfloat16")],
        [-INF, INF, 3],
    )
    for dtype, limit in (("float16", 2048), ("bfloat16", 256)):
        inputs = [array([limit] * 3, dtype), array([1] * 3, dtype)]
        yield Case(f"two-sums-{dtype}", lambda f, x, y: x + y + y, inputs, limit)


def _choices() -> Iterator[Case]:
    """A choice keeps every bit, even where it looks like a minimum, which may flush."""

    def call(f: ca.Function, x: ca.Value, y: ca.Value) -> list[ca.Value]:
        return [f.where(x < y, x, y), f.where(x > -y, x, -y), f.where(~(x < 1), 1, x)]

    for dtype, tiny in (("float32", -9e-39), ("float64", -1e-310)):
        for size in (1, 67):
            x = array([tiny] * size, dtype)
            yield Case(
                f"lesser-subnormal-{dtype}-{size}",
                call,
                [x, np.ones_like(x)],
                check=lambda *results: bool(np.all(results)),
            )


def _nans_in_regions(f: ca.Function, x: ca.Value) -> list[ca.Value]:
    def key(f: ca.Function, a: ca.Value) -> ca.Value:
        return f.where(a != a, NAN, a)

    ordered = f.sort_by(lambda f, a, b: f.less(key(f, a), key(f, b), total_order=True), x)
    axes: Any = {"offset_axes": [], "collapsed_axes": [0], "indexed_axes": [0]}
    return [ordered, f.scatter(x, [[0]], x[2:], mode=lambda f, a, b: key(f, a) - b, **axes)]


def _via(first: str, second: str) -> Callable[..., Any]:
    return lambda f, x: f.convert(f.convert(x, dtype=first), dtype=second)


CASES = [*_pairs(), *_exact_quotients(), *_log_exp_across(), *_roundings(), *_choices()]
CASES += [
    Case(f"nan-in-a-region-{dtype}", _nans_in_regions, [array([3, -NAN, 1], dtype)])
    for dtype in ("float16", "float32", "float64")
]
