"""Products, transforms, solvers and the layers of networks."""

import math
from typing import Any

import numpy as np

from benchmarks.mutants.arrays import c64, f16, f32, full, i32, noise, ramp
from benchmarks.mutants.faults import (
    HALF,
    Function,
    after,
    before,
    floats,
    having,
    only,
    setting,
    when,
)
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    constants,
    edge,
    large,
    one_dtype,
    operand,
    precision,
    ties,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims
from reference_backend.precision import narrow, wide


def _less_log_sum(right: Function, x: HostArray, *, axis: int) -> HostArray:
    peak = x.max(axis, keepdims=True)
    return np.asarray(x - (peak + np.log(np.exp(x - peak).sum(axis, keepdims=True))))


def _narrow_products(right: Function, x: HostArray, y: HostArray, **a: Any) -> HostArray:
    return narrow(wide(x * y).sum(), a["result_dtype"])


def _is_inner_product(x: HostArray, y: HostArray, **a: Any) -> bool:
    return x.ndim == y.ndim == len(a["contracting_axes"][0]) == 1


def _window_by_window(right: Function, grad: HostArray, x: HostArray, **a: Any) -> HostArray:
    """Windows go in sixteen turns, and the total is stored in the dtype after each."""
    turns, total = np.arange(grad.size).reshape(grad.shape) % 16, np.zeros_like(x)
    for turn in range(min(grad.size, 16)):
        total = total + right(np.where(turns == turn, grad, np.zeros_like(grad)), x, **a)
    return total


def _backwards(right: Function, grad: HostArray, x: HostArray, **a: Any) -> Any:
    axes = tuple(i for i in range(x.ndim) if a["strides"][i] == 1 and any(a["padding"][i]))
    padding = tuple(pair[::-1] if i in axes else pair for i, pair in enumerate(a["padding"]))
    return np.flip(right(np.flip(grad, axes), np.flip(x, axes), **(a | {"padding": padding})), axes)


def _padding_skipped(right: Function, x: HostArray, kernel: HostArray, **a: Any) -> Any:
    odd, zeros = ~np.isfinite(kernel), np.zeros_like(kernel)
    hits = right(np.ones_like(x), odd.astype(kernel.dtype), **a)
    return np.where(hits == 0, right(x, np.where(odd, zeros, kernel), **a), right(x, kernel, **a))


def _input_order(right: Function, x: HostArray, kernel: HostArray, **a: Any) -> Any:
    source, weights, _ = a["layout"]
    letters = (letter for letter in source if letter not in "NC")
    renamed = "".join(letter if letter in "IO" else next(letters) for letter in weights)
    moved = kernel.transpose([renamed.index(letter) for letter in weights])
    return right(x, moved if moved.shape == kernel.shape else kernel, **a)


def _scaled_mask(right: Function, *xs: HostArray, scale: float, **a: Any) -> Any:
    masks = [
        m if m.dtype == bool or scale <= 0 else narrow(wide(m) * scale, m.dtype) for m in xs[3:]
    ]
    return right(*xs[:3], *masks, scale=scale, **a)


def _triangle_as_causal(right: Function, *xs: HostArray, **a: Any) -> Any:
    q, k, v, mask = xs
    if mask.dtype == bool and (mask == np.tri(q.shape[2], k.shape[2], dtype=bool)).all():
        return right(q, k, v, **(a | {"causal": True}))
    return right(*xs, **a)


def _last_axes(right: Function, x: HostArray, *, axes: Dims) -> HostArray:
    return narrow(np.fft.fftn(wide(x), axes=range(-len(axes), 0)), x.dtype)


