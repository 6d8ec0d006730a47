"""The reference's gather and scatter, against the element-by-element rules of StableHLO."""

import numpy as np
import pytest

import compute_api as ca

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
