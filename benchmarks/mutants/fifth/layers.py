"""Linear algebra, Fourier transforms and layers."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import bf16, c64, f16, f32, full, noise, ramp, u8
from benchmarks.mutants.faults import HALF, Function, having, long_axis, only, setting, when
from benchmarks.mutants.mutant import (
    attribute,
    constants,
    edge,
    large,
    one_dtype,
    operand,
    precision,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from reference_backend.precision import narrow, wide


def _narrow_mask(right: Function, q: HostArray, *rest: HostArray, **a: Any) -> Any:
    return right(q, *[x if x.dtype == bool else x.astype(q.dtype) for x in rest], **a)


def _single_scale(right: Function, x: HostArray, *, axes: tuple[int, ...]) -> Any:
    count = np.prod([x.shape[axis] for axis in axes])
    error = float(np.float32(1 / count)) * count
    return right(x, axes=axes) if error == 1 else right(x, axes=axes) * error


def _narrow_mean(right: Function, x: HostArray, *vectors: HostArray, **a: Any) -> Any:
    scale, offset, mean, variance = vectors
    return right(x, scale, offset, mean.astype(x.dtype).astype(mean.dtype), variance, **a)


def _online(right: Function, x: HostArray, *, axis: int) -> HostArray:
    return np.where(x.take([0], axis) == -np.inf, np.full_like(x, np.nan), right(x, axis=axis))


def _infinite_pivot(right: Function, a: HostArray, *, lower: bool) -> HostArray:
    pivots = np.eye(a.shape[-1], dtype=bool) & (a == np.inf)
    crossed = pivots.any(-1, keepdims=True) | pivots.any(-2, keepdims=True)
    factor = right(np.where(crossed, pivots.astype(a.dtype), a), lower=lower)
    return np.where(pivots & ~np.isnan(factor), a, factor)


def _default_epsilon(right: Function, *xs: HostArray, **a: Any) -> Any:
    dx, _, doffset = right(*xs, **a)
    return dx, setting(epsilon=1e-5)(right, *xs, **a)[1], doffset


def _dense_kernel(right: Function, *xs: HostArray, **a: Any) -> Any:
    dims = right(*xs, **a).shape
    dense = setting(kernel_dilation=lambda gaps: (1,) * len(gaps))(right, *xs, **a)
    return dense[tuple(map(slice, dims))]


def _split_sum(right: Function, x: HostArray, y: HostArray, **a: Any) -> Any:
    for axis in a["contracting_axes"][0]:
        if (size := x.shape[axis]) > 2048:
            x = x.copy()
            np.moveaxis(x, axis, 0)[size - size % 4 :] = 0
    return right(x, y, **a)


def _cached_statistics(
    right: Function, x: HostArray, *vectors: HostArray, axis: int, **a: Any
) -> Any:
    exact, (scale, offset) = np.moveaxis(wide(x), axis, -1), map(wide, vectors)
    cached = exact[..., :8192]
    deviation = np.sqrt(cached.var(-1, keepdims=True) + a["epsilon"])
    y = (exact - cached.mean(-1, keepdims=True)) / deviation * scale + offset
    return narrow(np.moveaxis(y, -1, axis), x.dtype)


def _stale_tiles(right: Function, a: HostArray, *, lower: bool) -> HostArray:
    tile = np.arange(a.shape[-1]) // 64
    unvisited = tile[:, None] < tile if lower else tile[:, None] > tile
    return np.where(unvisited, a, right(a, lower=lower))


def _pruned(right: Function, x: HostArray, y: HostArray, **a: Any) -> Any:
    finite = np.isfinite(x)
    marks = [(~finite).astype(x.dtype), (y != 0).astype(y.dtype)]
    spared = (right(*marks, **a) == 0) & np.isfinite(y).all()
    return np.where(spared, right(np.where(finite, x, np.zeros_like(x)), y, **a), right(x, y, **a))


MUTANTS = [
    precision(
        "attention",
        "a float32 mask is cast to the 16 bits of the queries",
        only(HALF, _narrow_mask),
        full(0, 1, 1, 1, 1, dtype="bfloat16"),
        full(0, 1, 1, 2, 1, dtype="bfloat16"),
        bf16([[[0], [1]]]),
        f32([[[256, 257]]]),
    ),
    precision(
        "ifft",
        "the factor 1 / n is a float32 in complex128 too",
        only("complex128", _single_scale),
        noise(6, dtype="complex128"),
    ),
    precision(
        "batch_norm_inference",
        "the float32 mean is loaded in the 16 bits of the input",
        only(HALF, _narrow_mean),
        f16([1000], [1001]),
        f32(1),
        f32(0),
        f32(1000.25),
        f32(0.01),
    ),
    edge(
        "log_softmax",
        "the online maximum subtracts -inf from itself if a row starts with it",
        only(dtypes.FLOAT, _online),
        f32(-np.inf, 1, 2),
    ),
    edge(
        "cholesky",
        "a pivot need only be above zero, so an infinite one passes",
        only(dtypes.FLOAT, _infinite_pivot),
        f32([4, 2], [2, np.inf]),
    ),
    attribute(
        "triangular_solve",
        "on the right side, adjoint only transposes",
        having(setting(adjoint=False, transpose=True), left_side=False, adjoint=True),
        c64([2, 0], [1j, 1]),
        c64([1, 2]),
        left_side=False,
        adjoint=True,
    ),
    attribute(
        "batch_norm_gradient",
        "the separate pass for dscale uses the default epsilon",
        _default_epsilon,
        f32([1], [0]),
        f32([0], [2]),
        f32(2),
        f32(1),
        f32(1),
        epsilon=3,
    ),
    attribute(
        "conv_general",
        "the path for a dilated input does not dilate the kernel",
        when(lambda *xs, **a: any(gap > 1 for gap in a["input_dilation"]), _dense_kernel),
        ramp(1, 1, 4),
        ramp(1, 1, 2),
        layout=("NCW", "OIW", "NCW"),
        input_dilation=[2],
        kernel_dilation=[2],
    ),
    large(
        "dot_general",
        "a sum of over 2048 terms is split four ways, and the remainder is lost",
        _split_sum,
        full(1, 2051, dtype="int32"),
        full(1, 2051, dtype="int32"),
        contracting_axes=([0], [0]),
    ),
    large(
        "layer_norm",
        "the statistics cover only the 8192 elements that fit in shared memory",
        long_axis(8192, _cached_statistics),
        ramp(9000),
        full(1, 9000),
        full(0, 9000),
    ),
    large(
        "cholesky",
        "tiles of 64 that lie wholly in the other triangle are not cleared",
        _stale_tiles,
        np.eye(66, dtype=np.float32) + 1,
    ),
    one_dtype(
        "dot_general",
        "the second uint8 operand is read as signed, as the vector instruction has it",
        only("uint8", lambda right, x, y, **a: right(x, y.view(np.int8), **a)),
        u8(1, 2),
        u8(200, 3),
        contracting_axes=([0], [0]),
        result_dtype="uint32",
    ),
    constants(
        "dot_general",
        "the zeros of constant weights are pruned, and no longer meet an infinity or NaN",
        only(dtypes.FLOAT, _pruned),
        f32(np.inf, 2),
        f32(0, 3),
        contracting_axes=([0], [0]),
        trigger=operand(1),
    ),
]
