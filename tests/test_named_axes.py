"""Building and running programs with named axes."""

import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import compute_api as ca
from compute_api import specialising
from compute_bridges import stablehlo
from reference_backend import ReferenceBackend


def declared(*dims, dtype="float32"):
    """A builder, and a parameter for each of `dims`."""
    f = ca.Builder()
    return f, *[f.parameter(f"x{i}", ca.Shape(dtype, sizes)) for i, sizes in enumerate(dims)]


def ones(*dims):
    return np.ones(dims, np.float32)


def results(program, *arguments, backend="reference"):
    return [np.asarray(y).tolist() for y in ca.get_backend(backend).compile(program)(*arguments)]


class Counting(ReferenceBackend):
    """Notes the first size of each program that it loads, and calls `hook` with it."""

    def __init__(self, hook=lambda size: None):
        super().__init__()
        self.sizes, self.programs, self.hook = [], weakref.WeakSet(), hook

    def load(self, program, donated):
        self.sizes.append(size := program.parameters[0].shape[0])
        self.programs.add(program)
        self.hook(size)
        return super().load(program, donated)


def doubling(backend):
    f, x = declared(["n"])
    return backend.compile(f.build(x + x))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (lambda f, x: f.concatenate(x, x, x[:, :1], axis=1), "b,min(s,1)+2*s,8"),
        (lambda f, x: f.reshape(x, dims=(-1, 8)), "b*s,8"),
        (
            lambda f, x: f.reshape(f.pad(x, 0, padding=[(1, 0)]), dims=(x.dims[0] + 1, -1)),
            "b+1,8*s",
        ),
        (lambda f, x: x[:, -1], "b,8"),
        (lambda f, x: x[::-1, :-1], "b,max(s-1,0),8"),
        (lambda f, x: f.max_pool(x, window=3, strides=2, padding="same"), "b,(s+1)//2,8"),
        (lambda f, x: f.max_pool(x, window=3, strides=2, padding=[(1, 1)]), "b,(s+1)//2,8"),
        (lambda f, x: f.einsum("bqd,bkd->bqk", x, x), "b,s,s"),
        (lambda f, x: f.swap_axes(x, axes=(0, 1))[0] + x[0] + x[0], "broadcast(b,s),8"),
        (lambda f, x: x[0] + ones(5, 1), "5,8"),
    ],
)
def test_shapes_show_simple_expressions(code, expected):
    assert str(code(*declared(["b", "s", 8])).shape) == f"float32[{expected}]"


@pytest.mark.parametrize(
    ("code", "error", "says"),
    [
        (lambda f, x: x @ ones(5, 2), ca.ShapeError, "4 columns, but y has 5 rows"),
        (lambda f, x: f.reshape(x, dims=6), ca.ShapeError, r"expected 4\*n"),
        (
            lambda f, x: f.concatenate(x, f.pad(x, 0, padding=[(1, 0)]), axis=1),
            ca.ShapeError,
            "join",
        ),
        (lambda f, x: x[x.dims[0]], ca.ShapeError, "index n is out of range"),
        (lambda f, x: x + np.int32(1), ca.DTypeError, "one dtype"),
        (lambda f, x: f.squeeze(x), ca.ShapeError, "expected axes="),
        (lambda f, x: f.reshape(x, dims=("m", -1)), ca.ShapeError, "size of the axis 'm'"),
        (lambda f, x: ca.Builder().iota(shape=x.shape), ca.ShapeError, "size of the axis 'n'"),
        (lambda f, x: ca.Builder().add(1, x.dims[0]), ca.ShapeError, "size of the axis 'n'"),
        (lambda f, x: ca.get_backend("reference").buffer(x.dims), ca.ShapeError, "axis 'n'"),
        (lambda f, x: ca.Builder().parameter("y", x[1:].shape), ca.ShapeError, "no call could"),
        (
            lambda f, x: f.call(lambda g: f.parameter("y", ca.Shape("int8", ["m"]))),
            ca.ScopeError,
            "new axis",
        ),
        (lambda f, x: ca.Shape("int8", ["n+1"]), ca.ShapeError, "identifier"),
        (lambda f, x: 1 if x.dims[0] > 5 else 2, ca.ShapeError, "whether n > 5 is not known"),
        (lambda f, x: range(x.dims[0]), ca.ShapeError, "not known until the call"),
        (
            lambda f, x: f.dynamic_reshape(x, dims=[f.argmax(x[0], axis=0) * 2]),
            ca.ShapeError,
            "data",
        ),
        (lambda f, x: stablehlo.export(f.build(x)), ca.NotSupportedError, r"\['n'\].*specialise"),
        (lambda f, x: f.build(x).specialise(m=1), ca.ArgumentError, r"each named axis, \['n'\]"),
        (lambda f, x: f.build(x).specialise(n=-1), ca.ShapeError, "at least 0"),
        (
            lambda f, x: f.build(f.emit("neg", [x], {}, [x.shape])).specialise(n=1),
            ca.NotSupportedError,
            "emit",
        ),
    ],
)
def test_certain_mistakes_fail_at_once(code, error, says):
    with pytest.raises(error, match=says):
        code(*declared(["n", 4]))


