"""Element types. Each is a NumPy dtype; ml_dtypes supplies those that NumPy lacks."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

from compute_api.errors import DTypeError

DType: TypeAlias = np.dtype[Any]
DTypeLike: TypeAlias = str | type | DType
DTypes: TypeAlias = frozenset[DType]
HostArray: TypeAlias = np.ndarray[tuple[Any, ...], DType]

bool_: DType = np.dtype("bool")
int4: DType = np.dtype(ml_dtypes.int4)
int8: DType = np.dtype("int8")
int16: DType = np.dtype("int16")
int32: DType = np.dtype("int32")
int64: DType = np.dtype("int64")
uint4: DType = np.dtype(ml_dtypes.uint4)
uint8: DType = np.dtype("uint8")
uint16: DType = np.dtype("uint16")
uint32: DType = np.dtype("uint32")
uint64: DType = np.dtype("uint64")
float8_e4m3fn: DType = np.dtype(ml_dtypes.float8_e4m3fn)
float8_e5m2: DType = np.dtype(ml_dtypes.float8_e5m2)
float16: DType = np.dtype("float16")
bfloat16: DType = np.dtype(ml_dtypes.bfloat16)
float32: DType = np.dtype("float32")
float64: DType = np.dtype("float64")
complex64: DType = np.dtype("complex64")
complex128: DType = np.dtype("complex128")

ORDERED: tuple[DType, ...] = (
    *(bool_, int4, int8, int16, int32, int64, uint4, uint8, uint16, uint32, uint64),
    *(float8_e4m3fn, float8_e5m2, float16, bfloat16, float32, float64, complex64, complex128),
)

# The dtypes that have arithmetic.
BOOL = frozenset({bool_})
SIGNED = frozenset({int8, int16, int32, int64})
UNSIGNED = frozenset({uint8, uint16, uint32, uint64})
INTEGER = SIGNED | UNSIGNED
FLOAT = frozenset({float16, bfloat16, float32, float64})
WIDE_FLOAT = frozenset({float32, float64})
COMPLEX = frozenset({complex64, complex128})
INEXACT = FLOAT | COMPLEX
REAL = INTEGER | FLOAT
NUMBER = REAL | COMPLEX

# These can only be stored, moved, converted and compared.
INT4 = frozenset({int4, uint4})
FLOAT8 = frozenset({float8_e4m3fn, float8_e5m2})

ANY_INTEGER = INTEGER | INT4
ANY_FLOAT = FLOAT | FLOAT8
ALL = frozenset(ORDERED)

_BY_NAME = {dtype.name: dtype for dtype in ORDERED}
_CANONICAL: dict[object, DType] = {
    key: dtype for dtype in ORDERED for key in (dtype, dtype.name, dtype.type)
}


def as_dtype(dtype: DTypeLike) -> DType:
    """The dtype for a name, a NumPy dtype in either byte order, or a NumPy scalar type."""
    try:
        return _CANONICAL[dtype]
    except (KeyError, TypeError):
        pass
    name = ""
    if isinstance(dtype, str):
        name = dtype.strip().lower()
    elif isinstance(dtype, np.dtype):
        name = dtype.name
    elif isinstance(dtype, type) and dtype not in (int, float, complex):  # These name no width.
        name = np.dtype(dtype).name
    if name not in _BY_NAME:
        raise DTypeError(f"unknown dtype {dtype!r}; expected one of {describe(ALL)}")
    return _BY_NAME[name]


def in_order(dtypes: Iterable[DType]) -> list[DType]:
    """`dtypes` from bool to complex, narrow before wide."""
    return sorted(dtypes, key=ORDERED.index)


def describe(dtypes: Iterable[DType]) -> str:
    """The names of `dtypes`, for a message."""
    return ", ".join(dtype.name for dtype in in_order(dtypes))


def bit_width(dtype: DType) -> int:
    """The bits in one element. A host array still spends a byte on a bool or a 4-bit integer."""
    if dtype == bool_:
        return 1
    return 4 if dtype in INT4 else 8 * dtype.itemsize


def signed_like(dtype: DType) -> DType:
    """The signed integer dtype with as many bytes as `dtype`."""
    return as_dtype(f"int{8 * dtype.itemsize}")


def unsigned_like(dtype: DType) -> DType:
    """The unsigned integer dtype with as many bytes as `dtype`."""
    return as_dtype(f"uint{8 * dtype.itemsize}")


def real_part(dtype: DType) -> DType:
    """The dtype of each part of a complex dtype. Any other dtype is its own real part."""
    return {complex64: float32, complex128: float64}.get(dtype, dtype)


def accumulator(dtype: DType) -> DType:
    """The dtype that sums of `dtype` are kept in: float32 for the 16-bit floats."""
    return float32 if dtype in (float16, bfloat16) else dtype


def highest(dtype: DTypeLike) -> bool | int | float:
    """The greatest value of `dtype`: infinity, if it has one."""
    dtype = as_dtype(dtype)
    if dtype in COMPLEX:
        raise DTypeError(f"{dtype} has no order; expected a real dtype")
    if dtype in ANY_INTEGER:
        return int(ml_dtypes.iinfo(dtype).max)
    if dtype == float8_e4m3fn:
        return float(ml_dtypes.finfo(dtype).max)
    return True if dtype == bool_ else float("inf")


def lowest(dtype: DTypeLike) -> bool | int | float:
    """The least value of `dtype`: minus infinity, if it has one."""
    dtype = as_dtype(dtype)
    if dtype in ANY_INTEGER:
        return int(ml_dtypes.iinfo(dtype).min)
    return False if dtype == bool_ else -highest(dtype)
