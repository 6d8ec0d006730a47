"""Factorisations and linear systems, a row or a column of the whole batch at a time."""

import numpy as np

from compute_api.dtypes import HostArray
from reference_backend.precision import widened


def cholesky(a: HostArray, *, lower: bool) -> HostArray:
    if not lower:
        return cholesky(a.mT, lower=True).mT
    factor = np.zeros(a.shape, a.dtype)
    for j in range(a.shape[-1]):
        column = a[..., j:, j] - (factor[..., j:, :j] @ factor[..., j, :j, None].conj())[..., 0]
        root = np.sqrt(column[..., :1].real)
        factor[..., j:, j] = np.concatenate([root, column[..., 1:] / root], axis=-1)
    roots = factor.diagonal(0, -2, -1).real
    factor[~((roots > 0) & np.isfinite(roots)).all(-1)] *= np.nan
    return factor


def triangular_solve(a: HostArray, b: HostArray, *, left_side: bool, **form: bool) -> HostArray:
    t, lower = triangle(a, left_side=left_side, **form)
    return substitute(t, b, lower) if left_side else substitute(t, b.mT, lower).mT


def triangle(
    a: HostArray,
    *,
    left_side: bool,
    lower: bool,
    unit_diagonal: bool,
    transpose: bool,
    adjoint: bool,
) -> tuple[HostArray, bool]:
    """The matrix of a solve, transposed if it stands on the right, and whether that is lower."""
    t = np.tril(a) if lower else np.triu(a)
    if unit_diagonal:
        t = np.where(np.eye(a.shape[-1], dtype=bool), 1, t)
    if adjoint:
        t = t.conj()
    return (t.mT, not lower) if (transpose or adjoint) == left_side else (t, lower)


def substitute(t: HostArray, b: HostArray, lower: bool) -> HostArray:
    """The `x` with `t @ x == b`, for a triangle `t`."""
    x, size = np.zeros(b.shape, b.dtype), t.shape[-1]
    for j in range(size) if lower else reversed(range(size)):
        known = slice(j) if lower else slice(j + 1, size)
        rest = b[..., j, :] - (t[..., j, None, known] @ x[..., known, :])[..., 0, :]
        x[..., j, :] = rest / t[..., j, j, None]
    return x


KERNELS = {"cholesky": widened(cholesky), "triangular_solve": widened(triangular_solve)}
