"""Constants that a compiler works with ahead of time, or has a shorter form for."""

import math
from collections.abc import Callable, Iterator

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType
from conformance_tests.inputs import LARGE, array, random_bits
from conformance_tests.records import Case, op


def _as_constants(name: str, dtype: DType, *rows: list[complex]) -> Case:
    arrays = tuple(array(row, dtype) for row in rows)
    return Case(f"{name}-{dtype}", lambda f: [f.constant(x) for x in arrays], expected=arrays)


def _cases() -> Iterator[Case]:
    for dtype in dtypes.in_order(dtypes.ANY_FLOAT | dtypes.COMPLEX):
        tiny = float(ml_dtypes.finfo(dtype).smallest_subnormal)
        yield _as_constants("signed-zeros", dtype, [-0.0, 1, 2], [0, -0.0], [-0.0, 0])
        yield _as_constants("subnormals", dtype, [tiny, 1, 2], [0, tiny], [tiny, -tiny])
    for dtype in dtypes.in_order(dtypes.COMPLEX):
        yield _as_constants("signed-parts", dtype, [0, complex(1, -0.0)], [1, complex(1, -0.0)])
        yield Case(
            f"angle-of-zero-{dtype}",
            lambda f, z: [f.imag(f.log(z)), f.imag(f.log1p(z - 1))],
            [array(0, dtype)],
            check=lambda *angles: not np.any(angles),
        )
    for dtype in dtypes.in_order(dtypes.ANY_INTEGER | dtypes.FLOAT):
        counts = np.arange(300)
        yield _as_constants(
            "counts", dtype, *[list((n * counts).astype(dtype)) for n in (1, 3, 99)]
        )


def _zeros_over_themselves() -> Iterator[Case]:
    for dtype in dtypes.in_order(dtypes.INTEGER):
        zero = array(0, dtype)
        yield Case(f"zero-over-itself-{dtype}", lambda f, n: f.div(n, n), [zero], ~zero)
    yield Case("zero-over-its-xor", lambda f, n: f.div(n, n ^ 0), [array([0, 5], "int32")], [-1, 1])


def _with_counts(f: ca.Function, x: ca.Value) -> list[ca.Value]:
    counts = f.iota(shape=x.shape)
    results = [x & counts, counts | x, f.reduce_or(counts), f.reduce_and(counts), counts & 5]
    return [*results, f.reduce_or(counts & x), f.shift_right_arithmetic(x, counts), ~counts | x]


def _bit_patterns() -> Iterator[Case]:
    for dtype in dtypes.in_order(dtypes.INTEGER):
        yield Case(f"bits-of-counts-{dtype}", _with_counts, [random_bits(dtype, [100])])
    for dtype in dtypes.in_order(dtypes.FLOAT):
        tiny = float(ml_dtypes.finfo(dtype).smallest_subnormal)
        yield Case(
            f"last-step-to-zero-{dtype}",
            lambda f, x: [f.next_after(x, zero) for zero in (0.0, -0.0)],
            [array([tiny, -tiny] * 40, dtype)],
        )


def _known_nans() -> Iterator[Case]:
    """A compiler can work out these NaNs, and must still take them through `exp`."""
    sources: dict[str, Callable[..., ca.Value]] = {
        "log": lambda f, x: f.log(f.constant(-1, x.dtype)),
        "sum": lambda f, x: x + math.nan,
        "choice": lambda f, x: f.where(x > 0, math.nan, f.constant(1, x.dtype)),
        "padding": lambda f, x: f.pad(x, math.nan, padding=[(1, 1)]),
        "padded-root": lambda f, x: f.sqrt(f.pad(x, -1, padding=[(1, 1)])),
        "count": lambda f, x: f.log(f.iota(shape=x.shape, axis=0) - 2),
    }
    for dtype in ("float16", "bfloat16", "float32"):
        for name, source in sources.items():
            yield Case(f"exp-of-nan-{name}-{dtype}", _exp_of(source), [array([1] * 3, dtype)])
        failing = array([[[-1, 0], [0, 1]]], dtype)
        yield Case(f"exp-of-nan-factor-{dtype}", _exp_of(op("cholesky", lower=False)), [failing])
        long = array([1] * LARGE + [math.nan], dtype)
        yield Case(f"exp-of-nan-maximum-{dtype}", _exp_of(op("reduce_max")), [long])
        yield Case(f"softmax-of-nan-maximum-{dtype}", _softmax_of_clamped, [long[:, None]])
    yield Case("exp-of-nan-float8", _exp_of(_through_float8), [array([500, 1], "int32")])
    yield Case("softmax-of-nan-log", lambda f: f.softmax(f.log(f.constant([-1.0]))), [], math.nan)


def _softmax_of_clamped(f: ca.Function, x: ca.Value) -> ca.Value:
    return f.softmax(f.minimum(f.reduce_max(x), x))


def _through_float8(f: ca.Function, n: ca.Value) -> ca.Value:
    return f.convert(f.convert(n, dtype="float8_e4m3fn"), dtype="float32")


def _exp_of(source: Callable[..., ca.Value]) -> Callable[..., ca.Value]:
    return lambda f, x: f.exp(source(f, x))


CASES = [*_cases(), *_zeros_over_themselves(), *_bit_patterns(), *_known_nans()]
