"""Checks the reference's special functions in float64, and the binary ones, against mpmath."""

import exact
import mpmath as mp
import numpy as np
import pytest

from compute_api import dtypes
from conformance_tests import catalogue
from conformance_tests.bounds import Step
from reference_backend import KERNELS

rng = np.random.default_rng(0)


def spread(low, high, count=40):
    return rng.uniform(low, high, count)


def decades(low, high, count=40):
    return 10 ** spread(low, high, count)


def whole(low, high, count=15):
    return rng.integers(low, high, count).astype(float)


def both_signs(x):
    return np.hstack([x, -x])


EXACT = {name: function for name, (function, _) in exact.SPECIAL.items()}
EXACT |= {"polygamma": lambda n, x: mp.polygamma(int(n), x), "zeta": exact.hurwitz}
BESSEL = np.hstack([spread(-12, 12, 100), both_signs(decades(-300, 300))])
GAMMA = np.hstack(
    [
        *(spread(-12, 12, 100), decades(-300, 305), -decades(-300, 0), -spread(12, 2000)),
        both_signs(decades(-13, -1, 20)) - whole(-2, 30, 40),
    ]
)
SAMPLES = {
    "erf": ("erf", np.hstack([spread(-6, 6), decades(-300, 0)])),
    "erfc": ("erfc", np.hstack([spread(-3, 3), spread(3, 27.3)])),
    "erf_inv": ("erf_inv", np.hstack([spread(-1, 1), decades(-300, 0), 1 - decades(-16, 0)])),
    "bessel_i0e": ("bessel_i0e", BESSEL),
    "bessel_i1e": ("bessel_i1e", BESSEL),
    "lgamma": ("lgamma", np.hstack([GAMMA, 5e-324, -1e-320, 2.558e305, -1e15 - 0.5])),
    "digamma": ("digamma", GAMMA),
    "polygamma": ("polygamma", whole(1, 12), decades(-5, 12, 15)),
    "polygamma-negative": ("polygamma", whole(1, 9), spread(-20, 0, 15)),
    "polygamma-high": ("polygamma", whole(60, 260, 8), spread(40, 200, 8)),
    "zeta": ("zeta", spread(1, 12, 15), decades(-2, 3, 15)),
    "zeta-near-one": ("zeta", 1 + decades(-15, 0, 15), decades(-16, 30, 15)),
    "zeta-steep": ("zeta", spread(30, 200, 8), spread(0.5, 12, 8)),
    "zeta-negative": ("zeta", whole(2, 12), spread(-20, 0, 15)),
    "gelu": ("gelu", np.hstack([spread(-6, 6), spread(-40, 40)])),
    "gelu-approximate": ("gelu-approximate", np.hstack([spread(-6, 6), spread(-40, 40)])),
    "silu": ("silu", np.hstack([spread(-6, 6), spread(-700, 700), spread(-760, -700)])),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_reference_takes_at_most_half_the_bound(sample):
    name, *operands = SAMPLES[sample]
    with mp.workdps(40):
        rows = zip(*operands, strict=True)
        true = np.array([float(mp.re(EXACT[name](*map(mp.mpf, row)))) for row in rows])
    assert np.isfinite(true).all()
    op, attributes = exact.as_op(name)
    with np.errstate(all="ignore"):
        actual = KERNELS[op](*operands, **attributes)
        step = Step(KERNELS[op], tuple(operands), attributes, (true,))
        allowed = catalogue.records()[op].bound.error(step)
    assert np.max(np.abs(actual - true) / allowed) <= 0.5


@pytest.mark.parametrize("dtype", [dtypes.float16, dtypes.bfloat16, dtypes.float32], ids=str)
@pytest.mark.parametrize("sample", ["polygamma", "polygamma-negative", "zeta", "zeta-negative"])
def test_narrow_results_are_rounded_once(sample, dtype):
    name, *operands = SAMPLES[sample]
    with np.errstate(all="ignore"):
        order, x = (values.astype(dtype) for values in operands)
        regular = np.isfinite(x) & (x != np.fmin(np.floor(x), 0)) & (order > (name == "zeta"))
        rows = np.stack([order, x, KERNELS[name](order, x)], -1)[regular].astype(float).tolist()
    assert len(rows) >= 5
    with mp.workdps(40):
        for *given, result in rows:
            true = mp.re(EXACT[name](*map(mp.mpf, given)))
            assert exact.ulps_off(result, true, dtype) <= exact.rounded_once(dtype), given
