"""Replicas and meshes in one process. Each collective's own rule is in the conformance suite."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import faulty_replicas
import jax
import numpy as np
import pytest
from test_writing_a_backend import Plain

import compute_api as ca
import train
from compute_api import dtypes
from conformance_tests import catalogue
from conformance_tests.running import WrongResultError
from networks import cnn
from reference_backend import ReferenceBackend

ACROSS = {op: record.across for op, record in catalogue.records().items() if record.across}


@pytest.fixture
def four(backend):
    return ca.get_backend("xla:cpu,devices=4") if backend.name == "xla" else backend


def program_of(code, *dims, dtype="float32"):
    f = ca.Builder("test")
    return f.build(code(f, *[f.parameter(f"x{i}", ca.Shape(dtype, d)) for i, d in enumerate(dims)]))


def lists(buffers):
    return [np.asarray(x).tolist() for x in buffers]


@pytest.mark.parametrize("op", ACROSS)
def test_a_backend_with_only_the_core_gets_every_collective(op):
    ACROSS[op](dtypes.int32, Plain())


@pytest.mark.parametrize("op", ["all_reduce", "all_gather"])
def test_xla_sums_bfloat16_wide_and_sends_its_bits(op):
    ACROSS[op](dtypes.bfloat16, ca.get_backend("xla"))  # A quick run of the suite has only float32.


def test_a_compiler_does_not_get_lockstep():
    class Compiler(Plain):
        def load(self, program, donated):
            return super().load(program, donated)

    with pytest.raises(ca.NotSupportedError, match="no compile_replicas"):
        Compiler().compile(program_of(lambda f, x: x, [2]), replicas=2)


@pytest.mark.parametrize(
    ("op", "dtype", "faulty"),
    [
        ("all_reduce", "float32", faulty_replicas.reducing("max", np.fmax)),
        ("all_reduce", "bfloat16", faulty_replicas.reducing("sum", np.add)),
        ("all_reduce", "float16", faulty_replicas.reducing("sum", np.add)),
        ("all_gather", "int8", faulty_replicas.gathers_its_own_first()),
        ("collective_permute", "bool", faulty_replicas.permutes_backwards()),
    ],
)
def test_the_suite_catches_a_faulty_collective(op, dtype, faulty):
    with pytest.raises(WrongResultError, match=op):
        ACROSS[op](ca.as_dtype(dtype), faulty)


def _stops_early(f, x):
    stop = f.axis_index() + 1
    return f.while_loop(lambda f, i, x: i < stop, lambda f, i, x: (i + 1, f.all_reduce(x)), 0, x)


def _branches_apart(f, x):
    return f.cond(f.axis_index() < 2, lambda f: f.all_reduce(x), lambda f: f.all_reduce(-x))


@pytest.mark.parametrize(
    ("code", "says"),
    [
        (_stops_early, "replica 0 has finished, but replica 1 waits in the all_reduce at"),
        (_branches_apart, "replica 0 waits in the all_reduce at .* but replica 2 waits"),
    ],
)
def test_the_reference_says_where_replicas_part(code, says):
    run = ReferenceBackend().compile(program_of(code, []), replicas=3)
    with pytest.raises(ca.ExecutionError, match=f"{says}.*test_replicas.py"):
        run([1.0] * 3)


def test_one_replicas_failing_callback_leaves_none_waiting(four):
    seen = []

    def receive(x):
        seen.append(float(x))
        if x < 0:
            raise KeyError("negative")

    def code(f, x):
        f.outfeed(x, callback=receive)
        return f.all_reduce(x)

    run = four.compile(program_of(code, []), replicas=3)
    with pytest.raises(ca.ExecutionError, match="negative") as caught:
        run([1.0, -1.0, 2.0])
    assert isinstance(caught.value.__cause__, KeyError)
    seen.clear()
    assert lists(*run([1.0, 2.0, 3.0])) == [6] * 3
    assert sorted(seen) == [1, 2, 3]


@pytest.mark.parametrize(
    ("code", "replicas", "error", "says"),
    [
        (lambda f, x: x, 0, ca.ArgumentError, "replicas is 0; expected an integer from 1"),
        (lambda f, x: x, True, ca.ArgumentError, "replicas is True"),
        (lambda f, x: x, 10**9, ca.ArgumentError, "from 1 to 256"),
        (lambda f, x: f.all_gather(x, replicas=4), None, ca.ArgumentError, "compiled for 1"),
        (lambda f, x: f.collective_broadcast(x, source=2), 2, ca.ArgumentError, "replica 2"),
        (lambda f, x: f.collective_permute(x, pairs=[(0, 3)]), 3, ca.ArgumentError, "replica 3"),
        (
            lambda f, x: f.reduce(lambda f, a, b: f.all_reduce(a + b), x, 0.0),
            2,
            ca.ScopeError,
            "a region of reduce cannot hold a collective",
        ),
    ],
)
def test_what_does_not_fit_the_replicas_is_refused(four, code, replicas, error, says):
    with pytest.raises(error, match=says):
        four.compile(program_of(code, [4]), replicas=replicas)


def test_a_wrong_argument_names_its_replica(four):
    run, x = four.compile(program_of(lambda f, x: x, [2]), replicas=2), np.ones(2, np.float32)
    with pytest.raises(ca.ArgumentError, match="each of 2 replicas, got one ndarray"):
        run(x)
    with pytest.raises(ca.ShapeError, match=r"replica 1 of test: parameter 'x0' expects"):
        run([x, x[:1]])


def test_xla_says_how_to_get_more_devices():
    program = program_of(lambda f, x: x, [8])
    with pytest.raises(ca.ArgumentError, match=r"has 1; add the option devices=4"):
        ca.get_backend("xla").compile(program, replicas=4)
    with pytest.raises(ca.ArgumentError, match=r"needs 8 devices, but the backend has 4"):
        ca.get_backend("xla:cpu,devices=4").compile(program, mesh={"a": 4, "b": 2})
    assert jax.device_count("cpu") == 1  # The application's JAX is as it was.


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("devices=0", "devices is 0; expected 1 to 256"),
        ("processes=2", "needs coordinator=HOST:PORT"),
        ("processes=2,process=2", "process is 2; expected 0 to 1"),
        ("processes=2,coordinator=127.0.0.1", "expected HOST:PORT"),
        ("coordinator=127.0.0.1:1", "needs processes=2 or more"),
    ],
)
def test_bad_options_are_refused(options, says):
    with pytest.raises(ca.ConfigError, match=says):
        ca.get_backend(f"xla,{options}")


def test_a_buffer_may_go_to_any_executable(four):
    double = program_of(lambda f, x: x + x, [4])
    replicated, alone = four.compile(double, replicas=4), four.compile(double)
    split = four.compile(double, mesh={"a": 4}, shardings={"x0": ["a"]})
    (parts,) = replicated([four.buffer([1.0, 2.0, 3.0, 4.0])] * 4)
    (parts,) = replicated([*split(parts[3]), *alone(parts[2]), *parts[:2]])
    assert [y[0] for y in lists([*parts, *alone(*split(parts[1]))])] == [8, 8, 4, 4, 32]


def test_named_axes_and_donation(four):
    program = program_of(lambda f, x: f.all_to_all(x, replicas=2) + x, ["n"], dtype="int32")
    run = four.compile(program, replicas=2, donate="x0")
    given = [four.buffer([1, 2]), four.buffer([10, 20])]
    assert lists(*run(given)) == [[2, 12], [12, 40]]
    assert all(x.donated for x in given)
    assert lists(*run([[1, 2, 3, 4], [0] * 4])) == [[2, 4, 3, 4], [3, 4, 0, 0]]
    with pytest.raises(ca.ShapeError, match="size 3; expected a multiple of the 2 replicas"):
        run([[1, 2, 3]] * 2)
    split = four.compile(program_of(lambda f, x: -x, ["n"]), mesh={"a": 2}, shardings={"x0": ["a"]})
    assert lists(split([1.0, 2.0])) == [[-1, -2]]
    with pytest.raises(ca.ShapeError, match="cannot split axis 0 of parameter 'x0'"):
        split([1.0] * 3)


def test_xla_updates_each_replicas_donated_memory_in_place():
    backend = ca.get_backend("xla:cpu,devices=4")
    program = program_of(lambda f, x: f.dynamic_update_slice(x, f.all_reduce(x[:1]), 0), [1000])
    run = backend.compile(program, replicas=4, donate="x0")
    (state,) = run([np.ones(1000, np.float32)] * 4)
    addresses = [x._array.unsafe_buffer_pointer() for x in state]
    (state,) = run(state)
    assert [x.native.unsafe_buffer_pointer() for x in state] == addresses
    assert [x.native.device.id for x in state] == [0, 1, 2, 3]
    assert [y[:2] for y in lists(state)] == [[16, 1]] * 4


def test_replicas_run_native_kernels_and_large_constants():
    weights = np.random.default_rng(0).random((96, 96), np.float32)
    program = program_of(lambda f, x: f.all_reduce(x @ weights), [64, 96])
    run = ca.get_backend("xla:cpu,devices=4").compile(program, replicas=2)
    gc.collect()  # The executable alone must keep the kernels' code.
    (totals,) = run([weights[:64], weights[32:]])
    np.testing.assert_allclose(totals[1], (weights[:64] + weights[32:]) @ weights, rtol=1e-5)


def test_threads_share_replicas(four):
    run = four.compile(program_of(lambda f, x: f.all_reduce(x), [1]), replicas=4)
    with ThreadPoolExecutor(4) as pool:
        sums = list(pool.map(lambda n: lists(*run([[float(n)]] * 4)), range(40)))
    assert sums == [[[4 * n]] * 4 for n in range(40)]


@pytest.mark.parametrize(
    ("options", "error", "says"),
    [
        ({"mesh": {}}, ca.ArgumentError, "a size for each name"),
        ({"mesh": None, "shardings": {}}, ca.ArgumentError, "mesh is None"),
        ({"mesh": {"a": 0}}, ca.ArgumentError, "the mesh axis 'a' is 0"),
        ({"replicas": 2}, ca.ArgumentError, "one or the other"),
        ({"shardings": [["a"]]}, ca.ArgumentError, "expected a mapping"),
        ({"shardings": {"y": ["a"]}}, ca.ArgumentError, "cannot shard 'y'"),
        ({"shardings": {"x0": "a"}}, ca.ArgumentError, "a list with an entry for each axis"),
        ({"shardings": {"x0": ["b"]}}, ca.ArgumentError, r"the mesh axes \['a'\]"),
        ({"shardings": {"x0": ["a", "a"]}}, ca.ArgumentError, "at most once"),
        ({"shardings": {"x0": [None] * 3}}, ca.ShapeError, "at most one entry"),
        ({"shardings": {"x0": [None, "a"]}}, ca.ShapeError, "axis 1 .* a multiple of 2"),
    ],
)
def test_a_bad_mesh_is_refused(options, error, says):
    with pytest.raises(error, match=says):
        ReferenceBackend().compile(
            program_of(lambda f, x: x, [4, 3]), **{"mesh": {"a": 2}} | options
        )


def test_xla_splits_the_work_and_keeps_nans_and_zeros():
    program = program_of(
        lambda f, x: [f.reduce_max(x, axes=0), f.reduce_min(-x, axes=0), -x], [4, 8]
    )
    backend = ca.get_backend("xla:cpu,devices=4")
    run = backend.compile(program, mesh={"a": 4}, shardings={"x0": ["a"]})
    x = np.hstack([np.where(np.eye(4), np.nan, 1), np.where(np.eye(4), 0.0, -0.0)])
    highest, lowest, negated = run(x.astype(np.float32))
    assert str(lists([highest, lowest])) == str([[np.nan] * 4 + [zero] * 4 for zero in (0.0, -0.0)])
    assert [shard.data.shape for shard in negated.native.addressable_shards] == [(1, 8)] * 4


def test_xla_keeps_the_nans_of_split_updates():
    def code(f, updates):
        places = f.iota(shape=ca.Shape("int32", (4, 1))) * 0
        axes = {"offset_axes": [1], "collapsed_axes": [0], "indexed_axes": [0]}
        return f.scatter(f.zeros_like(updates), places, updates, mode="max", **axes)[0]

    backend = ca.get_backend("xla:cpu,devices=4")
    run = backend.compile(program_of(code, [4, 4]), mesh={"a": 4}, shardings={"x0": ["a"]})
    assert np.isnan(*run(np.where(np.eye(4), np.nan, 1).astype(np.float32))).all()


def test_training_on_four_devices_gives_the_losses_of_one():
    images, labels = train.digits()
    batches, start = train.schedule(images, labels, 1, 0)[:6], cnn.initial_weights(0)
    _, alone = train.train(ca.get_backend("reference"), start, batches)
    _, together = train.train_replicas(ca.get_backend("xla:cpu,devices=4"), start, batches, 4)
    np.testing.assert_allclose(together, alone, rtol=1e-5)


def test_ops_that_pad_one_split_array_each_get_their_own_padding():
    def code(f, x):
        pads = [f.pad(x, fill, padding=[(2, 2)]) for fill in (1, 7)]
        whole = f.convert(x, dtype="int32")
        logic = [reduce(whole) for reduce in (f.reduce_xor, f.reduce_and, f.reduce_or)]
        return *pads, f.cummax(x, axis=0), f.cumsum(x, axis=0), f.cumprod(x, axis=0), *logic

    program, x = program_of(code, [8]), np.arange(1, 9, dtype=np.float32)
    run = ca.get_backend("xla:cpu,devices=4").compile(
        program, mesh={"a": 4}, shardings={"x0": ["a"]}
    )
    for pair in zip(run(x), ca.get_backend("reference").compile(program)(x), strict=True):
        np.testing.assert_array_equal(*pair)


def test_calls_that_nobody_awaits_do_not_deadlock():
    def code(f, x):
        return f.all_reduce(x @ np.eye(128, dtype=np.float32), reduction="mean")

    run = ca.get_backend("xla:cpu,devices=4").compile(program_of(code, [256, 128]), replicas=4)
    parts = [np.ones((256, 128), np.float32)] * 4
    for _ in range(300):
        (parts,) = run(parts)
    assert np.all(np.asarray(parts[3]) == 1)


def _moves(f, x, y):
    order = f.iota(shape=ca.Shape("int32", (8,))) * 3 - 8
    start = f.convert(x[0, 0] == x[0, 0], dtype="int32")
    return (
        *(f.take(x, order, axis=0), x[5], x[1:7:2, 3:], f.reverse(x[:7], axes=[0, 1])),
        f.pad(x, y[0, 0], padding=[(3, 1, 1), (-1, 2)]),
        f.concatenate(x, y[:3], axis=0),
        f.dynamic_update_slice(x, y[:4, :4], start, start),
        f.cond(start > 0, lambda f: x, lambda f: y),
    )


@pytest.mark.parametrize("dtype", [dtypes.float32, dtypes.bfloat16, dtypes.complex64], ids=str)
def test_data_that_moves_on_a_mesh_keeps_every_bit(dtype):
    part = dtypes.real_part(dtype)
    zero, infinity = np.array([-0.0, np.inf], part).view(dtypes.unsigned_like(part))
    patterns = np.array([zero, 1, zero + 2, infinity + 1], zero.dtype)
    x, y = np.resize(patterns[[3, 0, 1, 2, 0]], (2, 8, 8 * dtype.itemsize // part.itemsize))
    program, arrays = (
        program_of(_moves, [8, 8], [8, 8], dtype=dtype),
        (x.view(dtype), y.view(dtype)),
    )
    with jax.check_tracer_leaks():
        run = ca.get_backend("xla:cpu,devices=4").compile(
            program, mesh={"a": 2, "b": 2}, shardings={"x0": ["a", "b"], "x1": ["b", "a"]}
        )
    pairs = zip(run(*arrays), ca.get_backend("reference").compile(program)(*arrays), strict=True)
    assert [np.asarray(a).tobytes() == np.asarray(b).tobytes() for a, b in pairs] == [True] * 8


def test_a_callback_may_call_the_executable_that_called_it(four):
    sums = []

    def receive(x):
        if x == 0:
            sums.extend(lists(*run([np.float32(2)] * 4)))

    def code(f, x):
        f.outfeed(x, callback=receive)
        return f.all_reduce(x)

    run = four.compile(program_of(code, []), replicas=4)
    assert (lists(*run(list(np.arange(4, dtype=np.float32)))), sums) == ([6] * 4, [8] * 4)


def test_a_slow_callback_holds_up_no_replica():
    waited = []

    def code(f, x):
        f.outfeed(x, callback=lambda x: waited.append(threading.current_thread()))
        return f.all_reduce(x)

    run = ca.get_backend("xla:cpu,devices=4").compile(program_of(code, []), replicas=4)
    run([np.float32(1)] * 4)
    assert waited == [threading.current_thread()] * 4  # And so not on a device's thread.
