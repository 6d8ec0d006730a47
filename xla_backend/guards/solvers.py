"""Keeps the reciprocals of a triangle's diagonal from underflowing."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array

from compute_api import dtypes


def shrink_huge_rows(plain: Callable[..., Array], a: Array, b: Array, **form: bool) -> Array:
    # BLAS multiplies by the reciprocal of the diagonal, and that of 1e38 is flushed to zero.
    # Scaling both sides of such an equation by a power of two leaves the solution as it is.
    if form["unit_diagonal"] or a.dtype == dtypes.float16:
        return plain(a, b, **form)
    info, diagonal = jnp.finfo(dtypes.accumulator(a.dtype)), a.diagonal(0, -2, -1)
    is_huge = jnp.maximum(abs(diagonal.real), abs(diagonal.imag)) > info.eps / info.tiny
    scales = jnp.where(is_huge, info.eps / 8, 1).astype(a.dtype)
    by_row, by_column = scales[..., None], scales[..., None, :]
    is_turned = (form["transpose"] or form["adjoint"]) == form["left_side"]
    a, b = (
        a * (by_column if is_turned else by_row),
        b * (by_row if form["left_side"] else by_column),
    )
    return plain(a, b, **form)


CPU_GUARDS = {"triangular_solve": shrink_huge_rows}
