"""Products, convolutions, transforms and solvers."""

import math
from typing import Any

import numpy as np

from benchmarks.mutants.arrays import (
    bf16,
    c64,
    f32,
    full,
    i8,
    ramp,
)
from benchmarks.mutants.faults import (
    HALF,
    Function,
    after,
    having,
    only,
    setting,
    via,
    when,
)
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    edge,
    large,
    one_dtype,
    precision,
)
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims
from reference_backend.precision import narrow, wide


def _saturating(right: Function, x: HostArray, y: HostArray, **a: Any) -> Any:
    return np.clip(right(x, y, **a | {"result_dtype": dtypes.int64}), -128, 127).astype(x.dtype)


def _batch_wraps(right: Function, x: HostArray, y: HostArray, **a: Any) -> Any:
    result, rank = right(x, y, **a), len(a["batch_axes"][0])
    count = math.prod(result.shape[:rank])
    if count <= 256 or not result.size:
        return result
    return result.reshape(count, -1)[np.arange(count) % 256].reshape(result.shape)


def _undilated(right: Function, *xs: HostArray, **a: Any) -> Any:
    dims = right(*xs, **a).shape
    dense = right(*xs, **a | {"kernel_dilation": (1,) * len(a["kernel_dilation"])})
    return dense[tuple(map(slice, dims))]


def _by_channel(right: Function, x: HostArray, kernel: HostArray, **a: Any) -> Any:
    channels, inputs = a["layout"][0].index("C"), a["layout"][1].index("I")
    count = -(-x.shape[channels] // 8)
    blocks = zip(
        np.array_split(x, count, channels), np.array_split(kernel, count, inputs), strict=True
    )
    return sum(right(*block, **a) for block in blocks)


def _no_halo(right: Function, x: HostArray, kernel: HostArray, **a: Any) -> Any:
    source, _, target = a["layout"]
    result = right(x, kernel, **a)
    for axis, letter in enumerate(source):
        if letter not in "NC" and x.shape[axis] > 256:
            first_tile = (np.arange(x.shape[axis]) < 256).reshape(-1, *[1] * (x.ndim - 1 - axis))
            alone = right(np.where(first_tile, x, np.zeros_like(x)), kernel, **a)
            out = target.index(letter)
            starts = np.arange(result.shape[out]).reshape(-1, *[1] * (x.ndim - 1 - out))
            if set(a["strides"] + a["input_dilation"]) == {1}:
                return np.where(starts < 256, alone, result)
    return result


def _scaled_by_span(right: Function, x: HostArray, *, axes: Dims) -> Any:
    between = [x.shape[axis] for axis in range(min(axes), max(axes)) if axis not in axes]
    return right(x, axes=axes) / math.prod(between)


def _by_recurrence(right: Function, x: HostArray, *, axes: Dims) -> Any:
    # Each twiddle is the last one times a rounded root, so its error grows with its index.
    result, size = right(x, axes=axes), x.shape[axes[-1]]
    root = np.exp(-2j * np.pi / size)
    drift = (complex(np.complex64(root)) / root) ** np.arange(result.shape[axes[-1]])
    return narrow(result * drift.reshape(-1, *[1] * (x.ndim - 1 - axes[-1])), result.dtype)


def _semidefinite(right: Function, a: HostArray, *, lower: bool) -> Any:
    result = right(a, lower=lower)
    bumped = np.array(wide(a))
    bumped[..., -1, -1] += 1
    factor = right(bumped, lower=lower)
    singular = factor[..., -1:, -1:] == 1
    factor[..., -1, -1] = 0
    return np.where(singular & np.isnan(result), narrow(factor, a.dtype), result)


def _masked_by_product(right: Function, a: HostArray, b: HostArray, **form: bool) -> Any:
    unread = np.triu(a, 1) if form["lower"] else np.tril(a, -1)
    spoilt = ~np.isfinite(unread).all((-2, -1), keepdims=True)
    return right(np.where(spoilt, np.full_like(a, np.nan), a), b, **form)


_INNER: dict[str, Any] = {"contracting_axes": ((0,), (0,))}
_LINE: dict[str, Any] = {"layout": ("NCW", "OIW", "NCW")}

MUTANTS: list[Mutant] = [
    attribute(
        "dot_general",
        "float32 is summed in float32 whatever result_dtype says",
        only("float32", after(via("float32"))),
        f32(1, 1e-9),
        f32(1, 1),
        result_dtype="float64",
        **_INNER,
    ),
    one_dtype(
        "dot_general",
        "an int8 result saturates",
        having(_saturating, result_dtype=dtypes.int8),
        i8(100, 100),
        i8(1, 1),
        **_INNER,
    ),
    large(
        "dot_general",
        "the batch index is 8 bits wide",
        _batch_wraps,
        ramp(257, 1),
        ramp(257, 1),
        contracting_axes=((1,), (1,)),
        batch_axes=((0,), (0,)),
    ),
    attribute(
        "conv_general",
        "feature groups ignore kernel_dilation",
        when(lambda *xs, feature_groups, **a: feature_groups > 1, _undilated),
        ramp(1, 2, 4),
        ramp(2, 1, 2),
        feature_groups=2,
        kernel_dilation=[2],
        **_LINE,
    ),
    precision(
        "conv_general",
        "rounds to 16 bits after each eight channels",
        when(lambda *xs, **a: a["result_dtype"] in HALF and a["feature_groups"] == 1, _by_channel),
        bf16([[32]] * 8 + [[0.125]] * 248),
        full(1, 1, 256, 1, dtype="bfloat16"),
        **_LINE,
    ),
    large(
        "conv_general",
        "the first tile of 256 pixels has no halo",
        _no_halo,
        ramp(1, 1, 260),
        ramp(1, 1, 3),
        **_LINE,
    ),
    attribute(
        "ifft",
        "also divides by the sizes that lie between its axes",
        only(dtypes.COMPLEX, _scaled_by_span),
        ramp(2, 2, 2, dtype="complex64"),
        axes=(0, 2),
    ),
    precision(
        "rfft",
        "float32 twiddles come from a recurrence",
        only("float32", _by_recurrence),
        np.eye(1, 4001, 1, dtype=np.float32),
    ),
    edge(
        "cholesky",
        "a last pivot of 0 is accepted",
        only(dtypes.INEXACT, _semidefinite),
        f32([1, 0], [0, 0]),
    ),
    attribute(
        "triangular_solve",
        "transpose conjugates too",
        when(lambda *xs, transpose, **a: transpose, setting(adjoint=True)),
        c64([1j]),
        c64([1]),
        transpose=True,
    ),
    edge(
        "triangular_solve",
        "masks the other triangle by a product",
        only(dtypes.INEXACT, _masked_by_product),
        f32([1, np.nan], [1, 1]),
        ramp(2, 1),
    ),
]
