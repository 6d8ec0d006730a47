"""Fourier transforms."""

import math
from typing import Any

import numpy as np

from benchmarks.mutants.arrays import (
    full,
    noise,
)
from benchmarks.mutants.faults import (
    LARGE,
    Function,
    after,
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
    large,
    one_dtype,
    precision,
)
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def _single_twiddles(right: Function, x: HostArray, *, axes: Dims) -> Any:
    size = x.shape[axes[-1]]
    awkward = size > 16 and all(size % factor for factor in (2, 3, 5, 7))
    return via("complex64")(right(x, axes=axes)) if awkward else right(x, axes=axes)


def _single_scale(right: Function, x: HostArray, *, axes: Dims) -> Any:
    size = math.prod(x.shape[axis] for axis in axes)
    return right(x, axes=axes) * (size * float(np.float32(1 / size)))


def _odd_as_even(right: Function, x: HostArray, *, axes: Dims, size: int) -> Any:
    last = ragged_end(x, axes[-1], max(x.shape[axes[-1]] - 1, 1))
    return right(np.where(last & (len(axes) == 1), x.real, x), axes=axes, size=size)


MUTANTS: list[Mutant] = [
    precision(
        "fft",
        "lengths with no small factor use single precision",
        only("complex128", _single_twiddles),
        noise(17, dtype="complex128"),
    ),
    attribute(
        "fft",
        "transforms at most two axes",
        setting(axes=lambda axes: axes[-2:]),
        noise(2, 2, 2, dtype="complex64"),
        axes=(0, 1, 2),
    ),
    large(
        "fft",
        "long transforms lose 12 bits",
        when(
            lambda x, axes: x.size and any(x.shape[i] >= LARGE for i in axes),
            after(without_bits(12)),
        ),
        full(1.1, LARGE, dtype="complex64"),
    ),
    precision(
        "ifft",
        "1 / n is a float32",
        only("complex128", _single_scale),
        noise(3, dtype="complex128"),
    ),
    one_dtype(
        "rfft",
        "the spectrum of float16 is rounded to it",
        only("float16", after(lambda z: via("float16")(z.real) + 1j * via("float16")(z.imag))),
        noise(5, dtype="float16"),
    ),
    attribute(
        "irfft",
        "an odd size also drops the last imaginary part",
        _odd_as_even,
        noise(3, dtype="complex64"),
        size=5,
    ),
]
