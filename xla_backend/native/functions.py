"""Transcendental functions of `float32` vectors.

Each reduces its argument, and then evaluates a polynomial that is fitted when it is first needed.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from xla_backend.native.code import Code
from xla_backend.native.compiler import routine
from xla_backend.native.machine import Machine
from xla_backend.native.memory import Memory
from xla_backend.native.values import FLOAT, INT, POINTER, Value

_TINY = 2.0**-126
_ROUNDER = 1.5 * 2**23  # Adding it rounds to a whole number, and leaves that in the low bits.
_LOG_2 = (0.693359375, math.log(2) - 0.693359375)  # A whole multiple of the first is exact.
_PI = (3.1415927410125732, -8.742277657347586e-08, -3.4302490200117637e-15)
_LARGEST_REDUCED_ANGLE = 2.0**16

Real = Callable[[float], float]


class _Fit:
    """The polynomial closest to `function` from `low` to `high`, where errors count by `weight`."""

    def __init__(
        self, function: Real, low: float, high: float, degree: int, weight: Real = lambda x: 1
    ) -> None:
        self._function, self._weight, self._degree = function, weight, degree
        self._points = (high + low) / 2 + (high - low) / 2 * np.polynomial.chebyshev.chebpts1(200)

    @functools.cached_property
    def _coefficients(self) -> list[float]:
        values, weights = (list(map(f, self._points)) for f in (self._function, self._weight))
        fit = np.polynomial.Polynomial.fit(self._points, values, self._degree, w=weights)
        return [float(x) for x in fit.convert().coef]

    def __call__(self, x: Value) -> Value:
        result = x.like(self._coefficients[-1])
        for coefficient in reversed(self._coefficients[:-1]):
            result = result.fma(x, coefficient)
        return result


def _normal_tail(x: float) -> float:
    return math.erfc(x / math.sqrt(2)) / 2


_EXP = _Fit(lambda r: (math.expm1(r) - r) / r**2, -0.35, 0.35, 4)
_LOG = _Fit(lambda f: (math.log1p(f) - f) / f**2, -0.3, 0.42, 8)
_SIN = _Fit(lambda s: (math.sin(s**0.5) / s**0.5 - 1) / s, 1e-4, 2.55, 4)
_SMALL_ERF = _Fit(lambda s: math.erf(s**0.5) / s**0.5, 0, 1, 6)
_LOG_ERFC = _Fit(lambda x: math.log(math.erfc(x)), 1, 4, 6, lambda x: math.erfc(x) + 1e-5)
_LOG_TAIL = _Fit(lambda x: math.log(_normal_tail(x)), 0, 6, 8, lambda x: _normal_tail(x) + 1e-4)


def _exp_parts(x: Value) -> tuple[Value, Value]:
    """`n + 127` in the low bits of integers, and `r`, where `exp(x)` is `2**n * exp(r)`."""
    shifted = x.fma(1 / math.log(2), _ROUNDER + 127)
    n = shifted - (_ROUNDER + 127)
    return shifted.bits_as(INT), n.fma(-_LOG_2[1], n.fma(-_LOG_2[0], x))


def _power_of_two(biased: Value) -> Value:
    return (biased << 23).bits_as(FLOAT)


def exp_up_to_one(x: Value) -> Value:
    """`exp`, for an `x` that is not above 0."""
    biased, r = _exp_parts(x.max(-88.0))
    return _EXP(r).fma(r, 1.0).fma(r, 1.0) * _power_of_two(biased)


def exp(x: Value) -> Value:
    biased, r = _exp_parts(x.max(-88.0).min(89.0))
    # 2**128 is no float, so a large result is made at half its size.
    is_large = x > 1.0
    scale = _power_of_two(is_large.select(biased - 1, biased))
    result = _EXP(r).fma(r, 1.0).fma(r, 1.0) * scale
    return is_large.select(result + result, result)


def _moderate_expm1(x: Value) -> Value:
    biased, r = _exp_parts(x)
    scale = _power_of_two(biased)
    return (r * r).fma(_EXP(r), r).fma(scale, scale - 1.0)


def expm1(x: Value) -> Value:
    moderate = _moderate_expm1(x.max(-20.0).min(20.0))
    return (abs(x) < 2.0**-25).select(x, (x > 20.0).select(exp(x), moderate))


def tanh(x: Value) -> Value:
    rise = _moderate_expm1(abs(x).min(10.0) * 2.0)
    return (rise / (rise + 2.0)).intrinsic("copysign", x)


def logistic(x: Value) -> Value:
    fall = exp_up_to_one(-abs(x))
    return (x < 0.0).select(fall, 1.0) / (fall + 1.0)


def log(x: Value) -> Value:
    bits = x.bits_as(INT)
    exponent = bits - 0x3F3504F3 >> 23  # So that the rest lies between the roots of 1/2 and 2.
    f, n = (bits - (exponent << 23)).bits_as(FLOAT) - 1.0, exponent.to(FLOAT)
    usual = n.fma(_LOG_2[0], (f * f).fma(_LOG(f), n * _LOG_2[1]) + f)
    other = (abs(x) < _TINY).select(-math.inf, (x < 0.0).select(math.nan, x))
    return ((x >= _TINY) & (x < math.inf)).select(usual, other)


def log1p(x: Value) -> Value:
    rounded = x + 1.0
    lost = ((rounded > 0.0) & (x < 2.0**24)).select((x - (rounded - 1.0)) / rounded, 0.0)
    return (abs(x) < 2.0**-25).select(x, log(rounded) + lost)


def erf(x: Value) -> Value:
    large = 1.0 - exp_up_to_one(_LOG_ERFC(abs(x).min(4.0)))
    return (abs(x) < 1.0).select(x * _SMALL_ERF(x * x), large.intrinsic("copysign", x))


def gelu(x: Value, *, approximate: bool) -> Value:
    if approximate:
        factor = 2 * math.sqrt(2 / math.pi)
        step = logistic(x * (x * x).fma(0.044715 * factor, factor))
        return (x < -10.0).select(-0.0, x * step)
    tail = exp_up_to_one(_LOG_TAIL(abs(x).min(6.0)))
    return (x < -6.0).select(-0.0, x * (x < 0.0).select(tail, 1.0 - tail))


def silu(x: Value) -> Value:
    return x.equals(-math.inf).select(-0.0, x * logistic(x))


def sin(x: Value) -> Value:
    shifted = x.fma(1 / math.pi, _ROUNDER)
    reduced = _sine_past(x, shifted - _ROUNDER, shifted.bits_as(INT))
    return _with_large_angles("sinf", x, (abs(x) < 2.0**-13).select(x, reduced))


def cos(x: Value) -> Value:
    shifted = x.fma(1 / math.pi, 0.5) + _ROUNDER
    return _with_large_angles(
        "cosf", x, _sine_past(x, shifted - _ROUNDER - 0.5, shifted.bits_as(INT))
    )


def _sine_past(x: Value, half_turns: Value, flips: Value) -> Value:
    """`sin(x - half_turns * pi)`, negated where `flips` is odd."""
    for part in _PI:
        x = half_turns.fma(-part, x)
    square = x * x
    return ((x * square).fma(_SIN(square), x).bits_as(INT) ^ flips << 31).bits_as(FLOAT)


def _with_large_angles(name: str, x: Value, usual: Value) -> Value:
    """Those need many more digits of pi, which the C library has."""
    code, is_large = x.code, abs(x) > _LARGEST_REDUCED_ANGLE
    result, lanes = code.variable(usual), code.stack(FLOAT, x.lanes)
    with code.when(is_large.any()):
        lanes.store(0, x)
        code.call(_in_each_lane(code.machine, name), lanes)
        result.set(is_large.select(lanes.load(), usual))
    return result.get()


@routine
def _in_each_lane(machine: Machine, name: str) -> Code:
    code = Code(machine, [POINTER])
    lanes = Memory(code.parameters[0], FLOAT)
    for lane in code.loop(0, machine.lanes):
        lanes.store(lane, code.call(name, lanes.scalar(lane), gives=FLOAT))
    return code
