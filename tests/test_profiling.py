"""Time goes to the line that caused it. No test here depends on how long anything takes."""

import threading

import jax
import numpy as np
import pytest

import compute_api as ca
from compute_api import profiling
from compute_api.profiling import Profile, Span
from compute_bridges.jax import jit as bridged_jit
from xla_backend import XlaBackend
from xla_backend.profiling import events

X = np.random.default_rng(0).random((256, 256), np.float32)
CONFIGS = ["reference", "xla", "xla,tune=off"]


def model(file="model.py", first=1):
    def at(offset):
        return ca.source_location(file, first + offset)

    def body(f, count, h):
        with at(2):
            return count + 1, h @ x

    f = ca.Builder("model")
    x = f.parameter("x", ca.Shape("float32", X.shape))
    with at(0):
        ordered = f.sort(x)
    with at(1):
        _, h = f.while_loop(lambda f, count, h: count < 3, body, 0, ordered)
    with at(3):
        total = f.cumsum(h, axis=1)
    return f.build(total)


def ops_by_line(profile):
    return {str(line.location): set(line.ops) for line in profile.lines}


@pytest.mark.parametrize("config", CONFIGS)
def test_each_kernel_counts_for_its_own_line(config):
    run = ca.get_backend(config).compile(model())
    with ca.profile() as profile:
        (y,) = run(X)
    np.testing.assert_array_equal(y, run(X)[0])
    ops = ops_by_line(profile)
    assert ops["model.py:1"] == {"sort"}
    assert "dot_general" in ops["model.py:3"] and "dot_general" not in ops["model.py:2"]
    assert ops["model.py:4"] == {"cumsum"}
    assert ops.keys() <= {"None", *(f"model.py:{line}" for line in range(1, 5))}


@pytest.mark.parametrize("config", CONFIGS[1:])
def test_a_fusion_counts_for_its_costliest_op(config):
    f = ca.Builder()
    x = f.parameter("x", ca.Shape("float32", X.shape))
    for line, step in enumerate([lambda x: x + 1, f.tanh, lambda x: x * 3], 1):
        with ca.source_location("chain.py", line):
            x = step(x)
    run = ca.get_backend(config).compile(f.build(x))
    with ca.profile() as profile:
        run(X)
    assert ops_by_line(profile) == {"chain.py:2": {"tanh"}}


def test_a_cached_executable_has_the_lines_of_the_code_as_it_is_now(tmp_path):
    backend = XlaBackend(cache=tmp_path)
    backend.compile(model())
    run = backend.compile(model("moved.py", first=21))
    with ca.profile() as profile:
        run(X)
    assert run.cached
    assert ops_by_line(profile)["moved.py:21"] == {"sort"}
    assert not any("model.py" in place for place in ops_by_line(profile))


def test_programs_of_one_name_on_several_threads_are_told_apart(backend):
    def sort_at(line, rows):
        f = ca.Builder("same")
        with ca.source_location("threads.py", line):
            x = f.parameter("x", ca.Shape("float32", ("rows", 256)))
            run = backend.compile(f.build(f.sort(x) if line == 1 else f.cumsum(x, axis=1)))
        return threading.Thread(target=lambda: [run(X[:rows]) for _ in range(5)])

    threads = [sort_at(1, 256), sort_at(2, 200)]
    with ca.profile() as profile:
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    ops = ops_by_line(profile)
    assert (ops["threads.py:1"], ops["threads.py:2"]) == ({"sort"}, {"cumsum"})


def test_replicas_and_callbacks_that_call_are_profiled(backend):
    inner = backend.compile(model("inner.py"))
    f = ca.Builder()
    with ca.source_location("outer.py", 1):
        y = f.sort(f.parameter("x", ca.Shape("float32", X.shape)))
    replicated = backend.with_devices(2).compile(f.build(f.all_reduce(y)), replicas=2)
    with ca.profile() as profile:
        replicated([X, X])
    assert ops_by_line(profile)["outer.py:1"] == {"sort"}

    f.outfeed(y, callback=lambda x: inner(x)[0].wait())
    with ca.profile() as profile:
        backend.compile(f.build(y))(X)
    assert ops_by_line(profile)["inner.py:1"] == {"sort"}


def test_a_bridge_shows_its_users_source_and_plain_jax_is_left_out():
    @bridged_jit
    def step(x):
        return jax.numpy.sort(x)  # The line to blame.

    with ca.profile() as profile:
        step(X)
        jax.jit(lambda x: x @ x)(X).block_until_ready()
    assert {line.location.file for line in profile.lines} == {__file__}
    assert "return jax.numpy.sort(x)  # The line to blame." in str(profile)


