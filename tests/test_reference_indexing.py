"""The reference's gather, scatter, slices and pad, against StableHLO's rules for each element."""

import math

import exact
import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests.inputs import random

COMBINE = {
    "set": lambda a, b: b,
    "add": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "min": min,
    "max": max,
    "region": lambda a, b: a * 2 - b,
}


def random_geometry(rng):
    """The sizes of an operand, indices, slice sizes, and axes that suit a gather and a scatter."""
    rank = rng.integers(0, 5)
    dims = rng.integers(1, 5, rank).tolist()
    roles = rng.choice(["window", "collapsed", "batch"], rank, p=[0.45, 0.35, 0.2])
    shuffled = rng.permutation(rank).tolist()
    batch = [a for a in shuffled if roles[a] == "batch"]
    indexed = [a for a in shuffled if roles[a] != "batch" and rng.random() < 0.7]
    sizes = [int(rng.integers(1, dims[a] + 1)) if roles[a] == "window" else 1 for a in range(rank)]
    leading = rng.integers(1, 4, len(batch) + rng.integers(0, 3)).tolist()
    index_batch = rng.permutation(len(leading))[: len(batch)].tolist()
    for axis, index_axis in zip(batch, index_batch, strict=True):
        leading[index_axis] = dims[axis]
    count = list(roles).count("window")
    axes = {
        "offset_axes": sorted(rng.permutation(len(leading) + count)[:count].tolist()),
        "collapsed_axes": [a for a in shuffled if roles[a] == "collapsed"],
        "indexed_axes": indexed,
        "operand_batch_axes": batch,
        "index_batch_axes": index_batch,
    }
    ends = np.array([dims[a] - sizes[a] + 1 for a in indexed], int)
    indices = rng.integers(0, ends, [*leading, len(indexed)])
    indices += rng.choice([0, -1, 1, 9], indices.shape, p=[0.7, 0.1, 0.15, 0.05])
    return dims, indices.astype(rng.choice(["int8", "uint8", "int32", "uint64"])), sizes, axes


def start_and_offset(place, rank, indices, axes):
    """The start of the window that holds `place` of the windows, and the offset within it."""
    leading = tuple(i for axis, i in enumerate(place) if axis not in axes["offset_axes"])
    start, offset = [0] * rank, [0] * rank
    for entry, axis in zip(indices[leading], axes["indexed_axes"], strict=True):
        start[axis] = int(entry)
    for axis, index_axis in zip(axes["operand_batch_axes"], axes["index_batch_axes"], strict=True):
        start[axis] = leading[index_axis]
    kept = [a for a in range(rank) if a not in axes["collapsed_axes"] + axes["operand_batch_axes"]]
    for axis, offset_axis in zip(kept, axes["offset_axes"], strict=True):
        offset[axis] = place[offset_axis]
    return start, offset


def clamped(start, dims, sizes):
    return [min(max(s, 0), dim - size) for s, dim, size in zip(start, dims, sizes, strict=True)]


def on_reference(call, *arrays):
    f = ca.Builder()
    values = [f.parameter(f"x{i}", ca.Shape(x.dtype, x.shape)) for i, x in enumerate(arrays)]
    return np.asarray(ca.get_backend("reference").compile(f.build(call(f, *values)))(*arrays)[0])


def test_gather_follows_the_specification():
    rng = np.random.default_rng(0)
    for trial in range(400):
        dims, indices, sizes, axes = random_geometry(rng)
        x = np.asarray(rng.random(dims), order="CF"[trial % 2])
        actual = on_reference(
            lambda f, *operands, s=sizes, a=axes: f.gather(*operands, slice_sizes=s, **a),
            x,
            indices,
        )
        for place in np.ndindex(actual.shape):
            start, offset = start_and_offset(place, x.ndim, indices, axes)
            assert actual[place] == x[tuple(np.add(clamped(start, dims, sizes), offset))], axes


