"""Cases for the hyperbolic functions and their inverses."""

import cmath
import math
from math import inf, nan, pi

from conformance_tests.bounds import ulps
from conformance_tests.helpers.elementary import IMAGINARY_CUTS, REAL_CUTS, answers, elementary

NEAR_POLE = complex(1e-9, pi / 2)

RECORDS = [
    elementary(
        "sinh",
        ulps(single=5, double=5, complex=8),
        math.sinh,
        cmath.sinh,
        low=-20,
        high=20,
        known=[
            answers(
                "sinh", "ends", "float64", [(-710.4, math.sinh(-710.4)), (711, inf), (-0.0, -0.0)]
            ),
            answers("sinh", "small", "complex64", [(1e-10 + 2e-10j, 1e-10 + 2e-10j)]),
        ],
    ),
    elementary(
        "cosh",
        ulps(single=4, double=4, complex=8),
        math.cosh,
        cmath.cosh,
        low=-20,
        high=20,
        known=[answers("cosh", "ends", "float64", [(-710.4, math.cosh(710.4)), (-inf, inf)])],
    ),
    elementary(
        "tanh",
        ulps(single=7, double=4, complex=10),
        math.tanh,
        cmath.tanh,
        low=-10,
        high=10,
        known=[
            answers("tanh", "ends", "float32", [(-inf, -1), (1e30, 1), (-0.0, -0.0)]),
            answers("tanh", "near-pole", "complex128", [(NEAR_POLE, cmath.tanh(NEAR_POLE))]),
        ],
    ),
    elementary(
        "asinh",
        ulps(single=4, double=4, complex=6),
        math.asinh,
        cmath.asinh,
        cuts=IMAGINARY_CUTS,
        known=[answers("asinh", "ends", "float32", [(-3e38, math.asinh(-3e38)), (-0.0, -0.0)])],
    ),
    elementary(
        "acosh",
        ulps(single=5, double=5, complex=6),
        math.acosh,
        cmath.acosh,
        low=1,
        high=9,
        cuts=REAL_CUTS,
        known=[
            answers("acosh", "ends", "float32", [(3e38, math.acosh(3e38)), (1, 0), (-1e9, nan)])
        ],
    ),
    elementary(
        "atanh",
        ulps(single=5, double=5, complex=8),
        math.atanh,
        cmath.atanh,
        low=-1,
        high=1,
        cuts=REAL_CUTS,
        known=[
            answers("atanh", "ends", "float32", [(-1, -inf), (-0.0, -0.0), (1e30, nan)]),
            answers("atanh", "near-pole", "complex64", [(1 + 1e-30j, cmath.atanh(1 + 1e-30j))]),
        ],
    ),
]
