"""Cases for the triangles of matrices."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from conformance_tests.helpers.moves import TABLE, bit_patterns, refusal
from conformance_tests.records import Case, OpRecord, op
from conformance_tests.usage import MATRICES, Usage


def _triangle(name: str, triangle: Callable[..., HostArray], main: Any, above: Any) -> OpRecord:
    def case(label: str, x: HostArray, diagonal: int) -> Case:
        kept = triangle(np.ones(x.shape, bool), min(max(diagonal, -99), 99))

        def keeps_bits(result: HostArray) -> bool:
            return x.dtype in dtypes.INT4 or result[kept].tobytes() == x[kept].tobytes()

        return Case(label, op(name, diagonal=diagonal), [x], check=keeps_bits)

    def cases(dtype: DType) -> Iterator[Case]:
        yield case("batch", bit_patterns(dtype, [2, 67, 33]), -1)
        if dtype == dtypes.float32:
            yield case("wide", bit_patterns(dtype, [3, 7]), 2)
            yield case("far-above", bit_patterns(dtype, [3, 4]), 2**40)
            yield case("far-below", bit_patterns(dtype, [3, 4]), -(2**40))
            yield case("empty", bit_patterns(dtype, [2, 0, 3]), 0)

    known = [
        Case("main", op(name), [TABLE], main),
        Case("above", op(name, diagonal=1), [TABLE], above),
    ]
    invalid = [
        refusal(name, "expected at least 2", x=TABLE[0]),
        refusal(name, "must be an integer", ca.ArgumentError, diagonal=0.5),
    ]
    usage = Usage(lambda c, x: c.apply(x, diagonal=c.pick((0, 1, -1, 3))), MATRICES)
    return OpRecord(name, None, cases, known, invalid, usage)


RECORDS = [
    _triangle("lower_triangle", np.tril, [[1, 0, 0], [4, 5, 0]], [[1, 2, 0], [4, 5, 6]]),
    _triangle("upper_triangle", np.triu, [[1, 2, 3], [0, 5, 6]], [[0, 2, 3], [0, 0, 6]]),
]
