"""`x * y + z`, rounded once, from ops that a backend may or may not fuse.

Every product here is exact, so fusing changes nothing. A sum that is to be rounded again is first
rounded to odd: its last bit then records that something was lost (Boldo and Melquiond's method).
"""

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.formulas import as_bits, copy_sign

_DIGITS, _BIAS = 52, 1023  # Of `float64`.
# This many binades from the product, an addend hides it, or itself only tips a tie.
_FAR = 200


def multiply_add(f: ca.Function, x: ca.Value, y: ca.Value, z: ca.Value) -> ca.Value:
    """IEEE 754's `fusedMultiplyAdd`, for operands of one float dtype."""
    if x.dtype == dtypes.float64:
        return _for_float64(f, x, y, z)
    a, b, c = (f.convert(operand, dtype=dtypes.float64) for operand in (x, y, z))
    return f.convert(_odd_sum(f, a * b, c), dtype=x.dtype)


def _for_float64(f: ca.Function, x: ca.Value, y: ca.Value, z: ca.Value) -> ca.Value:
    """No dtype is wider, so the product is held in two parts, and scaled to lie near 1."""
    (a, i), (b, j), (c, k) = (_normalised(f, operand) for operand in (x, y, z))
    scale = i + j
    high, low = _exact_product(f, a, b)
    high, lost = _exact_sum(high, f.where(z == 0, z, c * _power_of_two(f, k - scale, _FAR)))
    low = _odd_sum(f, low, lost)
    total = high + low

    # A subnormal has fewer digits. Beside the least normal number, a sum rounds to just those.
    least = copy_sign(f, _power_of_two(f, 1 - _BIAS - scale, _FAR), total)
    raised, lost = _exact_sum(least, high)
    subnormal = copy_sign(f, raised + _odd_sum(f, lost, low) - least, total)
    total = f.where(abs(total) < abs(least), subnormal, total)

    third = f.div(scale, 3)  # The whole scale may be beyond the range of a float.
    for step in (third, third, scale - 2 * third):
        total = total * _power_of_two(f, step, _BIAS)
    total = f.where(~f.is_finite(z) | ((z != 0) & (k - scale > _FAR)), z, total)
    return f.where(f.is_finite(x) & f.is_finite(y) & (x != 0) & (y != 0), total, x * y + z)


def _normalised(f: ca.Function, x: ca.Value) -> tuple[ca.Value, ca.Value]:
    """`x` as a number of magnitude from 1 to 2, and an exponent."""
    is_subnormal = abs(x) < 2.0 ** (1 - _BIAS)
    bits = as_bits(f, f.where(is_subnormal, x * 2.0**_DIGITS, x))
    exponent = ((bits >> _DIGITS) & (2 * _BIAS + 1)) - _BIAS
    mantissa = f.bitcast(bits - (exponent << _DIGITS), dtype=x.dtype)
    return mantissa, f.where(is_subnormal, exponent - _DIGITS, exponent)


def _power_of_two(f: ca.Function, exponent: ca.Value, limit: int) -> ca.Value:
    return f.bitcast((f.clamp(exponent, -limit, limit) + _BIAS) << _DIGITS, dtype=dtypes.float64)


def _exact_product(f: ca.Function, a: ca.Value, b: ca.Value) -> tuple[ca.Value, ca.Value]:
    """The rounded product and its error, from halves of 26 bits."""
    a_top, b_top = (f.bitcast((as_bits(f, x) + 2**26) & -(2**27), dtype=x.dtype) for x in (a, b))
    a_rest, b_rest = a - a_top, b - b_top
    high, low = _exact_sum(a_top * b_top, a_top * b_rest + a_rest * b_top)
    return _exact_sum(high, low + a_rest * b_rest)


def _exact_sum(a: ca.Value, b: ca.Value) -> tuple[ca.Value, ca.Value]:
    """The rounded sum and its error."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _odd_sum(f: ca.Function, a: ca.Value, b: ca.Value) -> ca.Value:
    """The sum if it is exact, or else the one of its two neighbours whose last bit is 1."""
    total, error = _exact_sum(a, b)
    towards_zero = as_bits(f, total) - f.convert((error < 0) != (total < 0), dtype=dtypes.int64)
    return f.where(abs(error) > 0, f.bitcast(towards_zero | 1, dtype=total.dtype), total)
