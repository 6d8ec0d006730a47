"""The parts of complex numbers."""

import numpy as np

from benchmarks.mutants.arrays import c64, c128, f32
from benchmarks.mutants.faults import after, before, flushed, only, patch, plus_zero
from benchmarks.mutants.mutant import Mutant, edge, folded, one_dtype
from compute_api import dtypes

MUTANTS: list[Mutant] = [
    edge(
        "real",
        "is half of z + conj(z) at an infinite imaginary part",
        only(dtypes.COMPLEX, patch(lambda z: np.isinf(z.imag), np.nan)),
        c64(complex(1, np.inf)),
    ),
    one_dtype(
        "imag", "complex128 flushes subnormals", only("complex128", after(flushed)), c128(1e-310j)
    ),
    folded(
        "conj",
        "folds the imaginary part as 0 - imag",
        only(dtypes.COMPLEX, patch(lambda z: z.imag == 0, np.real)),
        c64(-4),
        check=lambda z: np.signbit(z.imag).all(),
    ),
    edge("complex", "adds the real part to a zero", before(plus_zero, 0), f32(-0.0), f32(1)),
]
