"""The oracle allows what the rules allow, and nothing more."""

import numpy as np
import pytest

from conformance_tests import catalogue
from conformance_tests.bounds import ulps
from conformance_tests.inputs import array
from conformance_tests.oracle import Oracle
from conformance_tests.records import Case, OpRecord, op
from conformance_tests.running import Mode, WrongResultError, build, run_case
from reference_backend import KERNELS, ReferenceBackend

TINY = 1e-40


def accepts(call, inputs, actual, *, flushes=False):
    inputs = [x if isinstance(x, np.ndarray) else array(x) for x in inputs]
    oracle = Oracle(build(Case("", call, inputs)), inputs, flushes_subnormals=flushes)
    return not oracle.wrong(0, np.asarray(actual, oracle.results[0].dtype)).any()


@pytest.mark.parametrize("steps", range(-4, 5))
def test_a_bound_in_ulps_ends_where_it_says(monkeypatch, steps):
    record = OpRecord("exp", ulps(single=3, double=3), list, [])
    monkeypatch.setitem(catalogue.records(), "exp", record)
    actual = (np.float32(np.e).view(np.int32) + np.int32(steps)).view(np.float32)
    assert accepts(op("exp"), [1], actual) == (abs(steps) <= 3)


def test_runs_that_share_work_tell_ops_apart_by_their_attributes():
    def both(f, x):
        return f.softmax(x, axis=0), f.softmax(x, axis=1)

    inputs = [array([[0, 0], [-np.inf, -np.inf], [0, -np.inf]])]
    oracle = Oracle(build(Case("", both, inputs)), inputs, flushes_subnormals=False)
    assert [x[0].tolist() for x in oracle.results] == [[0.5, 1], [0.5, 0.5]]


def test_infinities_and_nans_are_not_near_anything():
    largest = np.finfo(np.float32).max
    assert accepts(op("exp"), [[np.inf, np.nan]], [np.inf, -np.nan])
    for x, actual in [(np.inf, largest), (np.nan, 1), (1, np.nan), (1, np.inf)]:
        assert not accepts(op("exp"), [x], actual)


def test_the_sign_of_zero_counts_except_in_additions():
    assert not accepts(op("mul"), [-1, 0], 0.0)
    assert not accepts(op("tanh"), [-0.0], 0.0)
    assert accepts(op("add"), [-0.0, -0.0], 0.0)


def test_moving_data_keeps_every_bit():
    assert not accepts(op("reverse"), [[np.nan, 1]], [1, -np.nan])
    assert not accepts(op("reverse"), [[TINY, 1]], [1, 0], flushes=True)


def test_only_a_backend_that_says_so_may_flush():
    for flushes in (False, True):
        assert accepts(op("mul"), [TINY, 1e30], 0, flushes=flushes) == flushes
        assert accepts(op("greater"), [TINY, 0], False, flushes=flushes) == flushes
    assert not accepts(op("greater", total_order=True), [TINY, 0], False, flushes=True)


def test_a_product_may_be_fused_into_a_sum_only():
    x = np.float32(1 + 2**-12)
    assert accepts(lambda f, x, y: x * x - y, [x, x * x], 2**-24)
    assert not accepts(lambda f, x, y: x + y - y, [1, 1e8], 1)


def test_a_sum_is_judged_by_the_size_of_its_terms():
    assert accepts(op("reduce_sum"), [[1e8, 1, -1e8]], 0)
    assert not accepts(op("reduce_sum"), [np.ones(4096, np.float32)], 4095)


def test_a_known_answer_catches_a_wrong_reference(monkeypatch):
    monkeypatch.setitem(KERNELS, "exp", np.exp2)
    case = Case("e", op("exp"), [array(1)], np.e)
    with pytest.raises(WrongResultError, match=r"got 2\.0, expected 2\.718"):
        run_case(ReferenceBackend(), case, [Mode.PARAMETERS])


def test_the_default_body_mode_goes_round_the_kernel():
    broken = ReferenceBackend(KERNELS | {"rsqrt": np.sqrt})
    case = Case("four", op("rsqrt"), [array(4)])
    run_case(broken, case, [Mode.DEFAULT_BODY], "rsqrt")
    for mode in (Mode.PARAMETERS, Mode.CONSTANTS):
        with pytest.raises(WrongResultError, match=mode):
            run_case(broken, case, [mode], "rsqrt")


def test_a_scatter_that_only_chooses_keeps_the_sign_of_a_zero():
    axes = {"offset_axes": [], "collapsed_axes": [0], "indexed_axes": [0]}
    inputs = [[-0.0], array([[0]], "int32"), [0.0]]
    assert accepts(op("scatter", mode="max", **axes), inputs, [0.0])
    assert not accepts(op("scatter", mode="max", **axes), inputs, [-0.0])


def test_either_contested_update_may_win_in_a_dtype_without_infinity():
    call = op("scatter", mode="set", offset_axes=[], collapsed_axes=[0], indexed_axes=[0])
    x, updates = array([0], "float8_e4m3fn"), array([1, 2], "float8_e4m3fn")
    for winner in updates:
        assert accepts(call, [x, array([[0], [0]], "int32"), updates], [winner])
