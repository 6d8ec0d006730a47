"""Functions of real numbers by mpmath, and their distance from a float. None of it is NumPy's."""

import functools
import math

import ml_dtypes
import mpmath as mp
import numpy as np

INF, NAN, PI = math.inf, math.nan, math.pi

BITS = 120
"""The working precision. No formula here cancels, so this is far more than `float64` needs."""


def rounded_once(dtype):
    """The ULPs that a result may be off if it is computed in the next wider type, then rounded."""
    if dtype != np.float64:
        return 0.5 + 2**-20
    return 0.51 if np.finfo(np.longdouble).eps < np.finfo(np.float64).eps else 4


def logistic(x):
    return 1 / (1 + mp.exp(-x))


def _gelu_by_tanh(x):
    # (1 + tanh(z)) / 2 is logistic(2 z).
    return x * logistic(2 * mp.sqrt(2 / mp.pi) * (x + mp.mpf("0.044715") * x**3))


def _is_pole(x):
    return x <= 0 and mp.isint(x)


def hurwitz(s, q):
    # mpmath's error is absolute, so a small sum needs as many more digits as it has zeros.
    with mp.extradps(int(s * mp.log10(abs(q) + 1))):
        return mp.re(mp.zeta(s, q))


# Each function, and its values at -inf, -0, +0 and +inf, as C99's Annex F or its op's docstring
# gives them: mpmath has no signed zero. A complex value stands for NaN.
ELEMENTARY = {
    "exp": (mp.exp, [0.0, 1, 1, INF]),
    "expm1": (mp.expm1, [-1, -0.0, 0.0, INF]),
    "log": (mp.log, [NAN, -INF, -INF, INF]),
    "log1p": (mp.log1p, [NAN, -0.0, 0.0, INF]),
    "logistic": (logistic, [0.0, 0.5, 0.5, 1]),
    "sqrt": (mp.sqrt, [NAN, -0.0, 0.0, INF]),
    "rsqrt": (lambda x: 1 / mp.sqrt(x), [NAN, -INF, INF, 0.0]),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), [-INF, -0.0, 0.0, INF]),
    "sin": (mp.sin, [NAN, -0.0, 0.0, NAN]),
    "cos": (mp.cos, [NAN, 1, 1, NAN]),
    "tan": (mp.tan, [NAN, -0.0, 0.0, NAN]),
    "asin": (mp.asin, [NAN, -0.0, 0.0, NAN]),
    "acos": (mp.acos, [NAN, PI / 2, PI / 2, NAN]),
    "atan": (mp.atan, [-PI / 2, -0.0, 0.0, PI / 2]),
    "sinh": (mp.sinh, [-INF, -0.0, 0.0, INF]),
    "cosh": (mp.cosh, [INF, 1, 1, INF]),
    "tanh": (mp.tanh, [-1, -0.0, 0.0, 1]),
    "asinh": (mp.asinh, [-INF, -0.0, 0.0, INF]),
    "acosh": (mp.acosh, [NAN, NAN, NAN, INF]),
    "atanh": (mp.atanh, [NAN, -0.0, 0.0, NAN]),
}
SPECIAL = {
    "erf": (mp.erf, [-1, -0.0, 0.0, 1]),
    "erfc": (mp.erfc, [2, 1, 1, 0.0]),
    "erf_inv": (lambda x: mp.erfinv(x) if abs(x) <= 1 else mp.nan, [NAN, -0.0, 0.0, NAN]),
    "bessel_i0e": (lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), [0.0, 1, 1, 0.0]),
    "bessel_i1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), [-0.0, -0.0, 0.0, 0.0]),
    "lgamma": (lambda x: mp.inf if _is_pole(x) else mp.loggamma(x).real, [INF] * 4),
    "digamma": (lambda x: mp.nan if _is_pole(x) else mp.digamma(x), [NAN, INF, -INF, INF]),
    "gelu": (lambda x: x * mp.erfc(-x / mp.sqrt(2)) / 2, [-0.0, -0.0, 0.0, INF]),
    "gelu-approximate": (_gelu_by_tanh, [-0.0, -0.0, 0.0, INF]),
    "silu": (lambda x: x * logistic(x), [-0.0, -0.0, 0.0, INF]),
}
UNARY = ELEMENTARY | SPECIAL


def as_op(name):
    """The op and attributes that a name in these tables stands for."""
    op, _, variant = name.partition("-")
    return op, {"approximate": bool(variant)} if op == "gelu" else {}


def unary(name, x):
    """The function `name` at any Python float. Only a limit comes back as a Python number."""
    function, limits = UNARY[name]
    if math.isnan(x):
        return NAN
    if x == 0 or math.isinf(x):
        return limits[["-inf", "-0.0", "0.0", "inf"].index(repr(x))]
    with mp.workprec(BITS):
        value = function(mp.mpf(x))
        return NAN if value.imag else value.real


@functools.cache
def _format(dtype):
    info = ml_dtypes.finfo(dtype)
    return int(info.nmant), int(info.minexp), mp.ldexp(1, int(info.maxexp))


def _last_place(value, dtype):
    """The exponent of the unit in the last place."""
    mantissa, least, _ = _format(dtype)
    return max(mp.frexp(value)[1] - 1 if value else least, least) - mantissa


def nearest(value, dtype):
    """`value` rounded to `dtype`, with ties to even, as a Python float."""
    if not (value and mp.isfinite(value)):
        return float(value)
    with mp.workprec(BITS):
        size, beyond = abs(mp.mpf(value)), _format(dtype)[2]
        if size < beyond:
            place = _last_place(size, dtype)
            size = mp.ldexp(mp.nint(mp.ldexp(size, -place)), place)
        return (float(size) if size < beyond else INF) * (1 if value > 0 else -1)


def ulps_off(result, value, dtype):
    """How far the Python float `result` lies from `value`. A wrong sign or class is infinite."""
    rounded = nearest(value, dtype)
    if not (math.isfinite(result) and math.isfinite(rounded)):
        return 0.0 if repr(result) == repr(rounded) else INF
    if math.copysign(1, result) != math.copysign(1, rounded):
        return INF
    with mp.workprec(BITS):
        return float(mp.ldexp(abs(mp.mpf(value) - result), -_last_place(value, dtype)))
