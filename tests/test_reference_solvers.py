"""The reference solvers against their defining equations, and the size of their bounds."""

import itertools

import numpy as np
import pytest

import compute_api as ca
from conformance_tests import catalogue
from conformance_tests.bounds import Step
from conformance_tests.inputs import random
from reference_backend import KERNELS


@pytest.mark.parametrize("lower", [True, False])
def test_cholesky_recovers_a_factor(lower):
    factor = np.tril(random("complex128", (3, 7, 7)), -1) + 5 * np.eye(7)
    result = ca.Builder().cholesky(factor @ factor.conj().mT, lower=lower)
    expected = factor if lower else factor.conj().mT
    np.testing.assert_allclose(ca.evaluate(result, "reference"), expected, atol=1e-11)


@pytest.mark.parametrize("turn", ["", "transpose", "adjoint"])
@pytest.mark.parametrize(
    ("left", "lower", "unit"), list(itertools.product([True, False], repeat=3))
)
def test_triangular_solve_undoes_a_product(left, lower, unit, turn):
    a, x = random("complex128", (2, 4, 4)), random("complex128", (2, 4, 4), 1)
    t = (np.tril(a, -1) if lower else np.triu(a, 1)) + np.eye(4) * (1 if unit else a)
    t = {"": t, "transpose": t.mT, "adjoint": t.mT.conj()}[turn]
    form = {"left_side": left, "lower": lower, "unit_diagonal": unit} | (
        {turn: True} if turn else {}
    )
    result = ca.Builder().triangular_solve(a, t @ x if left else x @ t, **form)
    np.testing.assert_allclose(ca.evaluate(result, "reference"), x, atol=1e-11)


@pytest.mark.parametrize("name", ["cholesky", "triangular_solve"])
def test_bound_is_small_for_the_usual_matrix(name):
    x = random("float32", (50, 200))
    operands, form = (x @ x.T,), {"lower": True}
    if name == "triangular_solve":
        operands += (x,)
        form |= {"left_side": True, "unit_diagonal": False, "transpose": False, "adjoint": False}
    result = KERNELS[name](*operands, **form)
    error = catalogue.records()[name].bound.error(Step(KERNELS[name], operands, form, (result,)))
    assert error.max() < 1e-4 * abs(result).max()
