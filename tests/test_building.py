"""Building programs: operands, operators, errors, regions, printing and replay."""

import dataclasses
import inspect
import operator
import pickle

import numpy as np
import pytest

import compute_api as ca
from compute_api.builder import MAX_REGION_DEPTH


def vector(f, name="x", dtype="float32", size=3):
    return f.parameter(name, ca.Shape(dtype, (size,)))


def run(program, *arguments, backend="reference"):
    return [np.asarray(x) for x in ca.get_backend(backend).compile(program)(*arguments)]


def test_the_core_stays_small():
    assert len(ca.CORE_OPS) <= 45
    assert all(ca.OPS[name].tier is ca.Tier.PRIMITIVE for name in ca.CORE_OPS)


def test_emit_is_the_only_abstract_method():
    assert ca.Function.__abstractmethods__ == {"emit"}


def test_shape_reads_dtypes_as_people_write_them():
    shape = ca.Shape(" Float32 ", [np.int64(2), 3])
    assert shape == ca.Shape(np.dtype(">f4"), (2, 3)) == pickle.loads(pickle.dumps(shape))
    assert hash(shape) == hash(ca.Shape(np.float32, (2, 3)))


@pytest.mark.parametrize(
    ("dtype", "dims", "says"),
    [
        ("float", (1,), "unknown dtype 'float'; expected one of bool"),
        (float, (1,), "unknown dtype"),
        ("int8", (-1,), "at least 0, got -1"),
        ("int8", (1.5,), "must be an integer, got 1.5"),
        ("int8", (1,) * 33, "limit of 32"),
        ("int8", (2**30, 2**30), r"2\*\*48 elements"),
    ],
)
def test_bad_shapes_are_refused(dtype, dims, says):
    with pytest.raises(ca.ComputeError, match=says):
        ca.Shape(dtype, dims)


INTEGER_OPERATORS = "add sub mul pow and_ or_ xor lshift rshift lt le gt ge eq ne matmul"


@pytest.mark.parametrize("name", INTEGER_OPERATORS.split())
def test_operators_mean_what_they_do_in_numpy(name):
    x, y, apply = np.int32([5, -3, 2]), np.int32([1, 2, 2]), getattr(operator, name)
    f = ca.Builder()
    results = [apply(f.constant(x), y), apply(x, f.constant(y))]
    for result in ca.evaluate(results, "reference"):
        np.testing.assert_array_equal(result, apply(x, y), strict=True)


@pytest.mark.parametrize(
    "index",
    [1, -1, (0, 2), np.s_[::-1], np.s_[..., 1::2], np.s_[None, :, None, -2:0:-1], np.s_[5:], ()],
)
def test_indexing_is_numpys(index):
    x = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
    result = ca.evaluate(ca.Builder().constant(x)[index], "reference")
    np.testing.assert_array_equal(result, x[index], strict=True)


def test_python_numbers_take_the_other_dtype_or_a_default():
    f = ca.Builder()
    assert (vector(f, dtype="bfloat16") * 0.1).dtype == "bfloat16"
    assert (vector(f, "y", "uint64") + 2**63).dtype == "uint64"
    assert (f.add(1, 2).dtype, f.add(1, 2.0).dtype) == ("int32", "float32")


@pytest.mark.parametrize(
    ("use", "error", "says"),
    [
        (lambda f, x: x + 0.5, ca.DTypeError, "0.5 does not fit int8"),
        (lambda f, x: x + 300, ca.DTypeError, "300 does not fit int8"),
        (lambda f, x: x + np.int16(1), ca.DTypeError, "int8, int16; expected one dtype"),
        (lambda f, x: x + np.int8([1, 2]), ca.ShapeError, "sizes 3 and 2"),
        (lambda f, x: x / x, ca.DTypeError, "use f.div"),
        (lambda f, x: x % x, ca.ArgumentError, "use f.div and f.rem"),
        (lambda f, x: bool(x), ca.ArgumentError, "f.cond"),
        (lambda f, x: np.asarray(x), ca.ArgumentError, "no contents"),
        (lambda f, x: x + "one", ca.ArgumentError, "expected numbers"),
        (lambda f, x: x + None, ca.ArgumentError, "expected numbers"),
        (lambda f, x: f.add(x), ca.ArgumentError, r"missing .* 'y'; expected add\(x, y"),
        (lambda f, x: f.reduce_sum(x, 0), ca.ArgumentError, "too many positional"),
        (lambda f, x: f.reduce_sum(x, axes=1), ca.ShapeError, "expected -1 to 0"),
        (lambda f, x: x[3], ca.ShapeError, "expected -3 to 2"),
        (lambda f, x: f.parameter("x", x.shape), ca.ArgumentError, "already has a parameter"),
        (lambda f, x: f.add(x, vector(ca.Builder("g"), dtype="int8")), ca.ScopeError, "'g'"),
        (lambda f, x: f.build(vector(ca.Builder("g"))), ca.ScopeError, "another builder"),
    ],
)
def test_bad_input_is_named_and_leaves_the_builder_usable(use, error, says):
    f = ca.Builder()
    x = vector(f, dtype="int8")
    with pytest.raises(error, match=says):
        use(f, x)
    program = f.build(x + x)
    assert len(program.nodes) == 1
    np.testing.assert_array_equal(run(program, np.int8([1, 2, 3]))[0], [2, 4, 6])


