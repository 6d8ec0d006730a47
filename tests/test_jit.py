"""`ca.jit`."""

from typing import NamedTuple

import numpy as np
import pytest

import compute_api as ca
from compute_api import jitting


class Pair(NamedTuple):
    first: object
    second: object


def counted(**options):
    builds = []

    @ca.jit(**options)
    def scale(f, x, by=2):
        builds.append(x.shape)
        return x * by

    return scale, builds


def test_builds_once_for_each_shape_dtype_and_backend():
    scale, builds = counted()
    for _ in range(2):
        for x in (np.ones(2, "float32"), np.ones(3, "float32"), np.ones(3, "int64")):
            np.testing.assert_array_equal(scale(x), 2 * x, strict=True)
    assert len(builds) == 3
    with ca.use_backend("reference") as backend:
        assert scale(x).backend is backend
        assert scale(backend.buffer(x)).backend is backend
    assert len(builds) == 4


def test_static_arguments_that_only_compare_equal_are_kept_apart():
    scale, builds = counted(static="by", backend="reference")
    signs = [
        np.signbit(scale(1.0, by=by)) for by in (0.0, -0.0, np.float32(0), -np.float32(0), 0.0)
    ]
    assert signs == [False, True, False, True, False]
    assert len(builds) == 4


def test_arguments_and_results_may_be_nested(backend):
    @ca.jit(backend=backend)
    def mix(f, pair, *rest, table):
        return {"sum": [pair.first + rest[0], None], "pair": Pair(table["k"], pair.second)}

    result = mix(Pair(1, 2.5), 10, table={"k": np.int8(3)})
    assert (int(np.asarray(result["sum"][0])), result["sum"][1]) == (11, None)
    assert [np.asarray(x).item() for x in result["pair"]] == [3, 2.5]
    assert isinstance(result["pair"], Pair)


def test_dicts_are_matched_by_key_not_by_order(backend):
    subtract = ca.jit(lambda f, d: d["a"] - d["b"], backend=backend)
    assert np.asarray(subtract({"a": 5, "b": 1})) == np.asarray(subtract({"b": 1, "a": 5})) == 4


def test_one_jitted_function_inside_another_is_told_how():
    inner = ca.jit(lambda f, x: x + 1)
    with pytest.raises(ca.ArgumentError, match=r"call its __wrapped__\(f, ...\)"):
        ca.jit(lambda f, x: inner(x), backend="reference")(1)
    assert np.asarray(ca.jit(lambda f, x: inner.__wrapped__(f, x), backend="reference")(1)) == 2


def test_the_specialisations_are_bounded(monkeypatch):
    monkeypatch.setattr(jitting, "MAX_SPECIALISATIONS", 2)
    scale, builds = counted(backend="reference")
    for size in (1, 2, 3, 3, 1):
        scale(np.ones(size, "int32"))
    assert [shape.size for shape in builds] == [1, 2, 3, 1]


@pytest.mark.parametrize(
    ("use", "says"),
    [
        (lambda: counted()[0](), "missing a required argument: 'x'"),
        (lambda: counted()[0]("text"), "argument 'x': expected numbers"),
        (lambda: counted(static="by")[0](1, [2]), "must be hashable"),
        (lambda: counted(donate="y"), r"donate names 'y'; expected one of \['x', 'by'\]"),
        (lambda: counted(donate="x", static="x"), "both static and donated"),
        (lambda: ca.jit(lambda: 1), "must take a Function"),
        (lambda: ca.jit("xla"), "expects a function"),
    ],
)
def test_bad_use_is_named(use, says):
    with pytest.raises(ca.ArgumentError, match=says):
        use()


def test_a_function_that_leaves_out_its_builder_is_told_so():
    with pytest.raises(ca.ArgumentError, match="first parameter, 'x', gets the Function"):
        ca.jit(lambda x: x + 1)(1.0)
