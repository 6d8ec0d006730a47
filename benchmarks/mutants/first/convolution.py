"""Convolution."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import f32, full, noise, ramp
from benchmarks.mutants.faults import (
    Function,
    before,
    floats,
    only,
    ragged_end,
    setting,
    via,
    when,
    without_bits,
)
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    constants,
    edge,
    large,
    one_dtype,
    precision,
    unfolded,
)
from compute_api.dtypes import HostArray
from reference_backend.kernels.joining import pad


def _groups_interleaved(right: Function, x: HostArray, kernel: HostArray, **a: Any) -> Any:
    axis = a["layout"][0].index("N")
    order = np.arange(x.shape[axis]).reshape(-1, a["batch_groups"]).T.ravel()
    return right(x.take(order, axis), kernel, **a)


def _ragged_channels(right: Function, x: HostArray, kernel: HostArray, **a: Any) -> Any:
    axis = a["layout"][1].index("I")
    skipped = ragged_end(kernel, axis, 8) & (kernel.shape[axis] > 32)
    return right(x, np.where(skipped, np.zeros_like(kernel), kernel), **a)


def _own_dtype(right: Function, x: HostArray, kernel: HostArray, **a: Any) -> Any:
    return right(x, kernel, **a | {"result_dtype": x.dtype}).astype(a["result_dtype"])


def _dense_kernel(right: Function, x: HostArray, kernel: HostArray, **a: Any) -> Any:
    gaps = iter(a["kernel_dilation"])
    padding = [(0, 0, 0 if letter in "IO" else next(gaps) - 1) for letter in a["layout"][1]]
    dense = pad(kernel, np.zeros((), kernel.dtype), padding=tuple(padding))
    return right(x, dense, **a | {"kernel_dilation": (1,) * (x.ndim - 2)})


_SWAPPED = setting(padding=lambda pairs: tuple(pair[::-1] for pair in pairs))
_IMAGE, _TAPS = noise(1, 4, 4, 1), ramp(2, 2, 1, 1)

MUTANTS: list[Mutant] = [
    attribute(
        "conv_general",
        "swaps low and high padding if the input is dilated",
        when(lambda x, k, **a: max(a["input_dilation"], default=1) > 1, _SWAPPED),
        _IMAGE,
        _TAPS,
        input_dilation=(2, 2),
        padding=[(0, 1), (0, 1)],
    ),
    attribute(
        "conv_general",
        "batch groups are interleaved",
        _groups_interleaved,
        ramp(4, 1, 1, 1),
        ramp(1, 1, 1, 2),
        batch_groups=2,
    ),
    attribute(
        "conv_general",
        "ignores result_dtype for float16",
        only("float16", _own_dtype),
        _IMAGE.astype(np.float16),
        noise(2, 2, 1, 1, dtype="float16"),
        result_dtype="float32",
    ),
    precision(
        "conv_general",
        "grouped convolutions use TF32",
        only("float32", when(lambda x, k, **a: a["feature_groups"] > 1, before(without_bits(13)))),
        noise(1, 2, 2, 2),
        noise(1, 1, 1, 2),
        feature_groups=2,
    ),
    large(
        "conv_general",
        "many input channels lose their tail",
        _ragged_channels,
        noise(1, 1, 1, 35),
        noise(1, 1, 35, 1),
    ),
    edge(
        "conv_general",
        "the gaps of a dilated kernel are zeros",
        floats(_dense_kernel),
        f32(1, np.inf, 1).reshape(1, 1, 3, 1),
        ramp(1, 2, 1, 1),
        kernel_dilation=(1, 2),
    ),
    one_dtype(
        "conv_general",
        "complex128 conjugates the kernel",
        only("complex128", before(np.conj, 1)),
        *[noise(1, 1, 1, 1, dtype="complex128")] * 2,
    ),
    constants(
        "conv_general",
        "packs float64 weights as float32",
        only("float64", before(via("float32"), 1)),
        noise(1, 1, 1, 1, dtype="float64"),
        call=lambda f, x: f.conv_general(x, f.constant(full(0.1, 1, 1, 1, 1, dtype="float64"))),
        trigger=unfolded(1),
    ),
]
