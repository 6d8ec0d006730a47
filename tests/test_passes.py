"""The whole-program rewrites keep a program's results, and give the ops that they should."""

import math
from collections import Counter

import numpy as np
import pytest

import compute_api as ca
from conformance_tests.programs import pieces
from xla_backend.passes import improve, phases

PLANAR = ("NCHW", "OIHW", "NCHW")


def normal(*dims, seed=0, dtype="float32"):
    return np.random.default_rng([seed, *dims]).normal(size=dims).astype(dtype)


def built(call, *inputs):
    f = ca.Builder()
    values = [f.parameter(f"x{i}", ca.Shape(x.dtype, x.shape)) for i, x in enumerate(inputs)]
    return f.build(call(f, *values))


def results(program, inputs):
    found = ca.get_backend("reference").compile(program)(*inputs)
    return [np.asarray(x) for x in (found if isinstance(found, (tuple, list)) else [found])]


def checked(program, *inputs, may_define_nans=False):
    """The improved program, after comparing its results with those of `program`."""
    better = improve(program)
    assert better.parameters == program.parameters
    for actual, expected in zip(results(better, inputs), results(program, inputs), strict=True):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        if may_define_nans:
            actual = np.where(np.isnan(expected), expected, actual)
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)
    return better


def improved(call, *inputs, **options):
    return checked(built(call, *inputs), *inputs, **options)


def ops(program):
    """How often each op comes, apart from constants and broadcasts."""
    return Counter(x.op for x in program.walk() if x.op not in ("constant", "broadcast_in_dim"))


def only(program, op):
    (node,) = (node for node in program.walk() if node.op == op)
    return node


# Simplification


def test_calls_are_inlined_and_repeats_dropped():
    def call(f, x):
        return f.call(lambda f, y: f.sin(y) * x, x) + f.call(lambda f, y: f.sin(y) * x, x)

    assert ops(improved(call, normal(3))) == {"sin": 1, "mul": 1, "add": 1}


def test_views_and_neutral_operands_cancel():
    def call(f, x):
        y = f.transpose(f.transpose(x, axes=(1, 2, 0)), axes=(2, 0, 1))
        y = f.reshape(f.reshape(f.reverse(f.reverse(y)), dims=-1), dims=x.dims)
        return f.pad(f.maximum(y, -math.inf), 1, padding=[(0, 0)]) * 1 - 0

    assert not improved(call, normal(2, 3, 4)).nodes


def test_the_two_zeros_stay_apart():
    x = np.array([-0.0], "float32")
    program = improve(built(lambda f, x: (x + 0.0, x - f.constant(-0.0), x * 0.0, x * -0.0), x))
    assert [np.signbit(y[0]) for y in results(program, [x])] == [False, False, True, False]


def test_effects_barriers_and_locations_stay():
    seen = []

    def call(f, x):
        for y in (x, x, -x):
            f.call(lambda f, y: f.outfeed(y, callback=seen.append), y)
        with ca.source_location("model.py", 7):
            return f.optimization_barrier(x) + f.optimization_barrier(x), x * f.logistic(x)

    x = np.float32(1)
    program = improve(built(call, x))
    results(program, [x])
    assert seen == [1, 1, -1]
    assert ops(program)["optimization_barrier"] == 2
    assert str(only(program, "silu").location) == "model.py:7"


def test_regions_are_improved():
    def call(f, x):
        y = x * 1
        return f.while_loop(lambda f, i, _: i < 2, lambda f, i, z: (i + 1, softmax(f, z) + y), 0, x)

    assert ops(improved(call, normal(2, 3)))["softmax"] == 1


def test_a_deep_program_with_nothing_to_do_comes_back_as_it_is():
    def call(f, x):
        for _ in range(1500):
            x = f.tanh(x) * x
        return x

    program = built(call, normal(2))
    assert improve(program) is program


# Activations and norms


def softmax(f, x, axis=-1, peak_axis=None, peak="reduce_max"):
    shift = getattr(f, peak)(x, axes=axis if peak_axis is None else peak_axis, keep_dims=True)
    weights = f.exp(x - shift)
    return weights / f.reduce_sum(weights, axes=axis, keep_dims=True)


