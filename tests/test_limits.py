"""What is too large gets a quick refusal, and running out of memory breaks nothing."""

import sys

import numpy as np
import pytest

import compute_api as ca
from compute_api import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as on Linux")

REFUSALS = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
import os
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np
import compute_api as ca

vast = np.broadcast_to(np.float32(1), (2**20, 2**20))


def nested(f, x, depth):
    return f.cond(True, lambda f: nested(f, x, depth - 1), lambda f: x) if depth else x


def multiplied(f):
    x = f.parameter("x", ca.Shape("float32"))
    program = f.build(x + x)
    for _ in range(15):  # Each level is small, and holds the one before many times.
        f, region = ca.Builder(), ca.Region(program, ())
        x = f.parameter("x", x.shape)
        for _ in range(30):
            (x,) = f.emit("call", [x], {"body": region}, [x.shape])
        program = f.build(x)


for attempt in [
    lambda f: f.constant(vast),
    lambda f: f.constant(vast, dtype="float64"),
    lambda f: f.add(1.0, vast),
    lambda f: f.constant(range(2**40)),
    lambda f: f.full(0, shape=ca.Shape("int8", [1] * 33)),
    lambda f: f.broadcast(1.0, dims=(2**30, 2**30)),
    lambda f: nested(f, f.constant(1), 10_000),
    multiplied,
]:
    try:
        attempt(ca.Builder())
    except ca.ComputeError as error:
        assert "limit" in str(error), error
        print("refused")
"""


def test_refusals_take_little_time_and_memory(python):
    assert python(REFUSALS).split() == ["refused"] * 8


def test_a_builder_stops_at_the_limit_of_nodes(monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 100)
    f = ca.Builder("long")
    x = f.parameter("x", ca.Shape("float32"))
    with pytest.raises(ca.ShapeError, match="past the limit of 100 nodes"):
        for _ in range(101):
            x = -x
    assert len(f.build(x).nodes) == 100


def test_running_out_of_memory_is_our_error(backend):
    """No machine has a quarter of a petabyte of addresses."""
    f, size = ca.Builder(), 2**46
    x = f.parameter("x", ca.Shape("float32"))
    with pytest.raises(ca.ExecutionError, match=r"(?i)memory|allocat"):
        backend.compile(f.build(f.broadcast(x, dims=size) * 2))(1.0)[0].wait()
    with pytest.raises(ca.ExecutionError, match=r"(?i)memory"):
        backend.buffer(np.broadcast_to(np.float32(1), [size]))
    assert np.asarray(backend.compile(f.build(x * 2))(1.0)[0]) == 2