def test_plain_jax_that_runs_during_a_call_is_left_out(monkeypatch):
    theirs, counted = jax.jit(lambda x: jax.numpy.sin(x)), []
    monkeypatch.setattr(Profile, "add", lambda _, spans: counted.extend(x.op for x in spans))

    def ours(f, x):
        f.outfeed(x, callback=lambda _: [theirs(X).block_until_ready() for _ in range(5)])
        return f.sin(x)

    with ca.profile():
        ca.jit(ours, backend="xla,tune=off")(X)
    assert counted.count("sin") == 1


def test_the_checks_of_crosscheck_are_left_out(monkeypatch):
    counted = []
    monkeypatch.setattr(Profile, "add", lambda _, spans: counted.extend(x.op for x in spans))
    with ca.profile():
        ca.get_backend("crosscheck:reference").compile(model())(X)
    assert (counted.count("sort"), counted.count("dot_general")) == (1, 3)


def test_a_call_that_is_too_late_for_its_block_starts_no_profiler(monkeypatch):
    run = ca.get_backend("xla").compile(model())
    with ca.profile():
        ended = profiling.recording
    monkeypatch.setattr(profiling, "recording", ended)
    run(X)
    with ca.profile() as profile:
        run(X)
    assert ops_by_line(profile)["model.py:1"] == {"sort"}


def test_a_location_is_a_path_and_a_number(tmp_path):
    with ca.profile() as profile:
        ca.get_backend("reference").compile(model(tmp_path / "path.py", np.int64(1)))(X)
    assert "path.py:1" in str(profile)
    with pytest.raises(ca.ArgumentError, match="a path and a line"), ca.source_location("a", "3"):
        pass


def test_the_trace_is_kept_only_if_asked_for(tmp_path):
    run = ca.get_backend("xla").compile(model())
    with ca.profile(trace=tmp_path / "new"):
        run(X)
    assert len(list(tmp_path.glob("new/**/*.xplane.pb"))) == 1


def test_bad_uses_are_refused_and_leave_it_usable(backend):
    run = backend.compile(model())
    with pytest.raises(ca.ArgumentError, match="path of a folder"), ca.profile(trace=3):
        pass
    with pytest.raises(ca.ArgumentError, match="cannot make a folder"), ca.profile(trace=__file__):
        pass
    with pytest.raises(ca.ScopeError, match="running already"), ca.profile():
        run(X)
        with ca.profile():
            pass
    with ca.profile() as profile:
        pass
    run(X)
    assert profile.lines == [] and "empty" in str(profile)


def test_overlapping_kernels_share_time_and_a_loop_gets_what_is_left():
    a, b, loop = (ca.Location("absent.py", line) for line in (1, 2, 3))
    profile = Profile()
    profile.add(
        [
            Span(0, 10, loop, "while_loop", holds_others=True),
            Span(1, 5, a, "exp"),
            Span(3, 9, b, "sort"),
            Span(20, 21, None, "copy"),
        ]
    )
    assert str(profile).splitlines() == [
        "        ms   share  line         ops         source",
        " 5,000.000   45.5%  absent.py:2  sort",
        " 3,000.000   27.3%  absent.py:1  exp",
        " 2,000.000   18.2%  absent.py:3  while_loop",
        " 1,000.000    9.1%  (compiler)   copy",
        "11,000.000  100.0%  all",
    ]


def test_a_kernel_on_other_threads_ends_when_its_successor_starts():
    def thread(*rows):
        made = [
            type("E", (), {"name": n, "start_ns": a * 1e9, "end_ns": b * 1e9, "stats": s.items()})
            for n, a, b, s in rows
        ]
        return type("T", (), {"events": made})

    reader = events._Reader("call ")
    reader.read(thread(("copy", 1, 2, {"hlo_op": "copy", "_p": 7})))
    reader.read(
        thread(
            ("unrelated", 3, 4, {"hlo_op": "unrelated"}),
            ("ThreadpoolListener::StartRegion", 4.5, 4.5, {}),
            ("sort", 6, 30, {"hlo_op": "sort"}),
            ("end: copy", 31, 31, {"_c": 7}),
        )
    )
    assert {x.name: x.end for x in reader.kernels()} == {"copy": 6, "unrelated": 4, "sort": 30}
