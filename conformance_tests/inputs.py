"""Arrays for cases. All are seeded, so every run sees the same ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType, DTypeLike, HostArray, as_dtype
from conformance_tests.records import Case, op
from reference_backend.precision import narrow

LARGE = 4099
"""Past the size from which XLA hands work to a library, and a multiple of no vector width."""
RAGGED = 4096 + 63
"""As large, and with as much left over as can be after the last whole vector."""


def array(values: Any, dtype: DTypeLike = "float32") -> HostArray:
    """`values` as an array, for a known answer's inputs."""
    return np.array(values, as_dtype(dtype))


def random(
    dtype: DTypeLike, dims: Sequence[int], seed: int = 0, *, low: float = -4, high: float = 4
) -> HostArray:
    """Numbers spread evenly from `low` to `high`, as far as `dtype` holds them."""
    dtype, rng = as_dtype(dtype), np.random.default_rng([seed, *dims])
    if dtype in dtypes.COMPLEX:
        return narrow(rng.uniform(low, high, dims) + 1j * rng.uniform(low, high, dims), dtype)
    if dtype in dtypes.ANY_FLOAT:
        return narrow(rng.uniform(low, high, dims), dtype)
    low, high = max(low, dtypes.lowest(dtype)), min(high, dtypes.highest(dtype))
    return narrow(rng.integers(int(low), int(high), dims, endpoint=True), dtype)


def random_bits(dtype: DTypeLike, dims: Sequence[int], seed: int = 0) -> HostArray:
    """Every bit pattern with equal chance: all exponents, subnormals, and NaNs with payloads."""
    dtype = as_dtype(dtype)
    if dtypes.bit_width(dtype) < 8:
        return random(dtype, dims, seed, low=-8, high=15)
    octets = np.random.default_rng([seed, *dims]).bytes(int(np.prod(dims)) * dtype.itemsize)
    return np.frombuffer(octets, dtype).reshape(dims)


def special(dtype: DTypeLike) -> HostArray:
    """The values of `dtype` at which ops go wrong, as a vector."""
    dtype = as_dtype(dtype)
    if dtype == dtypes.bool_:
        return np.array([False, True])
    if dtype in dtypes.ANY_INTEGER:
        low, high, width = dtypes.lowest(dtype), dtypes.highest(dtype), dtypes.bit_width(dtype)
        whole = {0, 1, 2, 3, 7, -1, -2, -7, width - 1, width, width + 1, 2**24 + 1, 2**53 + 1}
        whole |= {int(low), int(low) + 1, int(high), int(high) - 1, int(high) // 2 + 1}
        return np.array(sorted(n for n in whole if low <= n <= high), dtype)
    info = ml_dtypes.finfo(dtypes.real_part(dtype))
    if dtype in dtypes.COMPLEX:
        finite = [0, -0.0, 1e-30, -1e-5, 0.5, 1, -1, 2.5, -20, 1e30]
        parts = np.array([*finite, np.inf, -np.inf, np.nan])
        grid = np.stack(np.meshgrid(parts, parts), axis=-1).astype(info.dtype)
        return grid.view(dtype).reshape(-1)
    ends = [info.smallest_subnormal, info.smallest_normal, info.eps, info.max]
    sizes = np.array([0, 0.5, 1, 1.5, 2, 2.5, 3, 10, 100, *map(float, ends), np.inf, np.nan])
    return narrow(np.concatenate([sizes, -sizes]), dtype)


def special_pairs(dtype: DTypeLike) -> tuple[HostArray, HostArray]:
    """Two vectors that hold every pair of `special` values, or a sample of the complex ones."""
    values = special(dtype)
    first, second = np.meshgrid(values, values)
    step = 7 if values.dtype in dtypes.COMPLEX else 1
    return first.reshape(-1)[::step], second.reshape(-1)[::step]


def all_kinds(dtype: DType, seed: int = 0) -> HostArray:
    """Special values and random bit patterns."""
    return np.concatenate([special(dtype), random_bits(dtype, [999], seed)])


def with_entries(x: HostArray, entries: Mapping[int, complex]) -> HostArray:
    """A copy of `x` with other values at some row-major positions."""
    x = x.copy()
    x.flat[list(entries)] = list(entries.values())
    return x


def unary_cases(
    name: str, *, low: float = -4, high: float = 4, **attributes: Any
) -> Callable[[DType], Iterator[Case]]:
    """The usual cases of an elementwise op. `low` to `high` is where it is most used."""

    def cases(dtype: DType) -> Iterator[Case]:
        call, usual = op(name, **attributes), random(dtype, [LARGE], low=low, high=high)
        yield Case(
            "all-kinds", call, [np.hstack([special(dtype), usual, random_bits(dtype, [999])])]
        )
        yield Case("special", call, [special(dtype)])
        yield Case("scalar", call, [random(dtype, [], low=low, high=high)])
        yield Case("empty", call, [random(dtype, [2, 0])])

    return cases


def binary_cases(
    name: str, *, low: float = -4, high: float = 4, **attributes: Any
) -> Callable[[DType], Iterator[Case]]:
    """The usual cases of an elementwise op on two operands."""

    def cases(dtype: DType) -> Iterator[Case]:
        def usual(seed: int, *dims: int) -> HostArray:
            return random(dtype, dims, seed, low=low, high=high)

        call = op(name, **attributes)
        mixed = [
            np.hstack([values, usual(seed, LARGE), random_bits(dtype, [999], seed)])
            for seed, values in enumerate(special_pairs(dtype))
        ]
        yield Case("all-kinds", call, mixed)
        yield Case("by-scalar", call, [usual(0, 67), usual(1)])
        yield Case("broadcast", call, [usual(0, 3, 1, 5), usual(1, 2, 1)])
        yield Case("empty", call, [usual(0, 0, 3), usual(1, 1, 3)])

    return cases
