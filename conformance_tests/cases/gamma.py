"""Cases for the gamma and zeta functions. Known answers are closed forms, or from mpmath."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from conformance_tests.bounds import Bound, Step, epsilon, ulp
from conformance_tests.choices import Choices
from conformance_tests.helpers.arithmetic import invalid_pairs, limits, table
from conformance_tests.inputs import array, random, random_bits, special_pairs, unary_cases
from conformance_tests.records import Case, OpRecord, op
from conformance_tests.usage import Usage
from reference_backend.precision import narrow, wide

INF, NAN, PI = math.inf, math.nan, math.pi
APERY = 1.2020569031595942

_SUM_ULPS = 16
_HALF_TEXT = "; 16-bit floats have that of float32, plus 1 ULP"


def _units(size: HostArray, result: HostArray) -> HostArray:
    """The ULP of `size` in the dtype that `result` is computed in."""
    return ulp(narrow(size, dtypes.accumulator(result.dtype)))


def _last_rounding(result: HostArray) -> HostArray:
    return ulp(result) * (result.dtype.itemsize == 2)


def _reflection_bound(name: str, count: int) -> Bound:
    """Left of 0 there is a root beside every pole, where the terms of the reflection cancel."""

    def error(step: Step) -> Any:
        (x,), (result,) = map(wide, step.operands), step.results
        mirrored = np.where(x < 0, np.abs(step.kernel(1 - x)), 0)
        size = np.fmax(np.fmax(np.abs(wide(result)), mirrored), 1)
        return count * _units(size, result) + _last_rounding(result)

    text = f"{count} ULPs of the greatest of the result, 1 and, for x < 0, {name}(1 - x)"
    return Bound(text + _HALF_TEXT, error)


def _power_sum_error(step: Step, power: HostArray) -> HostArray:
    """For a sum of `(q + k) ** -power`, whose terms may have both signs if `q` is negative."""
    (order, q), (result,) = map(wide, step.operands), step.results
    above, below = q - np.floor(q), np.ceil(q) - q
    terms = np.abs(step.kernel(order, above)) + np.abs(step.kernel(order, below))
    two_sided = (q < 0) & (above != below) & np.isfinite(result)
    size = np.where(two_sided, terms, np.abs(wide(result)))
    error = (_SUM_ULPS + np.where(two_sided, power, 0)) * _units(size, result)
    tiny, huge = limits(result.dtype)
    error = error + np.where((size < 4 * tiny) & (np.abs(q) > 1 / tiny), size, 0)
    overflows = two_sided & (size > huge)
    return np.where(overflows, np.inf, error + _last_rounding(result))


def _polygamma_error(step: Step) -> Any:
    (n, x), (result,) = map(wide, step.operands), step.results
    assert _DIGAMMA.error
    digamma = Step(lambda x: step.kernel(np.zeros_like(x), x), (x,), {}, step.results)
    # Once n! overflows, it takes a rescaled x, whose rounding the power magnifies.
    nudge = 4 * epsilon(dtypes.accumulator(result.dtype))
    start = np.where((x < 0) & (x % 1 == 0.5) & (n % 2 == 0), 1 - x, x)  # Nearer terms cancel.
    most, least = (np.abs(step.kernel(n, start * (1 + sign * nudge))) for sign in (-1, 1))
    huge = limits(result.dtype)[1]
    drift = np.where(least > huge, 0, np.where(most > huge, np.inf, most - np.abs(wide(result))))
    rescaled = (n > (169 if result.dtype == dtypes.float64 else 32)) & (start > 0)
    error = _power_sum_error(step, n + 1) + np.where(rescaled, np.fmax(drift, 0), 0)
    return np.where(n == 0, _DIGAMMA.error(digamma), error)


_DIGAMMA = _reflection_bound("digamma", 12)
_ZETA = Bound(
    f"{_SUM_ULPS} ULPs; for q < 0 that is not halfway between poles, {_SUM_ULPS} + x ULPs of the "
    f"sum of the magnitudes of the terms, unless that overflows; a result under 4 times the "
    f"least normal number may vanish if 1 / q is subnormal{_HALF_TEXT}",
    lambda step: _power_sum_error(step, wide(step.operands[0])),
)
_POLYGAMMA = Bound(
    "that of digamma for n = 0, else that of zeta(n + 1, x); for n above 32 (169 in float64), "
    "x may first move by 4 eps of its size",
    _polygamma_error,
)


def _near_poles(dtype: DType) -> HostArray:
    """Numbers at all distances on both sides of 2, 1 and the first poles, and some far out."""
    distances = np.geomspace(epsilon(dtype), 0.5, 12)
    centres = np.array([2, 1, 0, -1, -2, -3, -4, -9, -17, -100, -1001, -1e6, -1e12])
    return narrow(np.add.outer(centres, np.hstack([0, distances, -distances])).ravel(), dtype)


def _unary_cases(name: str) -> Callable[[DType], Iterator[Case]]:
    def cases(dtype: DType) -> Iterator[Case]:
        yield from unary_cases(name, low=-12, high=12)(dtype)
        yield Case("near-poles", op(name), [_near_poles(dtype)])

    return cases


def _sum_cases(name: str, orders: list[float]) -> Callable[[DType], Iterator[Case]]:
    """Each is a long program, so they are few and large."""

    def cases(dtype: DType) -> Iterator[Case]:
        call, column = op(name), array(orders, dtype)[:, None]
        positive = narrow(np.geomspace(1e-12, 1e12, 300), dtype)
        yield Case("positive", call, [column, np.hstack([positive, random(dtype, [99], low=0)])])

        grid = np.meshgrid(column, np.hstack([_near_poles(dtype), random(dtype, [99], low=-30)]))
        large = random("int32", [300], low=20, high=2000)
        balanced = large, large / math.e * random("float64", [300], low=0.98, high=1.02)
        pairs = zip(grid, special_pairs(dtype), balanced, strict=True)
        mixed = [
            np.hstack([x.ravel(), edge, narrow(more * 1.0, dtype), random_bits(dtype, [999], seed)])
            for seed, (x, edge, more) in enumerate(pairs)
        ]
        yield Case("all-kinds", call, mixed)
        if dtype == dtypes.float32:
            yield Case("scalars", call, [array(3), array(-2.25)])
            yield Case("empty", call, [array([2, 3]), random(dtype, [0, 1])])
            placed = op(name, broadcast_axes=[0])
            yield Case("axes", placed, [array([2, 3]), random(dtype, [2, 3, 2])])

    return cases


def _use_polygamma(c: Choices, x: ca.Value) -> Any:
    return c.apply(c.f.floor(c.operand(x.dtype, (), (0, 5))), x)


RECORDS = [
    OpRecord(
        "lgamma",
        _reflection_bound("lgamma", 8),
        _unary_cases("lgamma"),
        known=[
            table("lgamma", "factorials", "float64", (4, math.log(6)), (11, math.log(3628800))),
            table(
                "lgamma", "half", "float64", (0.5, math.log(PI) / 2), (-0.5, math.log(4 * PI) / 2)
            ),
            table("lgamma", "poles", "float32", (0, INF), (-0.0, INF), (-3, INF), (-INF, INF)),
            table("lgamma", "huge", "float64", (2.557e305, 1.7955951755681237e308), (INF, INF)),
            Case("roots", op("lgamma"), [array([1, 2])], check=lambda y: not y.view("u4").any()),
        ],
    ),
    OpRecord(
        "digamma",
        _DIGAMMA,
        _unary_cases("digamma"),
        known=[
            table("digamma", "euler", "float64", (1, -np.euler_gamma), (2, 1 - np.euler_gamma)),
            table("digamma", "negative", "float64", (-0.5, 2 - np.euler_gamma - math.log(4))),
            table("digamma", "by-a-pole", "float64", (2**-30 - 3, -1073741822.7438823)),
            table("digamma", "poles", "float32", (0, -INF), (-0.0, INF), (-1, NAN), (-INF, NAN)),
        ],
    ),
    OpRecord(
        "polygamma",
        _POLYGAMMA,
        _sum_cases("polygamma", [0, 1, 2, 3, 4, 7, 12, 32, 33, 100, 169, 170]),
        known=[
            table(
                "polygamma",
                "values",
                "float64",
                (0, 1, -np.euler_gamma),
                (1, 0.5, PI**2 / 2),
                (2, 1, -2 * APERY),
                (2, -0.5, 16 - 14 * APERY),
                (1, -1e15 - 0.5, PI**2),
                (200, 100, -9.125424691096223e-28),
            ),
            table(
                "polygamma",
                "edges",
                "float32",
                *[(1, 0, INF), (2, -3, -INF), (1, INF, 0), (1, -INF, NAN)],
                *[(-1, 1, NAN), (1.5, 1, NAN), (INF, 1, NAN)],
                (10, 1e4, -3.630614732639991e-35),  # zeta(11, x) underflows.
                (40, 100, -2.475539438617731e-34),  # 40! overflows.
            ),
        ],
        invalid=invalid_pairs("polygamma"),
        usage=Usage(_use_polygamma, is_elementwise=True),
    ),
    OpRecord(
        "zeta",
        _ZETA,
        _sum_cases("zeta", [1, 1.000001, 1.01, 1.5, 2, 3, 4, 5.25, 11, 30, 101, 500]),
        known=[
            table(
                "zeta",
                "values",
                "float64",
                (2, 1, PI**2 / 6),
                (3, 0.5, 7 * APERY),
                (3, -0.5, 7 * APERY - 8),
                (1.5, 2.25, 1.497513607666668),
                (2, -1e15 - 0.5, PI**2),
                (2, 1e200, 1e-200),
            ),
            table(
                "zeta",
                "edges",
                "float32",
                *[(1, 2, INF), (0.5, 2, NAN), (3, -2, INF), (2.5, 0, INF), (2.5, -0.5, NAN)],
                *[(INF, 1, 1), (INF, 2, 0), (INF, 0.5, INF), (2, INF, 0), (1, NAN, NAN)],
                *[(201, -0.25, -INF), (201, -0.75, INF), (201, -0.5, 1.5**-201)],
            ),
        ],
        invalid=invalid_pairs("zeta"),
    ),
]
