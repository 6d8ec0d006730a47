"""Cases for signs, exponentials and roots."""

import cmath
import math
from collections.abc import Callable, Iterator
from math import inf, nan, pi

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType
from conformance_tests.bounds import EXACT, Bound, Step, ulp, ulps
from conformance_tests.helpers.elementary import (
    REAL_CUTS,
    answers,
    elementary,
    elementary_cases,
    sign_bit_case,
)
from conformance_tests.records import Case, OpRecord

EXPM1_INPUTS = [n / 2**14 for n in range(1, 300)] + [88.75 - n / 2**12 for n in range(120, 400)]


def sign_cases(
    name: str, kinds: dtypes.DTypes, function: np.ufunc
) -> Callable[[DType], Iterator[Case]]:
    """The cases of an op that, on the dtypes `kinds`, changes only sign bits as `function` does."""

    def cases(dtype: DType) -> Iterator[Case]:
        yield from elementary_cases(name)(dtype)
        if dtype in kinds:
            yield sign_bit_case(name, dtype, function)

    return cases


def exp_bound() -> Bound:
    """Vector code scales by a power of two that must be finite, so its last binade is poorer."""
    usual = ulps(single=2, double=2, complex=8)

    def error(step: Step) -> object:
        assert usual.error
        (result,) = step.results
        if result.dtype != dtypes.float32:
            return usual.error(step)
        return np.where(result > 2.0**127, 7 * ulp(result), usual.error(step))

    return Bound(f"{usual.text}; 7 for a float32 result above 2**127", error)


RECORDS = [
    OpRecord(
        "neg",
        EXACT,
        sign_cases("neg", dtypes.INEXACT, np.negative),
        known=[
            answers("neg", "zeros", "float32", [(0, -0.0), (-0.0, 0), (-inf, inf)]),
            answers("neg", "lowest", "int8", [(-128, -128), (127, -127)]),
            answers("neg", "unsigned", "uint8", [(0, 0), (1, 255)]),
        ],
    ),
    OpRecord(
        "abs",
        ulps(half=0, single=0, double=0, complex=4),
        sign_cases("abs", dtypes.FLOAT, np.absolute),
        known=[
            answers("abs", "real", "float32", [(-0.0, 0), (-inf, inf), (-2, 2)]),
            answers("abs", "lowest", "int8", [(-128, -128), (-127, 127)]),
            answers(
                "abs",
                "complex",
                "complex64",
                [(3 - 4j, 5), (3e30 + 4e30j, 5e30), (3e-30 + 4e-30j, 5e-30), (0j, 0)],
            ),
            answers("abs", "infinite", "complex64", [(complex(nan, -inf), inf)]),
        ],
    ),
    OpRecord(
        "sign",
        ulps(half=0, single=0, double=0, complex=4),
        elementary_cases("sign"),
        known=[
            answers("sign", "real", "float32", [(-0.0, -0.0), (0, 0), (-inf, -1), (nan, nan)]),
            answers("sign", "signed", "int8", [(-128, -1), (0, 0), (127, 1)]),
            answers("sign", "unsigned", "uint8", [(0, 0), (255, 1)]),
            answers("sign", "complex", "complex64", [(0j, 0), (2.4e38 - 3.2e38j, 0.6 - 0.8j)]),
        ],
    ),
    elementary(
        "exp",
        exp_bound(),
        math.exp,
        cmath.exp,
        low=-20,
        high=20,
        known=[
            answers("exp", "ends", "float32", [(-inf, 0), (0, 1), (89, inf)]),
            answers("exp", "no-angle", "complex64", [(complex(-inf, inf), 0)]),
        ],
    ),
    elementary(
        "expm1",
        ulps(single=4, double=4, complex=8),
        math.expm1,
        lambda z: cmath.exp(z) - 1,
        known=[
            answers("expm1", "ends", "float32", [(-inf, -1), (-0.0, -0.0), (1e-20, 1e-20)]),
            answers("expm1", "hard", "float32", [(x, math.expm1(x)) for x in EXPM1_INPUTS]),
            answers("expm1", "small", "complex64", [(1e-10 - 2e-10j, 1e-10 - 2e-10j)]),
        ],
    ),
    elementary(
        "log",
        ulps(single=3, double=3, complex=4),
        math.log,
        cmath.log,
        low=0,
        cuts=REAL_CUTS,
        known=[
            answers("log", "ends", "float32", [(-0.0, -inf), (1, 0), (inf, inf), (-1, nan)]),
            answers("log", "huge", "complex64", [(3e38 + 3e38j, cmath.log(3e38 + 3e38j))]),
        ],
    ),
    elementary(
        "log1p",
        ulps(single=4, double=4, complex=6),
        math.log1p,
        lambda z: cmath.log(complex(1 + z.real, z.imag)),
        low=-1,
        high=1,
        cuts=REAL_CUTS,
        known=[
            answers("log1p", "ends", "float32", [(-1, -inf), (-0.0, -0.0), (1e-20, 1e-20)]),
            answers("log1p", "double", "float64", [(-0.41, math.log1p(-0.41))]),
            answers(
                "log1p",
                "near-root-and-pole",
                "complex64",
                [(1e-10 - 2e-10j, 1e-10 - 2e-10j), (-1 + 1e-30j, cmath.log(1e-30j))],
            ),
        ],
    ),
    elementary(
        "logistic",
        ulps(single=4, double=4, complex=10),
        lambda x: 1 / (1 + math.exp(-x)),
        lambda z: 1 / (1 + cmath.exp(-z)),
        low=-20,
        high=20,
        known=[
            answers("logistic", "ends", "float32", [(-inf, 0), (-87, math.exp(-87)), (inf, 1)]),
            answers(
                "logistic", "near-pole", "complex128", [(pi * 1j, 0.5 + 8.165619676597685e15j)]
            ),
        ],
    ),
    elementary(
        "sqrt",
        ulps(single=1, double=1, complex=4),
        math.sqrt,
        cmath.sqrt,
        low=0,
        cuts=REAL_CUTS,
        known=[answers("sqrt", "ends", "float32", [(-0.0, -0.0), (inf, inf), (-1, nan)])],
    ),
    elementary(
        "rsqrt",
        ulps(single=3, double=3, complex=6),
        lambda x: x**-0.5,
        lambda z: 1 / cmath.sqrt(z),
        low=0,
        cuts=REAL_CUTS,
        known=[answers("rsqrt", "ends", "float32", [(-0.0, -inf), (0, inf), (inf, 0), (-1, nan)])],
    ),
    elementary(
        "cbrt",
        ulps(single=2, double=4, complex=6),
        math.cbrt,
        lambda z: cmath.exp(cmath.log(z) / 3),
        cuts=REAL_CUTS,
        known=[answers("cbrt", "ends", "float32", [(-0.0, -0.0), (-27, -3), (-inf, -inf)])],
    ),
]
