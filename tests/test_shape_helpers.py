"""The public helpers that work on dtypes and sizes alone."""

import itertools
import math

import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests.inputs import special


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("bool", "int4", "int4"),
        ("int4", "uint4", "uint4"),
        ("uint4", "int8", "int8"),
        ("int8", "uint8", "uint8"),
        ("int64", "uint64", "uint64"),
        ("int8", "uint16", "uint16"),
        ("uint8", "int16", "int16"),
        ("uint64", "float8_e5m2", "float8_e5m2"),
        ("int64", "float16", "float16"),
        ("float8_e4m3fn", "float8_e5m2", "float16"),
        ("float8_e4m3fn", "bfloat16", "bfloat16"),
        ("float16", "bfloat16", "float32"),
        ("bfloat16", "float64", "float64"),
        ("int64", "complex64", "complex64"),
        ("float32", "complex64", "complex64"),
        ("float64", "complex64", "complex128"),
        ("complex64", "complex128", "complex128"),
    ],
)
def test_promotion_table(first, second, expected):
    assert ca.promote_types(first, second).name == expected
    assert ca.promote_types(np.dtype(second), first).name == expected


@pytest.mark.parametrize("dtype", dtypes.ORDERED, ids=str)
def test_a_dtype_wins_over_itself_and_bool(dtype):
    assert ca.promote_types(dtype) == ca.promote_types(dtype, dtype, "bool") == dtype


def test_promotion_keeps_every_float():
    for first, second in itertools.product(dtypes.ANY_FLOAT, dtypes.ANY_FLOAT | dtypes.COMPLEX):
        exact = special(first).astype(np.float64)
        promoted = exact.astype(ca.promote_types(first, second)).real.astype(np.float64)
        np.testing.assert_array_equal(promoted, exact)


def test_promotion_of_several_takes_them_all_at_once():
    for order in itertools.permutations(["float8_e4m3fn", "float8_e5m2", "bfloat16", "int64"]):
        assert ca.promote_types(*order) == dtypes.bfloat16


def test_promotion_refuses_bad_input():
    with pytest.raises(ca.ArgumentError, match="at least one"):
        ca.promote_types()
    with pytest.raises(ca.DTypeError, match="unknown dtype"):
        ca.promote_types("float32", "float")


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        (([1, 2, 3, 1, 2, 1], [1, 1, 1, 2, 3]), ((6, 2, 1), (2, 3))),
        (([2, 3, 4], [2, 3, 4]), ((24,), (24,))),
        (([2, 3], []), ((6,), ())),
        (([1, 1], [1]), ((), ())),
        (([2, 1], [3]), ((2, 1), (3,))),
        (([2, 0, 5], [1, 1, 5]), ((0, 5), (5,))),
        (([2, 3, 4], [3, 4], [4]), ((2, 3, 4), (3, 4), (4,))),
        ((ca.Shape("int8", (2, 3)),), ((6,),)),
        ((), ()),
    ],
)
def test_minimum_broadcast_shapes(shapes, expected):
    assert ca.minimum_broadcast_shapes(*shapes) == expected


def _pairings(shapes):
    """Which elements meet when arrays of `shapes` broadcast, in row-major order."""
    arrays = [np.arange(math.prod(dims)).reshape(dims) for dims in shapes]
    return [x.ravel().tolist() for x in np.broadcast_arrays(*arrays)]


def test_minimum_shapes_broadcast_alike_and_cannot_shrink():
    rng = np.random.default_rng(0)
    for _ in range(300):
        full = rng.choice([0, 1, 2, 2, 3, 3, 3], rng.integers(7))
        shapes = [
            np.where(rng.random(full.size) < 0.4, 1, full)[rng.integers(3) :].tolist()
            for _ in range(rng.integers(2, 4))
        ]
        least = ca.minimum_broadcast_shapes(*shapes)
        assert list(map(math.prod, least)) == list(map(math.prod, shapes))
        assert _pairings(least) == _pairings(shapes)
        assert all(dims[:1] != (1,) for dims in least)
        rank = max(map(len, least))
        repeated = np.array([(1,) * (rank - len(dims)) + dims for dims in least]) == 1
        assert not repeated.all(0).any()
        assert (repeated[:, 1:] != repeated[:, :-1]).any(0).all()


def test_minimum_shapes_refuse_bad_input():
    with pytest.raises(ca.ShapeError, match="cannot broadcast"):
        ca.minimum_broadcast_shapes((2, 3), (2,))
    with pytest.raises(ca.ShapeError, match="at least 0"):
        ca.minimum_broadcast_shapes((-1,), (1,))
    with pytest.raises(ca.ArgumentError, match="integer"):
        ca.minimum_broadcast_shapes((1.5,), (1,))
