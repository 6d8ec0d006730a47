"""Constants that look like a pattern which a compiler has a shorter form for."""

from collections.abc import Iterator

import ml_dtypes
import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType
from conformance_tests.inputs import array
from conformance_tests.records import Case


def _as_constants(name: str, dtype: DType, *rows: list[complex]) -> Case:
    arrays = tuple(array(row, dtype) for row in rows)
    return Case(f"{name}-{dtype}", lambda f: [f.constant(x) for x in arrays], expected=arrays)


def _cases() -> Iterator[Case]:
    for dtype in dtypes.in_order(dtypes.ANY_FLOAT | dtypes.COMPLEX):
        tiny = float(ml_dtypes.finfo(dtype).smallest_subnormal)
        yield _as_constants("signed-zeros", dtype, [-0.0, 1, 2], [0, -0.0], [-0.0, 0])
        yield _as_constants("subnormals", dtype, [tiny, 1, 2], [0, tiny], [tiny, -tiny])
    for dtype in dtypes.in_order(dtypes.COMPLEX):
        yield _as_constants("signed-parts", dtype, [0, complex(1, -0.0)], [1, complex(1, -0.0)])
        yield Case(
            f"angle-of-zero-{dtype}",
            lambda f, z: [f.imag(f.log(z)), f.imag(f.log1p(z - 1))],
            [array(0, dtype)],
            check=lambda *angles: not np.any(angles),
        )
    for dtype in dtypes.in_order(dtypes.ANY_INTEGER | dtypes.FLOAT):
        counts = np.arange(300)
        yield _as_constants(
            "counts", dtype, *[list((n * counts).astype(dtype)) for n in (1, 3, 99)]
        )


CASES = list(_cases())
