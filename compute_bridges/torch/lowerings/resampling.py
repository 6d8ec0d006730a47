"""Antialiased resizing. PyTorch decomposes the other kinds itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.family import widen
from compute_bridges.torch.lowerings.table import Call, lowers
from compute_bridges.torch.tensors import Unsupported

Ints = Sequence[int]


def banded_products(f: ca.Function, x: ca.Value, matrices: Sequence[HostArray]) -> ca.Value:
    """Applies a matrix along each last axis. Unlike in a product, its zeros read nothing."""
    for axis, matrix in enumerate(matrices, x.rank - len(matrices)):
        columns = np.argsort(matrix == 0, axis=1, kind="stable")[:, : (matrix != 0).sum(1).max()]
        weights = np.take_along_axis(matrix, columns, 1)
        weights = weights.reshape(weights.shape + (1,) * (x.rank - axis - 1))
        terms = f.take(x, columns.astype(np.int32), axis=axis) * f.constant(weights, x.dtype)
        x = f.reduce_sum(f.where(weights != 0, terms, 0), axes=axis + 1)
    return x


def _filters(call: Call, sizes: Ints, counts: Ints, corners: bool, *zooms: Any) -> list[HostArray]:
    """For the height and the width, the weight of each old pixel in each new one."""
    matrices = []
    for size, count, zoom in zip(sizes[-2:], counts, zooms, strict=True):
        step = 1 / zoom if zoom else size / count
        if corners:
            step = (size - 1) / (count - 1) if count > 1 else 0
        centres = (np.arange(count)[:, None] + 0.5) * step
        t = abs(np.arange(size) + 0.5 - centres) / max(step, 1)
        if "cubic" in call.op.name():  # Keys' kernel, with a = -0.5.
            far = np.where(t < 2, (t - 1) * (t - 2) ** 2 / -2, 0)
            weights = np.where(t < 1, (1.5 * t - 2.5) * t * t + 1, far)
        else:
            weights = np.maximum(1 - t, 0)
        matrices.append(np.eye(size) if size == count else weights / weights.sum(1, keepdims=True))
    return matrices


@lowers("_upsample_bilinear2d_aa.default _upsample_bicubic2d_aa.default")
def _resize(call: Call, x: ca.Value, counts: Ints, *how: Any) -> ca.Value:
    if x.dtype not in dtypes.FLOAT:
        raise Unsupported(f"on {x.dtype}")
    return banded_products(call.f, widen(x), _filters(call, x.dims, counts, *how))


@lowers("_upsample_bilinear2d_aa_backward _upsample_bicubic2d_aa_backward")
def _resize_backward(call: Call, grad: ca.Value, counts: Ints, sizes: Ints, *how: Any) -> ca.Value:
    matrices = _filters(call, sizes, counts, *how)
    return banded_products(call.f, widen(grad), [matrix.T for matrix in matrices])