def log_softmax(f, x):
    shifted = x - f.reduce_max(x, axes=0, keep_dims=True)
    return shifted - f.log(f.reduce_sum(f.exp(shifted), axes=0, keep_dims=True))


def tanh_gelu(f, x, cubic=0.044715):
    return 0.5 * x * (1 + f.tanh(math.sqrt(2 / math.pi) * (x + cubic * f.pow(x, 3))))


def mean(f, x, axis=-1):
    return f.reduce_mean(x, axes=axis, keep_dims=True)


def layer_norm(f, x, axis=-1, count=5):
    centred = x - mean(f, x, axis)
    variance = f.reduce_sum(centred * centred, axes=axis, keep_dims=True) / count
    return centred / f.sqrt(variance + 1e-5)


VECTOR = normal(5)
WHOLE = {
    "softmax": softmax,
    "softmax down": lambda f, x: softmax(f, x, axis=0),
    "log_softmax": log_softmax,
    "silu": lambda f, x: x * f.logistic(x),
    "silu by division": lambda f, x: x / (1 + f.exp(-x)),
    "gelu": lambda f, x: x * (1 + f.erf(x / math.sqrt(2))) * 0.5,
    "gelu by erfc": lambda f, x: 0.5 * x * f.erfc(-x * math.sqrt(0.5)),
    "gelu by tanh": tanh_gelu,
    "layer_norm": lambda f, x: layer_norm(f, x) * VECTOR + VECTOR,
    "layer_norm down": lambda f, x: layer_norm(f, x, 0) + VECTOR[:, None],
    "rms_norm": lambda f, x: x * (f.rsqrt(mean(f, x * x) + 1e-6) * VECTOR),
    "rms_norm scaled first": lambda f, x: x * VECTOR / f.sqrt(mean(f, x * x)),
}
NEAR_MISSES = {
    "shifted by the least": lambda f, x: softmax(f, x, peak="reduce_min"),
    "shifted along another axis": lambda f, x: softmax(f, x, peak_axis=0),
    "totals across": lambda f, x: (
        (e := f.exp(x - f.reduce_max(x, axes=1, keep_dims=True))) / f.reduce_sum(e, axes=1)
    ),
    "16 bits": lambda f, x: softmax(f, f.convert(x, dtype="float16")),
    "gate of another value": lambda f, x: x * f.logistic(f.transpose(x)),
    "gate read twice": lambda f, x: (x * (gate := f.logistic(x)), gate),
    "another cubic": lambda f, x: tanh_gelu(f, x, 0.0447),
    "variance that cancels": lambda f, x: (
        (x - mean(f, x)) * f.rsqrt(mean(f, x * x) - mean(f, x) * mean(f, x) + 1e-5)
    ),
    "unbiased variance": lambda f, x: layer_norm(f, x, count=4),
    "negative epsilon": lambda f, x: x * f.rsqrt(mean(f, x * x) + -0.5),
}


def awkward():
    x = normal(5, 5)
    x[0, 0], x[1, 1], x[2, 1] = math.nan, -math.inf, 30
    return x


@pytest.mark.parametrize("name", WHOLE)
def test_composites_are_recognised(name):
    assert ops(improved(WHOLE[name], normal(5, 5))).keys() - {"reshape"} == {name.split()[0]}
    improved(WHOLE[name], awkward(), may_define_nans=True)


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_near_misses_stay(name):
    assert not ops(improved(NEAR_MISSES[name], awkward())).keys() & WHOLE.keys()


def test_a_norm_takes_in_only_a_scale_and_then_an_offset_along_its_axis():
    x = normal(5, 5)
    assert ops(improved(lambda f, x: (layer_norm(f, x) + VECTOR) * VECTOR, x))["mul"] == 1
    assert ops(improved(lambda f, x: layer_norm(f, x) * VECTOR[:, None], x))["mul"] == 1


# Attention


def attend(change):
    def call(f, q, k, v, *more):
        scores = change(f, f.einsum("bthd,bshd->bhts", q, k), *more)
        return f.einsum("bhts,bshd->bthd", softmax(f, scores), v)

    return call


def qkv(queries=16, keys=16):
    return normal(2, queries, 3, 4), normal(2, keys, 3, 4, seed=1), normal(2, keys, 3, 5)


