"""Bad arguments are refused, in words that name the parameter."""

from typing import Any

import numpy as np

import compute_api as ca
from conformance_tests.contract.tools import compiled, counting, expect_all, refused
from reference_backend import ReferenceBackend


class _Stranger(ReferenceBackend):
    name = "stranger"

    @property
    def memory(self) -> object:
        return self


def a_wrong_argument_count_is_refused(backend: ca.Backend) -> None:
    """Too few or too many arguments raise `ArgumentError`, even if a parameter is unused."""
    x = counting((2, 3))
    run = compiled(backend, lambda f, x, unused: x + x, x, x)
    for count in (0, 1, 3):
        with refused(f"a call with {count} of 2 arguments", ca.ArgumentError, f"got {count}"):
            run(*[x] * count)
    expect_all("a call after refused ones", run(x, x), [x + x])


def a_wrong_shape_is_refused(backend: ca.Backend) -> None:
    """An argument of another shape raises `ShapeError`: it is never reshaped or broadcast."""
    shapes = [(3, 2), (6,), (1, 3), (1, 2, 3), ()]
    _all_refused(backend, ca.ShapeError, [counting(dims) for dims in shapes])


def a_wrong_dtype_is_refused(backend: ca.Backend) -> None:
    """An argument of another dtype raises `DTypeError`: it is never converted."""
    names = ["float64", "float16", "int32"]
    _all_refused(backend, ca.DTypeError, [counting((2, 3), name) for name in names])


def a_buffer_of_another_backend_is_refused(backend: ca.Backend) -> None:
    """A buffer of another backend raises `ScopeError`, and `buffer` copies it over."""
    x = counting((2, 3))
    run, foreign = compiled(backend, lambda f, x: x + x, x), _Stranger().buffer(x)
    with refused("a buffer of another backend", ca.ScopeError, "'x0'"):
        run(foreign)
    expect_all("a call on a copy of that buffer", run(backend.buffer(foreign)), [x + x])


def _all_refused(backend: ca.Backend, kind: type[ca.ComputeError], arrays: list[Any]) -> None:
    x = counting((2, 3))
    run = compiled(backend, lambda f, x, y: x + y, x, x)
    for bad in arrays + [backend.buffer(x) for x in arrays if x.dtype in backend.dtypes]:
        form = "an array" if isinstance(bad, np.ndarray) else "a buffer"
        shape = ca.Shape(bad.dtype, bad.shape) if isinstance(bad, np.ndarray) else bad.shape
        with refused(f"{form} of {shape} for a float32[2,3] parameter", kind, "'x1'"):
            run(x, bad)
    expect_all("a call after refused ones", run(x, x), [x + x])


CHECKS = [
    a_wrong_argument_count_is_refused,
    a_wrong_shape_is_refused,
    a_wrong_dtype_is_refused,
    a_buffer_of_another_backend_is_refused,
]
