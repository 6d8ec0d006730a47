"""Elementwise ops next to a large reduction, where a compiler may hand both to a library."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from conformance_tests.inputs import LARGE, array, random
from conformance_tests.records import Case


def _rows(first: float, second: float, dtype: str = "float32") -> Any:
    return np.repeat(array([[first], [second]], dtype), LARGE, axis=1)


def _summed(call: Callable[..., ca.Value]) -> Callable[..., ca.Value]:
    return lambda f, *values: f.reduce_sum(f.convert(call(f, *values), dtype="float32"), axes=[0])


def _of_sum(call: Callable[..., ca.Value]) -> Callable[..., ca.Value]:
    return lambda f, x: call(f, f.reduce_sum(x, axes=[0]))


def _via(dtype: str) -> Callable[..., ca.Value]:
    return lambda f, x: f.convert(f.convert(x, dtype=dtype), dtype="float32")


def _nans() -> Iterator[Case]:
    calls: dict[str, Callable[..., ca.Value]] = {
        "maximum": lambda f, x: f.maximum(x, 0),
        "minimum": lambda f, x: f.minimum(x, 0),
        "clamp": lambda f, x: f.clamp(x, 0, 6),
    }
    for name, call in calls.items():
        yield Case(f"sum-of-{name}", _summed(call), [_rows(math.nan, 1)], math.nan)
        yield Case(f"{name}-of-sum", _of_sum(call), [_rows(math.nan, 1)], math.nan)


def _roundings() -> Iterator[Case]:
    for dtype, limit in (("bfloat16", 256), ("float16", 2048)):
        inputs = [_rows(limit, -limit, dtype), _rows(1, 0, dtype)]
        yield Case(f"sum-of-{dtype}-sums", _summed(lambda f, x, y: x + y), inputs, 0)
        yield Case(f"sum-via-{dtype}", _summed(_via(dtype)), [_rows(limit + 1, -limit)], 0)
        yield Case(f"{dtype}-of-sum", _of_sum(_via(dtype)), [_rows(limit + 0.5, 0)], limit)
        yield Case(
            f"widened-{dtype}-sum",
            _of_sum(lambda f, x: f.convert(x, dtype="float32")),
            [_rows(limit, 0.5, dtype)],
            check=lambda total: bool(np.all(total % 1 == 0)),
        )
    for dtype in ("int8", "uint8"):
        yield Case(f"sum-via-{dtype}", _summed(_via(dtype)), [_rows(0.75, 1.75)], 1)
        yield Case(f"{dtype}-of-sum", _of_sum(_via(dtype)), [_rows(0.75, 1)], 1)


def _wrapping() -> Iterator[Case]:
    calls: dict[str, Callable[..., ca.Value]] = {
        "sums": lambda f, x: x + x,
        "differences": lambda f, x: x - 100,
        "products": lambda f, x: x * x,
        "negations": lambda f, x: -x,
        "magnitudes": lambda f, x: abs(x),
        "quotients": lambda f, x: f.div(100, x),
        "powers": lambda f, x: f.pow(x, x),
        "conversions": lambda f, x: f.convert(x, dtype="int8" if x.dtype == "uint8" else "uint8"),
    }
    for dtype in ("int8", "uint8"):
        x = random(dtype, [2, LARGE], low=-128, high=255)
        for name, call in calls.items():
            yield Case(f"around-max-{dtype}-{name}", _around_max(call), [x])


def _around_max(call: Callable[..., ca.Value]) -> Callable[..., ca.Value]:
    return lambda f, x: call(f, f.reduce_max(call(f, x), axes=[0]))


def _high_ranks() -> Iterator[Case]:
    for dims, axis in [((33, 2, 8, 3, 2, 1, 4), 4), ((1, 2, 64, 64, 2, 1, 1, 1), 4)]:
        x, y = (np.round(random("float32", dims, seed)) for seed in range(2))
        total = np.sum(x * y, axis)
        yield Case(f"sum-of-products-rank-{len(dims)}", _sum_of_products(axis), [x, y], total)
    dims = (3, 1, 2, 2, 8, 8, 8)
    x, y = (np.round(random("float32", dims, seed)) for seed in range(2))
    yield Case("sum-of-reshaped-products", _sum_of_reshaped_products, [x, y])
    yield Case(
        "sum-of-products-reshaped",
        lambda f, x, y: f.reduce_sum(f.reshape(x * y, dims=dims), axes=[3]),
        [x.squeeze(1), y.squeeze(1)],
    )
    yield Case("einsum-rank-7", lambda f, x, y: f.einsum("abcdefg,abcdefg->abcefg", x, y), [x, y])
    yield Case("rms-norm-rank-7", lambda f, x, s: f.rms_norm(x, s, axis=3), [x, array([1, 2])])


def _sum_of_products(axis: int) -> Callable[..., ca.Value]:
    return lambda f, x, y: f.reduce_sum(x * y, axes=[axis])


def _sum_of_reshaped_products(f: ca.Function, x: ca.Value, y: ca.Value) -> ca.Value:
    x, y = (f.reshape(value, dims=(3, 1, 2, 2, 512)) for value in (x, y))
    return f.reduce_sum(x * y, axes=[3])


def _thin_products() -> Iterator[Case]:
    products: dict[str, Callable[..., ca.Value]] = {
        "dot": lambda f, m, x: f.einsum("ij,nj->in", m, x),
        "conv": lambda f, m, x: f.conv_general(x[None], m[None], layout=("NWC", "WOI", "NCW"))[0],
    }
    for dtype, length in (("float32", 40_000), ("float64", 20_000)):
        inputs = [random(dtype, [3, 3]), random(dtype, [length, 3])]
        for name, product in products.items():
            yield Case(f"sum-of-thin-{name}-{dtype}", _sum_of_squares(product), inputs)


def _sum_of_squares(call: Callable[..., ca.Value]) -> Callable[..., ca.Value]:
    return lambda f, *values: f.reduce_sum((y := call(f, *values)) * y, axes=[0])


CASES = [*_nans(), *_roundings(), *_wrapping(), *_high_ranks(), *_thin_products()]
