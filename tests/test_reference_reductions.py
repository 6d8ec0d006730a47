"""Reductions, scans, windows and pools agree with loops over one element at a time."""

# ruff: noqa: B023  (each closure runs before its loop moves on)

import functools
import itertools
import math
import operator

import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests.helpers.folds import usual
from reference_backend import KERNELS, ReferenceBackend

SEEDS = range(40)
EDGES = [math.nan, -math.inf, math.inf, -0.0, 0.0, -0.0, 0.0, -1.0, 1.0]


@pytest.fixture(params=["kernels", "default bodies"])
def run(request):
    """`run(code)` evaluates `code(f)`, by the reference's kernels or by the core alone."""
    names = KERNELS if request.param == "kernels" else ca.CORE_OPS
    backend = ReferenceBackend({name: KERNELS[name] for name in names})

    def evaluate(code):
        f = ca.Builder()
        results = [np.asarray(x) for x in backend.compile(f.build(code(f)))()]
        return results[0] if len(results) == 1 else results

    return evaluate


def greater_of(a, b):
    return max(a, b, key=lambda x: (math.isnan(x), x, math.copysign(1, x)))


def lesser_of(a, b):
    return -greater_of(-a, -b)


def then(f, scale, shift, later_scale, later_shift):
    """Composes two affine maps, which is associative and shows any change of order."""
    return scale * later_scale, shift * later_scale + later_shift


def composed(maps):
    """`then` over Python integers, wrapped to 32 bits."""
    return [n % 2**32 for n in functools.reduce(lambda a, b: then(None, *a, *b), maps)]


def affine_maps(rng, dims):
    return [np.asarray(rng.integers(0, 2**32, dims, np.uint32) | np.uint32(odd)) for odd in (1, 0)]


def assert_same(actual, expected):
    expected = np.array(expected, actual.dtype).reshape(actual.shape)
    np.testing.assert_array_equal(actual, expected)
    assert np.array_equal(np.signbit(actual[actual == 0]), np.signbit(expected[actual == 0]))


def groups(dims, axes):
    """For each result of a reduction, the indices of its terms."""
    kept = [axis for axis in range(len(dims)) if axis not in axes]
    return [
        [index for index in np.ndindex(*dims) if tuple(index[axis] for axis in kept) == place]
        for place in np.ndindex(*[dims[axis] for axis in kept])
    ]


def random_reduction(seed):
    rng = np.random.default_rng(seed)
    dims = rng.integers(seed % 5 > 0, 6, rng.integers(0, 4)).tolist()
    return rng, dims, [axis for axis in range(len(dims)) if rng.random() < 0.6]


def random_windows(rng, rank, *, dilations=False):
    """Sizes and attributes, and for each window the index of each tap, or None for padding."""
    dims = rng.integers(1, 8, rank).tolist()
    names = ["window", "strides", "base_dilation", "window_dilation"][: 4 if dilations else 2]
    at = {name: rng.integers(1, 5 if name == "window" else 4, rank).tolist() for name in names}
    at["padding"], along = [], []
    for axis, size in enumerate(dims):
        window, stride, apart, dilation = [*[at[name][axis] for name in names], 1, 1][:4]
        low = int(rng.integers(-3, 5))
        high = max(int(rng.integers(-3, 5)), -low - size)
        at["padding"].append((low, high))
        where = {low + i * apart: i for i in range(size)}
        line = [where.get(place) for place in range(low + (size - 1) * apart + 1 + high)]
        starts = range(0, len(line) - (window - 1) * dilation, stride)
        along.append([line[start::dilation][:window] for start in starts])
    windows = [
        [None if None in tap else tap for tap in itertools.product(*lines)]
        for lines in itertools.product(*along)
    ]
    return dims, at, windows, tuple(map(len, along))


@pytest.mark.parametrize(
    ("name", "step", "start"),
    [
        ("reduce_sum", operator.add, 0),
        ("reduce_prod", operator.mul, 1),
        ("reduce_and", operator.and_, -1),
        ("reduce_or", operator.or_, 0),
        ("reduce_xor", operator.xor, 0),
        ("reduce_max", max, 0),
        ("reduce_min", min, -1 % 2**64),
    ],
)
def test_integer_reductions(run, name, step, start):
    for seed in SEEDS:
        rng, dims, axes = random_reduction(seed)
        x = rng.integers(0, 2**64, dims, np.uint64)
        terms = [[int(x[index]) for index in group] for group in groups(dims, axes)]
        expected = [functools.reduce(step, group, start) % 2**64 for group in terms]
        assert_same(run(lambda f: getattr(f, name)(x, axes=axes)), expected)


