"""Random numbers from an explicit state."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import ml_dtypes
import numpy as np

from compute_api import dtypes, host
from compute_api.checks import as_float, as_int
from compute_api.dtypes import FLOAT, INTEGER, REAL, DType, HostArray, uint32, uint64
from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import differ, surely
from compute_api.ops.family import OpFamily
from compute_api.registry import composite, default_body, sugar
from compute_api.shapes import Shape, as_shape
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function

STATE = Shape(uint32, (6,))

# The constants of Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
ROUNDS = 10
MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
KEY_STEPS = (0x9E3779B9, 0xBB67AE85)

_MAX_DRAW = 2**31 - 1  # So that the words and blocks of one draw can be numbered in 32 bits.


def rng_state(seed: int) -> HostArray:
    """A state for the random ops: `seed`, from 0 to `2**64 - 1`, as the key, and a counter of 0.

    >>> rng_state(5)
    array([5, 0, 0, 0, 0, 0], dtype=uint32)
    """
    high, low = divmod(_whole_number("seed", seed, 0, 2**64 - 1), 2**32)
    return np.array([low, high, 0, 0, 0, 0], uint32)


class RandomOps(OpFamily):
    """Random numbers by Philox 4x32-10, the same on every backend and device.

    A state is `uint32[6]`: two key words, then a 128-bit counter, low word first. `ca.rng_state`
    makes one. A draw returns the next state with its values; a state that is used twice gives the
    same values twice. One draw has fewer than `2**31` elements.
    """

    @composite(
        INTEGER,
        sample=lambda f, x: f.rng_bit_generator(rng_state(0), shape=x.shape),
        typed_by_result=True,
    )
    def rng_bit_generator(self, state: Operand, *, shape: Shape) -> tuple[Value, Value]:
        """The next state, and integers of `shape` whose every bit is random.

        Each block of four words adds one to the counter, with carry. The words fill the result in
        row-major order: two for a 64-bit element, low first, and the low bits of one for any
        other. What is left of the last block is dropped.

        >>> state, bits = f.rng_bit_generator(ca.rng_state(0), shape=ca.Shape("uint32", (2,)))
        >>> print(ca.evaluate(state), *map(hex, ca.evaluate(bits)))
        [0 0 1 0 0 0] 0x6627e8d5 0xe169c58d
        """
        return self._draw("rng_bit_generator", state, as_shape(shape))

    @sugar(frozenset({uint32}), sample=lambda f, x: f.rng_split(rng_state(0)))
    def rng_split(self, state: Operand, *, count: int = 2) -> tuple[Value, ...]:
        """`count` independent states, to use in place of `state`.

        They are the rows of `uint32[count, 6]` bits drawn from `state`.

        >>> first, second = f.rng_split(ca.rng_state(0))
        >>> hex(ca.evaluate(first)[0])
        '0x6627e8d5'
        """
        count = as_int("count", count, least=1)
        _, states = self.rng_bit_generator(state, shape=STATE.with_dims((count, *STATE.dims)))
        return tuple(states[row] for row in range(count))

    @composite(
        REAL, sample=lambda f, x: f.rng_uniform(rng_state(0), shape=x.shape), typed_by_result=True
    )
    def rng_uniform(
        self, state: Operand, *, shape: Shape, low: float = 0, high: float = 1
    ) -> tuple[Value, Value]:
        """The next state, and values of `shape` spread evenly from `low` up to, but never, `high`.

        The bounds are numbers that fit the dtype; for integers, `high` may be one past its end.
        Nothing is rounded, so every backend gives the same bits. The candidates are the `count`
        multiples of `step` in the range, from `first * step` on. For integers `step` is 1. For
        floats it is the dtype's spacing just below the bound of greater magnitude, and for all but
        `float16` at least the smallest normal number. A fraction `u` in [0, 1) picks candidate
        `floor(u * count)`. Its bits are one random word, or two for `float64`; an integer takes
        twice as many as a float of its width, low word first.

        >>> shape = ca.Shape("int32", (8,))
        >>> state, dice = f.rng_uniform(ca.rng_state(0), shape=shape, low=1, high=7)
        >>> ca.evaluate(dice)[:2]
        array([6, 4], dtype=int32)
        """
        shape = as_shape(shape)
        candidates = _integer_candidates if shape.dtype in INTEGER else _float_candidates
        first, stop, step = candidates(shape.dtype, low, high) if shape.dtype in REAL else (0, 1, 1)
        if first >= stop:
            raise ArgumentError(
                f"no {shape.dtype} can be drawn from {low} up to {high}; expected a higher high"
            )
        return self._draw("rng_uniform", state, shape, first=first, count=stop - first, step=step)

    @composite(
        FLOAT, sample=lambda f, x: f.rng_normal(rng_state(0), shape=x.shape), typed_by_result=True
    )
    def rng_normal(self, state: Operand, *, shape: Shape) -> tuple[Value, Value]:
        """The next state, and finite values of `shape` with mean 0 and variance 1.

        By Box and Muller's method, each two elements are `sqrt(-2 * log(u))` times the cosine and
        the sine of `2 * pi * (v - 0.5)`. `u`, then `v`, is the top 24 bits of a random `uint32`
        (53 of a `uint64`, for `float64`) with the last one set, as a fraction.

        >>> state, noise = f.rng_normal(ca.rng_state(0), shape=ca.Shape("float32", (2,)))
        >>> ca.evaluate(noise)
        array([-0.9911,  0.9247], dtype=float32)
        """
        return self._draw("rng_normal", state, as_shape(shape))

    def _draw(
        self, op: str, state: Operand, shape: Shape, **attributes: Any
    ) -> tuple[Value, Value]:
        state = self._typed("state", self.as_value(state, uint32), frozenset({uint32}))
        if differ(state.dims, STATE.dims):
            raise ShapeError(f"state is {state.shape}; expected {STATE}, as ca.rng_state gives")
        if surely(shape.size > _MAX_DRAW):
            raise ShapeError(f"shape has {shape.size} elements; expected fewer than 2**31")
        state, values = self._emit_many(op, (STATE, shape), state, shape=shape, **attributes)
        return state, values


def word_dtype(dtype: DType) -> DType:
    """The unsigned dtype of the random bits that one element of `dtype` takes."""
    return uint64 if dtype.itemsize == 8 else uint32


def block_count(shape: Shape) -> int:
    """How many Philox blocks the bits of `shape` take."""
    return -(-shape.size * word_dtype(shape.dtype).itemsize // 16)


def _whole_number(name: str, number: object, least: int, most: int) -> int:
    if isinstance(number, bool) or not isinstance(number, numbers.Integral):
        raise ArgumentError(f"{name} must be an integer, got {number!r}")
    if not least <= int(number) <= most:
        raise ArgumentError(f"{name} must be from {least} to {most}, got {number}")
    return int(number)


def _integer_candidates(dtype: DType, low: float, high: float) -> tuple[int, int, float]:
    least, most = int(dtypes.lowest(dtype)), int(dtypes.highest(dtype))
    return _whole_number("low", low, least, most), _whole_number("high", high, least, most + 1), 1


def _float_candidates(dtype: DType, low: float, high: float) -> tuple[int, int, float]:
    low, high = as_float("low", low), as_float("high", high)
    ends = host.as_array([low, high], dtype)
    # The values must lie within the bounds whether or not those are first rounded to the dtype.
    low, high = max(low, float(ends[0])), min(high, float(ends[1]))
    reach = np.abs(ends).max()
    spacing = float(reach) - float(np.nextafter(reach, np.zeros_like(reach)))
    # A backend may flush subnormals, and would then give other values.
    step = max(spacing, float(ml_dtypes.finfo(dtypes.accumulator(dtype)).smallest_normal))
    from fractions import Fraction  # Slow to import.

    first, stop = (math.ceil(Fraction(end) / Fraction(step)) for end in (low, high))
    return first, stop, step


def _high_product(x: Value, factor: int) -> Value:
    """The top half of the double-width product of unsigned `x` and `factor`."""
    half = dtypes.bit_width(x.dtype) // 2
    mask = (1 << half) - 1
    x_high, x_low, (high, low) = x >> half, x & mask, divmod(factor, 1 << half)
    middle = x_high * low + (x_low * low >> half)
    return x_high * high + (middle >> half) + (x_low * high + (middle & mask) >> half)


def _counter_plus(f: Function, state: Value, amount: Value) -> list[Value]:
    """The four words of the counter of `state`, after adding `amount`."""
    words = []
    for position in range(2, 6):
        words.append(state[position] + amount)
        amount = f.convert(words[-1] < amount, dtype=uint32)
    return words


def _interleave(f: Function, vectors: Sequence[Value], shape: Shape) -> Value:
    """An element from each of `vectors` in turn, as far as `shape` has room."""
    rows = f.concatenate(*[vector[:, None] for vector in vectors], axis=1)
    flat = f.reshape(rows, dims=[rows.shape.size])[: shape.size]
    return f.reshape(f.convert(flat, dtype=shape.dtype), dims=shape.dims)


def _philox_round(f: Function, done: Value, key: Value, *words: Value) -> tuple[Value, ...]:
    return (
        done + 1,
        key + KEY_STEPS,
        _high_product(words[2], MULTIPLIERS[1]) ^ words[1] ^ key[0],
        words[2] * MULTIPLIERS[1],
        _high_product(words[0], MULTIPLIERS[0]) ^ words[3] ^ key[1],
        words[0] * MULTIPLIERS[0],
    )


@default_body("rng_bit_generator")
def _rng_bit_generator(f: Function, state: Value, *, shape: Shape) -> tuple[Value, Value]:
    blocks = block_count(shape)
    counters = _counter_plus(f, state, f.iota(shape=Shape(uint32, (blocks,))))
    words = f.while_loop(lambda f, done, *_: done < ROUNDS, _philox_round, 0, state[:2], *counters)[
        2:
    ]
    if shape.dtype.itemsize == 8:
        a, b, c, d = (f.convert(word, dtype=uint64) for word in words)
        words = a | b << 32, c | d << 32
    following = _counter_plus(f, state, f.constant([blocks], uint32))
    return f.concatenate(state[:2], *following), _interleave(f, words, shape)


@default_body("rng_uniform")
def _rng_uniform(
    f: Function, state: Value, *, shape: Shape, first: int, count: int, step: float
) -> tuple[Value, Value]:
    word = word_dtype(shape.dtype)
    words = 2 ** dtypes.bit_width(word)
    if shape.dtype in FLOAT:
        state, bits = f.rng_bit_generator(state, shape=shape.with_dtype(word))
        multiple = f.convert(_high_product(bits, count), dtype=dtypes.signed_like(word)) + first
        values = f.convert(multiple, dtype=dtypes.accumulator(shape.dtype)) * step
        return state, f.convert(values, dtype=shape.dtype)

    state, bits = f.rng_bit_generator(state, shape=Shape(word, (shape.size, 2)))
    low, picked = bits[:, 0], bits[:, 1]
    if count < words:
        spill = _high_product(low, count)
        carry = f.convert(picked * count + spill < spill, dtype=word)
        picked = _high_product(picked, count) + carry
    return state, f.reshape(f.convert(picked + first % words, dtype=shape.dtype), dims=shape.dims)


@default_body("rng_normal")
def _rng_normal(f: Function, state: Value, *, shape: Shape) -> tuple[Value, Value]:
    word, wide = word_dtype(shape.dtype), dtypes.accumulator(shape.dtype)
    digits = ml_dtypes.finfo(wide).nmant + 1
    state, bits = f.rng_bit_generator(state, shape=Shape(word, (-(-shape.size // 2), 2)))
    fractions = f.convert(bits >> dtypes.bit_width(word) - digits | 1, dtype=wide) * 2.0**-digits
    radius, angle = f.sqrt(-2 * f.log(fractions[:, 0])), (fractions[:, 1] - 0.5) * math.tau
    return state, _interleave(f, [radius * f.cos(angle), radius * f.sin(angle)], shape)
