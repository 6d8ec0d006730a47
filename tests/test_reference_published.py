"""The reference against printed tables, which owe nothing to SciPy or mpmath.

The values are those of John Burkardt's TEST_VALUES collection, which credits Abramowitz and
Stegun's Handbook of Mathematical Functions (1964) and Mathematica. Random123's Philox vectors are
among the known answers in `conformance_tests/cases/random.py`.
"""

import numpy as np
import pytest

import compute_api as ca

# Only arguments that binary floats hold exactly.
ERF = {0.5: 0.5204998778130465, 1: 0.8427007929497149, 1.5: 0.9661051464753107}
TABLES = {
    "erf": (lambda f, x: f.erf(x), ERF),
    "erf_inv": (lambda f, x: f.erf_inv(x), {y: x for x, y in ERF.items()}),
    "erfc": (
        lambda f, x: f.erfc(x),
        {2: 0.004677734981047266, 3: 0.00002209049699858544, 4: 1.541725790028002e-08},
    ),
    "I0": (
        lambda f, x: f.bessel_i0e(x) * f.exp(x),
        {1: 1.266065877752008, 3.5: 7.378203432225480, 8: 427.5641157218048, 10: 2815.716628466254},
    ),
    "I1": (
        lambda f, x: f.bessel_i1e(x) * f.exp(x),
        {1: 0.5651591039924850, 4: 9.759465153704450, 8: 399.8731367825601, 10: 2670.988303701255},
    ),
    "lgamma": (
        lambda f, x: f.lgamma(x),
        {1.5: -0.1207822376352452, 10: 12.801827480081469, 30: 71.257038967168009},
    ),
    "digamma": (
        lambda f, x: f.digamma(x),
        {0.5: -1.963510026021423, 1: -0.5772156649015329, 1.5: 0.03648997397857652},
    ),
    "trigamma": (
        lambda f, x: f.polygamma(1, x),
        {1: 1.644934066848226, 1.5: 0.9348022005446793, 2: 0.6449340668482264},
    ),
    "Riemann's zeta": (
        lambda f, x: f.zeta(x, 1),
        {3: 1.20205690315959428540, 7: 1.00834927738192282684, 20: 1.00000095396203387280},
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_15_digits_agree(name):
    code, table = TABLES[name]
    f = ca.Builder()
    actual = ca.evaluate(code(f, f.constant(list(table), "float64")), "reference")
    np.testing.assert_allclose(actual, list(table.values()), rtol=1e-15)
