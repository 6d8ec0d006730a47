"""Turns what users hand over (numbers, lists, arrays) into NumPy arrays of our dtypes."""

import functools
from typing import Any

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from compute_api.errors import ArgumentError, ComputeError, DTypeError, ExecutionError
from compute_api.named_sizes import Size, check_in_scope, is_named, names_in

_DEFAULT_DTYPES = {
    "b": dtypes.bool_,
    "i": dtypes.int32,
    "u": dtypes.int32,
    "f": dtypes.float32,
    "c": dtypes.complex64,
}
_UNTYPED = (int, float, complex, list, tuple, range, Size)
_ALIGNMENT = 64
_ALIGN_FROM_BYTES = 1 << 15


def is_untyped(data: object) -> bool:
    """Whether `data` is a Python number or a list of them, and so can take any dtype it fits."""
    return isinstance(data, _UNTYPED)


def default_dtype(*data: object) -> DType:
    """The dtype that untyped data takes when no operand has one."""
    kinds = {_kind(_numbers(item)) for item in data}
    return _DEFAULT_DTYPES[max(kinds, key="biufc".index)]


def as_array(data: object, dtype: DType | None = None) -> HostArray:
    """`data` as an array in native byte order, which may share its memory.

    With `dtype`, every element must fit: floats may round, but nothing wraps or overflows.
    """
    if dtype is None and is_untyped(data) and not isinstance(data, np.generic):
        dtype = default_dtype(data)
    if dtype is not None and isinstance(data, (int, float, complex)):
        if dtype in dtypes.WIDE_FLOAT and not isinstance(data, complex) and -(2**53) < data < 2**53:
            return np.array(data, dtype)  # The usual case, which always fits.
        return _scalar(repr(data), data, dtype)
    array = _numbers(data)
    if dtype is None:
        return array.astype(dtypes.as_dtype(array.dtype), copy=False)
    return array if array.dtype == dtype else _fit(array, dtype)


def private_copy(array: HostArray) -> HostArray:
    """A C-ordered copy. A large one is aligned, so that a CPU device can use it where it lies."""
    return array.copy() if array.nbytes < _ALIGN_FROM_BYTES else aligned_copy(array)


def aligned_copy(array: HostArray) -> HostArray:
    """A C-ordered copy that starts at a cache line."""
    try:
        memory = np.empty(array.nbytes + _ALIGNMENT, np.uint8)
    except MemoryError:
        raise ExecutionError(f"out of memory for a copy of {array.nbytes:,} bytes") from None
    start = -memory.ctypes.data % _ALIGNMENT
    copy: HostArray = np.ndarray(array.shape, array.dtype, memory.data, start)
    copy[...] = array
    return copy


def frozen_copy(array: HostArray) -> HostArray:
    """A C-ordered copy that nothing can make writeable again. Such a copy is not copied again."""
    base: object = array.base
    if isinstance(base, bytes) and len(base) == array.nbytes and array.flags.c_contiguous:
        return array
    return np.ndarray(array.shape, array.dtype, np.asarray(array, order="C").tobytes())


def read_only(array: HostArray) -> HostArray:
    """A view of `array` that refuses writes."""
    view = array.view()
    view.flags.writeable = False
    return view


def round_to(array: HostArray, dtype: DType) -> HostArray:
    """Numbers rounded once, to nearest even, into the inexact `dtype`."""
    if array.dtype.kind in "iu":
        array = _as_float64(_shortened(array, dtype))
    with np.errstate(all="ignore"):
        if dtype.itemsize >= 4 or array.dtype.itemsize <= 4:
            return array.astype(dtype, copy=False)
        # Casts to the narrow floats pass through float32 and would round twice. A first rounding
        # to odd cannot make or break a tie, so the second one is then right.
        single = array.astype(np.float32)
        inexact = (single != array) & np.isfinite(single)
        truncated = single.view(np.uint32) - (inexact & (abs(single) > abs(array)))
        return np.asarray(truncated | inexact).view(np.float32).astype(dtype)