def test_an_expression_cannot_grow_without_bound():
    f, x = declared(["n"])
    with pytest.raises(ca.ShapeError, match="past 4000 characters"):
        for _ in range(100):
            x = f.concatenate(x[::2], x[::3])


def test_a_late_mistake_points_at_its_op_even_inside_a_region():
    f, x = declared(["n"])

    def branch(f):
        with ca.source_location("model.py", 12):
            return f.top_k(x, k=5)[0]

    run = ca.get_backend("reference").compile(f.build(f.cond(True, branch, branch)))
    with pytest.raises(ca.ShapeError, match=r"top_k: k is 5(.|\n)*n=3\n  at model.py:12"):
        run(ones(3))
    assert run(ones(6))[0].shape.dims == (5,)


def test_a_call_never_gives_another_shape_than_was_promised():
    f, x, y = declared(["n"], ["m"])
    program = f.build(x[-y.dims[0] :])
    assert results(program, [1, 2, 3], ones(2)) == [[2, 3]]
    with pytest.raises(ca.ShapeError, match=r"give float32\[3\]; expected float32\[min\(m,n\)\]"):
        results(program, [1, 2, 3], ones(0))


def test_parameters_are_checked_against_each_other():
    f, x, y = declared(["n"], ["n"])
    z = f.parameter("z", ca.Shape("float32", [x.dims[0] + 1]))
    program = f.build(z[1:] + x + y)
    assert results(program, [1], [2], [0, 4]) == [[7]]
    with pytest.raises(ca.ShapeError, match="size 1 in axis 0 of 'x0', but 2 in axis 0 of 'x1'"):
        results(program, [1], [2, 2], [0, 4])
    with pytest.raises(ca.ShapeError, match=r"'z' expects float32\[n\+1\], got float32\[1\] \(n=1"):
        results(program, [1], [2], [0])
    with pytest.raises(ca.ArgumentError, match="takes 3 arguments, got 1"):
        results(program, [1])


def test_regions_run_once_and_see_sizes_and_outer_ops():
    f, x = declared(["n"])
    calls, seen = [], []

    def body(g, i, total):
        calls.append(total.shape)
        g.outfeed(i, callback=seen.append)
        return i + 1, total + f.neg(x) * g.as_value(x.dims[0], x.dtype)

    program = f.build(f.while_loop(lambda g, i, _: i < x.dims[0], body, 0, x)[1])
    assert results(program, [1, 2]) + results(program, [1, 2, 3]) == [[-3, -6], [-8, -16, -24]]
    assert (calls, seen) == ([x.shape], [0, 1, 0, 1, 2])


def test_arguments_are_kept_as_they_were_given():
    f, x = declared(["n", 2])
    array, numbers = ones(2), [1, 2]
    program = f.build(f.reduce_sum(x * array + numbers, axes=iter([0])))
    array[:], numbers[:] = 0, [0, 0]
    assert results(program, ones(3, 2)) == [[6, 9]]


