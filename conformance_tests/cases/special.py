"""Cases for the error functions and Bessel functions. Known answers are from mpmath."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from compute_api.dtypes import DType, HostArray
from conformance_tests.bounds import epsilon, ulps
from conformance_tests.helpers.arithmetic import table
from conformance_tests.inputs import array, random, unary_cases
from conformance_tests.records import Case, OpRecord, op
from reference_backend.precision import narrow

INF, NAN = math.inf, math.nan


def _cases(
    name: str, reach: float, tails: Callable[[DType], HostArray]
) -> Callable[[DType], Iterator[Case]]:
    def cases(dtype: DType) -> Iterator[Case]:
        yield from unary_cases(name, low=-reach, high=reach)(dtype)
        yield Case("tails", op(name), [narrow(np.stack([tails(dtype), -tails(dtype)]), dtype)])

    return cases


def _spread(low: float, high: float) -> Callable[[DType], HostArray]:
    return lambda dtype: random("float64", [500], low=low, high=high)


def _below_one(dtype: DType) -> HostArray:
    return 1 - np.geomspace(epsilon(dtype) / 2, 0.5, 500)


def _is_one_at_zero(name: str) -> Case:
    return Case("one-at-zero", op(name), [array([0, -0.0])], check=lambda y: bool((y == 1).all()))


RECORDS = [
    OpRecord(
        "erf",
        ulps(single=8, double=4),
        _cases("erf", 4, _spread(3, 7)),
        known=[
            table("erf", "values", "float64", (0.5, 0.5204998778130465), (-2, -0.9953222650189527)),
            table("erf", "ends", "float32", (-0.0, -0.0), (INF, 1), (-INF, -1), (NAN, NAN)),
            Case(
                "saturates",
                op("erf"),
                [array(np.linspace(4, 50, 400))],
                check=lambda y: bool((y == 1).all()),
            ),
        ],
    ),
    OpRecord(
        "erfc",
        ulps(single=10, double=10),
        _cases("erfc", 10, _spread(8, 28)),
        known=[
            table(
                "erfc", "values", "float64", (1, 0.15729920705028513), (-0.25, 1.276326390168237)
            ),
            table("erfc", "tail", "float64", (26.1, 3.081217493314593e-298)),
            table("erfc", "ends", "float32", (INF, 0), (-INF, 2), (NAN, NAN)),
            _is_one_at_zero("erfc"),
        ],
    ),
    OpRecord(
        "erf_inv",
        ulps(single=8, double=8),
        _cases("erf_inv", 1, _below_one),
        known=[
            table("erf_inv", "half", "float64", (0.5, 0.4769362762044699)),
            table(
                "erf_inv",
                "tail",
                "float64",
                (0.99999999, 4.052237243268763),
                (2**-53 - 1, -5.8635847487551676),
            ),
            table("erf_inv", "ends", "float32", (-0.0, -0.0), (1, INF), (-1, -INF), (1.5, NAN)),
        ],
    ),
    OpRecord(
        "bessel_i0e",
        ulps(single=8, double=8),
        _cases("bessel_i0e", 12, _spread(7, 100)),
        known=[
            table(
                "bessel_i0e",
                "near",
                "float64",
                (-1, 0.46575960759364043),
                (7.5, 0.14831583007739552),
            ),
            table("bessel_i0e", "far", "float64", (1000, 0.012617240455891257), (-INF, 0)),
            _is_one_at_zero("bessel_i0e"),
        ],
    ),
    OpRecord(
        "bessel_i1e",
        ulps(single=8, double=8),
        _cases("bessel_i1e", 12, _spread(7, 100)),
        known=[
            table(
                "bessel_i1e",
                "near",
                "float64",
                (-1, -0.20791041534970844),
                (7.5, 0.1380412115485542),
            ),
            table("bessel_i1e", "far", "float64", (1000, 0.012610930256928629), (-INF, -0.0)),
            table("bessel_i1e", "tiny", "float32", (1e-30, 5e-31), (-0.0, -0.0)),
        ],
    ),
]
