"""Ops that make a tensor from numbers."""

from typing import Any

import numpy as np

import compute_api as ca
from compute_bridges.torch.lowerings.table import Call, Number, lowers


@lowers(
    "empty empty_like empty_permuted empty_strided new_empty new_empty_strided new_zeros zero "
    "zeros zeros_like _efficientzerotensor prims::empty prims::empty_permuted prims::empty_strided"
)
def _zeros(call: Call, *arguments: Any) -> ca.Value:
    return call.f.full(0, shape=call.out)


@lowers("new_ones ones ones_like")
def _ones(call: Call, *arguments: Any) -> ca.Value:
    return call.f.full(call.cast(1), shape=call.out)


@lowers(
    "fill full full_like new_full scalar_tensor prims::fill prims::full prims::full_like "
    "prims::scalar_tensor"
)
def _full(call: Call, *arguments: Any) -> ca.Value:
    return call.f.full(call.cast(arguments[-1]), shape=call.out)


@lowers("prims::iota")
def _iota(call: Call, length: int, *, start: Number, step: Number) -> ca.Value:
    steps = call.f.iota(shape=call.out)
    return steps if (start, step) == (0, 1) else steps * call.cast(step) + call.cast(start)


@lowers("bartlett_window blackman_window hamming_window kaiser_window")
def _window(call: Call, size: int, periodic: bool = True, *factors: float) -> ca.Value:
    """A periodic window is the symmetric one that is longer by a point, without its last."""
    kind, length = call.op._schema.name.removeprefix("aten::"), size + periodic
    if kind == "hamming_window":
        alpha, beta = (*factors, *(0.54, 0.46)[len(factors) :])
        points = alpha - beta * (1 - 2 * np.hanning(length))
    elif kind == "kaiser_window":
        points = np.kaiser(length, *(factors or [12.0]))
    else:
        points = np.bartlett(length) if kind == "bartlett_window" else np.blackman(length)
    return call.f.constant(points[:size] if size > 1 else [1.0], call.out.dtype)


@lowers("fft_fftfreq fft_rfftfreq")
def _frequencies(call: Call, size: int, spacing: float) -> ca.Value:
    frequencies = np.fft.rfftfreq if "rfft" in call.op.name() else np.fft.fftfreq
    return call.f.constant(frequencies(size, spacing), call.out.dtype)
