"""Mends the complex hyperbolic tangent."""

import jax.numpy as jnp
from jax import Array, lax

from xla_backend.guards.elementary import OLD_FORMULAS, Unary, if_complex


def tanh_near_poles(plain: Unary, z: Array) -> Array:
    # XLA's denominator cancels near the poles. In the addition theorem all terms have one sign.
    x = z.real
    tanh, tan = plain(x), lax.tan(jnp.where(jnp.isinf(x) & ~lax.is_finite(z.imag), 0, z.imag))
    decay = lax.exp(-2 * lax.abs(x))
    sech_squared = 4 * decay / (1 + decay) ** 2
    denominator = 1 + (tanh * tan) ** 2
    return lax.complex(tanh * (1 + tan * tan) / denominator, tan * sech_squared / denominator)


GUARDS = {"tanh": if_complex(tanh_near_poles)} if OLD_FORMULAS else {}
