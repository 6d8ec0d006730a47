"""Cases for the solvers family."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, DTypeLike, HostArray
from conformance_tests.bounds import Bound, Step, epsilon, ulp
from conformance_tests.choices import Choices, UnfitError
from conformance_tests.inputs import array, random, with_entries
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import MATRICES, Usage
from reference_backend.kernels.solvers import cholesky, substitute, triangle
from reference_backend.precision import narrow, wide

_LARGEST_SOLVED = 65  # The reference solves row by row.
_TERMS = (
    "g = (4 + sqrt(n) + n/8) eps, twice that if complex, with the eps of float32 for 16-bit floats"
)


def _limits(a: HostArray) -> tuple[float, float, float]:
    """The relative error of one row, what it can lose to underflow, and where it may overflow."""
    kept_in, size = dtypes.real_part(dtypes.accumulator(a.dtype)), a.shape[-1]
    info, parts = ml_dtypes.finfo(kept_in), 1 + (a.dtype in dtypes.COMPLEX)
    relative = parts * (4 + math.sqrt(size) + size / 8) * epsilon(kept_in)
    return relative, 2 * parts * size * float(info.smallest_normal), float(info.max) / 4


def _identity(like: HostArray) -> HostArray:
    return np.broadcast_to(np.eye(like.shape[-1], dtype=like.dtype), like.shape)


def _cholesky_error(step: Step) -> Any:
    (given,), lower = step.operands, step.attributes["lower"]
    relative, underflow, _ = _limits(given)
    a = wide(given if lower else given.mT)
    factor, one = cholesky(a, lower=True), _identity(a.real)
    inverse = np.abs(substitute(factor, _identity(factor), True))
    spread, reach = inverse @ np.abs(factor), inverse.sum(-1, keepdims=True)
    change = relative * spread @ spread.mT + (underflow * reach) @ reach.mT
    is_safe = (change.sum(-1, keepdims=True) < 0.5).all(-2, keepdims=True)
    change = np.where(is_safe, change, 0)
    error = np.tril(np.abs(factor) @ np.tril(np.linalg.solve(one - change, change)))
    # Rounding may also let a matrix pass that just fails to be positive definite.
    nudged = np.where(one, a.real * (1 + a.shape[-1] * relative), a)
    may_pass = np.isfinite(cholesky(nudged, lower=True)) | np.isfinite(factor)
    error = np.where(is_safe, error, np.where(may_pass, np.inf, 0))
    error = error if lower else error.mT
    return error + ulp(step.results[0]) * (error > 0)


def _solve_error(step: Step) -> Any:
    (a, b), left_side = step.operands, step.attributes["left_side"]
    relative, underflow, highest = _limits(a)
    t, lower = triangle(wide(a), **step.attributes)
    x = np.abs(substitute(t, wide(b if left_side else b.mT), lower))
    inverse, terms = np.abs(substitute(t, _identity(t), lower)), np.abs(t) @ x
    lost = underflow * (1 + np.abs(t).sum(-1, keepdims=True)) * x.any(-2, keepdims=True)
    feedback = _identity(inverse) - relative * inverse @ np.abs(t)
    error = substitute(feedback, inverse @ (relative * terms + lost), lower)
    is_safe = (np.maximum(terms, x + error) <= highest).all(-2, keepdims=True)
    error = np.where(is_safe, error, np.inf)
    error = error if left_side else error.mT
    return error + ulp(step.results[0]) * (error > 0)


CHOLESKY_BOUND = Bound(
    f"|L| tril(G / (I - G)) and 1 ULP, where G = g B B^T, B = |inv(L)| |L| and {_TERMS}; "
    "underflow may also move each element of a by 2n times the least normal number. Any value if "
    "a row of G adds up to 1/2, or if a fails but passes with its diagonal n g larger",
    _cholesky_error,
    signed_zeros=False,
)
SOLVE_BOUND = Bound(
    f"inv(I - M) M |x| and 1 ULP, where M = g |inv(t)| |t| and {_TERMS}; underflow may also move "
    "each element of b and x by 2n times the least normal number. Any value in a solution for "
    "which |x| or |t| |x| is NaN or above a quarter of the greatest float",
    _solve_error,
    signed_zeros=False,
)


def _unread(a: HostArray, lower: bool, diagonal: bool = False) -> HostArray:
    """`a` with NaN in the other triangle, and on the diagonal too if asked."""
    kept = np.tri(a.shape[-1], k=-diagonal, dtype=bool)
    return np.where(kept if lower else kept.T, a, array(np.nan, a.dtype))


def _definite(dtype: DType, dims: Sequence[int]) -> HostArray:
    x = wide(random(dtype, [*dims, 2 * dims[-1] + 2], low=-1, high=1))
    return narrow(x @ x.conj().mT, dtype)


def _cholesky_cases(dtype: DType) -> Iterator[Case]:
    yield Case("batch", op("cholesky"), [_unread(_definite(dtype, (2, 3, 9)), True)])
    yield Case("upper", op("cholesky", lower=False), [_unread(_definite(dtype, [67]), False)])
    # All but the first matrix fail: by their first pivot, their last, or what is not finite.
    faults = {9: -1, 26: 0, 30: np.nan, 44: np.nan, 45: np.inf, 62: np.inf, 69: np.inf}
    yield Case("failures", op("cholesky"), [with_entries(_definite(dtype, (8, 3)), faults)])
    yield Case("one-element", op("cholesky"), [array([4, 0, -1, 1e-3], dtype).reshape(4, 1, 1)])
    yield Case("no-rows", op("cholesky"), [random(dtype, (2, 0, 0))])
    if dtypes.real_part(dtype) in (dtypes.float32, dtypes.float64):
        steps = np.arange(4)
        scales = 10.0 ** np.array([-15, 0, 15, 3])
        yield Case("hilbert", op("cholesky"), [narrow(1 / (1 + steps + steps[:, None]), dtype)])
        graded = wide(_definite(dtype, [4])) * scales * scales[:, None]
        yield Case("graded", op("cholesky"), [narrow(graded, dtype)])
    if dtype == dtypes.float32:
        yield Case("blocked", op("cholesky"), [_definite(dtype, [259])])
        yield Case("no-batch", op("cholesky"), [random(dtype, (0, 3, 3))])


def _solve_case(
    name: str, dtype: DType, a_dims: Sequence[int], b_dims: Sequence[int], **form: bool
) -> Case:
    size = a_dims[-1]
    a = wide(random(dtype, a_dims, low=-1, high=1)) / math.sqrt(size or 1) + 2 * np.eye(size)
    a = _unread(narrow(a, dtype), form.get("lower", True), form.get("unit_diagonal", False))
    return Case(name, op("triangular_solve", **form), [a, random(dtype, b_dims, 1)])


def _solve_cases(dtype: DType) -> Iterator[Case]:
    yield _solve_case("batch", dtype, (2, 3, 9, 9), (2, 3, 9, 4))
    yield _solve_case("large", dtype, (131, 131), (33, 131), left_side=False, adjoint=True)
    yield _solve_case("unit", dtype, (17, 17), (17, 1), lower=False, unit_diagonal=True)
    yield _solve_case("no-rows", dtype, (0, 0), (0, 3))
    a, b = _solve_case("", dtype, (3, 4, 4), (3, 4, 3)).inputs
    yield Case(
        "faults-stay-apart",
        op("triangular_solve"),
        [with_entries(a, {21: 0}), with_entries(b, {24: np.nan})],
        check=lambda x: bool(not np.isfinite(x[1]).all() and np.isnan(x[2, :, 0]).all()),
    )
    huge = float(ml_dtypes.finfo(dtypes.real_part(dtype)).max) / 2
    a, b = array([[huge, 0], [huge / 64, 3]], dtype), array([[huge / 8, 1], [huge / 16, 2]], dtype)
    yield Case("huge-diagonal", op("triangular_solve"), [a, b])
    yield Case("huge-diagonal-right", op("triangular_solve", left_side=False), [a, b])
    if dtype == dtypes.float32:
        yield _solve_case("broadcast", dtype, (2, 1, 5, 5), (3, 5, 2))
        yield _solve_case("no-columns", dtype, (3, 3), (3, 0))
        yield _solve_case("no-batch", dtype, (0, 3, 3), (3, 2))
        yield _solve_case("one-element", dtype, (3, 1, 1), (3, 1, 2), unit_diagonal=True)
        yield Case("ill-conditioned", op("triangular_solve"), [random(dtype, (12, 12))] * 2)
    if dtype == dtypes.complex64:
        sides, turns = (True, False), ("plain", "transpose", "adjoint")
        for left, lower, turn in itertools.product(sides, sides, turns):
            name = f"{'left' if left else 'right'}-{'lower' if lower else 'upper'}-{turn}"
            form = {"left_side": left, "lower": lower} | ({} if turn == "plain" else {turn: True})
            yield _solve_case(name, dtype, (2, 4, 4), (2, 4, 3) if left else (2, 3, 4), **form)


def _factors(name: str, a: Any, factor: Any, dtype: DTypeLike = "float32", **form: bool) -> Case:
    return Case(name, op("cholesky", **form), [array(a, dtype)], factor)


def _solves(name: str, a: Any, b: Any, x: Any, dtype: DTypeLike = "float32", **form: bool) -> Case:
    return Case(name, op("triangular_solve", **form), [array(a, dtype), array(b, dtype)], x)


def _invalid(
    name: str,
    says: str,
    *shapes: Sequence[int],
    error: type[ca.ComputeError] = ca.ShapeError,
    **form: Any,
) -> Invalid:
    operands = [np.zeros(dims, np.float32) for dims in shapes]
    return Invalid(lambda f: op(name, **form)(f, *operands), error, says)


def _bad_flags(says: str, **form: Any) -> Invalid:
    return _invalid("triangular_solve", says, (2, 2), (2, 2), error=ca.ArgumentError, **form)


A = [[2, 3], [1, 4]]


def _heavy_diagonal(c: Choices, a: ca.Value) -> ca.Value:
    """`a`, well conditioned if its elements are modest. Else there is no bound to hold it to."""
    rows, columns = (c.f.iota(shape=a.shape.with_dtype("int32"), axis=axis) for axis in (-2, -1))
    return c.f.where(rows == columns, a + 8 * a.dims[-1], a)


def _draw_square(c: Choices, x: ca.Value, size: int) -> ca.Value:
    if size > _LARGEST_SOLVED:
        raise UnfitError
    is_square = x.dims[-2:] == (size, size)
    return _heavy_diagonal(c, x if is_square else c.operand(x.dtype, [*x.dims[:-2], size, size]))


def _use_triangular_solve(c: Choices, x: ca.Value) -> Any:
    flags = ("left_side", "lower", "unit_diagonal", c.pick(("transpose", "adjoint")))
    chosen = {flag: c.chance() for flag in flags}
    return c.apply(_draw_square(c, x, x.dims[-2 if chosen["left_side"] else -1]), x, **chosen)


RECORDS = [
    OpRecord(
        "cholesky",
        CHOLESKY_BOUND,
        _cholesky_cases,
        known=[
            _factors("lower", [[4, 99], [2, 10]], [[2, 0], [1, 3]]),
            _factors("upper", [[4, 2], [99, 10]], [[2, 1], [0, 3]], lower=False),
            _factors("complex", [[4 + 7j, 0], [2j, 10 - 1j]], [[2, 0], [1j, 3]], "complex64"),
            _factors("conjugate", [[4, 2j], [0, 10]], [[2, 1j], [0, 3]], "complex128", lower=False),
            _factors("indefinite", [[1, 2], [2, 1]], np.nan),
            _factors("zero", [[0]], np.nan),
            _factors("infinite", [[1, 0], [0, np.inf]], np.nan),
        ],
        invalid=[
            _invalid("cholesky", "expected square matrices", [3]),
            _invalid("cholesky", "expected square matrices", (2, 3)),
            _invalid("cholesky", "lower must be", (2, 2), error=ca.ArgumentError, lower="L"),
        ],
        usage=Usage(
            lambda c, x: c.apply(_draw_square(c, x, x.dims[-1]), lower=c.chance()), MATRICES
        ),
    ),
    OpRecord(
        "triangular_solve",
        SOLVE_BOUND,
        _solve_cases,
        known=[
            _solves("lower", A, [[2], [9]], [[1], [2]]),
            _solves("upper", A, [[8], [8]], [[1], [2]], lower=False),
            _solves("unit", A, [[1], [3]], [[1], [2]], unit_diagonal=True),
            _solves("transpose", A, [[4], [8]], [[1], [2]], transpose=True),
            _solves("right", A, [[4, 8]], [[1, 2]], left_side=False),
            _solves(
                "adjoint", [[1j, 0], [1j, 1]], [[-3j], [2]], [[1], [2]], "complex64", adjoint=True
            ),
        ],
        invalid=[
            Invalid(
                lambda f: f.triangular_solve(array(A), array(A, "float64")),
                ca.DTypeError,
                "one dtype",
            ),
            _invalid("triangular_solve", "expected square matrices", (2, 3), (2, 2)),
            _invalid("triangular_solve", "b has rank 1", (2, 2), [2]),
            _invalid("triangular_solve", "b has 3 rows; expected 2", (2, 2), (3, 2)),
            _invalid("triangular_solve", "b has 3 columns", (2, 2), (2, 3), left_side=False),
            _invalid("triangular_solve", "cannot broadcast", (2, 2, 2), (3, 2, 2)),
            _bad_flags("both transpose and adjoint", transpose=True, adjoint=True),
            *(
                _bad_flags(f"{flag} must be True or False", **{flag: "yes"})
                for flag in ("left_side", "lower", "unit_diagonal", "transpose", "adjoint")
            ),
        ],
        usage=Usage(_use_triangular_solve, MATRICES),
    ),
]
