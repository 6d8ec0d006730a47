"""Calls, loops and branches."""

from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import f16, f32, f64, full
from benchmarks.mutants.faults import Function, before, flushed, only
from benchmarks.mutants.mutant import (
    Broken,
    Mutant,
    constants,
    edge,
    folded,
    large,
    one_dtype,
    operand,
)
from compute_api.dtypes import HostArray


def _at_most(trips: int) -> Broken:
    def loop(right: Function, *state: HostArray, condition: Function, body: Function) -> Any:
        left = iter(range(trips, -1, -1))
        return right(*state, condition=lambda *s: (condition(*s)[0] and next(left),), body=body)

    return loop


def _body_first(right: Function, *state: HostArray, condition: Function, body: Function) -> Any:
    return right(*state, condition=condition, body=body) if condition(*state)[0] else body(*state)


def _in_place(right: Function, *state: HostArray, condition: Function, body: Function) -> Any:
    def step(*old: HostArray) -> list[HostArray]:
        slots = list(old)
        for i, new in enumerate(body(*old)):
            sources = [j for j, x in enumerate(old) if x is new and j < i and new is not old[i]]
            slots[i] = slots[sources[0]] if sources and new.ndim else new
        return slots

    return right(*state, condition=condition, body=step)


def _count_to(limit: int) -> Function:
    return lambda f, n: f.while_loop(lambda f, i: i < limit, lambda f, i: i + 1, n)


def _swap(f: ca.Function, *state: ca.Value) -> Any:
    return f.while_loop(lambda f, i, x, y: i < 1, lambda f, i, x, y: (i + 1, y, x), *state)


_ZERO = full(0, dtype="int32")

MUTANTS: list[Mutant] = [
    large("while_loop", "gives up after 1000 trips", _at_most(1000), _ZERO, call=_count_to(1001)),
    folded(
        "while_loop",
        "peels a first trip that may not happen",
        _body_first,
        _ZERO,
        call=_count_to(0),
    ),
    edge(
        "while_loop",
        "overwrites an array that moves to a later slot",
        _in_place,
        _ZERO,
        f32(1),
        f32(2),
        call=_swap,
    ),
    one_dtype(
        "cond",
        "a float16 operand is flushed",
        only("float16", before(flushed, 1), 1),
        full(True, dtype="bool"),
        f16(1e-7),
        call=lambda f, p, x: f.cond(p, lambda f, y: y, lambda f, y: y, x),
    ),
    large(
        "switch",
        "the jump table has eight entries",
        before(lambda index: index % 8, 0),
        _ZERO + 8,
        call=lambda f, i: f.switch(i, [lambda f, n=n: f.constant(n) for n in range(9)]),
    ),
    constants(
        "call",
        "inlines a float64 argument with 15 digits",
        only("float64", before(np.vectorize(lambda x: float(f"{x:.15g}")), 0)),
        f64(1 / 3),
        call=lambda f, x: f.call(lambda f, y: y, x),
        trigger=operand(0),
    ),
]
