"""Attention for a single query, as in decoding. It never reads a hidden key or value."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from xla_backend.native.cursor import Cursor
from xla_backend.native.functions import exp_up_to_one
from xla_backend.native.kernel import Kernel
from xla_backend.native.memory import Memory
from xla_backend.native.values import BOOL, FLOAT, Index, Value
from xla_backend.native.views import View
from xla_backend.tuned.monoids import SUM

LOWEST = float(np.finfo(np.float32).min)
"""A peak starts here. From -inf, a hidden score less the peak would be NaN."""


class Operands(NamedTuple):
    """Each is (batch, heads, sequence, depth), and dense along its depth."""

    q: View
    k: View
    v: View
    mask: View | None
    diagonal: int | None
    """If it is causal, query `i` sees the keys up to `i + diagonal`."""
    scale: float
    result: View

    def bias(self, at: Cursor) -> Value:
        """What the mask adds to a score."""
        assert self.mask
        value = at.read(self.mask)
        if value.element != BOOL:
            return value
        return value.select(at.code.vector(0, FLOAT), -math.inf)


def attend_alone(code: Kernel, operands: Operands, batch: Index, head: Index, query: Index) -> None:
    q, k, v, mask, diagonal, scale, result = operands
    key_head = head // (q.dims[1] // k.dims[1])
    seen = k.dims[2] if diagonal is None else query + (diagonal + 1)
    scores, peak = code.scratch(k.dims[2] + code.lanes), code.variable(code.constant(LOWEST, FLOAT))

    def along_depth(x: View, *position: Index) -> Iterator[tuple[Memory, Value | None]]:
        for start, lanes in code.unrolled_vectors(x.dims[3]):
            yield code.address(x, batch, *position, start), lanes

    def vectors(x: View, *position: Index) -> list[Value]:
        return [memory.load(0, lanes) for memory, lanes in along_depth(x, *position)]

    def visible_keys() -> Iterator[tuple[Index, Value]]:
        for key in code.loop(0, seen):
            at = Cursor(code, (batch, head, query, key), single=True)
            bias = operands.bias(at).lane(0) if mask else code.constant(0, FLOAT)
            with code.when(bias.differs(-math.inf)):
                yield key, bias

    for start in code.loop(0, seen, code.lanes):
        scores.store(start, code.vector(-math.inf, FLOAT))
    parts = vectors(q, head, query)
    for key, bias in visible_keys():
        products = code.vector(0, FLOAT)
        for part, factor in zip(parts, vectors(k, key_head, key), strict=True):
            products = part.fma(factor, products)
        for memory, _ in along_depth(v, key_head, key):
            memory.prefetch()
        score = SUM.across(products).lane(0) * scale + bias
        scores.store(key, score)
        peak.set(peak.get().max(score))

    total, greatest = code.variable(code.vector(0, FLOAT)), peak.get()
    for start in code.loop(0, seen, code.lanes):
        weights = exp_up_to_one(scores.load(start) - greatest)
        scores.store(start, weights)
        total.set(total.get() + weights)

    sums = [code.variable(code.vector(0, FLOAT)) for _ in range(0, v.dims[3], code.lanes)]
    for key, _ in visible_keys():
        for running, value in zip(sums, vectors(v, key_head, key), strict=True):
            running.set(value.fma(scores.scalar(key), running.get()))
    divisor = SUM.across(total.get()).max(0.5)  # It is 0, or else at least 1.
    for running, (memory, lanes) in zip(sums, along_depth(result, head, query), strict=True):
        memory.store(0, running.get() / divisor, lanes)
