"""`compute_bridges.jax.jit` does what `jax.jit` does."""

import dataclasses
import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import compute_api as ca
from compute_bridges.jax import jit
from conformance_tests.crosscheck import CrosscheckBackend
from reference_backend import KERNELS, ReferenceBackend

X = np.random.default_rng(0).standard_normal((4, 6), np.float32)
ODD = np.array([0.0, np.nan, -0.0, -np.nan, 1, -np.inf, -0.0, 0.0, 1], np.float32)
IMAGE = np.round(X).reshape(1, 4, 3, 2)


def assert_same(ours, theirs, tolerance=1e-5):
    assert jax.tree.structure(ours) == jax.tree.structure(theirs)
    for x, y in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        assert isinstance(x, jax.Array) == isinstance(y, jax.Array)
        assert jax.typeof(x) == jax.typeof(y)
        if jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key):
            x, y = jax.random.key_data(x), jax.random.key_data(y)
        if tolerance and jnp.issubdtype(x.dtype, jnp.inexact):
            np.testing.assert_allclose(x, y, rtol=tolerance, atol=tolerance)
        else:
            assert np.asarray(x).tobytes() == np.asarray(y).tobytes()


def max_pool(x):
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 1, 1, 1), "SAME")


def masked_attention(x):
    q = x.reshape(1, 4, 2, 3)
    mask = (jnp.arange(4) > 0)[None, None, :, None] & jnp.ones(4, bool)
    causal = jax.nn.dot_product_attention(q[:, :2], q, q, is_causal=True)
    return jax.nn.dot_product_attention(q, q, q, mask=mask), causal


FUNCTIONS = {
    "grad": jax.value_and_grad(lambda x: jnp.sum(jax.nn.log_softmax(jnp.tanh(x @ x.T)) * 3)),
    "vmap": jax.vmap(lambda row: row[jnp.argmax(row)] + jnp.sort(row)[1]),
    "scan": lambda x: lax.scan(lambda c, row: (c + jnp.cumsum(row), jnp.argmin(c)), x[0], x),
    "branches": lambda x: lax.switch(
        jnp.argmax(x[0]), [jnp.sort, jnp.sin, lambda x: x.cumprod(0)], x
    ),
    "remat": jax.grad(jax.checkpoint(lambda x: jax.nn.relu(jnp.sort(x) * X).sum())),
    "solve": lambda x: jax.scipy.linalg.cho_solve(jax.scipy.linalg.cho_factor(x @ x.T + 1), x),
    "solve-gradient": jax.grad(
        lambda x: jax.scipy.linalg.solve(x @ x.T + 9 * jnp.eye(4), x, assume_a="pos").sum()
    ),
    "approximate": lambda x: (lax.approx_max_k(x, 2), lax.approx_min_k(x, 3, 0)),
    "gamma": lambda x: [
        g(abs(x) + 1) for g in (lax.lgamma, lax.digamma, lambda a: lax.igamma(a, a))
    ],
    "fft": lambda x: jnp.fft.irfft2(jnp.fft.rfft2(x) * 2),
    "attention": masked_attention,
    "nothing": lambda x: None,
    "constants": lambda x: {"same": x, "closed": X, "number": 1.5, "empty": x[:0]},
    "large-inner-constant": lambda x: jax.jit(lambda x: x @ np.tile(X.T, 100))(x),
    "integer-gradient": lambda x: jax.grad(lambda i: x[i, 0], allow_int=True)(1),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function(backend, name):
    assert_same(jit(FUNCTIONS[name], backend=backend)(X), jax.jit(FUNCTIONS[name])(X))


EXACT = {
    "sort": (jnp.sort, ODD),
    "argsort": (jnp.argsort, ODD),
    "argsort-down": (lambda x: jnp.argsort(x, descending=True), ODD),
    "two-keys": (lambda x: lax.sort((x, -x[::-1], jnp.arange(9)), num_keys=2), ODD),
    "complex-sort": (jnp.sort, np.round(X[0]) + 1j * X[1]),
    "top_k": (lambda x: lax.top_k(x, 9), ODD),
    "argmax": (jnp.argmax, ODD),
    "cummax": (lambda x: lax.cummax(x, 1, reverse=True), X),
    "max_pool": (max_pool, IMAGE + 9),
    "max_pool_gradient": (jax.grad(lambda x: max_pool(x).sum()), IMAGE),
    "nan-in-a-pool": (jax.grad(lambda x: max_pool(x).sum()), np.where(IMAGE == 1, np.nan, IMAGE)),
}


@pytest.mark.parametrize("name", EXACT)
def test_ties_and_nans_keep_their_meaning(backend, name):
    function, x = EXACT[name]
    jitted = jit(function, backend=backend)
    assert_same(jitted(x), jax.jit(function)(x), tolerance=0)
    assert name not in ca.OPS or name in {node.op for node in jitted.program(x).walk()}


@pytest.mark.parametrize("kind", ["threefry2x32", "rbg"])
def test_random_numbers_are_those_of_jax(backend, kind):
    def draw(key):
        key, other = jax.random.split(key)
        return key, jax.random.bits(other, (5, 3)), jax.random.permutation(other, 9)

    key = jax.random.key(7, impl=kind)
    assert_same(jit(draw, backend=backend)(key), jax.jit(draw)(key))


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "uint32", "uint64"])
@pytest.mark.parametrize("algorithm", list(lax.RandomAlgorithm))
def test_the_bit_generators_are_those_of_xla(algorithm, dtype):
    def draw(state):
        return [lax.rng_bit_generator(state, x, dtype, algorithm) for x in [(), (3, 5), (3, 4, 2)]]

    state = np.array([5, 6, 2**32 - 2, 8], np.uint32)
    with jax.enable_x64(True):
        assert_same(jit(draw, backend="reference")(state), jax.jit(draw)(state))


