"""Elementwise ops and conversions."""

from typing import Any

import compute_api as ca
from compute_api import dtypes
from conformance_tests.usages.choices import Choices, usages

UNARY = """
    abs neg sign floor ceil round round_even exp expm1 log log1p logistic sqrt rsqrt cbrt sin cos
    tan asin acos atan sinh cosh tanh asinh acosh atanh real imag conj erf erfc erf_inv lgamma
    digamma bessel_i0e bessel_i1e is_finite is_nan is_inf is_pos_inf is_neg_inf logical_not
    bitwise_not clz popcount silu identity
"""
BINARY = """
    add sub mul div rem pow maximum minimum atan2 next_after complex zeta logical_and logical_or
    logical_xor bitwise_and bitwise_or bitwise_xor shift_left shift_right_arithmetic
    shift_right_logical
"""
_COMPARISONS = "equal not_equal less less_equal greater greater_equal"


def _binary(c: Choices, x: ca.Value) -> Any:
    return c.apply(*c.shuffled([x, c.partner(x)]))


def _ternary(c: Choices, x: ca.Value) -> Any:
    return c.apply(*c.shuffled([x, c.partner(x), c.partner(x)]))


def _compare(c: Choices, x: ca.Value) -> Any:
    total_order = c.chance(0.3) and x.dtype not in dtypes.COMPLEX
    return c.apply(*c.shuffled([x, c.partner(x)]), total_order=total_order)


def _where(c: Choices, x: ca.Value) -> Any:
    y = c.partner(x)
    if c.chance(0.4):  # A compiler may take this for a maximum, or for one of its operands.
        return c.apply(getattr(c.f, c.pick(_COMPARISONS.split()))(x, y), *c.shuffled([x, y]))
    return c.apply(c.partner(x, dtypes.bool_), *c.shuffled([x, y]))


def _convert(c: Choices, x: ca.Value) -> Any:
    y = c.apply(x, dtype=c.dtype(dtypes.FLOAT if c.chance(0.4) else dtypes.ALL))
    return c.apply(y, dtype=x.dtype) if c.chance(0.2) else y


def _bitcast(c: Choices, x: ca.Value) -> Any:
    width = dtypes.bit_width(x.dtype)
    widths = {width} if c.chance(0.6) else {*range(width + 1), *(width * n for n in x.dims[-1:])}
    fitting = frozenset(d for d in ca.OPS[c.op].dtypes if dtypes.bit_width(d) in widths)
    return c.apply(x, dtype=c.dtype(fitting))


def _reduce_precision(c: Choices, x: ca.Value) -> Any:
    exponent, mantissa = c.pick((8, 5, 4, 11, 2, 1)), c.pick((7, 10, 23, 3, 2, 0, 52))
    return c.apply(x, exponent_bits=exponent, mantissa_bits=mantissa)


def _polygamma(c: Choices, x: ca.Value) -> Any:
    return c.apply(c.f.floor(c.operand(x.dtype, (), (0, 5))), x)


USAGES = {
    **usages(UNARY, lambda c, x: c.apply(x)),
    **usages(BINARY, _binary),
    **usages(_COMPARISONS, _compare),
    **usages("clamp lerp", _ternary),
    **usages("where", _where),
    **usages("convert", _convert),
    **usages("bitcast", _bitcast),
    **usages("reduce_precision", _reduce_precision),
    **usages("promote", lambda c, x: c.apply(x, c.partner(x, c.dtype()))),
    **usages("polygamma", _polygamma),
    **usages("gelu", lambda c, x: c.apply(x, approximate=c.chance())),
}
