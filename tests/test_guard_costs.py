"""The guards that rewrite a program leave XLA as quick as it was."""

import re

import pytest

import compute_api as ca
from xla_backend import guards


def softmax(f, x, y):
    weights = f.exp(x - f.reduce_max(x, axes=[1], keep_dims=True))
    return weights / f.reduce_sum(weights, axes=[1], keep_dims=True)


def layer_norm(f, x, y):
    centred = x - f.reduce_mean(x, axes=[1], keep_dims=True)
    return centred / f.sqrt(f.reduce_mean(centred * centred, axes=[1], keep_dims=True) + 1e-5) * y


PROGRAMS = {
    "softmax": softmax,
    "layer-norm": layer_norm,
    "gelu": lambda f, x, y: f.gelu(x + y),
    "cross-entropy": lambda f, x, y: f.reduce_mean(f.log_softmax(x) * y),
    "over-constant": lambda f, x, y: x / 3.0,
    "over-row-sums": lambda f, x, y: x / f.reduce_sum(x, axes=[1], keep_dims=True),
    "veiled-chain": lambda f, x, y: f.log(f.exp(x)) / f.sqrt(y * y) / y,
    "perceptron": lambda f, x, y: f.maximum(x @ y, 0) @ y,
}


def build(call, dtype="float32", dims=(128, 128)):
    f = ca.Builder()
    return f.build(call(f, *[f.parameter(name, ca.Shape(dtype, dims)) for name in "xy"]))


def optimised(program):
    return ca.get_backend("xla,tune=off").compile(program).hlo


def full_arrays_written(program):
    entry = optimised(program).partition("ENTRY")[2]
    return len(re.findall(r"f32\[128,128\]\S* (?:fusion|copy|dot)\(", entry))


@pytest.mark.parametrize("name", PROGRAMS)
def test_no_more_arrays_are_written(name, monkeypatch):
    guarded = full_arrays_written(build(PROGRAMS[name]))
    monkeypatch.setattr(guards, "guard_program", lambda program, platform: program)
    assert 0 < guarded <= full_arrays_written(build(PROGRAMS[name]))


@pytest.mark.parametrize("exponent", [2, 3])
def test_small_power_is_multiplied_out(exponent):
    assert " power(" not in optimised(build(lambda f, x, y: f.pow(x, exponent)))


def test_integer_division_by_eight_is_a_shift():
    assert " divide(" not in optimised(build(lambda f, x, y: f.div(x, 8), "int32"))


def test_library_is_off_only_where_no_veil_can_help():
    def is_off(call):
        options = guards.compiler_options(build(call, dims=(3, 1, 2, 2, 8, 8, 8)), "cpu")
        return "xla_cpu_experimental_ynn_fusion_type" in options

    assert not is_off(lambda f, x, y: f.reduce_sum(x * y, axes=[3]))
    assert is_off(lambda f, x, y: f.rms_norm(x, y[(0,) * 6])) == guards.options.YNN_IS_FAULTY


def test_guarded_program_grows_in_proportion():
    def chain(length):
        def call(f, x, y):
            for _ in range(length):
                x = f.log(f.exp(f.maximum(x, y))) / x
            return x

        return len(guards.guard_program(build(call), "cpu").nodes)

    assert chain(200) <= 2.1 * chain(100)
