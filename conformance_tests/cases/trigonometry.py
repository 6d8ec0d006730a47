"""Cases for the circular functions and their inverses."""

import cmath
import math
from math import inf, nan, pi

import numpy as np

from conformance_tests.bounds import ulps
from conformance_tests.helpers.elementary import IMAGINARY_CUTS, REAL_CUTS, answers, elementary
from conformance_tests.inputs import array
from conformance_tests.records import Case, op


def on_imaginary_axis(name: str, result: complex) -> Case:
    """The op gives `result` at 200j: an overflow in one part leaves the other one 0."""
    return Case(
        "imaginary-axis",
        op(name),
        [array(200j, "complex64")],
        check=lambda z: bool(np.all(z == result)),
    )


RECORDS = [
    elementary(
        "sin",
        ulps(single=4, double=4, complex=8),
        math.sin,
        cmath.sin,
        known=[
            answers("sin", "huge", "float64", [(1e22, -0.8522008497671888), (inf, nan)]),
            answers("sin", "near-overflow", "complex64", [(1 + 89.5j, cmath.sin(1 + 89.5j))]),
            on_imaginary_axis("sin", complex(0, inf)),
        ],
    ),
    elementary(
        "cos",
        ulps(single=4, double=4, complex=8),
        math.cos,
        cmath.cos,
        known=[
            answers("cos", "huge", "float64", [(1e22, 0.5232147853951389), (inf, nan)]),
            answers("cos", "near-overflow", "complex64", [(1 + 89.5j, cmath.cos(1 + 89.5j))]),
            on_imaginary_axis("cos", complex(inf, 0)),
        ],
    ),
    elementary(
        "tan",
        ulps(single=5, double=4, complex=10),
        math.tan,
        cmath.tan,
        known=[
            answers("tan", "pole", "float64", [(pi / 2, 1.633123935319537e16), (-0.0, -0.0)]),
            answers("tan", "limits", "complex64", [(1 + 200j, 1j), (complex(inf, -inf), -1j)]),
        ],
    ),
    elementary(
        "asin",
        ulps(single=4, double=4, complex=6),
        math.asin,
        cmath.asin,
        low=-1,
        high=1,
        cuts=REAL_CUTS,
        known=[
            answers("asin", "ends", "float32", [(-1, -pi / 2), (-0.0, -0.0), (1.5, nan)]),
            Case("barely-normal", op("asin"), [array(2e-38)], 2e-38, check=lambda y: bool(y > 0)),
        ],
    ),
    elementary(
        "acos",
        ulps(single=4, double=4, complex=6),
        math.acos,
        cmath.acos,
        low=-1,
        high=1,
        cuts=REAL_CUTS,
        known=[answers("acos", "ends", "float32", [(-1, pi), (1, 0), (-1.5, nan)])],
    ),
    elementary(
        "atan",
        ulps(single=4, double=4, complex=8),
        math.atan,
        cmath.atan,
        cuts=IMAGINARY_CUTS,
        known=[answers("atan", "ends", "float32", [(-inf, -pi / 2), (1, pi / 4), (-0.0, -0.0)])],
    ),
]
