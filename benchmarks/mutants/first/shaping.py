"""Rearranging axes."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import ramp
from benchmarks.mutants.faults import (
    Function,
    before,
    big,
    high_rank,
    only,
    ragged_end,
    setting,
    when,
)
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    folded,
    large,
    one_dtype,
)
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def _inverse(right: Function, x: HostArray, *, axes: Dims) -> Any:
    result, other = right(x, axes=axes), right(x, axes=tuple(np.argsort(axes)))
    return other if other.shape == result.shape else result


def _corner_untouched(right: Function, x: HostArray, *, axes: Dims) -> Any:
    result = right(x, axes=axes)
    corner = ragged_end(result, 0, 16) & ragged_end(result, 1, 16)
    return np.where(corner, np.zeros_like(result), result)


MUTANTS: list[Mutant] = [
    folded(
        "reshape",
        "folds a matrix to a matrix in column-major order",
        when(
            lambda x, dims: x.ndim == len(dims) == 2,
            lambda right, x, dims: x.reshape(dims, order="F"),
        ),
        ramp(2, 3),
        dims=(3, 2),
    ),
    one_dtype(
        "reshape",
        "int4 rows of odd length lose their last half byte",
        only(
            "int4",
            when(
                lambda x, dims: x.ndim > 1 and x.shape[-1] > 1,
                before(lambda x: np.where(ragged_end(x, x.ndim - 1, 2), np.zeros_like(x), x)),
            ),
        ),
        ramp(2, 3, dtype="int4"),
        dims=(6,),
    ),
    attribute(
        "transpose",
        "applies the inverse permutation if that fits",
        _inverse,
        ramp(2, 2, 2),
        axes=(1, 2, 0),
    ),
    large(
        "transpose",
        "the corner past the last whole tiles is not written",
        big(when(lambda x, axes: x.ndim == 2, _corner_untouched)),
        ramp(65, 67),
    ),
    large(
        "reverse",
        "cannot reach past the fifth axis",
        high_rank(6, setting(axes=lambda axes: tuple(axis for axis in axes if axis < 5))),
        ramp(1, 1, 1, 1, 1, 2),
    ),
    attribute(
        "reverse",
        "reverses all that lies between its axes",
        setting(axes=lambda axes: axes and tuple(range(min(axes), max(axes) + 1))),
        ramp(2, 2, 2),
        axes=(0, 2),
    ),
]
