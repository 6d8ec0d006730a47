"""The parts that broken kernels are put together from."""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

from benchmarks.mutants.mutant import Broken
from compute_api import dtypes
from compute_api.dtypes import DType, DTypes, HostArray, as_dtype
from reference_backend.precision import narrow, wide

Function = Callable[..., Any]

HALF = frozenset({dtypes.float16, dtypes.bfloat16})
LARGE = 4096

# Where a fault shows.


def when(test: Function, broken: Broken) -> Broken:
    """`broken` if `test(*operands, **attributes)`, and otherwise right."""
    return lambda right, *xs, **a: broken(right, *xs, **a) if test(*xs, **a) else right(*xs, **a)


def only(among: str | DTypes, broken: Broken, position: int = 0) -> Broken:
    """`broken` if the operand at `position` has one of these dtypes, and is not empty."""
    chosen = {as_dtype(among)} if isinstance(among, str) else among
    return when(
        lambda *xs, **a: position < len(xs) and xs[position].dtype in chosen and xs[position].size,
        broken,
    )


def floats(broken: Broken) -> Broken:
    """`broken` for real floats."""
    return only(dtypes.FLOAT, broken)


def having(broken: Broken, **values: Any) -> Broken:
    """`broken` if the attributes have these values."""
    return when(lambda *xs, **a: all(a[name] == values[name] for name in values), broken)


def big(broken: Broken, size: int = LARGE) -> Broken:
    """`broken` if some operand has `size` elements or more."""
    return when(lambda *xs, **a: any(x.size >= size for x in xs), broken)


def long_axis(length: int, broken: Broken) -> Broken:
    """`broken` if the op's `axis` is longer than `length`."""
    return when(lambda x, *xs, axis, **a: x.size and x.shape[axis] > length, broken)


def high_rank(rank: int, broken: Broken) -> Broken:
    """`broken` if the first operand has `rank` axes or more."""
    return when(lambda x, *xs, **a: x.size and x.ndim >= rank, broken)


def tail(width: int, broken: Broken) -> Broken:
    """In a large result, what is left after the last whole vector comes from `broken`."""

    def kernel(right: Function, *xs: HostArray, **a: Any) -> HostArray:
        result = np.array(right(*xs, **a), order="C")
        if result.size >= LARGE and (rest := result.size % width):
            result.reshape(-1)[-rest:] = np.ravel(broken(right, *xs, **a))[-rest:]
        return result

    return kernel


# What goes wrong.


def formula(function: Function) -> Broken:
    """`function(*operands, **attributes)` instead. It gets 16-bit floats as `float32`."""

    def kernel(right: Function, *xs: HostArray, **a: Any) -> HostArray:
        working = [x.astype(np.float32) if x.dtype in HALF else x for x in xs]
        return narrow(function(*working, **a), right(*xs, **a).dtype)

    return kernel


def patch(test: Function, value: Any) -> Broken:
    """Where `test(*operands)` holds, `value` or `value(*operands)`. Both get wide operands."""

    def kernel(right: Function, *xs: HostArray, **a: Any) -> HostArray:
        result, exact = right(*xs, **a), [wide(x) for x in xs]
        wrong = narrow(value(*exact) if callable(value) else value, result.dtype)
        return np.where(test(*exact), wrong, result)

    return kernel


def setting(**changes: Any) -> Broken:
    """Replaces attributes: by a value, or by a function of the old value."""

    def kernel(right: Function, *xs: HostArray, **a: Any) -> Any:
        new = {name: to(a[name]) if callable(to) else to for name, to in changes.items()}
        return right(*xs, **(a | new))

    return kernel


def before(change: Function, *positions: int) -> Broken:
    """Changes the operands at `positions`, or else all. They keep their dtypes."""

    def kernel(right: Function, *xs: HostArray, **a: Any) -> Any:
        changed = list(xs)
        for i in positions or range(len(xs)):
            changed[i] = np.asarray(change(xs[i])).astype(xs[i].dtype)
        return right(*changed, **a)

    return kernel


def after(change: Function, position: int = 0) -> Broken:
    """Changes the result, or that at `position` if there are several. It keeps its dtype."""

    def kernel(right: Function, *xs: HostArray, **a: Any) -> Any:
        given = right(*xs, **a)
        results = [np.asarray(x) for x in (given if isinstance(given, tuple) else [given])]
        results[position] = np.asarray(change(results[position])).astype(results[position].dtype)
        return tuple(results) if isinstance(given, tuple) else results[0]

    return kernel


def zeros_swapped(right: Function, *xs: HostArray, **a: Any) -> Any:
    """For an op that picks among floats: -0 counts as greater than +0."""

    def swap(x: HostArray) -> HostArray:
        return np.where(x == 0, -x, x) if x.dtype in dtypes.FLOAT else x

    return swap(right(*map(swap, xs), **a))


def restarting(length: int) -> Broken:
    """Runs on one block of `axis` at a time, and carries nothing from one to the next."""

    def kernel(right: Function, x: HostArray, *, axis: int, **a: Any) -> HostArray:
        blocks = np.split(x, range(length, x.shape[axis], length), axis)
        return np.concatenate([right(block, axis=axis, **a) for block in blocks], axis)

    return long_axis(length, kernel)


# Changes to one array.


def via(dtype: str) -> Function:
    """A round trip through another dtype."""
    return lambda x: x.astype(as_dtype(dtype)).astype(x.dtype)


def without_bits(count: int) -> Function:
    """Clears the last bits of the mantissa of each finite float, or of its parts."""

    def change(x: HostArray) -> HostArray:
        bits = np.ascontiguousarray(x).view(dtypes.unsigned_like(dtypes.real_part(x.dtype)))
        return np.where(np.isfinite(x), (bits >> count << count).view(x.dtype).reshape(x.shape), x)

    return change


def replacing(test: Function, value: Any) -> Function:
    """Puts `value` where `test(x)` holds."""
    return lambda x: np.where(test(x), np.asarray(value).astype(x.dtype), x)


def flushed(x: HostArray) -> HostArray:
    """Subnormals become zeros of the same sign."""
    return np.where(np.abs(x) < ml_dtypes.finfo(x.dtype).smallest_normal, x * np.zeros_like(x), x)


def negative_zero(x: HostArray) -> HostArray:
    """Marks each -0."""
    return np.asarray((x == 0) & np.signbit(x))


plus_zero = replacing(negative_zero, 0)
one_nan = replacing(np.isnan, np.nan)


def zeros_apart(x: HostArray) -> HostArray:
    """Moves -0 just below +0."""
    return np.where(negative_zero(x), -ml_dtypes.finfo(x.dtype).smallest_subnormal, x)


def ragged_end(x: HostArray, axis: int, width: int) -> HostArray:
    """Marks what follows the last whole block of `axis`. It broadcasts against `x`."""
    size = x.shape[axis]
    return np.asarray(
        (np.arange(size) >= size - size % width).reshape(-1, *[1] * (x.ndim - 1 - axis))
    )


def running_sum(x: HostArray, axis: int) -> HostArray:
    """The sum along `axis`, which stays, rounded to the dtype of `x` at each step."""
    return np.asarray(x.cumsum(axis, dtype=x.dtype).take([-1], axis))


def ties_away(x: HostArray, dtype: DType) -> HostArray:
    """`x` rounded to a float of 32 bits or fewer, with halves going away from zero."""
    return narrow(x.astype(np.float64) * (1 + 2.0**-52), dtype)