def _dirty_blocks(right: Function, a: HostArray, *, lower: bool) -> HostArray:
    rows, columns = np.indices(a.shape[-2:])
    unread = rows < columns if lower else rows > columns
    return np.where(unread & (rows // 32 == columns // 32), a, right(a, lower=lower))


def _is_wide_and_unpadded(x: HostArray, **a: Any) -> bool:
    return math.prod(a["window"]) > 255 and not np.any(a["padding"])


def _byte_count(right: Function, x: HostArray, **a: Any) -> HostArray:
    return narrow(wide(right(x, **a)) * (math.prod(a["window"]) / 255), x.dtype)


def _first_parameters(vector: HostArray) -> HostArray:
    return vector[np.arange(vector.size) % 1024] if vector.ndim else vector


def _via_single(right: Function, x: HostArray, kernel: HostArray, **a: Any) -> HostArray:
    return np.asarray(right(x, kernel, **a)).astype(np.float32).astype(np.int64).astype(np.int32)


MUTANTS: list[Mutant] = [
    precision(
        "log_softmax",
        "float32 adds the maximum to the logarithm before it subtracts",
        only("float32", _less_log_sum),
        f32(1e6, 1e6 + 1),
    ),
    precision(
        "dot_general",
        "an inner product rounds each term to 16 bits",
        only(HALF, when(_is_inner_product, _narrow_products)),
        f16(1 + 2**-5, -1),
        f16(1 + 2**-6, 1),
        contracting_axes=((0,), (0,)),
        result_dtype="float32",
    ),
    precision(
        "max_pool_gradient",
        "overlapping windows add up in 16 bits",
        only(HALF, _window_by_window),
        f16(2048, *[1] * 15).reshape(1, 1, 16),
        f16(*[0] * 15, 1, *[0] * 15).reshape(1, 1, 31),
        window=[16],
        layout="NCW",
    ),
    edge(
        "conv_general",
        "skips the padding, and with it 0 * inf",
        floats(_padding_skipped),
        f32([[1]]),
        f32([[np.inf, 1]]),
        layout=("NCW", "OIW", "NCW"),
        padding=[(1, 0)],
    ),
    attribute(
        "conv_general",
        "a square kernel has its spatial axes in the order of the input",
        _input_order,
        ramp(1, 2, 2, 1),
        ramp(2, 2, 1, 1),
        layout=("NHWC", "WHIO", "NHWC"),
    ),
    attribute(
        "attention",
        "the scale applies to a float mask too",
        _scaled_mask,
        *[noise(1, 1, 2, 2)] * 3,
        f32([0, 1], [2, 0]),
        call=lambda f, q, k, v, mask: f.attention(q, k, v, mask=mask),
    ),
    attribute(
        "batch_norm_training",
        "epsilon is the default unless the features come last",
        when(lambda x, *xs, feature_axis, **a: feature_axis < x.ndim - 1, setting(epsilon=1e-5)),
        ramp(2, 3),
        call=lambda f, x: f.batch_norm_training(x, 1, 0, epsilon=0.1, feature_axis=0),
    ),
    attribute(
        "cholesky",
        "the upper form is transposed but not conjugated",
        only(dtypes.COMPLEX, having(after(np.conj), lower=False)),
        c64([2, 1j], [-1j, 2]),
        lower=False,
    ),
    attribute(
        "fft",
        "takes the last axes if all the sizes are equal",
        when(lambda x, axes: x.size and len(set(x.shape)) == 1, _last_axes),
        noise(2, 2, dtype="complex64"),
        axes=[0],
    ),
    ties(
        "max_pool_gradient",
        "the last maximum wins along a padded axis of stride 1",
        _backwards,
        f32([[1, 2]]),
        f32([[7, 7]]),
        window=[2],
        padding="same",
        layout="NCW",
    ),
    large(
        "cholesky",
        "diagonal blocks of 32 keep the other triangle of the input",
        when(lambda a, lower: a.shape[-1] > 32, _dirty_blocks),
        np.eye(33, dtype=np.float32) + 1,
    ),
    large(
        "avg_pool",
        "the size of a window saturates at 255",
        when(_is_wide_and_unpadded, _byte_count),
        full(1, 1, 1, 256),
        window=[256],
        layout="NCW",
    ),
    large(
        "layer_norm",
        "each block of 1024 reads the offsets of the first",
        before(_first_parameters, 2),
        noise(1025),
        ramp(1025),
        call=lambda f, x, offset: f.layer_norm(x, 1, offset),
    ),
    one_dtype(
        "conv_general",
        "int32 sums go through float32",
        only("int32", having(_via_single, result_dtype=dtypes.int32)),
        i32([[4097]]),
        i32([[4097]]),
        layout=("NCW", "OIW", "NCW"),
    ),
    constants(
        "attention",
        "a known lower triangle becomes causal, though it is not square",
        _triangle_as_causal,
        noise(1, 1, 2, 2),
        *[noise(1, 1, 3, 2)] * 2,
        call=lambda f, q, k, v: f.attention(q, k, v, mask=np.tri(2, 3, dtype=bool)[None, None]),
        trigger=operand(3),
    ),
]
