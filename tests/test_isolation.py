"""The library and the application's own use of JAX leave each other alone."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import compute_api as ca


def test_the_interface_and_the_reference_never_import_jax(python):
    script = """
        import sys
        import compute_api as ca
        print(ca.evaluate(ca.Builder().softmax([1.0, 1.0]), "crosscheck:reference"))
        print([name for name in sys.modules if name.partition(".")[0] in ("jax", "jaxlib")])
    """
    assert python(script).splitlines() == ["[0.5 0.5]", "[]"]


def test_no_setting_of_jax_changes(python):
    script = """
        import os
        import jax
        jax.devices()
        before = dict(jax.config.values), dict(os.environ)
        import compute_api as ca
        f = ca.Builder()
        print(ca.evaluate(f.constant(2**53, "int64") + 1, "xla"), jax.numpy.arange(2).dtype)
        after = {name: jax.config.values[name] for name in before[0]}, dict(os.environ)
        print(after == before)
    """
    assert python(script).splitlines() == ["9007199254740993 int32", "True"]


SETTINGS = {
    "x64": lambda: jax.enable_x64(True),
    "no-jit": jax.disable_jit,
    "precision": lambda: jax.default_matmul_precision("bfloat16"),
    "rank-promotion": lambda: jax.numpy_rank_promotion("raise"),
    "dtype-promotion": lambda: jax.numpy_dtype_promotion("strict"),
    "debug-nans": jax.debug_nans,
    "debug-infs": jax.debug_infs,
    "transfer-guard": lambda: jax.transfer_guard("disallow"),
    "checking-leaks": jax.checking_leaks,
}


def results():
    @ca.jit(backend="xla")
    def model(f, x, wide):
        looped = f.while_loop(lambda f, y: y[0] < 9, lambda f, y: y * 3, wide)
        return f.layer_norm(x @ x, 1, 0), looped, f.log(x - x), f.sqrt(x - 9)

    x = np.linspace(0, 1, 16, dtype=np.float32).reshape(4, 4)
    wide = ca.get_backend("xla").buffer([0.1, 0.7], "float64")
    return [np.asarray(y).tobytes() for _ in range(2) for y in model(x, wide)]


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_applications_settings_do_not_change_results(setting):
    expected = results()
    with SETTINGS[setting]():
        assert results() == expected


def test_it_works_while_the_application_is_tracing():
    expected, inside = results(), []
    jax.jit(lambda x: inside.append(results()) or x)(jnp.ones(1))
    assert inside == [expected]


def test_the_executable_shows_its_stablehlo():
    program = ca.jit(lambda f, x: f.floor(x)).program(ca.Shape("float64", (3,)))
    text = ca.get_backend("xla").compile(program).stablehlo
    assert "stablehlo.floor" in text
    assert "tensor<3xf64>" in text


def test_results_stay_on_the_device():
    result = ca.jit(lambda f, x: x + 1, backend="xla")(1)
    assert isinstance(result.native, jax.Array)
