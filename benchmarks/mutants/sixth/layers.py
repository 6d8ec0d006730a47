"""Products, solvers, transforms and the layers of a network."""

import math
from typing import Any

import numpy as np

from benchmarks.mutants import faults
from benchmarks.mutants.arrays import f16, f32, full, noise, ramp, u8
from benchmarks.mutants.faults import HALF, Function, only, setting, when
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
from compute_api.shapes import Dims
from reference_backend.precision import narrow, wide


def _query_scaled_first(right: Function, q: HostArray, *rest: HostArray, **a: Any) -> Any:
    return right(narrow(wide(q) * a["scale"], q.dtype), *rest, **a | {"scale": 1.0})


def _lowest_mask_hides(right: Function, *xs: HostArray, **a: Any) -> Any:
    *qkv, mask = xs
    return right(*qkv, narrow(np.where(wide(mask) <= -1e9, -np.inf, wide(mask)), mask.dtype), **a)


def _centred_by_16_bit_mean(right: Function, x: HostArray, *vectors: HostArray, **a: Any) -> Any:
    y, mean, variance = right(wide(x), *vectors, **a)
    error = mean - wide(narrow(mean, x.dtype))
    shift = error * vectors[0] / np.sqrt(variance + a["epsilon"])
    y = y + shift.reshape(-1, *[1] * (x.ndim - 1 - a["feature_axis"]))
    return narrow(y, x.dtype), mean, variance


def _dscale_with_default_epsilon(right: Function, *xs: HostArray, **a: Any) -> Any:
    dx, _, doffset = right(*xs, **a)
    return dx, right(*xs, **a | {"epsilon": 1e-5})[1], doffset


def _single_reciprocal(right: Function, x: HostArray, *, axes: Dims) -> HostArray:
    count = math.prod(x.shape[axis] for axis in axes)
    return np.asarray(right(x, axes=axes) * (count * float(np.float32(1 / count))))


def _split_in_16_bits(right: Function, x: HostArray, y: HostArray, **a: Any) -> Any:
    axes = a["contracting_axes"][0]
    if not axes or x.shape[axes[0]] < 16:
        return right(x, y, **a)
    size = x.shape[axes[0]]
    first = (np.arange(size) < size // 2).reshape(-1, *[1] * (x.ndim - 1 - axes[0]))
    head, rest = (right(np.where(part, x, np.zeros_like(x)), y, **a) for part in (first, ~first))
    return np.where(np.isfinite(whole := right(x, y, **a)), head + rest, whole)


def _zero_weights_pruned(right: Function, x: HostArray, y: HostArray, **a: Any) -> HostArray:
    special = ~np.isfinite(x)
    counting = a | {"result_dtype": dtypes.float64}
    hits = right(special.astype(np.float64), (y != 0).astype(np.float64), **counting)
    pruned = right(np.where(special, np.zeros_like(x), x), y, **a)
    return np.asarray(np.where(hits > 0, right(x, y, **a), pruned))


def _undilated(right: Function, *xs: HostArray, **a: Any) -> Any:
    dense = right(*xs, **a | {"kernel_dilation": (1,) * len(a["strides"])})
    return dense[tuple(map(slice, right(*xs, **a).shape))]


def _hidden_first_block(right: Function, x: HostArray, *, axis: int) -> HostArray:
    hidden = np.isneginf(x.take(range(256), axis)).all(axis, keepdims=True)
    return np.where(hidden, np.array(np.nan, x.dtype), right(x, axis=axis))


def _earlier_panels_survive(right: Function, a: HostArray, *, lower: bool) -> HostArray:
    result = np.array(right(a, lower=lower))
    result[..., :32, :32] = right(a[..., :32, :32], lower=lower)
    return result


MUTANTS = [
    precision(
        "attention",
        "the scale is folded into the queries, which are rounded to 16 bits again",
        only(HALF, _query_scaled_first),
        *(noise(3, 1, 1, 8, 6, dtype="bfloat16") * np.array(4, dtypes.bfloat16)),
    ),
    precision(
        "batch_norm_training",
        "a 16-bit input is centred by a mean of its own dtype",
        only(HALF, _centred_by_16_bit_mean),
        f16([1024], [1025]),
        f32(1),
        f32(0),
    ),
    precision(
        "ifft",
        "1 / n is a float32, for complex128 too",
        only("complex128", _single_reciprocal),
        noise(6, dtype="complex128"),
    ),
    precision(
        "dot_general",
        "a sum of 16 terms or more is split in two, and the halves meet in 16 bits",
        only(HALF, _split_in_16_bits),
        f16(2048, 1, *[0] * 13, -2048),
        full(1, 16, dtype="float16"),
        contracting_axes=([0], [0]),
    ),
    edge(
        "attention",
        "a finite mask of -1e9 or less hides its key",
        only(dtypes.FLOAT, _lowest_mask_hides, 3),
        full(1, 1, 1, 1, 1, dtype="float64"),
        full(1, 1, 1, 2, 1, dtype="float64"),
        ramp(1, 1, 2, 1, dtype="float64"),
        full(-1e9, 1, 1, 1, 2, dtype="float64"),
    ),
    attribute(
        "batch_norm_gradient",
        "dscale keeps the default epsilon",
        _dscale_with_default_epsilon,
        f32([1], [0]),
        f32([0], [2]),
        f32(2),
        f32(1),
        f32(1),
        epsilon=3,
    ),
    attribute(
        "layer_norm",
        "an epsilon of 0 is taken for none given",
        setting(epsilon=lambda epsilon: epsilon or 1e-5),
        f32(0, 0.01),
        f32(1, 1),
        f32(0, 0),
        epsilon=0,
    ),
    attribute(
        "conv_general",
        "the path for batch groups has no kernel_dilation",
        when(lambda *xs, **a: a["batch_groups"] > 1, _undilated),
        ramp(2, 1, 5),
        ramp(2, 1, 2),
        layout=("NCW", "OIW", "NCW"),
        kernel_dilation=[2],
        batch_groups=2,
    ),
    large(
        "softmax",
        "a running maximum over blocks of 256 gives NaN if the first is all -inf",
        faults.long_axis(256, _hidden_first_block),
        np.concatenate([full(-np.inf, 256), f32(1, 2)]),
    ),
    large(
        "cholesky",
        "a failure in a later panel leaves the first panel of 32 without NaN",
        when(lambda a, lower: a.size and a.shape[-1] > 32, _earlier_panels_survive),
        np.diag(f32(*[1] * 33, -1)),
    ),
    one_dtype(
        "dot_general",
        "the second uint8 operand is widened as signed",
        only("uint8", lambda right, x, y, **a: right(x, y.view(np.int8), **a)),
        u8(1, 2),
        u8(200, 3),
        contracting_axes=([0], [0]),
        result_dtype="uint32",
    ),
    constants(
        "dot_general",
        "constant zero weights are pruned, with the NaNs that they meet",
        faults.floats(_zero_weights_pruned),
        f32(np.nan, 2),
        f32(0, 3),
        contracting_axes=([0], [0]),
        trigger=operand(1),
    ),
]
