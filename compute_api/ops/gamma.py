"""Gamma and zeta functions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api import dtypes
from compute_api.dtypes import FLOAT, DType
from compute_api.ops import fits
from compute_api.ops.approximation import polynomial
from compute_api.ops.family import OpFamily, widen
from compute_api.registry import composite, default_body
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function

# B(2) to B(20): the asymptotic series of all four functions are made of these.
_BERNOULLI = (
    *(1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66),
    *(-691 / 2730, 7 / 6, -3617 / 510, 43867 / 798, -174611 / 330),
)
_ASYMPTOTIC_FROM = 8


class GammaOps(OpFamily):
    """Gamma and zeta functions. Their poles are at 0 and the negative integers."""

    @composite(FLOAT)
    def lgamma(self, x: Operand) -> Value:
        """The logarithm of the magnitude of the gamma function: +inf at a pole and at -inf.

        >>> ca.evaluate(f.lgamma([1.0, 4.0, -0.5, -1.0]))
        array([0.    , 1.7918, 1.2655,    inf], dtype=float32)
        """
        return self._unary("lgamma", x)

    @composite(FLOAT)
    def digamma(self, x: Operand) -> Value:
        """The derivative of `lgamma`: -inf at +0, +inf at -0, NaN at the other poles and at -inf.

        >>> ca.evaluate(f.digamma([1.0, 0.0, -1.0]))
        array([-0.5772,    -inf,     nan], dtype=float32)
        """
        return self._unary("digamma", x)

    @composite(FLOAT)
    def polygamma(
        self, n: Operand, x: Operand, *, broadcast_axes: Sequence[int] | None = None
    ) -> Value:
        """The `n`th derivative of `digamma`. `n` has the dtype of `x`, and they broadcast.

        It is NaN unless `n` is a whole number from 0. For `n` from 1, a pole gives the limit from
        above: +inf if `n` is odd, and -inf if it is even.

        >>> ca.evaluate(f.polygamma([0, 1, 2], 1.0))
        array([-0.5772,  1.6449, -2.4041], dtype=float32)
        """
        return self._binary("polygamma", n, x, broadcast_axes)

    @composite(FLOAT)
    def zeta(self, x: Operand, q: Operand, *, broadcast_axes: Sequence[int] | None = None) -> Value:
        """The Hurwitz zeta function: the sum of `(q + k) ** -x` over all `k` from 0.

        It is NaN for `x` below 1, and +inf for `x` = 1 or `q` at a pole. At any other negative `q`
        it is NaN unless `x` is whole.

        >>> ca.evaluate(f.zeta([2.0, 1.0, 0.5], 1.0))
        array([1.6449,    inf,    nan], dtype=float32)
        """
        return self._binary("zeta", x, q, broadcast_axes)


@default_body("lgamma")
def _lgamma(f: Function, x: Value) -> Value:
    wide = widen(x)
    size = abs(wide)
    raised = size <= 1
    y = f.where(raised, size + 1, size)
    log = f.log(y)
    roots = (size - 1) * f.where(raised, size, size - 2)
    stirling = (y - 0.5) * (log - 1) + (_stirling_rest(y) + (math.log(2 * math.pi) - 1) / 2)
    at_y = f.where(y < _ASYMPTOTIC_FROM, roots * fits.LGAMMA(log), stirling)

    # gamma(-x) gamma(1 + x) sin(-pi x) = pi, and gamma(1 + x) = x gamma(x).
    distance = abs(_from_whole(f, size))
    left = wide < -1e-20  # Nearer 0 both sides agree, and pi x could lose bits as a subnormal.
    divisor = f.log(f.where(left, f.sin(math.pi * distance), size))
    reflected = math.log(math.pi) - divisor - f.where(raised, at_y, at_y + log)
    reflected = f.where(distance > 0, reflected, math.inf)
    result = f.where(left, reflected, f.where(raised, at_y - divisor, at_y))
    return f.convert(result, dtype=x.dtype)


@default_body("digamma")
def _digamma(f: Function, x: Value) -> Value:
    wide = widen(x)
    size = abs(wide)
    raised = size < 1
    y = f.where(raised, size + 1, size)
    log, t = f.log(y), 1 / y
    series = 0.5 + t * polynomial(t * t, [b / k for k, b in _bernoulli(y.dtype)])
    at_y = log - t * f.where(y < _ASYMPTOTIC_FROM, fits.DIGAMMA(log), series)

    # digamma(-x) = digamma(1 + x) + pi cot(pi x), and digamma(1 + x) = digamma(x) + 1 / x.
    offset = _from_whole(f, size)
    cotangent = f.sin(math.pi * (0.5 - abs(offset))) / f.sin(math.pi * offset)
    reflected = f.where(raised, at_y, at_y + t) + math.pi * cotangent
    reflected = f.where(offset == 0, math.nan, reflected)
    result = f.where(wide < 0, reflected, f.where(raised, at_y - 1 / wide, at_y))
    return f.convert(result, dtype=x.dtype)


@default_body("polygamma")
def _polygamma(f: Function, n: Value, x: Value) -> Value:
    dtype, n, x = x.dtype, widen(n), widen(x)
    # It is n! zeta(n + 1, x), up to sign. Where n! overflows, Stirling's formula moves all but a
    # small factor of it into the unit that x is measured in.
    last = 169 if dtype == dtypes.float64 else 32
    factorials = f.constant([float(math.factorial(k)) for k in range(last + 1)], dtype=x.dtype)
    listed = f.take(factorials, f.convert(n, dtype=dtypes.int32), axis=0)
    left_over = math.e * f.sqrt(2 * math.pi / n) * f.exp(_stirling_rest(n))
    factor, unit = f.where(n > last, left_over, listed), f.where(n > last, n / math.e, 1)
    even = _is_even(f, n)
    size = _power_sum(f, n + 1, x, factor, unit, odd=even)
    result = f.where(n == 0, f.digamma(x), f.where(even, -size, size))
    return f.convert(f.where((n >= 0) & (_from_whole(f, n) == 0), result, math.nan), dtype=dtype)


@default_body("zeta")
def _zeta(f: Function, x: Value, q: Value) -> Value:
    dtype, x, q = x.dtype, widen(x), widen(q)
    one = f.full_like(x, 1)
    result = _power_sum(f, x, q, one, one, odd=~_is_even(f, x))
    is_real = (q > 0) | (x == f.floor(x)) | (q == f.floor(q))
    result = f.where((x == 1) & (q == q), math.inf, f.where((x > 1) & is_real, result, math.nan))
    return f.convert(result, dtype=dtype)


def _power_sum(f: Function, s: Value, q: Value, factor: Value, unit: Value, *, odd: Value) -> Value:
    """`factor` times the sum of `((q + k) / unit) ** -s`. For a negative `q`, `s` must be whole."""

    def directly(f: Function) -> Value:
        return _positive_power_sum(f, s, q, factor, unit)

    def in_three_runs(f: Function) -> Value:
        # The terms from just above 0 on, those from just below 0 down, less those beyond q.
        above, below = f.where(q > 0, q, q - f.floor(q)), -f.floor(-q) - q
        starts = f.concatenate([f.reshape(x, dims=(1, -1)) for x in (above, below, 1 - q)], axis=0)
        s_, factor_, unit_ = (f.reshape(x, dims=(-1,)) for x in (s, factor, unit))
        sums = _positive_power_sum(f, s_, starts, factor_, unit_)
        up, down, beyond = (f.reshape(sums[run], dims=q.dims) for run in range(3))
        total = f.where(odd, up - down + beyond, up + down - beyond)
        nearest = f.where(above < below, up, f.where(odd, -down, down))
        total = f.where(abs(nearest) == math.inf, nearest, total)
        return f.where(q > 0, up, f.where(odd & (above == below), beyond, total))

    # Negative arguments are rare, and cost three times as much.
    total = f.cond(f.reduce_max(q < 0), in_three_runs, directly) if q.shape.size else q
    return f.where((q <= 0) & (_from_whole(f, q) == 0), math.inf, total)


def _positive_power_sum(f: Function, s: Value, q: Value, factor: Value, unit: Value) -> Value:
    """Sums the first terms, and the rest by the Euler-Maclaurin formula."""
    bernoulli = _bernoulli(q.dtype)
    # As fractions of the first term, they neither underflow nor magnify the rounding of q + k.
    count = len(bernoulli)
    terms = [f.exp(-s * f.log1p(k / q)) for k in range(count - 1, 0, -1)]
    area, step = q * f.exp((1 - s) * f.log1p(count / q)), 1 / (q + count)
    last, series = area * step, f.zeros_like(q)
    for k, b in reversed(bernoulli):
        series = b / math.factorial(k) + series * ((s + (k - 1)) * step) * ((s + k) * step)
    head = sum(terms, f.where(last == 0, 0, last * (0.5 + s * step * series))) + 1
    # The first term comes in as two roots, because it can leave the range when the sum does not.
    root = f.pow(q / unit, -0.5 * s)
    integral = f.where(area == 0, 0, root * factor * area / (s - 1))
    return f.where(root == 0, 0, (root * factor * head + integral) * root)


def _stirling_rest(x: Value) -> Value:
    """`lgamma(x) - (x - 1/2) log(x) + x - log(2 pi) / 2`, for large `x`."""
    t = 1 / x
    return t * polynomial(t * t, [b / (k * (k - 1)) for k, b in _bernoulli(x.dtype)])


def _bernoulli(dtype: DType) -> list[tuple[int, float]]:
    """The pairs `(k, B(k))` for even `k`, as far as `dtype` has use for them."""
    count = len(_BERNOULLI) if dtype == dtypes.float64 else len(_BERNOULLI) // 2
    return [(2 * i, b) for i, b in enumerate(_BERNOULLI[:count], 1)]


def _from_whole(f: Function, x: Value) -> Value:
    """How far `abs(x)` lies above the nearest whole number, exactly. NaN if it is infinite."""
    fraction = abs(x) - f.floor(abs(x))
    return f.where(fraction > 0.5, fraction - 1, fraction)


def _is_even(f: Function, x: Value) -> Value:
    return f.floor(0.5 * x) == 0.5 * x
