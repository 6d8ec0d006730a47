"""What the contract's checks share."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DTypeLike, HostArray
from conformance_tests.reporting import describe_difference
from conformance_tests.running import WrongResultError

DIMS = ((4, 6), (512, 640))
"""Small and large: runtimes tend to copy a small array, and to borrow a large one."""


def counting(dims: Sequence[int], dtype: DTypeLike = "float32") -> HostArray:
    """1, 2, 3 and so on. The elements all differ, and small sums of them are exact."""
    return np.arange(1, math.prod(dims) + 1).astype(dtype).reshape(dims)


def placed(x: HostArray, offset: int = 0) -> HostArray:
    """A copy of `x`, `offset` bytes past a multiple of 64. At 0, a CPU device can use it as is."""
    memory = np.empty(x.nbytes + 64 + offset, np.uint8)
    copy: HostArray = np.ndarray(x.shape, x.dtype, memory.data, -memory.ctypes.data % 64 + offset)
    copy[...] = x
    return copy


def compiled(
    backend: ca.Backend, code: Callable[..., Any], *like: HostArray, donate: Sequence[str] = ()
) -> ca.Executable:
    """`code(f, x0, x1, ...)`, for parameters with the shapes and dtypes of `like`."""
    f = ca.Builder("contract")
    values = [f.parameter(f"x{i}", ca.Shape(x.dtype, x.shape)) for i, x in enumerate(like)]
    return backend.compile(f.build(code(f, *values)), donate=donate)


def expect(what: str, given: ca.Buffer | HostArray, expected: Any) -> None:
    """`given` must have the very bits of `expected`."""
    # A copy, since a buffer that has been viewed no longer gives its own memory when donated.
    actual, expected = np.array(given), np.asarray(expected)
    shape, wanted = (ca.Shape(x.dtype, x.shape) for x in (actual, expected))
    if shape != wanted:
        raise WrongResultError(f"{what} is {shape}; expected {wanted}")
    if _octets(actual).tobytes() != _octets(expected).tobytes():
        wrong = (_octets(actual) != _octets(expected)).any(-1).reshape(actual.shape)
        details = describe_difference([], actual, expected, wrong)
        raise WrongResultError(f"{what}, {shape}, compared by bits: {details}")


def expect_all(what: str, results: Sequence[ca.Buffer], expected: Sequence[Any]) -> None:
    """`expect`, for each result of a call."""
    if len(results) != len(expected):
        raise WrongResultError(f"{what} gave {len(results)} results; expected {len(expected)}")
    for index, pair in enumerate(zip(results, expected, strict=True)):
        expect(f"result {index} of {what}", *pair)


@contextmanager
def refused(what: str, kind: type[ca.ComputeError], naming: str) -> Iterator[None]:
    """The block must raise `kind`, with `naming` in its message."""
    wanted = f"expected a {kind.__name__} that says {naming!r}"
    try:
        yield
    except ca.NotSupportedError:
        raise
    except Exception as error:
        if not (isinstance(error, kind) and naming in str(error)):
            got = f"{type(error).__name__}: {error}"
            raise WrongResultError(f"{what} raised {got}; {wanted}") from error
    else:
        raise WrongResultError(f"{what} was accepted; {wanted}")


def _octets(x: HostArray) -> HostArray:
    if x.dtype in dtypes.INT4:  # The spare bits of its byte mean nothing.
        x = x.astype(np.int8)
    return np.frombuffer(x.tobytes(), np.uint8).reshape(x.size, x.itemsize)