def below(f, scores, offset):
    grid = ca.Shape("int32", scores.dims[-2:])
    return f.iota(shape=grid, axis=0) + offset >= f.iota(shape=grid, axis=1)


@pytest.mark.parametrize("fill", [-math.inf, -1e30, -1e4, float(np.finfo("float32").min)])
@pytest.mark.parametrize("trouble", [None, "nan key", "infinite key", "low scores"])
def test_masked_attention(fill, trouble):
    (q, k, v), mask = qkv(), normal(2, 1, 16, 16) > 0
    mask[0, 0, 3], mask[..., 7] = False, False
    if trouble == "low scores":
        q, k = np.full_like(q, 2.0**60), np.full_like(k, -(2.0**60))
    elif trouble:
        k[:, 7] = math.nan if trouble == "nan key" else math.inf
    call = attend(lambda f, s, mask, bias: f.where(mask, s / 2 + bias, fill))
    program = improved(call, q, k, v, mask, normal(3, 1, 16), may_define_nans=fill == -math.inf)
    assert only(program, "attention").attributes["scale"] == 0.5
    assert ops(program)["cond"] == (fill != -math.inf)


@pytest.mark.parametrize("fill", [-math.inf, -1e30])
@pytest.mark.parametrize(
    ("queries", "keys", "offset"),
    [(16, 16, 0), (16, 16, 1), (16, 19, 3), (16, 19, 0), (19, 16, -3)],
)
def test_only_the_exact_triangle_is_causal(queries, keys, offset, fill):
    triangle = np.tri(queries, keys, offset, bool)
    for change in (
        lambda f, s: f.where(below(f, s, offset), s, fill),
        lambda f, s: f.where(~triangle, fill, s),
        lambda f, s: s + np.where(triangle, 0, -np.inf).astype("float32"),
    ):
        hides_rows = queries > keys
        program = improved(attend(change), *qkv(queries, keys), may_define_nans=hides_rows)
        node = only(program, "attention")
        assert node.attributes["causal"] == (offset == keys - queries) == (len(node.operands) == 3)


def test_grouped_heads_share_their_keys():
    def call(f, q, k, v, bias):
        weights = f.softmax(f.einsum("bthgd,bshd->bhgts", q, k) + bias)
        return f.einsum("bhgts,bshd->bthgd", weights, v)

    _, k, v = qkv()
    node = only(improved(call, normal(2, 7, 3, 2, 4), k, v, normal(2, 7, 16)), "attention")
    assert [x.shape.dims[1] for x in node.operands[:3]] == [6, 3, 3]


@pytest.mark.parametrize(
    "call",
    [
        attend(lambda f, s: f.where(below(f, s, 0), s, -5)),
        attend(lambda f, s: f.where(below(f, s, -1), s, -1e4) + normal(16)),
        attend(lambda f, s: f.tanh(s)),
        lambda f, q, k, v: ((p := f.softmax(f.matmul(q, f.swap_axes(k)))) @ v, p),
        lambda f, q, k, v: (f.softmax(s := f.matmul(q, f.swap_axes(k))) @ v, s),
        lambda f, q, k, v: f.softmax(f.matmul(q, f.swap_axes(k)), axis=2) @ v,
    ],
)
def test_near_misses_of_attention_stay(call):
    assert "attention" not in ops(improved(call, *qkv()))


# Sorts and scans


@pytest.mark.parametrize("op", ["less", "greater"])
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_plain_comparators_are_sorts_on_integers(op, dtype):
    def call(f, x, y):
        places = f.iota(shape=x.shape.with_dtype("int32"), axis=0)
        return f.sort_by(lambda f, a, b, *_: getattr(f, op)(a, b), x, y, places, axis=0)

    program = improved(call, normal(9, 2).astype(dtype), normal(9, 2, seed=1))
    assert ("sort_by" in ops(program)) == (dtype == "float32")


@pytest.mark.parametrize(
    ("op", "initial", "padding", "scan"),
    [
        ("add", 0, (4, 0), "cumsum"),
        ("maximum", -math.inf, (0, 4), "cummax"),
        ("minimum", math.inf, (4, 0), "cummin"),
        ("maximum", 0, (4, 0), "reduce_window"),
        ("add", 0, (2, 2), "reduce_window"),
    ],
)
def test_long_windows_are_scans(op, initial, padding, scan):
    def call(f, x):
        geometry = {"window": (1, 5), "padding": [(0, 0), padding]}
        return f.reduce_window(lambda f, a, b: getattr(f, op)(a, b), x, initial, **geometry)

    assert scan in ops(improved(call, awkward()))