def test_one_trace_for_each_signature(backend):
    traces = []

    @jit(backend=backend, static_argnames="power")
    def function(tree, power, *, shift=0):
        traces.append(power)
        return tree["x"] ** power + shift

    for x in (X, X + 1, jnp.asarray(X), X.astype(np.float64)):
        np.testing.assert_allclose(function({"x": x}, 2, shift=1.0), x**2 + 1, 1e-6)
    np.testing.assert_allclose(function({"x": X}, power=3), X**3, 1e-6)
    np.testing.assert_allclose(function({"x": X[0]}, 3), X[0] ** 3, 1e-6)
    assert traces == [2, 3, 3]
    with pytest.raises(ca.ArgumentError, match="must be hashable"):
        function({"x": X}, [2])


def test_python_numbers_stay_weak_and_follow_the_x64_setting(backend):
    double = jit(lambda x: x * 2, backend=backend)
    assert (double(1.5) * jnp.ones(1, jnp.bfloat16)).dtype == jnp.bfloat16
    with jax.enable_x64(True):
        assert double(2**40) == 2**41
    with pytest.raises(OverflowError):
        double(2**40)


def test_a_change_of_any_setting_is_seen():
    scale = jax.make_user_context(1)
    function = jit(lambda x: (x + x[0]) * scale.value, backend="reference")
    assert function(X)[0, 0] == 2 * X[0, 0]
    with scale(4):
        assert function(X)[0, 0] == 8 * X[0, 0]
    with jax.numpy_rank_promotion("raise"), pytest.raises(ValueError, match="rank_promotion"):
        function(X)


def test_static_arguments_in_every_form_that_jax_takes():
    for places in ({1}, iter([1]), np.int32(1)):
        repeat = jit(lambda x, count: [x] * count, backend="reference", static_argnums=places)
        assert (repeat(5, 2), repeat(5, count=1)) == ([5, 5], [5])
    assert jit(max, backend="reference", static_argnums=(0, 1))(1, 2) == 2
    assert jit(lambda self: -self, backend="reference")(self=1) == -1


