"""Short ways to write the inputs of a witness."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from compute_api.dtypes import HostArray, as_dtype


def _listing(dtype: str) -> Callable[..., HostArray]:
    return lambda *elements: np.array(elements, as_dtype(dtype))


f16, bf16, f32, f64 = map(_listing, ["float16", "bfloat16", "float32", "float64"])
c64, c128, bools = map(_listing, ["complex64", "complex128", "bool"])
i8, i16, i32, i64 = map(_listing, ["int8", "int16", "int32", "int64"])
u8, u16, u32, u64 = map(_listing, ["uint8", "uint16", "uint32", "uint64"])


def full(value: Any, *dims: int, dtype: str = "float32") -> HostArray:
    """`value` everywhere. With no `dims`, a scalar."""
    return np.full(dims, value, as_dtype(dtype))


def ramp(*dims: int, dtype: str = "float32") -> HostArray:
    """1, 2, 3 and so on, in row-major order."""
    return np.arange(1, math.prod(dims) + 1).reshape(dims).astype(as_dtype(dtype))


def noise(*dims: int, dtype: str = "float32") -> HostArray:
    """Normal deviates, the same on every call."""
    real, imag = np.random.RandomState(0).standard_normal((2, *dims))
    return np.asarray(real + 1j * imag if "complex" in dtype else real).astype(as_dtype(dtype))