def test_an_error_gives_the_op_its_operands_and_the_line():
    f = ca.Builder()
    x, y = vector(f), vector(f, "y", size=4)
    line = inspect.currentframe().f_lineno + 2
    with pytest.raises(ca.ShapeError) as caught:
        x @ y
    assert str(caught.value).splitlines() == [
        "matmul: x has 3 columns, but y has 4 rows; expected equal",
        "  x float32[3]",
        "  y float32[4]",
        f"  at {__file__}:{line}",
    ]


def test_a_framework_can_credit_its_users_line():
    f = ca.Builder()
    with ca.source_location("model.py", 7):
        y = f.exp(vector(f))
    assert f.build(y).nodes[0].location == ("model.py", 7)


def test_a_value_cannot_leave_its_region():
    f, leaked = ca.Builder(), []
    x = vector(f)
    f.call(lambda g, y: leaked.extend([g, y]) or y, x)
    for use in (lambda: x + leaked[1], lambda: leaked[1] * 2, lambda: leaked[0].exp(x)):
        with pytest.raises(ca.ScopeError, match="region"):
            use()


def test_a_failed_region_leaves_the_builder_usable():
    f = ca.Builder()
    x = vector(f)
    with pytest.raises(ZeroDivisionError):
        f.call(lambda g, y: 1 / 0, x)
    assert [node.op for node in f.build(x + x).nodes] == ["add"]


def nested(f, x, depth):
    return f.cond(x[0] > 0, lambda g: nested(g, x, depth - 1), lambda g: x) if depth else x + x


def test_regions_nest_up_to_a_limit(backend):
    f = ca.Builder()
    x = vector(f)
    program = f.build(nested(f, x, MAX_REGION_DEPTH))
    assert run(program, np.float32([1, 2, 3]), backend=backend)[0].tolist() == [2, 4, 6]
    with pytest.raises(ca.ScopeError, match="limit"):
        nested(f, x, MAX_REGION_DEPTH + 1)


def test_a_program_is_immutable():
    f, data = ca.Builder(), np.float32([1, 2])
    program = f.build(f.constant(data))
    data[0] = 9
    with pytest.raises(dataclasses.FrozenInstanceError):
        program.nodes = ()
    with pytest.raises(TypeError):
        program.nodes[0].attributes["value"] = data
    with pytest.raises(ValueError):
        program.nodes[0].attributes["value"].flags.writeable = True
    assert run(program)[0].tolist() == [1, 2]


def test_printing_shows_regions_and_their_captures():
    f = ca.Builder("powers")
    x = f.parameter("x", ca.Shape("int32"))
    with ca.source_location("m.py", 3):
        program = f.build(f.while_loop(lambda f, y: y < 99, lambda f, y: y * x, x))
    assert str(program).splitlines() == [
        "program powers(x: int32[]):",
        "  %0: int32[] = while_loop(x)  # m.py:3",
        "    condition(%1: int32[]):",
        "      %2: int32[] = constant(value=99)  # m.py:3",
        "      %3: bool[] = less(%1, %2)  # m.py:3",
        "      return %3",
        "    body(%4: int32[]):",
        "      %5: int32[] = mul(%4, x)  # m.py:3",
        "      return %5",
        "  return %0",
    ]


def test_replay_inlines_and_keeps_locations():
    f = ca.Builder("square")
    x = vector(f)
    square = f.build(x * x)
    g = ca.Builder()
    twice = g.build(square.replay(g, *square.replay(g, vector(g))))
    assert {node.location for node in twice.nodes} == {square.nodes[0].location}
    assert run(twice, np.float32([1, 2, 3]))[0].tolist() == [1, 16, 81]
    with pytest.raises(ca.ShapeError, match=r"'x' expects float32\[3\], got float32\[4\]"):
        square.replay(g, vector(g, "y", size=4))


def test_a_function_of_ones_own_needs_only_emit():
    class Traced(ca.Value):
        def __init__(self, function, shape):
            self.function, self.shape = function, shape

    class Counter(ca.Function):
        def __init__(self):
            self.ops = []

        def emit(self, op, operands, attributes, shapes):
            self.ops.append(op)
            return [Traced(self, shape) for shape in shapes]

    f = Counter()
    x = vector(f)
    assert f.softmax(x[:, None] * x).dims == (3, 3)
    assert f.ops == [
        "parameter",
        "reshape",
        "broadcast_in_dim",
        "broadcast_in_dim",
        "mul",
        "softmax",
    ]


def test_nothing_recurses_on_a_programs_length(backend):
    f = ca.Builder()
    x = y = vector(f, dtype="int32")
    for _ in range(1500):
        y = (y + x) ^ x
    program = f.build(y)
    assert str(program).count("\n") == 3001
    start = expected = np.int32([1, 2, 3])
    for _ in range(1500):
        expected = (expected + start) ^ start
    np.testing.assert_array_equal(run(program, start, backend=backend)[0], expected)


def test_a_printed_constant_has_all_its_digits():
    f = ca.Builder()
    assert "value=1.000000001" in str(f.build(f.constant(np.float64(1 + 1e-9))))
