"""The native kernels stay inside their buffers and are right, on two kinds of CPU."""

import drawn_kernels
import numpy as np
import pytest
from fenced_backends import Fenced, FencedAvx2

import compute_api as ca
from conformance_tests.blocked import BLOCKED_OPS, blocked_cases
from conformance_tests.helpers.elementary import hard_values
from conformance_tests.records import Case, op
from conformance_tests.running import Mode, run_case
from xla_backend.native.elementwise import TRANSCENDENTAL
from xla_backend.native.machine import this_machine

pytestmark = pytest.mark.skipif(this_machine() is None, reason="this CPU has no native kernels")


@pytest.mark.parametrize("use", drawn_kernels.USES)
def test_drawn_uses(use):
    for seed in range(8):
        drawn_kernels.check(FencedAvx2() if seed % 2 else Fenced(), use, seed)


@pytest.mark.sweep
@pytest.mark.parametrize("use", drawn_kernels.USES)
@pytest.mark.parametrize("backend", [Fenced(), FencedAvx2()], ids=["own", "avx2"])
def test_many_drawn_uses(backend, use):
    for seed in range(200):
        drawn_kernels.check(backend, use, seed)


@pytest.mark.sweep
@pytest.mark.parametrize("name", BLOCKED_OPS)
def test_blocked_cases_with_avx2(name):
    for case in blocked_cases(name, ca.dtypes.float32):
        run_case(FencedAvx2(), case, [Mode.PARAMETERS], name)


@pytest.mark.parametrize("name", TRANSCENDENTAL)
@pytest.mark.parametrize("step", [65_521, pytest.param(1021, marks=pytest.mark.sweep)])
def test_functions_keep_their_bounds_over_all_floats(name, step):
    spread = np.arange(0, 2**32, step, np.int64).astype(np.uint32).view(np.float32)
    x = np.hstack([spread, hard_values(ca.dtypes.float32), np.linspace(-9, 9, 9999, dtype="f")])
    run_case(Fenced(), Case(name, op(name), [x]), [Mode.PARAMETERS], name)