@functools.lru_cache(maxsize=1024)
def _scalar(text: str, number: complex, dtype: DType) -> HostArray:
    # `text` keeps apart the keys that compare equal, such as 0.0 and -0.0.
    array = _fit(_numbers(number), dtype)
    array.flags.writeable = False
    return array


def _numbers(data: Any) -> HostArray:
    try:
        array = np.asarray(data)
        if is_untyped(data) and array.ndim and array.dtype == dtypes.float64:
            # NumPy reads a list as floats if no one integer dtype holds all of its integers.
            exact = np.array(data, object)
            array = exact if exact.size and _all_ints(exact) else array
    except ComputeError:
        raise
    except (ValueError, TypeError, RuntimeError) as error:
        raise ArgumentError(f"cannot read a {type(data).__name__} as an array: {error}") from None
    if array.dtype.kind == "O" and is_untyped(data):
        if names := names_in(array.flat):
            check_in_scope(names)  # Then only shapes are being worked out, and any number will do.
            return np.reshape([0 if is_named(x) else x for x in array.flat], array.shape)
        if _all_ints(array):
            return array
        if all(isinstance(item, (int, float)) for item in array.flat):
            return _as_float64(array)
    if array.dtype.kind in "OSU":
        raise ArgumentError(f"expected numbers or an array of numbers, got {data!r:.60}")
    dtypes.as_dtype(array.dtype)
    return array


def _all_ints(array: HostArray) -> bool:
    return all(isinstance(item, int) for item in array.flat)


def _as_float64(array: HostArray) -> HostArray:
    try:
        return array.astype(np.float64)
    except OverflowError:
        raise DTypeError("an integer this large does not fit any dtype") from None


def _shortened(array: HostArray, dtype: DType) -> HostArray:
    """Integers rounded to odd at 53 bits, so that a stop in `float64` cannot make a tie."""
    if array.dtype.kind not in "iuO" or dtypes.real_part(dtype) == dtypes.float64:
        return array
    whole = array.reshape(-1)
    excess = np.maximum(np.frexp(_as_float64(whole))[1] - 53, 0).astype(whole.dtype)
    kept = whole >> excess
    return np.reshape((kept | (kept << excess != whole)) << excess, array.shape)


def _kind(array: HostArray) -> str:
    if array.dtype.kind == "O" or array.dtype in dtypes.INT4:
        return "i"
    return "f" if array.dtype in dtypes.ANY_FLOAT else array.dtype.kind


def _fit(array: HostArray, dtype: DType) -> HostArray:
    given, fits = array, np.ones(array.shape, bool)
    if array.dtype.kind == "c" and dtype not in dtypes.COMPLEX:
        array, fits = array.real, array.imag == 0
    if _kind(array) == "f" or (dtype in dtypes.INEXACT | dtypes.FLOAT8 and array.dtype.kind != "c"):
        array = _as_float64(_shortened(array, dtype))
    elif array.dtype in dtypes.INT4 | dtypes.BOOL:
        array = array.astype(np.int8)

    with np.errstate(all="ignore"):
        if dtype in dtypes.ANY_INTEGER | dtypes.BOOL:
            low, high = int(dtypes.lowest(dtype)), int(dtypes.highest(dtype))
            fits = fits & (array >= low) & (array < high + 1) & (array % 1 == 0)
            wide = np.where(fits, array, 0).astype(np.int64 if low else np.uint64)
            result = wide.astype(dtype)
        else:
            result = round_to(array, dtype)
            fits = fits & (np.isinf(result) == np.isinf(array))
            fits = fits & (np.isnan(result) == np.isnan(array))
    if not np.all(fits):
        misfit = given[~np.asarray(fits, bool)].flat[0]
        raise DTypeError(f"{misfit} does not fit {dtype}")
    return result