def test_refs_are_read_and_written_at_each_call(backend):
    total, count = jax.new_ref(jnp.zeros(6)), jax.new_ref(jnp.int32(0))

    @jit(backend=backend)
    def tally(count, by):
        total[...] += X[0] * by
        count[...] += 1
        return count[...] * 10

    assert (tally(count, 1.0), tally(count, 1.0), count[...]) == (10, 20, 2)
    assert (total[...] == 2 * X[0]).all()
    total[...] = jnp.zeros(6)
    tally(count, 4.0)
    assert (total[...] == 4 * X[0]).all()


def test_it_runs_on_real_arrays_while_jax_traces_its_caller():
    key, draw = jax.random.key(0), jit(jax.random.bits, backend="reference")
    assert jax.jit(lambda: draw(key))() == jax.random.bits(key)


def test_donation(backend):
    write = jit(lambda cache, row: cache.at[1].set(row), backend=backend, donate_argnums=0)
    cache = jnp.zeros((4, 6))
    assert (write(cache, X[0])[1] == X[0]).all()
    assert cache.is_deleted()
    with pytest.warns(UserWarning, match="no result can take"):
        jit(jnp.sum, backend=backend, donate_argnums=0)(jnp.zeros(3))


def test_xla_updates_a_donated_array_where_it_lies():
    write = jit(lambda cache: cache.at[1].set(5), backend="xla", donate_argnames="cache")
    cache = jnp.zeros((400, 600)).block_until_ready()
    address = cache.unsafe_buffer_pointer()
    assert write(cache).unsafe_buffer_pointer() == address


def test_it_nests_and_is_a_method_and_follows_the_active_backend():
    @dataclasses.dataclass(frozen=True)
    class Scaled:
        by: float

        @jit(static_argnums=0)
        def __call__(self, x):
            return jit(jnp.exp)(x) * self.by

    with ca.use_backend(ReferenceBackend(KERNELS | {"exp": np.negative})):
        assert Scaled(2)(1.0) == -2
    assert jit(jax.grad(Scaled(2)))(0.0) == 2


def test_jax_cannot_trace_through_it():
    with pytest.raises(ca.ScopeError, match="outermost"):
        jax.grad(jit(jnp.sin))(1.0)
    with pytest.raises(ca.ScopeError, match="outermost"):
        jax.grad(lambda x: jit(lambda: x * 2)())(1.0)


def here():
    return inspect.currentframe().f_back.f_lineno


def test_one_error_names_each_lapack_call_at_its_line():
    def function(x):
        values = jnp.linalg.eigvalsh(x)
        return values, jnp.linalg.qr(x)

    first = here() - 3
    with pytest.raises(ca.NotSupportedError) as caught:
        jit(function)(X[:, :4])
    lines = str(caught.value).splitlines()
    for target, line in [("lapack_ssyevd", first), ("lapack_sgeqrf", first + 1)]:
        assert any(target in x and x.endswith(f"{__file__}:{line}") for x in lines)


def test_crosscheck_points_at_the_users_line():
    def model(x):
        x = jax.nn.relu(x @ x.T)
        return jax.nn.log_softmax(x)

    line = here() - 2
    sloppy = ReferenceBackend(KERNELS | {"log": lambda x: np.log(x) + np.float32(0.01)})
    with pytest.raises(ca.MismatchError) as caught:
        jit(model, backend=CrosscheckBackend(sloppy))(X)
    assert (caught.value.op, caught.value.location) == ("log", (__file__, line))
    with ca.use_backend("crosscheck:xla"):
        assert_same(jit(model)(jnp.asarray(X)), jax.jit(model)(X))


@pytest.mark.parametrize("dtype", ["float32", "int4"])
@pytest.mark.parametrize("donor", [jax.jit, jit, None])
def test_an_array_that_it_closes_over_may_later_be_given_up(backend, dtype, donor):
    weights = jnp.ones(8, dtype)
    scaled = jit(lambda x: x * weights.astype("float32"), backend=backend)
    scaled(2.0)
    if donor:
        zeros = donor(lambda w: jnp.where(w == w, jnp.zeros_like(w), w), donate_argnums=0)(weights)
        assert zeros.tolist() == [0] * 8
    else:
        weights.delete()
    assert scaled(2.0).tolist() == [2] * 8
