"""A few updates of a donated array touch no memory in proportion to its size."""

import re
import tracemalloc

import numpy as np
import pytest

import compute_api as ca
from xla_backend.guards.movement import WIDENED_BY_XLA

ROWS, WIDTH = 40_000, 24


def scatter_rows(mode, count):
    def update(f, cache, rows, at):
        axes = {"offset_axes": [1], "collapsed_axes": [0], "indexed_axes": [0]}
        return f.scatter(cache, at[:count, None], rows[:count], mode=mode, **axes)

    return update


def update_then_read(f, cache, rows, at):
    cache = f.dynamic_update_slice(cache, rows[:1], at[0], 0)
    return cache, f.dynamic_slice(cache, at[1], 0, sizes=rows.dims)


UPDATES = {
    "slice": lambda f, cache, rows, at: f.dynamic_update_slice(cache, rows[:1], at[0], 0),
    "slice-then-read": update_then_read,
    "set-one": scatter_rows("set", 1),
    "set": scatter_rows("set", 2),
    "add-one": scatter_rows("add", 1),
    "add": scatter_rows("add", 2),
    "max": scatter_rows("max", 2),
    "region": scatter_rows(lambda f, a, b: a + b * b, 2),
}
pytestmark = [
    pytest.mark.parametrize("update", UPDATES),
    pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"]),
]


def prepared(config, update, dtype):
    backend, f = ca.get_backend(config), ca.Builder()
    arrays = {
        "cache": np.zeros((ROWS, WIDTH), ca.as_dtype(dtype)),
        "rows": np.ones((2, WIDTH), ca.as_dtype(dtype)),
        "at": np.array([7, 207], np.uint8),
    }
    values = [f.parameter(name, ca.Shape(x.dtype, x.shape)) for name, x in arrays.items()]
    run = backend.compile(f.build(UPDATES[update](f, *values)), donate=["cache"])
    return run, [backend.buffer(x) for x in arrays.values()]


def test_reference_allocates_little(update, dtype):
    run, buffers = prepared("reference", update, dtype)
    tracemalloc.start()
    try:
        result, *_ = run(*buffers)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < ROWS * WIDTH // 4
    assert np.asarray(result)[6:8, 0].tolist() == [0, 1]


def test_xla_only_updates(update, dtype):
    run, _ = prepared("xla", update, dtype)
    text = run.hlo
    whole = set(re.findall(rf"= \w+\[{ROWS},(?:1,)?{WIDTH}\]\S* ([\w-]+)\(", text))
    assert whole & {"dynamic-update-slice", "scatter"}
    if ca.as_dtype(dtype) not in WIDENED_BY_XLA:
        assert whole <= {"parameter", "fusion", "bitcast", "dynamic-update-slice", "scatter"}
    else:
        # This XLA passes over such an array whatever it is given: unguarded, it converts it all to
        # float32 and back, and makes the same copy for a lone window.
        assert "convert" not in whole
        assert "copy" not in whole or update.endswith("-one")
