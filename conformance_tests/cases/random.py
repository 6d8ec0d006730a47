"""Cases for random numbers."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DTypeLike, HostArray
from conformance_tests.bounds import EXACT, Bound, Step, epsilon, ulp
from conformance_tests.choices import Choices
from conformance_tests.inputs import LARGE, array, random_bits
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import Usage

_FULL = 2**32 - 1
_ZERO, _ONES = ca.rng_state(0), np.full(6, _FULL, np.uint32)
_HUGE = 2**20 + 5  # More than one launch of a grid of threads gives.
_ANY = random_bits("uint32", [6])
# The test vectors of the Random123 library.
_ZERO_WORDS = [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
_ONES_WORDS = [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]
_PI = array([0xA4093822, 0x299F31D0, 0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344], "uint32")
_PI_WORDS = [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]


def _draw(name: str, dtype: DTypeLike, dims: Sequence[int], **bounds: Any) -> Callable[..., Any]:
    return op(name, shape=ca.Shape(dtype, dims), **bounds)


def _bits(dtype: DTypeLike, *dims: int) -> Callable[..., Any]:
    return _draw("rng_bit_generator", dtype, dims)


def _about_to_carry(words: int) -> HostArray:
    """A state whose third block carries out of the low `words` words of the counter."""
    return array([1, 2, _FULL - 1, *[_FULL] * (words - 1), *[7] * (4 - words)], "uint32")


def _bit_cases(dtype: ca.DType) -> Iterator[Case]:
    yield Case("carry", _bits(dtype, 3, 7), [_about_to_carry(3)])
    if dtype in (dtypes.int32, dtypes.uint64):
        yield Case("large", _bits(dtype, LARGE), [_about_to_carry(2)])
        yield Case("huge", _bits(dtype, _HUGE), [_ANY])
        yield Case("scalar", _bits(dtype), [_ANY])
        yield Case("empty", _bits(dtype, 2, 0), [_ANY])


def _uniform(label: str, dtype: ca.DType, dims: Sequence[int], low: float, high: float) -> Case:
    def within(state: HostArray, values: HostArray) -> bool:
        numbers = values.astype(np.float64) if dtype in dtypes.FLOAT else values
        return all(low <= number < high for number in numbers.ravel().tolist())

    call = _draw("rng_uniform", dtype, dims, low=low, high=high)
    return Case(label, call, [_ANY], check=within)


def _uniform_cases(dtype: ca.DType) -> Iterator[Case]:
    if dtype in dtypes.INTEGER:
        least, most = int(dtypes.lowest(dtype)), int(dtypes.highest(dtype))
        yield _uniform("most-of-range", dtype, [67, 3], least + 3, most - most // 3)
        yield _uniform("whole-range", dtype, [67], least, most + 1)
    else:
        yield _uniform("unit", dtype, [LARGE], 0, 1)
    if dtype in dtypes.FLOAT:
        info = ml_dtypes.finfo(dtype)
        yield _uniform("inexact-bounds", dtype, [LARGE], -0.7, 0.1)
        yield _uniform("two-candidates", dtype, [67], 1, 1 + 2 * float(info.eps))
        yield _uniform("whole-range", dtype, [67], -float(info.max), float(info.max))
        yield _uniform("tiny", dtype, [67], 0, 4 * float(info.smallest_normal))
    if dtype in (dtypes.int32, dtypes.float32):
        yield Case("huge", _draw("rng_uniform", dtype, [_HUGE], low=-5, high=9), [_ANY])
        yield _uniform("scalar", dtype, [], -5, -2)
        yield _uniform("empty", dtype, [0, 2], 0, 1)


def _normal_cases(dtype: ca.DType) -> Iterator[Case]:
    yield Case("odd-count", _draw("rng_normal", dtype, [3, LARGE]), [_ANY])
    if dtype == dtypes.float32:
        yield Case("huge", _draw("rng_normal", dtype, [_HUGE]), [_ANY])
        yield Case("scalar", _draw("rng_normal", dtype, []), [_ONES])
        yield Case("empty", _draw("rng_normal", dtype, [0]), [_ANY])


def _normal_error(step: Step) -> Any:
    values = step.results[1]
    return 0, 32 * epsilon(dtypes.accumulator(values.dtype)) + ulp(values)


def _box_muller(first: int, second: int) -> list[float]:
    u, v = ((word >> 8 | 1) / 2**24 for word in (first, second))
    radius, angle = math.sqrt(-2 * math.log(u)), math.tau * (v - 0.5)
    return [radius * math.cos(angle), radius * math.sin(angle)]


def _bad_states(name: str, **attributes: Any) -> list[Invalid]:
    call = op(name, **attributes)
    return [
        Invalid(lambda f: call(f, _ZERO[:4]), ca.ShapeError, "expected uint32[6]"),
        Invalid(lambda f: call(f, _ZERO.astype("int32")), ca.DTypeError, "state has dtype int32"),
    ]


def _bad_draws(name: str, dtype: str) -> list[Invalid]:
    return [
        *_bad_states(name, shape=ca.Shape(dtype)),
        Invalid(lambda f: op(name, shape=(2,))(f, _ZERO), ca.ArgumentError, "expected a Shape"),
        Invalid(lambda f: _draw(name, dtype, [2**31])(f, _ZERO), ca.ShapeError, "fewer than 2**31"),
    ]


def _bad_range(
    dtype: str, low: Any, high: Any, says: str, error: type[ca.ComputeError] = ca.ArgumentError
) -> Invalid:
    call = _draw("rng_uniform", dtype, [2], low=low, high=high)
    return Invalid(lambda f: call(f, _ZERO), error, says)


def _draw_state(c: Choices) -> ca.Value:
    return c.operand(dtypes.uint32, [6])


def _use_uniform(c: Choices, x: ca.Value) -> Any:
    low, high = c.pick(((0, 1), (1, 7), (0, 100)))
    return c.apply(_draw_state(c), shape=x.shape, low=low, high=high)[::-1]


_SHAPED = Usage(lambda c, x: c.apply(_draw_state(c), shape=x.shape)[::-1])

RECORDS = [
    OpRecord(
        "rng_bit_generator",
        EXACT,
        _bit_cases,
        known=[
            Case(
                "zero",
                _bits("uint32", 2, 2),
                [_ZERO],
                ([0, 0, 1, 0, 0, 0], [_ZERO_WORDS[:2], _ZERO_WORDS[2:]]),
            ),
            Case("pi", _bits("uint32", 4), [_PI], (None, _PI_WORDS)),
            Case("key", _bits("uint32"), [ca.rng_state(5)], ([5, 0, 1, 0, 0, 0], 0xC417681D)),
            Case("ones", _bits("uint32", 4), [_ONES], ([_FULL] * 2 + [0] * 4, _ONES_WORDS)),
            Case(
                "counter-wraps",
                _bits("uint32", 8),
                [array([0, 0, *[_FULL] * 4], "uint32")],
                ([0, 0, 1, 0, 0, 0], None),
                check=lambda state, bits: bits[4:].tolist() == _ZERO_WORDS,
            ),
            Case(
                "low-word-first",
                _bits("uint64", 2),
                [_ZERO],
                ([0, 0, 1, 0, 0, 0], [0xE169C58D6627E8D5, 0x9B00DBD8BC57AC4C]),
            ),
            Case("low-bits", _bits("uint8", 4), [_ZERO], (None, [0xD5, 0x8D, 0x4C, 0xD8])),
        ],
        invalid=_bad_draws("rng_bit_generator", "uint32"),
        usage=_SHAPED,
    ),
    OpRecord(
        "rng_split",
        None,
        lambda dtype: [Case("three", op("rng_split", count=3), [_ANY])],
        known=[
            Case(
                "zero",
                op("rng_split"),
                [_ZERO],
                check=lambda a, b: a[:4].tolist() == _ZERO_WORDS and set(a).isdisjoint(b),
            )
        ],
        invalid=[
            *_bad_states("rng_split"),
            Invalid(lambda f: f.rng_split(_ZERO, count=0), ca.ShapeError, "at least 1"),
        ],
        usage=Usage(lambda c, x: c.apply(_draw_state(c), count=c.between(1, 3))),
    ),
    OpRecord(
        "rng_uniform",
        EXACT,
        _uniform_cases,
        known=[
            Case(
                "top-bits",
                _draw("rng_uniform", "float32", [4]),
                [_ZERO],
                ([0, 0, 1, 0, 0, 0], [(word >> 8) / 2**24 for word in _ZERO_WORDS]),
            ),
            Case(
                "scaled",
                _draw("rng_uniform", "bfloat16", [4], low=-2, high=2),
                [_ZERO],
                (None, [(word >> 23) / 128 - 2 for word in _ZERO_WORDS]),
            ),
            Case(
                "integers",
                _draw("rng_uniform", "int32", [2], low=-1000, high=1000),
                [_ZERO],
                ([0, 0, 1, 0, 0, 0], [761, 210]),
            ),
        ],
        invalid=[
            *_bad_draws("rng_uniform", "float32"),
            _bad_range("float32", 1, 1, "no float32 can be drawn"),
            _bad_range("bfloat16", 1, 1.001, "no bfloat16 can be drawn"),
            _bad_range("int8", 3, 2, "no int8 can be drawn"),
            _bad_range("float32", 0, math.inf, "finite"),
            _bad_range("float16", 0, 1e5, "does not fit float16", ca.DTypeError),
            _bad_range("int8", 0.5, 2, "low must be an integer"),
            _bad_range("uint8", -1, 2, "low must be from 0 to 255"),
            _bad_range("uint8", 0, 257, "high must be from 0 to 256"),
        ],
        usage=Usage(_use_uniform),
    ),
    OpRecord(
        "rng_normal",
        Bound(
            "1 ULP + 32 eps, absolute, where eps is the spacing at 1 of float32 (or float64); the "
            "state is exact",
            _normal_error,
        ),
        _normal_cases,
        known=[
            Case(
                "zero",
                _draw("rng_normal", "float32", [4]),
                [_ZERO],
                ([0, 0, 1, 0, 0, 0], _box_muller(*_ZERO_WORDS[:2]) + _box_muller(*_ZERO_WORDS[2:])),
            )
        ],
        invalid=_bad_draws("rng_normal", "float32"),
        usage=_SHAPED,
    ),
]