# Convolutions


def layouts(program):
    return [node.attributes["layout"][0] for node in program.nodes if node.op == "conv_general"]


def test_a_chain_is_transposed_only_at_its_ends():
    def call(f, x, dense, depthwise, bias):
        y = f.conv_general(x, depthwise, layout=PLANAR, padding="same", feature_groups=4)
        y = f.conv_general(y, dense, layout=PLANAR, padding="same") + x
        y, centre, _ = f.batch_norm_training(y, bias, bias, feature_axis=1)
        y = f.pad(f.add(y, bias, broadcast_axes=[1]), 0, padding=[(0, 0), (0, 0), (1, 2, 1)])
        y = f.avg_pool(f.reverse(y, axes=3)[:, :, 1:], window=(3, 2), layout="NCHW")
        y = f.concatenate(y[:, :1], f.silu(y)[:, 1:], axis=1)
        y = f.conv_general(y, dense, layout=PLANAR, strides=(2, 1))
        return y, centre, f.reduce_mean(y, axes=(2, 3))

    inputs = normal(2, 4, 7, 6), normal(4, 4, 3, 2), normal(4, 1, 3, 3), normal(4)
    program = improved(call, *inputs)
    assert layouts(program) == ["NHWC"] * 3
    assert ops(program)["transpose"] == 2


def test_reductions_keep_the_order_of_their_other_axes():
    def call(f, x, kernel):
        y = f.conv_general(x, kernel, layout=("NCHW", "OIHW", "WNCH"))
        return [f.reduce_sum(y, axes=axes) for axes in (0, 1, 2, 3, (0, 1))]

    improved(call, normal(2, 3, 6, 7), normal(4, 3, 2, 2))


def test_a_lone_depthwise_convolution_stays_planar():
    def call(f, x, kernel):
        return f.conv_general(x, kernel, layout=PLANAR, feature_groups=4)

    def after_transpose(f, x, kernel):
        return call(f, f.transpose(x, axes=(0, 3, 1, 2)), kernel)

    inputs = normal(2, 4, 5, 4), normal(4, 1, 3, 3)
    assert layouts(improved(call, *inputs)) == ["NCHW"]
    assert layouts(improved(after_transpose, *inputs)) == ["NHWC"]


def test_a_kernel_gradient_absorbs_transposes():
    def call(f, x, grad):
        x, grad = f.transpose(x, axes=(0, 3, 1, 2)), f.transpose(grad, axes=(0, 3, 2, 1))
        steps = {"strides": (1, 2), "padding": [(0, 1), (2, 0)], "kernel_dilation": (2, 1)}
        return f.conv_general(x, grad, layout=("CNHW", "IOHW", "CNHW"), **steps)

    assert ops(improved(call, normal(2, 8, 7, 3), normal(2, 3, 4, 5))) == {"conv_general": 1}


@pytest.mark.parametrize("seed", range(24))
def test_phases_give_the_dilated_convolution(seed, monkeypatch):
    monkeypatch.setattr(phases, "_LEAST_PRODUCTS", 0)
    rng, groups = np.random.default_rng(seed), 1 + seed % 2
    x, kernel = normal(2, 8 * groups, 4, 3), normal(4, 8, *rng.integers(1, 5, 2))
    if seed % 3 == 0:
        kernel[1, 2, 0, -1] = math.inf
    how = {
        "padding": rng.integers(0, 5, (2, 2)).tolist(),
        "input_dilation": (int(rng.integers(2, 4)), int(rng.integers(1, 4))),
        "feature_groups": groups,
    }
    program = improved(lambda f, x, k: f.conv_general(x, k, layout=PLANAR, **how), x, kernel)
    assert {node.attributes.get("input_dilation") for node in program.nodes} <= {None, (1, 1)}


@pytest.mark.parametrize("case", pieces.CASES, ids=lambda case: case.name)
def test_the_conformance_programs_are_rewritten(case):
    program = built(case.call, *case.inputs)
    assert ops(checked(program, *case.inputs)) != ops(program)
