"""Bounds, inputs and reducers for the ops that combine many terms into each result."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from compute_api.ops.scalar_regions import usual_ops
from conformance_tests.bounds import Bound, Step, epsilon, finite_sizes, sum_error, ulp
from conformance_tests.inputs import random, random_bits
from reference_backend.precision import narrow, wide

Measure: TypeAlias = Callable[[HostArray], HostArray]
Total: TypeAlias = Callable[[Measure], HostArray]
"""For each element of one result, the sum of a measure over the terms that go into it."""

# Their float results are among their operands, so that grouping cannot change them.
_PICKING_OPS = frozenset(
    {"abs", "call", "clamp", "cond", "constant", "maximum", "minimum", "neg", "where"}
)

PRODUCT_TEXT = (
    "product: for n factors, n epsilons of the result (3n if complex) and one ULP, plus n times "
    "the least normal number times the factors above 1; any value if a partial product can "
    "overflow where the whole need not, or can underflow and then meet an infinity"
)


def _ones(x: HostArray) -> HostArray:
    return np.ones(x.shape)


def error_of_sum(result: HostArray, total: Total) -> Any:
    """The error of a sum."""
    return sum_error(result, total(finite_sizes), total(_ones))


def error_of_mean(result: HostArray, magnitude: HostArray, count: int) -> Any:
    """The error of a mean of up to `count` terms, whose magnitudes have the mean `magnitude`."""
    most = float(ml_dtypes.finfo(dtypes.real_part(dtypes.accumulator(result.dtype))).max)
    return np.where(magnitude * count > most, np.inf, sum_error(result, magnitude, count))


def error_of_product(result: HostArray, total: Total) -> Any:
    """The error that `PRODUCT_TEXT` states."""

    def exponents(x: HostArray) -> HostArray:
        return np.asarray(np.log2(np.where(finite_sizes(x) > 0, finite_sizes(x), 1)))

    def has(test: Measure) -> HostArray:
        return total(lambda x: test(wide(x)).astype(np.float64)) > 0

    info = ml_dtypes.finfo(dtypes.real_part(dtypes.accumulator(result.dtype)))
    up = total(lambda x: np.maximum(exponents(x), 0))
    down = total(lambda x: np.minimum(exponents(x), 0))
    count, has_zero = total(_ones), has(lambda x: x == 0)
    rounding = float(info.eps) * (3 if result.dtype in dtypes.COMPLEX else 1) * finite_sizes(result)
    underflow = np.exp2(np.minimum(up, info.maxexp) + info.minexp)
    error = np.where(has_zero, 0, count * (rounding + underflow) + ulp(result))
    overflows = (up >= info.maxexp - 0.5) & ((down < 0) | has_zero)
    wild = overflows | ((down < info.minexp) & has(np.isinf))
    return np.where(wild & ~has(np.isnan), np.inf, error)


def _error_of_region(result: HostArray, total: Total) -> Any:
    count, magnitude = total(_ones), total(finite_sizes) + finite_sizes(result)
    coarser = epsilon(result.dtype) / epsilon(dtypes.accumulator(result.dtype))
    return coarser * sum_error(
        narrow(wide(result), dtypes.accumulator(result.dtype)), magnitude, count
    )


def fold_bound(
    text: str,
    error: Callable[[HostArray, Total], Any],
    total: Callable[[Step, Measure], HostArray],
    *,
    signed_zeros: bool = False,
) -> Bound:
    """The bound of an op with one result, whose terms `total` knows."""

    def step_error(step: Step) -> Any:
        (result,) = step.results
        inexact = result.dtype in dtypes.INEXACT
        return error(result, functools.partial(total, step)) if inexact else 0

    return Bound(text, step_error, signed_zeros=signed_zeros)


def region_bound(attribute: str, total: Callable[[Step, int, Measure], HostArray]) -> Bound:
    """The bound of an op that combines terms by the region in `attribute`."""

    def error(step: Step) -> Any:
        program = step.attributes[attribute].program
        ops = usual_ops(program) or ["region" if _rounds(program) else ""] * len(step.results)
        by_op = {"add": error_of_sum, "mul": error_of_product, "region": _error_of_region}
        return tuple(
            by_op[op](result, functools.partial(total, step, i))
            if op in by_op and result.dtype in dtypes.INEXACT
            else 0
            for i, (op, result) in enumerate(zip(ops, step.results, strict=True))
        )

    text = (
        "as a sum if the region is `add`, as a product if it is `mul`, and exact if it only picks "
        "among floats; otherwise as a sum, kept in the result's dtype, of the terms and the result"
    )
    return Bound(text, error, signed_zeros=lambda given: not _rounds(given[attribute].program))


def _rounds(program: ca.Program) -> bool:
    return any(
        node.op not in _PICKING_OPS and any(v.shape.dtype in dtypes.INEXACT for v in node.results)
        for node in program.walk()
    )


def terms_for(op: str, dtype: DType, dims: Sequence[int], seed: int = 0) -> HostArray:
    """Terms for the usual op `op`, of which thousands still give a result that depends on each."""
    bits = random_bits(dtypes.uint8 if dtype in dtypes.INEXACT else dtype, dims, seed)
    if dtype in dtypes.INEXACT:
        if op != "mul":
            return random(dtype, dims, seed)
        logs = wide(random(dtype, dims, seed, low=-0.03, high=0.03))
        return narrow(np.exp(logs) * np.where(bits & 1, -1, 1), dtype)
    if op == "mul":  # Even factors would soon give 0.
        return np.asarray(bits | 1)
    if op in ("bitwise_and", "bitwise_or") or (dtype in dtypes.BOOL and op != "bitwise_xor"):
        rare = random("float32", dims, seed, low=0, high=max(dims, default=1)) < 1.5
        sparse = np.where(rare, bits, np.zeros_like(bits))
        return ~sparse if op in ("bitwise_and", "minimum") else sparse
    return bits


def traps_for(op: str, dtype: DType, dims: Sequence[int]) -> HostArray:
    """Floats on which a `maximum` or `minimum` of neighbours must tell NaNs and zeros apart.

    Most lose to both zeros, or are the losing one. A few are the winning zero, and fewer a NaN.
    """
    chances = random("float64", dims, low=0, high=1)
    rare = 1 / max(dims)
    kinds = np.searchsorted([rare / 4, rare / 2, 2 * rare, 0.5], chances)
    values = np.array([np.nan, -np.nan, 0.0, -0.0, -1.0])[kinds]
    return narrow(values if op == "maximum" else -values, dtype)


def usual(op: str) -> Callable[..., ca.Value]:
    """The region that is the one op `op`."""
    return lambda f, a, b: getattr(f, op)(a, b)


def usual_ops_for(dtype: DType) -> list[str]:
    """The usual ops that take `dtype`."""
    names = ("add", "mul", "maximum", "minimum", "bitwise_and", "bitwise_or", "bitwise_xor")
    return [name for name in names if dtype in ca.OPS[name].dtypes]


def last_nonzero(f: ca.Function, a: ca.Value, b: ca.Value) -> ca.Value:
    """A reducer for any dtype, which is associative but does not commute."""
    return f.where(b != f.zeros_like(b), b, a)


def first_greatest(
    f: ca.Function, a: ca.Value, i: ca.Value, b: ca.Value, j: ca.Value
) -> tuple[ca.Value, ca.Value]:
    """A reducer of values and their positions, which relies on the order of its arguments."""
    return f.where(a >= b, a, b), f.where(a >= b, i, j)


def branching_maximum(f: ca.Function, a: ca.Value, b: ca.Value) -> ca.Value:
    """A reducer with control flow."""
    return f.cond(a < b, lambda f: b, lambda f: a)


def with_effects(f: ca.Function, a: ca.Value, b: ca.Value) -> ca.Value:
    """A region on booleans that none of these ops may take."""
    f.outfeed(a, callback=print)
    return a == b


def is_positive_zero(x: HostArray) -> bool:
    """Whether every element is +0, for the ops whose bound ignores the sign of a zero."""
    return bool(((x == 0) & ~np.signbit(x)).all())