@pytest.mark.parametrize("rows", ["n", 6])
def test_dynamic_reshape_follows_arithmetic_on_sizes(rows):
    f, x = declared([rows, 4])
    n, four = (f.dimension_size(x, axis=axis) for axis in (0, 1))
    y = f.call(lambda g: g.dynamic_reshape(x, dims=(g.div(n, 3), (four - 1) * 2 + 6)))
    assert np.shape(results(f.build(y), ones(6, 4))[0]) == (2, 12)


def test_replay_takes_numbers_or_other_names():
    f, x = declared(["n"])
    inner = f.build(f.concatenate(x, f.iota(shape=x.shape)) / x.dims[0])
    g, y = declared(["m"])
    (named,), (fixed,) = inner.replay(g, g.concatenate(y, y)), inner.replay(g, [4])
    assert (named.dims, fixed.dims) == (("4*m",), (2,))
    assert results(g.build(named, fixed), [8]) == [[4, 4, 0, 0.5], [4, 0]]


def test_a_program_prints_its_calls():
    f, x = declared(["n", 4])
    with ca.source_location("model.py", 3):
        y = f.reduce(lambda f, a, b: a + b, f.concatenate([x, x * 2]), 0, axes=1)
    assert str(f.build(y)).replace("  # model.py:3", "").splitlines() == [
        "program main(x0: float32[n,4]):",
        "  %0: float32[n,4] = mul(x0, 2)",
        "  %1: float32[2*n,4] = concatenate((x0, %0))",
        "  %2: float32[2*n] = reduce(%1, 0, axes=1)",
        "    reducer(%3: float32[], %4: float32[]):",
        "      %5: float32[] = add(%3, %4)",
        "      return %5",
        "  return %2",
    ]


def test_a_shape_survives_pickling():
    shape = declared(["n"])[1][1::2].shape
    assert pickle.loads(pickle.dumps(shape)) == shape


def test_crosscheck_takes_named_axes():
    f, x = declared(["n"])
    assert results(f.build(x[::2] * 3), [1, 2, 3], backend="crosscheck:xla") == [[3, 9]]


def test_replicas_take_named_axes_and_donate():
    f, x = declared(["n"])
    backend = ca.get_backend("reference")
    run = backend.compile(f.build(f.all_reduce(x)), replicas=2, donate="x0")
    for size in (3, 1):
        buffers = [backend.buffer(ones(size)), backend.buffer(2 * ones(size))]
        assert [np.asarray(y).tolist() for y in run(buffers)[0]] == [[3] * size] * 2
        assert all(buffer.donated for buffer in buffers)
    with pytest.raises(ca.ShapeError, match="replica 1"):
        run([ones(3), ones(2)])
    for wrong in (ones(3), ones(5), []):
        with pytest.raises(ca.ArgumentError, match="list"):
            run(wrong)


def test_the_sizes_used_last_are_kept_and_the_others_freed(monkeypatch):
    monkeypatch.setattr(specialising, "MAX_SPECIALISATIONS", 2)
    run = doubling(backend := Counting())
    run.specialised(n=1)
    for size in (1, 2, 1, 3, 1, 2):
        run(ones(size))
    assert backend.sizes == [1, 2, 3, 2]
    assert len(backend.programs) == 2


def test_threads_share_one_compilation_and_other_sizes_do_not_wait():
    started, release = threading.Event(), threading.Event()

    def hold(size):
        if size == 5:
            started.set()
            assert release.wait(30)

    run = doubling(backend := Counting(hold))
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(run, ones(5)) for _ in range(8)]
        assert started.wait(30)
        run(ones(2))
        assert not any(call.done() for call in calls)
        release.set()
    assert [np.asarray(call.result()[0]).sum() for call in calls] == [10] * 8
    assert backend.sizes == [5, 2]


def test_a_failed_compilation_is_tried_again():
    failures = [ca.ExecutionError("out of memory")]

    def fail_once(size):
        if failures:
            raise failures.pop()

    run = doubling(Counting(fail_once))
    with pytest.raises(ca.ExecutionError, match="out of memory"):
        run(ones(2))
    assert np.asarray(run(ones(2))[0]).tolist() == [2, 2]
