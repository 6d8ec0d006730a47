"""Matrix products."""

import math

from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from compute_api.shapes import Dims
from reference_backend.precision import narrow, wide


def dot_general(
    x: HostArray,
    y: HostArray,
    *,
    contracting_axes: tuple[Dims, Dims],
    batch_axes: tuple[Dims, Dims],
    precision: str,
    result_dtype: DType,
) -> HostArray:
    left, left_dims = _as_matrices(x, batch_axes[0], contracting_axes[0])
    right, right_dims = _as_matrices(y, batch_axes[1], contracting_axes[1])
    dims = (*[x.shape[axis] for axis in batch_axes[0]], *left_dims, *right_dims)
    total = as_factor(left, result_dtype) @ as_factor(right, result_dtype).mT
    return narrow(total, result_dtype).reshape(dims)


def as_factor(x: HostArray, result_dtype: DType) -> HostArray:
    """`x` in the dtype that its products are summed in. Integers wrap in that of the result."""
    return x.astype(result_dtype, copy=False) if x.dtype in dtypes.INTEGER else wide(x)


def _as_matrices(x: HostArray, batch: Dims, contracting: Dims) -> tuple[HostArray, Dims]:
    """`x` as (batch, free, contracting), and the sizes of its free axes."""
    free = tuple(axis for axis in range(x.ndim) if axis not in batch + contracting)
    sizes = [math.prod(x.shape[axis] for axis in group) for group in (batch, free, contracting)]
    return x.transpose(batch + free + contracting).reshape(sizes), tuple(x.shape[a] for a in free)


KERNELS = {"dot_general": dot_general}