@pytest.mark.parametrize("mode", COMBINE)
@pytest.mark.parametrize("dtype", ["int64", "float64"])
def test_scatter_follows_the_specification(mode, dtype):
    rng = np.random.default_rng(list(COMBINE).index(mode))
    given = (lambda f, a, b: a * 2 - b) if mode == "region" else mode
    for trial in range(80):
        dims, indices, sizes, axes = random_geometry(rng)
        x = np.asarray(rng.integers(-2, 3, dims), dtype, order="CF"[trial % 2])
        mirror = ca.Builder().gather(x, indices, slice_sizes=sizes, **axes)
        updates = np.asarray(rng.integers(-2, 3, mirror.dims), dtype)
        actual = on_reference(
            lambda f, *operands, a=axes: f.scatter(*operands, mode=given, **a), x, indices, updates
        )
        # The reference applies whole windows in the order of their starts.
        others = [a for a in range(updates.ndim) if a not in axes["offset_axes"]]
        expected = x.copy()
        for place in sorted(np.ndindex(updates.shape), key=lambda p: [p[a] for a in others]):
            start, offset = start_and_offset(place, x.ndim, indices, axes)
            if start == clamped(start, dims, sizes):
                target = tuple(np.add(start, offset))
                expected[target] = COMBINE[mode](expected[target], updates[place])
        np.testing.assert_array_equal(actual, expected, str(axes))


def scatter_elements(x, places, updates, mode):
    axes = {"offset_axes": [], "collapsed_axes": [0], "indexed_axes": [0]}
    result = ca.Builder().scatter(x, places[:, None], updates, mode=mode, **axes)
    return ca.evaluate(result, "reference").astype(float).tolist()


@pytest.mark.parametrize("dtype", dtypes.in_order(dtypes.FLOAT), ids=str)
@pytest.mark.parametrize(("mode", "sign"), [("max", 1), ("min", -1)])
def test_scatter_extremes_keep_nans_and_order_zeros(mode, sign, dtype):
    rng = np.random.default_rng(0)
    edges = [math.nan, -math.inf, math.inf, -1.0, 1.0, *[-0.0, 0.0] * 3]
    x, updates = rng.choice(edges, 200), rng.choice(edges, 400)
    places, expected = rng.integers(0, 200, 400), x.tolist()
    for place, update in zip(places, updates.tolist(), strict=True):
        pair = expected[place], update
        expected[place] = max(
            pair, key=lambda n: (math.isnan(n), sign * n, sign * math.copysign(1, n))
        )
    actual = scatter_elements(x.astype(dtype), places, updates.astype(dtype), mode)
    assert list(map(repr, actual)) == list(map(repr, expected))


@pytest.mark.parametrize("dtype", [dtypes.float16, dtypes.bfloat16, dtypes.float32], ids=str)
def test_scatter_add_rounds_each_sum_once(dtype):
    x, updates = random(dtype, [7], low=1), random(dtype, [3000], low=1)
    places = random("int32", [3000], low=0, high=6)
    sums = [math.fsum([float(x[i]), *updates[places == i].astype(float)]) for i in range(7)]
    assert scatter_elements(x, places, updates, "add") == [exact.nearest(n, dtype) for n in sums]


def test_dynamic_slices_clamp_their_starts():
    rng = np.random.default_rng(0)
    for _ in range(100):
        dims = rng.integers(1, 5, rng.integers(1, 4)).tolist()
        sizes, starts = rng.integers(0, np.add(dims, 1)).tolist(), rng.integers(-2, 6, len(dims))
        x, update, f = rng.random(dims), rng.random(sizes), ca.Builder()
        results = f.dynamic_slice(x, starts, sizes=sizes), f.dynamic_update_slice(x, update, starts)
        window, written = np.empty(sizes), x.copy()
        for place in np.ndindex(*sizes):
            source = tuple(np.add(clamped(starts, dims, sizes), place))
            window[place], written[source] = x[source], update[place]
        np.testing.assert_equal(ca.evaluate(results, "reference"), (window, written))


def test_pad_puts_each_element_in_its_place():
    rng = np.random.default_rng(0)
    for _ in range(200):
        x = rng.random(rng.integers(0, 4, rng.integers(1, 4)))
        low, high, between = rng.integers([[-3], [-3], [0]], 4, (3, x.ndim))
        dims = low + x.shape + np.maximum(np.subtract(x.shape, 1), 0) * between + high
        high, dims = high - np.minimum(dims, 0), np.maximum(dims, 0)
        expected = np.full(dims, -1.0)
        for place in np.ndindex(x.shape):
            target = low + place * (between + 1)
            if ((target >= 0) & (target < dims)).all():
                expected[tuple(target)] = x[place]
        result = ca.Builder().pad(x, -1, padding=np.transpose([low, high, between]).tolist())
        np.testing.assert_array_equal(ca.evaluate(result, "reference"), expected, strict=True)
