"""`crosscheck` names the first op that is wrong, and blames nobody for rounding."""

import inspect

import numpy as np
import pytest

import compute_api as ca
from compute_api.rewriting import rewrite
from conformance_tests.crosscheck import CrosscheckBackend
from reference_backend import KERNELS, ReferenceBackend

X = np.linspace(-2, 2, 12, dtype=np.float32).reshape(3, 4)


def with_kernels(**kernels):
    return CrosscheckBackend(ReferenceBackend(KERNELS | kernels))


class Miscompiling(ReferenceBackend):
    """Applies `rule` to programs of several ops, as a compiler's optimiser would."""

    def __init__(self, rule):
        super().__init__()
        self.rule = rule

    def load(self, program, donated):
        several = len(program.nodes) > 1
        return super().load(rewrite(program, self.rule) if several else program, donated)


def this_line():
    return inspect.currentframe().f_back.f_lineno


def test_names_the_first_wrong_op_with_its_line_inputs_and_values():
    lines = []

    def model(f, x):
        y, line = f.tanh(x * 2), this_line()
        lines.append(line)
        return f.tanh(f.exp(y))

    backend = with_kernels(tanh=lambda x: np.tanh(x) * np.float32(1.00001))
    with pytest.raises(ca.MismatchError) as caught:
        ca.jit(model, backend=backend)(X)
    error = caught.value
    assert (error.op, error.location) == ("tanh", (__file__, lines[0]))
    np.testing.assert_array_equal(error.inputs[0], X * 2)
    np.testing.assert_allclose(error.actual / error.expected, 1.00001, rtol=1e-6)
    assert f"test_crosscheck.py:{lines[0]}" in str(error)
    assert f"got {error.actual[0, 0]!s}, expected {error.expected[0, 0]!s}" in str(error)


def test_rounding_upstream_blames_nobody():
    def one_ulp_high(x):
        return np.nextafter(KERNELS["exp"](x), np.float32(np.inf))

    def model(f, x, exact):
        return (f.exp(x) - exact) * 1e7, f.exp(x) > exact

    _, above = ca.jit(model, backend=with_kernels(exp=one_ulp_high))(X, KERNELS["exp"](X))
    assert np.asarray(above).all()  # The results are the tested backend's own.


def test_finds_a_fault_late_in_a_loop():
    def model(f, x):
        return f.while_loop(lambda f, i, y: i < 5, lambda f, i, y: (i + 1, y * x), 0, x)

    backend = with_kernels(mul=lambda x, y: np.minimum(x * y, 40))
    with pytest.raises(ca.MismatchError, match=r"^mul: .*\n.*got 40\.0, expected 64\.0"):
        ca.jit(model, backend=backend)(X)


def test_names_a_wrong_branch():
    def swapped(predicate, *operands, on_true, on_false):
        return on_false(*operands) if predicate else on_true(*operands)

    def model(f, x):
        return f.cond(x[0, 0] < 0, lambda f: x + 1, lambda f: x - 1) * 2

    with pytest.raises(ca.MismatchError) as caught:
        ca.jit(model, backend=with_kernels(cond=swapped))(X)
    assert caught.value.op == "cond"


def test_says_when_only_the_whole_is_wrong():
    def cancel(f, call):
        source = f.producer(call.operands[0]) if call.op == "log" else None
        return source.operands if source and source.op == "exp" else f.keep(call)

    model = ca.jit(lambda f, x: f.log(f.exp(x)), backend=CrosscheckBackend(Miscompiling(cancel)))
    model(X)
    with pytest.raises(ca.MismatchError, match="only when they are compiled together"):
        model(X * 50)


@pytest.mark.parametrize(("gap", "excused"), [(0, True), (1e-3, False)])
def test_a_near_tie_explains_a_difference(gap, excused):
    def tip_last(f, call):
        (result,) = f.keep(call)
        if call.op != "exp":
            return [result]
        return [result * np.float32([1, 1, 1 + 2**-23 + 2 * gap])]

    backend = CrosscheckBackend(Miscompiling(tip_last))
    model = ca.jit(lambda f, x: f.argmax(f.exp(x), axis=0), backend=backend)
    x = np.float32([0, 1, 1 - gap])
    if excused:
        assert np.asarray(model(x)) == 2
    else:
        with pytest.raises(ca.MismatchError, match="compiled together"):
            model(x)


@pytest.mark.parametrize("config", ["crosscheck:xla", "crosscheck:reference"])
def test_effects_happen_once(config):
    seen = []

    def body(f, i):
        f.outfeed(i, callback=lambda x: seen.append(int(x)))
        return i + 1

    ca.jit(lambda f, i: f.while_loop(lambda f, i: i < 3, body, i), backend=config)(0).wait()
    assert seen == [0, 1, 2]


def test_donation_and_buffers_work_as_on_the_tested_backend():
    cache = ca.get_backend("xla").buffer(X)
    result = ca.jit(lambda f, x: x + 1, backend="crosscheck:xla", donate="x")(cache)
    assert cache.donated
    np.testing.assert_array_equal(result, X + 1)


def test_config_reaches_the_tested_backend():
    backend = ca.get_backend(" CrossCheck : XLA : cpu, tune=off")
    assert backend.tested is ca.get_backend("xla:cpu,tune=off")
    assert (
        ca.get_backend("crosscheck:reference_backend.ReferenceBackend").tested.name == "reference"
    )
    with pytest.raises(ca.ConfigError, match="unknown backend 'nope'"):
        ca.get_backend("crosscheck:nope")
    with pytest.raises(ca.ConfigError, match="unknown option 'speed'"):
        ca.get_backend("crosscheck:xla,speed=9")
    with pytest.raises(ca.ConfigError, match="no option 'name'"):
        ca.get_backend("crosscheck,name=reference")


def test_a_signalling_nan_raises_no_warning():
    x = np.array([0x7F800001], np.uint32).view(np.float32)
    result = ca.jit(lambda f, x: f.reverse(x), backend="crosscheck:xla")(x)
    assert np.asarray(result).tobytes() == x.tobytes()
