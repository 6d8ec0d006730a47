"""Discrete Fourier transforms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from compute_api import dtypes
from compute_api.checks import as_int, canonical_axes
from compute_api.dtypes import COMPLEX, FLOAT, DType, HostArray
from compute_api.errors import ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body
from compute_api.shapes import Dims, Shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function

# The default bodies split a transform into dots with matrices of at most this size.
_MAX_RADIX = 16


class FourierOps(OpFamily):
    """Fourier transforms of any length, as NumPy's `fftn`, `ifftn`, `rfftn` and `irfftn`.

    The transformed `axes` must not be empty; the others are a batch, which may be.
    """

    @composite(COMPLEX)
    def fft(self, x: Operand, *, axes: int | Sequence[int] = -1) -> Value:
        """Element `k` is the sum of `x[j] * exp(-2 pi i j k / n)`, along each of `axes`.

        >>> ca.evaluate(f.fft([1 + 1j, 2 + 3j]))
        array([ 3.+4.j, -1.-2.j], dtype=complex64)
        """
        x = self._typed("x", x, COMPLEX)
        return self._emit("fft", x.shape, x, axes=_transformed_axes(x, axes))

    @composite(COMPLEX)
    def ifft(self, x: Operand, *, axes: int | Sequence[int] = -1) -> Value:
        """The inverse of `fft`: the exponent has the other sign, and the sum is divided by `n`.

        >>> ca.evaluate(f.ifft([3 + 4j, -1 - 2j]))
        array([1.+1.j, 2.+3.j], dtype=complex64)
        """
        x = self._typed("x", x, COMPLEX)
        return self._emit("ifft", x.shape, x, axes=_transformed_axes(x, axes))

    @composite(FLOAT)
    def rfft(self, x: Operand, *, axes: int | Sequence[int] = -1) -> Value:
        """The `fft` of real numbers, cut to `n // 2 + 1` elements on the last of `axes`.

        The rest are their conjugates. `float64` gives `complex128`, and other floats `complex64`.

        >>> ca.evaluate(f.rfft([1.0, 2.0, 3.0]))[1].round(3)
        np.complex64(-1.5+0.866j)
        """
        x = self._typed("x", x, FLOAT)
        axes = _transformed_axes(x, axes)
        dims = _resized(x.dims, axes[-1], x.dims[axes[-1]] // 2 + 1)
        return self._emit("rfft", Shape(spectrum_dtype(x.dtype), dims), x, axes=axes)

    @composite(COMPLEX)
    def irfft(
        self, x: Operand, *, axes: int | Sequence[int] = -1, size: int | None = None
    ) -> Value:
        """The inverse of `rfft`, with `size` elements on the last of `axes`.

        If `x` has `m` there, the default is `2 * (m - 1)`. `x` is cut or padded with zeros to
        `size // 2 + 1` before a backend sees it. That axis is transformed last, and ignores the
        imaginary part of its first element, and of its last if `size` is even.

        >>> ca.evaluate(f.irfft([10, -2 + 2j, -2]))
        array([1., 2., 3., 4.], dtype=float32)
        """
        x = self._typed("x", x, COMPLEX)
        axes = _transformed_axes(x, axes)
        last, given = axes[-1], x.dims[axes[-1]]
        if size is None and given == 1:
            raise ShapeError(f"axis {last} has size 1, which leaves no output; expected size=")
        size = 2 * (given - 1) if size is None else as_int("size", size, least=1)
        if differ(missing := size // 2 + 1 - given, 0):
            x = self._function.pad(x, 0, padding=[(0, 0)] * last + [(0, missing)])
        shape = Shape(dtypes.real_part(x.dtype), _resized(x.dims, last, size))
        return self._emit("irfft", shape, x, axes=axes, size=size)


def spectrum_dtype(dtype: DType) -> DType:
    """The dtype of the `rfft` of floats of `dtype`."""
    return dtypes.complex128 if dtype == dtypes.float64 else dtypes.complex64


def real_bins(size: int) -> HostArray:
    """Marks the elements that are real in any `rfft` of `size` numbers."""
    return np.asarray(2 * np.arange(size // 2 + 1) % size == 0)


def _transformed_axes(x: Value, axes: int | Sequence[int]) -> Dims:
    if not (checked := canonical_axes(axes, x.rank)):
        raise ShapeError("axes is empty; expected at least one axis to transform")
    for axis in checked:
        if x.dims[axis] == 0:
            raise ShapeError(f"axis {axis} is empty; expected at least one element to transform")
    return checked


def _resized(dims: Dims, axis: int, size: int) -> Dims:
    return (*dims[:axis], size, *dims[axis + 1 :])


@default_body("fft")
def _fft(f: Function, x: Value, *, axes: Dims, sign: int = -1) -> Value:
    for axis in axes:
        order = [*range(axis), *range(axis + 1, x.rank), axis]
        rows = f.transpose(x, axes=order)
        done = _transform_rows(f, f.reshape(rows, dims=(-1, x.dims[axis])), sign)
        x = f.transpose(f.reshape(done, dims=rows.dims), axes=np.argsort(order).tolist())
    return x


@default_body("ifft")
def _ifft(f: Function, x: Value, *, axes: Dims) -> Value:
    return _fft(f, x, axes=axes, sign=1) * (1 / math.prod(x.dims[axis] for axis in axes))


@default_body("rfft")
def _rfft(f: Function, x: Value, *, axes: Dims) -> Value:
    whole = f.fft(f.convert(x, dtype=spectrum_dtype(x.dtype)), axes=axes)
    stops = _resized(x.dims, axes[-1], x.dims[axes[-1]] // 2 + 1)
    return f.slice(whole, starts=[0] * x.rank, stops=stops)


@default_body("irfft")
def _irfft(f: Function, x: Value, *, axes: Dims, size: int) -> Value:
    *others, last = axes
    x, real = f.ifft(x, axes=others) if others else x, dtypes.real_part(x.dtype)
    is_real = real_bins(size).reshape(_resized((1,) * x.rank, last, -1))
    # Every other element stands for its conjugate too, which adds the same real part again.
    half = f.where(is_real, f.convert(f.convert(x, dtype=real), dtype=x.dtype), x + x)
    whole = f.pad(half, 0, padding=[(0, 0)] * last + [(0, size - x.dims[last])])
    return f.convert(f.ifft(whole, axes=last), dtype=real)


def _transform_rows(f: Function, x: Value, sign: int) -> Value:
    """The unscaled transform of each row of a matrix, by Cooley and Tukey's splitting."""
    rows, size = x.dims
    radix = max(n for n in range(1, _MAX_RADIX + 1) if size % n == 0)
    if radix == 1:
        return x if size == 1 else _by_convolution(f, x, sign)
    rest, steps = size // radix, np.arange(radix)
    matrix = _roots(sign * np.outer(steps, steps), radix).astype(x.dtype)
    x = f.einsum("rab,ac->rcb", f.reshape(x, dims=(rows, radix, rest)), matrix)
    if rest > 1:
        x = x * _roots(sign * np.outer(steps, np.arange(rest)), size).astype(x.dtype)
        x = _transform_rows(f, f.reshape(x, dims=(rows * radix, rest)), sign)
    return f.reshape(f.swap_axes(f.reshape(x, dims=(rows, radix, rest))), dims=(rows, size))


def _by_convolution(f: Function, x: Value, sign: int) -> Value:
    """Bluestein's way for a length that does not split: a convolution with a chirp."""
    size = x.dims[1]
    padded = 1 << (2 * size - 1).bit_length()
    chirp = _roots(sign * np.arange(size) ** 2, 2 * size)
    taps = np.concatenate([chirp, np.zeros(padded - 2 * size + 1), chirp[:0:-1]]).conj()
    response, factors = (np.fft.fft(taps) / padded).astype(x.dtype), chirp.astype(x.dtype)
    x = f.pad(x * factors, 0, padding=[(0, 0), (0, padded - size)])
    return _transform_rows(f, _transform_rows(f, x, -1) * response, 1)[:, :size] * factors


def _roots(powers: HostArray, order: int) -> HostArray:
    """Powers of the first root of unity of `order`. Small angles keep them accurate."""
    turns = ((powers + order // 2) % order - order // 2) / order
    return np.asarray(np.exp(2j * np.pi * turns))
