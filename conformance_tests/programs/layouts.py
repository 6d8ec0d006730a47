"""Ops whose routines need one memory layout, next to ops that prefer another."""

from collections.abc import Callable, Iterator

import numpy as np

import compute_api as ca
from conformance_tests.inputs import array, random
from conformance_tests.records import Case


def _solved(transform: str) -> Callable[..., ca.Value]:
    def call(f: ca.Function, x: ca.Value) -> ca.Value:
        y = getattr(f, transform)(x)
        return f.triangular_solve(np.eye(y.dims[0], dtype=y.dtype), y + y)

    return call


def _transforms() -> Iterator[Case]:
    for name in ("fft", "ifft", "rfft", "irfft"):
        x = random("float32" if name == "rfft" else "complex64", [4, 4])
        yield Case(f"solve-of-{name}", _solved(name), [x])
    yield Case(
        "fft-of-cholesky",
        lambda f, a: f.fft(f.cholesky(a)),
        [array([[4, 2], [2, 10]], "complex64")],
        [[2, 2], [4, -2]],
    )


def _products() -> Iterator[Case]:
    for dtype in ("bfloat16", "float16"):
        x, y = (np.round(random("float32", dims)) for dims in ([4, 2], [2, 4, 8]))
        inputs, product = [x.astype(dtype), y.astype(dtype)], np.einsum("ki,bkj->ibj", x, y)
        yield Case(f"product-down-columns-{dtype}", _product(0), inputs, product)
        yield Case(f"product-of-transpose-{dtype}", _product(1), inputs, product)


def _product(axis: int) -> Callable[..., ca.Value]:
    return lambda f, x, y: f.dot_general(
        f.transpose(x) if axis else x, y, contracting_axes=([axis], [1])
    )


def _between_parts(f: ca.Function, x: ca.Value, y: ca.Value, z: ca.Value) -> ca.Value:
    return f.slice(f.concatenate(x, y, z), starts=[1], stops=[1])


_PARTS = [random("uint32", [size]) for size in (1, 0, 3)]

CASES = [*_transforms(), *_products(), Case("nothing-between-parts", _between_parts, _PARTS)]
