"""Factorisations and linear systems."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from xla_backend.precision import widened


def cholesky(a: Array, *, lower: bool) -> Array:
    if not lower:
        return cholesky(a.mT, lower=True).mT
    factor = lax.linalg.cholesky(a, symmetrize_input=False)
    # JAX marks a failure in the lower triangle alone, and LAPACK may pass a NaN or an infinity.
    sound = jnp.isfinite(factor.diagonal(0, -2, -1)).all(-1)
    return jnp.where(sound[..., None, None], factor, factor * np.nan)


def triangular_solve(a: Array, b: Array, *, transpose: bool, adjoint: bool, **form: bool) -> Array:
    return lax.linalg.triangular_solve(
        a, b, transpose_a=transpose or adjoint, conjugate_a=adjoint, **form
    )


KERNELS = {"cholesky": widened(cholesky), "triangular_solve": widened(triangular_solve)}
