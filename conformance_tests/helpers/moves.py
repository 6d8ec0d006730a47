"""What the cases of ops that only move data have in common."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import ml_dtypes

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from conformance_tests.inputs import array, random_bits
from conformance_tests.records import Case, Invalid, op

TABLE = array([[1, 2, 3], [4, 5, 6]], "int32")


def bit_patterns(dtype: DType, dims: Sequence[int], seed: int = 0) -> HostArray:
    """`random_bits`, but rich in the floats that do not survive a trip through arithmetic.

    The first is a signalling NaN. Then a third are NaNs with payloads, and a third subnormal.
    """
    x = random_bits(dtype, dims, seed)
    if dtype not in dtypes.ANY_FLOAT | dtypes.COMPLEX:
        return x
    info = ml_dtypes.finfo(dtypes.real_part(dtype))
    bits = x.flatten().view(dtypes.unsigned_like(info.dtype))
    exponent = bits.dtype.type(((1 << info.nexp) - 1) << info.nmant)
    bits[::3] |= exponent
    bits[1::3] &= ~exponent
    bits[:1] = exponent | 1 | (seed % 2) << (info.bits - 1)
    return bits.view(dtype).reshape(dims)


def move_cases(
    name: str, *uses: tuple[Sequence[int], Mapping[str, Any]]
) -> Callable[[DType], Iterator[Case]]:
    """One case for each dtype, with all `uses` of an op: its operand's sizes, and attributes."""

    def call(f: ca.Function, *operands: ca.Value) -> list[ca.Value]:
        return [op(name, **use[1])(f, x) for x, use in zip(operands, uses, strict=True)]

    def cases(dtype: DType) -> Iterator[Case]:
        yield Case("bits", call, [bit_patterns(dtype, dims) for dims, _ in uses])

    return cases


def refusal(
    name: str,
    says: str,
    error: type[ca.ComputeError] = ca.ShapeError,
    *,
    x: HostArray = TABLE,
    **attributes: Any,
) -> Invalid:
    """An op on one operand, with `attributes` that do not suit it."""
    return Invalid(lambda f: op(name, **attributes)(f, x), error, says)
