"""Mends the hyperbolic tangent, but for that of `float32`, which models need to be quick."""

import jax.numpy as jnp
from jax import Array, lax

from compute_api import dtypes
from xla_backend.guards.elementary import OLD_FORMULAS, Unary
from xla_backend.guards.unary import accurate_expm1


def accurate_tanh(plain: Unary, x: Array) -> Array:
    if x.dtype in dtypes.COMPLEX and OLD_FORMULAS:
        return _complex_tanh(plain, x)
    if x.dtype != dtypes.float64:
        return plain(x)
    # XLA's rational function stays 7 ULPs short of 1 until 20.
    fall = accurate_expm1(lax.expm1, -2 * lax.abs(x))
    return jnp.copysign(fall / (fall + 2), x)


def _complex_tanh(plain: Unary, z: Array) -> Array:
    # XLA's denominator cancels near the poles. In the addition theorem all terms have one sign.
    x = z.real
    tanh = accurate_tanh(plain, x)
    tan = lax.tan(jnp.where(jnp.isinf(x) & ~lax.is_finite(z.imag), 0, z.imag))
    decay = lax.exp(-2 * lax.abs(x))
    sech_squared = 4 * decay / (1 + decay) ** 2
    denominator = 1 + (tanh * tan) ** 2
    return lax.complex(tanh * (1 + tan * tan) / denominator, tan * sech_squared / denominator)


GUARDS = {"tanh": accurate_tanh}