@pytest.mark.parametrize(("end", "step"), [("max", greater_of), ("min", lesser_of)])
def test_float_extremes(run, end, step):
    x = np.random.default_rng(0).choice(EDGES, (200, 5))
    rows = x.tolist()
    scans = [list(itertools.accumulate(row, step)) for row in rows]
    backwards = [list(itertools.accumulate(row[::-1], step))[::-1] for row in rows]
    firsts = [
        next(i for i, value in enumerate(row) if value == scan[-1] or math.isnan(value))
        for row, scan in zip(rows, scans, strict=True)
    ]
    assert_same(run(lambda f: getattr(f, f"reduce_{end}")(x, axes=1)), [s[-1] for s in scans])
    assert_same(run(lambda f: getattr(f, f"cum{end}")(x, axis=1)), scans)
    assert_same(run(lambda f: getattr(f, f"cum{end}")(x, axis=1, reverse=True)), backwards)
    assert_same(run(lambda f: getattr(f, f"arg{end}")(x, axis=1)), firsts)


@pytest.mark.parametrize(("name", "step"), [("cumsum", operator.add), ("cumprod", operator.mul)])
def test_integer_scans_of_every_short_length(run, name, step):
    for size in range(20):
        x = np.random.default_rng(size).integers(0, 2**64, (2, size), np.uint64)
        expected = [[n % 2**64 for n in itertools.accumulate(row, step)] for row in x.tolist()]
        assert_same(run(lambda f: getattr(f, name)(x.T, axis=0)).T, expected)


def through_a_branch(f, *maps):
    return f.cond(maps[0] < maps[1], lambda f: then(f, *maps), lambda f: then(f, *maps))


@pytest.mark.parametrize("reducer", [then, through_a_branch])
def test_reduce_keeps_the_order(run, reducer):
    for seed in SEEDS[:: 1 if reducer is then else 4]:
        rng, dims, axes = random_reduction(seed)
        maps = affine_maps(rng, dims)
        expected = [
            composed([(3, 5), *[[int(x[index]) for x in maps] for index in group]])
            for group in groups(dims, axes)
        ]
        actual = run(lambda f: f.reduce(reducer, maps, (3, 5), axes=axes))
        assert_same(np.stack(actual, -1), expected)


def test_reduce_window(run):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        dims, at, windows, counts = random_windows(rng, 1 + seed % 2, dilations=True)
        maps = affine_maps(rng, dims)
        terms = [
            [[int(x[tap]) for x in maps] if tap else (3, 5) for tap in [None, *taps]]
            for taps in windows
        ]
        actual = run(lambda f: f.reduce_window(then, maps, (3, 5), **at))
        assert actual[0].shape == counts
        assert_same(np.stack(actual, -1), list(map(composed, terms)))
        sums = run(lambda f: f.reduce_window(usual("add"), maps[1], 5, **at))
        assert_same(sums, [sum(shift for _, shift in group) % 2**32 for group in terms])


def sent_to_picks(x, source, windows, keeps, initial):
    totals = np.full(x.shape, initial, source.dtype)
    for taps, sent in zip(windows, source.flat, strict=True):
        if inside := list(filter(None, taps)):
            totals[functools.reduce(lambda i, j: i if keeps(x[i], x[j]) else j, inside)] += sent
    return totals


def test_select_and_scatter(run):
    def keeps(a, b):  # It has no order behind it, so only reading from left to right agrees.
        return (a ^ (b + b)) & 2 == 0

    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        dims, at, windows, counts = random_windows(rng, 1 + seed % 3)
        x, source = rng.integers(0, 99, dims), rng.integers(1, 99, counts)
        select = lambda f, a, b: keeps(a, b)  # noqa: E731
        actual = run(lambda f: f.select_and_scatter(select, usual("add"), x, source, 7, **at))
        assert_same(actual, sent_to_picks(x, source, windows, keeps, 7))


def test_pools(run):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        dims, at, windows, counts = random_windows(rng, 1 + seed % 2)
        x, grad = rng.choice(EDGES, dims), rng.integers(1, 99, counts).astype(float)
        at["layout"] = ["WNC", "HWNC"][seed % 2]

        def pool(name, *arrays):
            operands = [array[..., None, None] for array in arrays]
            return run(lambda f: getattr(f, name)(*operands, **at))

        terms = [[float(x[tap]) for tap in taps if tap] for taps in windows]
        peaks = [functools.reduce(greater_of, group, dtypes.lowest(x.dtype)) for group in terms]
        assert_same(pool("max_pool", x), peaks)
        means = [sum(group) / len(group) if group else math.nan for group in terms]
        np.testing.assert_array_equal(pool("avg_pool", x).ravel(), means)
        expected = sent_to_picks(x, grad, windows, lambda a, b: a >= b or math.isnan(a), 0)
        assert_same(pool("max_pool_gradient", grad, x), expected)


def test_same_padding():
    for size, window, stride in itertools.product(range(7), range(1, 6), range(1, 5)):
        f, count = ca.Builder(), math.ceil(size / stride)
        x = 2 ** np.arange(size)
        sums = f.reduce_window(usual("add"), x, 0, window=window, strides=stride, padding="same")
        low = max((count - 1) * stride + window - size, 0) // 2
        starts = [i * stride - low for i in range(count)]
        expected = [x[max(start, 0) : start + window].sum() for start in starts]
        assert ca.evaluate(sums, "reference").tolist() == expected
