"""What the guards of the elementary functions share."""

from collections.abc import Callable
from typing import TypeAlias

import jax
import jax.numpy as jnp
from jax import Array

from compute_api import dtypes

Unary: TypeAlias = Callable[[Array], Array]

# Older versions have a poorer `expm1`, `log1p` and complex `tanh`. jax 0.12.2 is known to be sound.
OLD_FORMULAS = jax.__version_info__ < (0, 12, 2)


def if_complex(guard: Callable[[Unary, Array], Array]) -> Callable[[Unary, Array], Array]:
    """`guard` for complex operands. Real ones keep the plain kernel, and its speed."""
    return lambda plain, x: guard(plain, x) if x.dtype in dtypes.COMPLEX else plain(x)


def flushed(x: Array) -> Array:
    """`x` with a zero of the same sign for each subnormal.

    XLA calls the C library with the CPU set to flush. Code there that tests the bits of a
    subnormal, and then computes with it, returns nonsense.
    """
    tiny = jnp.finfo(dtypes.accumulator(x.dtype)).smallest_normal
    return jnp.where(jnp.abs(x) < tiny, jnp.copysign(jnp.zeros_like(x), x), x)
