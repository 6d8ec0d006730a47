"""Repeating an array."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import f32, full, ramp
from benchmarks.mutants.faults import Function, after, before, floats, tail, when
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    folded,
    large,
)
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def _trailing(right: Function, x: HostArray, *, dims: Dims, axes: Dims) -> Any:
    fits = x.ndim > 1 and x.shape == dims[-x.ndim :]
    return np.broadcast_to(x, dims) if fits else right(x, dims=dims, axes=axes)


MUTANTS: list[Mutant] = [
    attribute(
        "broadcast_in_dim",
        "a matrix goes last if it fits there",
        _trailing,
        ramp(2, 2),
        dims=(2, 2, 2),
        axes=(0, 2),
    ),
    folded(
        "broadcast_in_dim",
        "equal elements fold to the first",
        floats(
            when(
                lambda x, **a: (x == x.flat[0]).all(), before(lambda x: np.full_like(x, x.flat[0]))
            )
        ),
        f32(0, -0.0),
        dims=(2, 2),
        axes=(1,),
    ),
    large(
        "broadcast_in_dim",
        "a large fill leaves its tail zero",
        when(lambda x, **a: x.size == 1, tail(16, after(np.zeros_like))),
        full(1),
        dims=(4099,),
        axes=(),
    ),
]
