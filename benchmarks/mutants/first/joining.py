"""Concatenation and padding."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import bools, c64, f32, full, ramp
from benchmarks.mutants.faults import Function, before, floats, only, plus_zero, when
from benchmarks.mutants.mutant import (
    Mutant,
    attribute,
    constants,
    large,
    one_dtype,
    operand,
)
from compute_api.dtypes import HostArray
from compute_api.shapes import Dims


def _in_groups(right: Function, *parts: HostArray, axis: int) -> Any:
    return right(*parts[16:], *parts[:16], axis=axis)


def _interior_trails(
    right: Function, x: HostArray, fill: HostArray, *, padding: tuple[Dims, ...]
) -> Any:
    shifted = [
        (low + high, 0, gap) if gap and not low else (low, high, gap) for low, high, gap in padding
    ]
    return right(x, fill, padding=tuple(shifted))


MUTANTS: list[Mutant] = [
    large("concatenate", "operands past the sixteenth come first", _in_groups, *ramp(17, 1)),
    attribute(
        "concatenate",
        "booleans of one shape join on the first axis",
        only(
            "bool",
            when(
                lambda *xs, axis: len({x.shape for x in xs}) == 1,
                lambda right, *xs, axis: right(*xs, axis=0).reshape(right(*xs, axis=axis).shape),
            ),
        ),
        bools([1], [1]),
        bools([0], [0]),
        axis=1,
    ),
    attribute(
        "pad",
        "with interior padding, a lone high goes low",
        _interior_trails,
        f32(1, 2),
        full(0),
        padding=[(0, 1, 1)],
    ),
    constants(
        "pad",
        "a fill that equals 0 becomes a memset",
        floats(before(plus_zero, 1)),
        f32(1),
        full(-0.0),
        padding=[(1, 0)],
        trigger=operand(1),
    ),
    one_dtype(
        "pad",
        "a complex64 fill loses its imaginary part",
        only("complex64", before(np.real, 1)),
        c64(1),
        full(1j, dtype="complex64"),
        padding=[(1, 0)],
    ),
]
