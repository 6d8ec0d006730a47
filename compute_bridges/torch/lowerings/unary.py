"""Elementwise ops of one operand."""

import math
from collections.abc import Callable
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.family import widen
from compute_bridges.logarithms import logarithm
from compute_bridges.torch.lowerings.table import Call, lowers

Formula = Callable[[ca.Function, ca.Value], ca.Value]


def _trunc(f: ca.Function, x: ca.Value) -> ca.Value:
    return f.where(x < 0, f.ceil(x), f.floor(x))


def _rounding(formula: Formula) -> Formula:
    return lambda f, x: formula(f, x) if x.dtype in dtypes.FLOAT else x


def _grown(f: ca.Function, scaled: ca.Value, x: ca.Value) -> ca.Value:
    """Undoes the scaling of a Bessel function."""
    return scaled * f.exp(abs(x))


_SAME_NAME = (
    "acos acosh asin asinh atan atanh bitwise_not cos cosh digamma erf erfc exp expm1 lgamma log "
    "log1p neg rsqrt sin sinh sqrt tan tanh"
)
_FORMULAS: dict[str, Formula] = {
    **{f"{name} prims::{name}": getattr(ca.Function, name) for name in _SAME_NAME.split()},
    "erfinv prims::erf_inv": ca.Function.erf_inv,
    "sigmoid": ca.Function.logistic,
    "silu": ca.Function.silu,
    "prims::cbrt": ca.Function.cbrt,
    "prims::bessel_i0e": ca.Function.bessel_i0e,
    "prims::bessel_i1e": ca.Function.bessel_i1e,
    "prims::bessel_i0": lambda f, x: _grown(f, f.bessel_i0e(x), x),
    "prims::bessel_i1": lambda f, x: _grown(f, f.bessel_i1e(x), x),
    "reciprocal prims::reciprocal": lambda f, x: 1 / x,
    "relu": lambda f, x: f.maximum(x, 0),
    "exp2 prims::exp2": lambda f, x: f.pow(2, x),
    "log2 prims::log2": lambda f, x: logarithm(f, x, 2),
    "log10 prims::log10": lambda f, x: logarithm(f, x, 10),
    "floor prims::floor": _rounding(ca.Function.floor),
    "ceil prims::ceil": _rounding(ca.Function.ceil),
    "round.default prims::round": _rounding(ca.Function.round_even),
    "trunc prims::trunc": _rounding(_trunc),
    "_neg_view": ca.Function.neg,
}


def _register(names: str, formula: Formula) -> None:
    lowers(names)(lambda call, x: formula(call.f, call.wide(x)))


for _names, _formula in _FORMULAS.items():
    _register(_names, _formula)


@lowers("gelu")
def _gelu(call: Call, x: ca.Value, *, approximate: str) -> ca.Value:
    return call.f.gelu(x, approximate=approximate == "tanh")


@lowers("abs prims::abs")
def _abs(call: Call, x: ca.Value) -> ca.Value:
    return x if x.dtype == dtypes.bool_ else call.f.abs(x)


@lowers("sign prims::sign")
def _sign(call: Call, x: ca.Value) -> ca.Value:
    """Unlike ours, it is 0 for NaN."""
    return x if x.dtype == dtypes.bool_ else call.cast(x > 0) - call.cast(x < 0)


@lowers("signbit prims::signbit")
def _signbit(call: Call, x: ca.Value) -> ca.Value:
    if x.dtype in dtypes.FLOAT:
        x = call.f.bitcast(x, dtype=dtypes.signed_like(x.dtype))
    return x < call.cast(0, x.dtype)


@lowers("round.decimals")
def _round_decimals(call: Call, x: ca.Value, *, decimals: int) -> ca.Value:
    f, x, power = call.f, call.wide(x), call.wide(10.0 ** abs(decimals))
    return f.round_even(x * power) / power if decimals >= 0 else f.round_even(x / power) * power


@lowers("isnan")
def _is_nan(call: Call, x: ca.Value) -> ca.Value:
    return x != x


@lowers("prims::isfinite")
def _is_finite(call: Call, x: ca.Value) -> ca.Value:
    return call.f.is_finite(x)


@lowers("logical_not")
def _logical_not(call: Call, x: ca.Value) -> ca.Value:
    return ~call.cast(x)


@lowers("polygamma")
def _polygamma(call: Call, n: int, x: ca.Value) -> ca.Value:
    return call.f.polygamma(call.wide(n), call.wide(x))


@lowers("_conj _conj_physical conj_physical prims::conj prims::conj_physical")
def _conj(call: Call, x: ca.Value) -> ca.Value:
    return call.f.conj(x) if x.dtype in dtypes.COMPLEX else x


@lowers("prims::real")
def _real(call: Call, x: ca.Value) -> ca.Value:
    return call.f.real(x)


@lowers("prims::imag")
def _imag(call: Call, x: ca.Value) -> ca.Value:
    return call.f.imag(x)


@lowers("angle")
def _angle(call: Call, x: ca.Value) -> ca.Value:
    f = call.f
    if x.dtype in dtypes.COMPLEX:
        return f.atan2(f.imag(x), f.real(x))
    x = call.wide(x)
    return f.where(x != x, x, call.wide(x < 0) * math.pi)


@lowers("frexp prims::frexp")
def _frexp(call: Call, x: ca.Value) -> Any:
    f, x = call.f, widen(x)
    digits, bias = (52, 1023) if x.dtype == dtypes.float64 else (23, 127)
    tiny = abs(x) < 2.0 ** (1 - bias)  # A subnormal is first made normal.
    bits = f.bitcast(f.where(tiny, x * 2.0**digits, x), dtype=dtypes.signed_like(x.dtype))
    field = (2 * bias + 1) << digits
    exponent = ((bits & field) >> digits) - (bias - 1) - call.cast(tiny, bits.dtype) * digits
    mantissa = f.bitcast(bits & ~field | (bias - 1) << digits, dtype=x.dtype)
    ordinary = f.is_finite(x) & (x != 0)
    return f.where(ordinary, mantissa, x), f.where(ordinary, exponent, 0)
