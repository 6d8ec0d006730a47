"""Factorisations and linear systems."""

from typing import Any

import numpy as np

from benchmarks.mutants.arrays import c64, f32, f64, ramp
from benchmarks.mutants.faults import after, before, having, only, setting
from benchmarks.mutants.mutant import Mutant, attribute, edge, large, precision
from compute_api.dtypes import HostArray
from reference_backend.precision import wide


def _symmetrised(a: HostArray) -> Any:
    return (wide(a) + wide(a).conj().mT) / 2


def _fails_together(factor: HostArray) -> Any:
    return factor * np.nan if np.isnan(factor).any() else factor


def _block_diagonal(a: HostArray) -> HostArray:
    block = np.arange(a.shape[-1]) // 32
    return np.where(np.abs(block[:, None] - block) < 2, a, np.zeros_like(a))


MUTANTS: list[Mutant] = [
    attribute(
        "cholesky",
        "the upper form reads both triangles",
        having(before(_symmetrised), lower=False),
        f32([4, 1], [0, 4]),
        lower=False,
    ),
    edge("cholesky", "one bad matrix spoils its batch", after(_fails_together), f32([[4]], [[-1]])),
    precision(
        "cholesky",
        "adds a jitter to the diagonal",
        only("float64", before(lambda a: a + 1e-13 * np.eye(a.shape[-1]))),
        f64([0.01]),
    ),
    attribute(
        "triangular_solve",
        "adjoint does not conjugate on the right",
        having(setting(adjoint=False, transpose=True), adjoint=True, left_side=False),
        c64([1j]),
        c64([1]),
        adjoint=True,
        left_side=False,
    ),
    attribute(
        "triangular_solve",
        "ignores unit_diagonal in a transposed upper triangle",
        having(setting(unit_diagonal=False), lower=False, transpose=True),
        f32([2]),
        f32([1]),
        lower=False,
        transpose=True,
        unit_diagonal=True,
    ),
    large(
        "triangular_solve",
        "updates only the next block of 32",
        before(_block_diagonal, 0),
        np.eye(65, dtype=np.float32) + 0.01,
        ramp(65, 1),
    ),
]
