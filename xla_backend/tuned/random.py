"""Philox."""

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.random import KEY_STEPS, MULTIPLIERS, ROUNDS, block_count
from xla_backend.native.cursor import Cursor
from xla_backend.native.values import INT, LONG, Index, Value
from xla_backend.native.views import View
from xla_backend.tuned.maps import cycles_of, dense
from xla_backend.tuned.plan import Plan, Tuned, cut, round_up
from xla_backend.tuned.results import Result

_LOW = 2**32 - 1
_CHUNK = 1024  # Words are made this many at a time, and then go through the epilogue.


def rng_bit_generator(
    plan: Plan, following: Result, bits: Result, state: View, *, shape: ca.Shape
) -> None:
    state, after, size = dense(plan, state), View.of(following.var), shape.size
    output = bits.output(plan, (size,))
    cycles = size / plan.lanes * (24 + cycles_of(output.formula))
    blocks = cut(size, plan.task_count(cycles), _CHUNK)
    with plan.kernel("philox", after, output.target) as code:
        given, words = code.address(state, 0), code.scratch(_CHUNK, INT)
        key = [given.scalar(i).to(LONG) for i in range(2)]
        counter = [given.at(i).load(lanes=2).bits_as(LONG).lane(0) for i in (2, 4)]
        for (block,) in code.tasks(blocks.number):
            start, stop = blocks.span(block)
            for first in code.loop(start, stop, _CHUNK):
                for place in code.loop(0, min(_CHUNK, round_up(size, 4)), 2 * code.lanes):
                    numbers = code.numbers(range(code.lanes // 2), LONG) + (first + place) // 4
                    words.store(place, _words(key, _plus(counter, numbers)))
                for place, mask in code.vectors(size, first, code.index(stop).min(first + _CHUNK)):
                    Cursor(code, (place,), mask).write(output, words.load(place - first))
            with code.when(code.index(block).equals(0)):
                for i, half in enumerate([None, *_plus(counter, block_count(shape))]):
                    pair = given.load(lanes=2) if half is None else half.spread(1).bits_as(INT)
                    code.memory(after).store(2 * i, pair)


def _plus(counter: list[Value], amount: Index) -> list[Value]:
    low = counter[0] + amount
    return [low, counter[1] + low.compare("ult", "", counter[0]).to(LONG)]


def _words(key: list[Value], counter: list[Value]) -> Value:
    """A word lies in the low half of a long lane, whose high half is ignored until the end."""
    a, b, c, d = (half >> shift for half in counter for shift in (0, 32))
    for done in range(ROUNDS):
        first, second = (a & _LOW) * MULTIPLIERS[0], (c & _LOW) * MULTIPLIERS[1]
        keys = [word + done * step for word, step in zip(key, KEY_STEPS, strict=True)]
        a, b, c, d = _high(second) ^ b ^ keys[0], second, _high(first) ^ d ^ keys[1], first
    return (a & _LOW | b << 32).woven(c & _LOW | d << 32).bits_as(INT)


def _high(product: Value) -> Value:
    return product.binary("lshr", "", 32)


def _accepts(state: ca.Shape, *, shape: ca.Shape) -> bool:
    return shape.dtype == dtypes.uint32


TUNED = {"rng_bit_generator": Tuned(rng_bit_generator, _accepts)}
