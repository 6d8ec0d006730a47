"""What `outfeed` promises beyond the values and their order within one call."""

import time
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from jax.experimental import io_callback

import compute_api as ca


def feeding(backend, callback, shape=("int32", ()), *, results=True, **options):
    f = ca.Builder("feeding")
    x = f.parameter("x", ca.Shape(*shape))
    f.outfeed(x, callback=callback)
    return backend.compile(f.build(x + 1) if results else f.build(), **options)


@pytest.mark.parametrize("results", [True, False])
def test_callback_has_run_when_the_call_returns(backend, results):
    seen = []

    def slow(x):
        time.sleep(0.05)
        seen.append(int(x))

    feeding(backend, slow, results=results)(7)
    assert seen == [7]


def test_program_with_no_parameters_and_no_results(backend):
    f, seen = ca.Builder(), []
    f.outfeed([1, 2], callback=seen.append)
    run = backend.compile(f.build())
    assert not seen
    assert run() == ()
    assert [x.tolist() for x in seen] == [[1, 2]]


def test_order_holds_across_calls_and_programs(backend):
    seen = []
    runs = [feeding(backend, seen.append, results=results) for results in (True, False)]
    for number in range(20):
        runs[number % 2](number)
    assert seen == list(range(20))


def test_callback_owns_its_array(backend):
    kept = []

    def spoil(x):
        kept.append(x.copy())
        x[...] = -1
        kept.append(x)

    numbers = np.arange(2**20, dtype=np.float32)
    run = feeding(backend, spoil, ("float32", numbers.shape), donate=["x"])
    (y,) = run(backend.buffer(numbers))
    (z,) = run(y)
    assert all(type(x) is np.ndarray for x in kept)
    np.testing.assert_array_equal(kept, [numbers, numbers * 0 - 1, numbers + 1, numbers * 0 - 1])
    np.testing.assert_array_equal(z, numbers + 2)


def test_64_bits_arrive_with_x64_off(backend):
    seen = []
    feeding(backend, seen.append, ("int64", ()))(2**62 + 1)
    assert int(seen[0]) == 2**62 + 1
    assert not jax.config.jax_enable_x64


@pytest.mark.parametrize("results", [True, False])
def test_exception_reaches_the_caller(backend, results):
    seen, failure = [], ValueError("odd number")

    def even_only(x):
        if x % 2:
            raise failure
        seen.append(int(x))

    run = feeding(backend, even_only, results=results)
    with pytest.raises(ca.ExecutionError, match="ValueError: odd number") as caught:
        run(1)
    assert (caught.value.op, caught.value.__cause__) == ("outfeed", failure)
    run(2)
    assert seen == [2]
    jax.effects_barrier()  # The application's own effects are unharmed.


def test_exception_stops_a_loop(backend):
    f, seen = ca.Builder(), []

    def up_to_three(x):
        seen.append(int(x))
        assert x < 3

    def body(f, i):
        f.outfeed(i, callback=up_to_three)
        return i + 1

    f.outfeed(f.while_loop(lambda f, i: i < 100, body, 0), callback=seen.append)
    with pytest.raises(ca.ExecutionError):
        backend.compile(f.build())()
    assert seen == [0, 1, 2, 3]


def test_exit_is_not_wrapped(backend):
    def leave(x):
        raise SystemExit(3)

    with pytest.raises(SystemExit):
        feeding(backend, leave)(0)


def test_each_thread_gets_its_own_exception(backend):
    def fail(x):
        raise KeyError(int(x))

    def cause(number):
        with pytest.raises(ca.ExecutionError) as caught:
            run(number)
        return caught.value.__cause__.args[0]

    run = feeding(backend, fail)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(cause, range(8))) == list(range(8))


def test_callback_may_run_a_program(backend):
    seen = []
    inner = feeding(backend, seen.append)
    feeding(backend, lambda x: seen.append(np.asarray(inner(x * 10)[0])))(2)
    assert seen == [20, 21]


def test_callback_of_the_application_may_run_a_program(backend):
    seen = []
    run = feeding(backend, seen.append, results=False)
    jax.jit(lambda x: io_callback(lambda x: run(np.asarray(x)), (), x, ordered=True))(5)
    jax.effects_barrier()
    assert seen == [5]
