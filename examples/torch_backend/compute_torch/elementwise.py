"""Dtypes, and the ops that work on one element at a time."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import compute_api as ca
from compute_api import dtypes

TO_TORCH = {d: getattr(torch, d.name) for d in dtypes.ALL - dtypes.INT4 - dtypes.COMPLEX}
FROM_TORCH = {theirs: ours for ours, theirs in TO_TORCH.items()}
_SIGNED = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_UNSIGNED = {TO_TORCH[dtype] for dtype in dtypes.UNSIGNED}


def bits(x: Tensor) -> Tensor:
    """A view of `x` as signed integers, for which PyTorch has every kernel."""
    return x.view(_SIGNED[x.itemsize])


def signed(x: Tensor) -> Tensor:
    """PyTorch can store `uint32` but not add it. Signed sums and products have the same bits."""
    return bits(x) if x.dtype in _UNSIGNED else x


def wrapping(op: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, y: op(signed(x), signed(y)).view(x.dtype)


def widened(x: Tensor) -> Tensor:
    return x.float() if x.is_floating_point() and x.itemsize < 4 else x


def comparable(x: Tensor) -> Tensor:
    """`x` in a dtype that PyTorch can compare, in the same order."""
    return bits(x) ^ torch.iinfo(bits(x).dtype).min if x.dtype in _UNSIGNED else widened(x)


def sort_key(x: Tensor) -> Tensor:
    """As `comparable`, but -0 is below +0, and every NaN is greatest."""
    if not x.is_floating_point():
        return bits(comparable(x))
    key, top = bits(x), torch.iinfo(bits(x).dtype).max
    return torch.where(key < 0, key ^ top, key).masked_fill(widened(x).isnan(), top)


def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return torch.where(condition, bits(x), bits(y)).view(x.dtype)


def less(x: Tensor, y: Tensor) -> Tensor:
    return comparable(x) < comparable(y)


def maximum(x: Tensor, y: Tensor) -> Tensor:
    return where(sort_key(x) < sort_key(y), y, x)


def minimum(x: Tensor, y: Tensor) -> Tensor:
    return -maximum(-x, -y) if x.is_floating_point() else where(less(x, y), x, y)


def shift_right_logical(x: Tensor, y: Tensor) -> Tensor:
    width = 8 * x.itemsize
    return torch.where((y >= 0) & (y < width), (x >> y) & ~(-1 << (width - y)), 0)


def div(x: Tensor, y: Tensor) -> Tensor:
    if x.is_floating_point():
        return x / y
    a, b = signed(x), signed(y)
    safe = torch.where((b == 0) | (b == -1), 1, b)  # x / 0 raises, and lowest / -1 traps.
    if x.dtype in _UNSIGNED:  # Half of x fits the signed type, and the quotient is then 1 off.
        half = shift_right_logical(a, torch.ones_like(a))
        quotient = torch.where(b < 0, 0, half // safe * 2)
        quotient += ~less((a - quotient * b).view(x.dtype), y)
    else:
        quotient = torch.where(b == -1, -a, a.div(safe, rounding_mode="trunc"))
    return torch.where(b == 0, -1, quotient).view(x.dtype)


def rem(x: Tensor, y: Tensor) -> Tensor:
    if not x.is_floating_point():
        return (signed(x) - signed(div(x, y)) * signed(y)).view(x.dtype)
    # PyTorch gives NaN where x / y overflows, so large multiples of y are taken out first.
    a, b, step = x.double(), y.double(), 2.0**700
    return a.fmod(b * step * step).fmod(b * step).fmod(b).to(x.dtype)


def power(x: Tensor, y: Tensor) -> Tensor:
    if x.dtype not in _UNSIGNED:
        return x**y
    # The top bit of y would read as a sign. It takes an even x to 0, and leaves an odd one alone.
    a, b = signed(x), signed(y)
    return torch.where((b < 0) & (a % 2 == 0), 0, a ** (b & torch.iinfo(b.dtype).max)).view(x.dtype)


def convert(x: Tensor, *, dtype: ca.DType) -> Tensor:
    if x.is_floating_point() and dtype in dtypes.INTEGER:
        x, low, high = x.double().nan_to_num(0), ca.lowest(dtype), ca.highest(dtype)
        inside = x.clamp(min=low).to(TO_TORCH[dtype])
        return where(x >= float(high + 1), torch.tensor(high, dtype=inside.dtype), inside)
    if dtype in dtypes.ANY_FLOAT and dtype.itemsize < 4:
        # PyTorch goes by way of float32, and so would round twice.
        if x.dtype in (torch.int64, torch.uint64):
            x = where(x.double().abs() < 2**53, x, _round_to_odd(x, 11))
        x = _round_to_odd(x.double(), 40)
        if dtype == dtypes.float8_e4m3fn:  # PyTorch saturates.
            x = x.masked_fill(x.abs() > 464, torch.nan)
    return x.to(TO_TORCH[dtype])


def _round_to_odd(x: Tensor, count: int) -> Tensor:
    """Clears `count` low bits, in a way that cannot make or break a tie in a later rounding."""
    low = (1 << count) - 1
    return ((bits(x) | ((bits(x) & low) + low)) & ~low).view(x.dtype)


def bitcast(x: Tensor, *, dtype: ca.DType) -> Tensor:
    if dtype.itemsize == x.itemsize:
        return x.view(TO_TORCH[dtype])
    dims = (*x.shape, x.itemsize // dtype.itemsize) if dtype.itemsize < x.itemsize else x.shape[:-1]
    flat = x.flatten().clone(memory_format=torch.contiguous_format)  # A view may be misaligned.
    return flat.view(TO_TORCH[dtype]).reshape(dims)


mul = wrapping(torch.mul)

_SAME = ("cos", "exp", "expm1", "floor", "log", "log1p", "sin", "sqrt", "tanh")
_WRAPPING = ("add", "sub", "bitwise_and", "bitwise_or", "bitwise_xor")

KERNELS: dict[str, Callable[..., Any]] = {
    **{name: getattr(torch, name) for name in _SAME},
    **{name: wrapping(getattr(torch, name)) for name in _WRAPPING},
    "bitcast": bitcast,
    "convert": convert,
    "div": div,
    "equal": lambda x, y: comparable(x) == comparable(y),
    "erf": lambda x: widened(x).erf().to(x.dtype),  # Its 16-bit kernel loses small values.
    "less": less,
    "maximum": maximum,
    "mul": mul,
    "pow": power,
    "rem": rem,
    "shift_left": wrapping(torch.bitwise_left_shift),
    "shift_right_logical": wrapping(shift_right_logical),
    "where": where,
}
