"""Each StableHLO op that JAX does not emit, or emits in only one form."""

from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from jax.extend.mlir.dialects import stablehlo as dialect

import compute_api as ca
from compute_bridges.stablehlo import load
from compute_bridges.stablehlo.fused import multiply_add


def run(backend, body, results, **options):
    names = ", ".join(f"%r{i}" for i in range(len(results)))
    types = ", ".join(f"tensor<{kind}>" for kind in results)
    text = f"func.func @main() -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"
    return [np.asarray(x) for x in backend.compile(load(text, **options))()]


def constant(name, value, kind):
    return f"%{name} = stablehlo.constant dense<{value}> : tensor<{kind}>\n"


def one_op(backend, op, operands, result, attributes=""):
    body = "".join(constant(f"x{i}", *pair) for i, pair in enumerate(operands))
    names = ", ".join(f"%x{i}" for i in range(len(operands)))
    types = ", ".join(f"tensor<{kind}>" for _, kind in operands)
    body += f'%r0 = "{op}"({names}) {{{attributes}}} : ({types}) -> tensor<{result}>'
    return run(backend, body, [result])[0]


def direction(name):
    return f"comparison_direction = #stablehlo<comparison_direction {name}>"


C2 = "2xcomplex<f32>"
TABLE = ("[[1, 2, 3], [4, 5, 6]]", "2x3xi32")
CASES = {
    "add-bool": ("stablehlo.add", [("[true, false]", "2xi1")] * 2, "2xi1", [True, False]),
    "add-int4": ("stablehlo.add", [("[7, -8]", "2xi4")] * 2, "2xi4", [-2, 0]),
    "add-float8": ("stablehlo.add", [("[1.0, 0.25]", "2xf8E5M2")] * 2, "2xf8E5M2", [2, 0.5]),
    "clz-int4": ("stablehlo.count_leading_zeros", [("[1, -1, 0]", "3xi4")], "3xi4", [3, 0, 4]),
    "shift-int4": (
        "stablehlo.shift_right_logical",
        [("[-1, -8]", "2xi4"), ("1", "2xi4")],
        "2xi4",
        [7, 4],
    ),
    "maximum-complex": (
        "stablehlo.maximum",
        [("[(1.0, 5.0), (2.0, 0.0)]", C2), ("[(1.0, 6.0), (1.0, 9.0)]", C2)],
        C2,
        [1 + 6j, 2],
    ),
    "less-complex": (
        "stablehlo.compare",
        [("[(1.0, 5.0), (2.0, 0.0)]", C2), ("[(1.0, 6.0), (1.0, 9.0)]", C2)],
        "2xi1",
        [True, False],
        direction("LT"),
    ),
    "total-order": (
        "stablehlo.compare",
        [("-0.0", "f32"), ("0.0", "f32")],
        "i1",
        True,
        direction("LT") + ", compare_type = #stablehlo<comparison_type TOTALORDER>",
    ),
    "cbrt-complex": ("stablehlo.cbrt", [("(8.0, 0.0)", C2)], C2, [2, 2]),
    "atan2-complex": ("stablehlo.atan2", [("(1.0, 0.0)", C2)] * 2, C2, [np.pi / 4] * 2),
    "bits-to-byte": (
        "stablehlo.bitcast_convert",
        [("[true, false, true, false, false, false, false, true]", "8xi1")],
        "ui8",
        133,
    ),
    "nibble-to-bits": ("stablehlo.bitcast_convert", [("11", "ui4")], "4xi1", [1, 1, 0, 1]),
    "broadcast-add": (
        "chlo.broadcast_add",
        [TABLE, ("[10, 20]", "2xi32")],
        "2x3xi32",
        [[11, 12, 13], [24, 25, 26]],
        "broadcast_dimensions = array<i64: 0>",
    ),
    "constant-like": ("chlo.constant_like", [TABLE], "2x3xi32", [[7] * 3] * 2, "value = 7 : i32"),
    "high-product": (
        "chlo.mulhi",
        [(f"[{-(2**63)}, {2**62 + 5}]", "2xi64"), (f"[{2**63 - 1}, -7]", "2xi64")],
        "2xi64",
        [(-(2**63) * (2**63 - 1)) >> 64, ((2**62 + 5) * -7) >> 64],
    ),
    "dot": ("stablehlo.dot", [TABLE, ("[1, 0, 2]", "3xi32")], "2xi32", [7, 16]),
    "dot-bool": ("stablehlo.dot", [("true", "256xi1")] * 2, "i1", True),
    "einsum": ("stablehlo.einsum", [TABLE] * 2, "2xi32", [14, 77], 'einsum_config = "ab,ab->a"'),
    "size": ("stablehlo.get_dimension_size", [TABLE], "i32", 3, "dimension = 1 : i64"),
    "dynamic-pad": (
        "stablehlo.dynamic_pad",
        [("[1, 2]", "2xi32"), ("9", "i32"), ("1", "1xi64"), ("0", "1xi64"), ("1", "1xi64")],
        "4xi32",
        [9, 1, 9, 2],
    ),
    "index-select": (
        "stablehlo.torch_index_select",
        [TABLE, ("[[2], [0]]", "2x1xi32")],
        "2x1xi32",
        [[3], [4]],
        "dim = 1 : i64, batch_dims = 1 : i64",
    ),
    "starts-on-the-first-axis": (
        "stablehlo.gather",
        [TABLE, ("[[0, 1, 9], [2, 0, 1]]", "2x3xi32")],
        "3xi32",
        [3, 4, 5],
        "dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], "
        "start_index_map = [0, 1], index_vector_dim = 0>, slice_sizes = array<i64: 1, 1>",
    ),
    "reversed-window": (
        "stablehlo.convolution",
        [("[[[1.0, 2.0, 4.0]]]", "1x1x3xf32"), ("[[[1.0, 10.0]]]", "1x1x2xf32")],
        "1x1x2xf32",
        [[[12, 24]]],
        "dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, "
        "window_reversal = array<i1: true>, feature_group_count = 1 : i64, "
        "batch_group_count = 1 : i64",
    ),
    "upper-cholesky": (
        "stablehlo.cholesky",
        [("[[4.0, 2.0], [99.0, 2.0]]", "2x2xf32")],
        "2x2xf32",
        [[2, 1], [0, 1]],
    ),
    "cholesky-float8": ("stablehlo.cholesky", [("4.0", "1x1xf8E5M2")], "1x1xf8E5M2", [[2]]),
    "solve-float8": (
        "stablehlo.triangular_solve",
        [("4.0", "1x1xf8E5M2"), ("2.0", "1x1xf8E5M2")],
        "1x1xf8E5M2",
        [[0.5]],
        "left_side = true, lower = true, unit_diagonal = false, "
        "transpose_a = #stablehlo<transpose NO_TRANSPOSE>",
    ),
    "batch-norm-float8": (
        "stablehlo.batch_norm_inference",
        [
            ("[[3.0], [5.0]]", "2x1xf8E5M2"),
            *[(x, "1xf8E5M2") for x in ("2.0", "1.0", "1.0", "3.0")],
        ],
        "2x1xf8E5M2",
        [[3], [5]],
        "epsilon = 1.0 : f32, feature_index = 1 : i64",
    ),
    "batch-norm-16-bit": (
        "stablehlo.batch_norm_inference",
        [("[[3.0], [5.0]]", "2x1xf16"), *[(x, "1xf16") for x in ("2.0", "1.0", "1.0", "3.0")]],
        "2x1xf16",
        [[3], [5]],
        "epsilon = 1.0 : f32, feature_index = 1 : i64",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_an_op(backend, name):
    op, operands, result, expected, *attributes = CASES[name]
    actual = one_op(backend, op, operands, result, *attributes)
    if actual.dtype in ca.dtypes.INEXACT:
        np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-7)
    else:
        assert actual.tolist() == expected


@pytest.mark.parametrize("size", [1, 3, 300])  # MLIR prints each in another way.
@pytest.mark.parametrize(
    ("kind", "dtype"),
    [
        ("bf16", ml_dtypes.bfloat16),
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("f16", np.float16),
        ("f64", np.float64),
        ("complex<f32>", np.complex64),
        ("complex<f64>", np.complex128),
    ],
)
def test_a_constant_keeps_every_bit(kind, dtype, size):
    data = np.random.default_rng(size).bytes((size - 1) * np.dtype(dtype).itemsize)
    data += b"\xff" * np.dtype(dtype).itemsize
    body = constant("r0", f'"0x{data.hex()}"', f"{size}x{kind}")
    assert run(ca.get_backend("reference"), body, [f"{size}x{kind}"])[0].tobytes() == data


def test_long_constants_of_few_bits():
    values = [i % 16 - 8 for i in range(300)]
    flags = str([x > 0 for x in values]).lower()
    body = constant("r0", values, "300xi4") + constant("r1", flags, "300xi1")
    numbers, truths = run(ca.get_backend("reference"), body, ["300xi4", "300xi1"])
    assert (numbers.tolist(), truths.tolist()) == (values, [x > 0 for x in values])


def test_a_scatter_of_two_operands_drops_what_is_out_of_bounds(backend):
    body = constant("x", "[0, 5, 0]", "3xi32") + constant("y", "-1", "3xi32")
    body += constant("at", "[1, 0, 3, 0]", "4xi32") + constant("u", "[4, 7, 9, 6]", "4xi32")
    body += """
        %v = stablehlo.iota dim = 0 : tensor<4xi32>
        %r0, %r1 = "stablehlo.scatter"(%x, %y, %at, %u, %v) ({
        ^bb0(%a: tensor<i32>, %i: tensor<i32>, %b: tensor<i32>, %j: tensor<i32>):
            %wins = stablehlo.compare GT, %b, %a : (tensor<i32>, tensor<i32>) -> tensor<i1>
            %c = stablehlo.maximum %a, %b : tensor<i32>
            %k = stablehlo.select %wins, %j, %i : tensor<i1>, tensor<i32>
            stablehlo.return %c, %k : tensor<i32>, tensor<i32>
        }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
            scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
        : (tensor<3xi32>, tensor<3xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>)
        -> (tensor<3xi32>, tensor<3xi32>)"""
    assert [x.tolist() for x in run(backend, body, ["3xi32"] * 2)] == [[7, 5, 0], [1, -1, -1]]


def test_regions_capture_and_may_be_wider_than_their_operands(backend):
    body = constant("x", "[100, 100]", "2xi8") + constant("z", "0", "i8") + constant("k", "3", "i8")
    body += """
        %r0 = "stablehlo.reduce"(%x, %z) ({
        ^bb0(%a: tensor<i32>, %b: tensor<i32>):
            %c = stablehlo.add %a, %b : tensor<i32>
            stablehlo.return %c : tensor<i32>
        }) {dimensions = array<i64: 0>} : (tensor<2xi8>, tensor<i8>) -> tensor<i32>
        %r1 = "stablehlo.map"(%x) ({
        ^bb0(%a: tensor<i8>):
            %c = stablehlo.divide %a, %k : tensor<i8>
            stablehlo.return %c : tensor<i8>
        }) {dimensions = array<i64: 0>} : (tensor<2xi8>) -> tensor<2xi8>"""
    assert [x.tolist() for x in run(backend, body, ["i32", "2xi8"])] == [200, [33, 33]]


def test_a_region_with_tanh_is_applied_to_whole_arrays():
    program = load("""func.func @main(%x: tensor<9xf32>) -> tensor<9xf32> {
        %y = "stablehlo.map"(%x) ({
        ^bb0(%a: tensor<f32>):
            %b = stablehlo.tanh %a : tensor<f32>
            stablehlo.return %b : tensor<f32>
        }) {dimensions = array<i64: 0>} : (tensor<9xf32>) -> tensor<9xf32>
        return %y : tensor<9xf32>
    }""")
    assert [node.op for node in program.walk()] == ["tanh"]


def test_no_random_bits_leave_the_state_as_it_was(backend):
    body = constant("s", "[3, 4]", "2xui64")
    body += """%r0, %r1 = stablehlo.rng_bit_generator %s, algorithm = THREE_FRY
        : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2x0x3xui32>)"""
    assert run(backend, body, ["2xui64", "2x0x3xui32"])[0].tolist() == [3, 4]


def test_tuples_tokens_and_outfeed(backend):
    body = constant("a", "1", "i32") + constant("b", "2.0", "f32") + constant("p", "false", "i1")
    body += """
        %t = stablehlo.after_all : !stablehlo.token
        %inner = stablehlo.tuple %a, %t : tuple<tensor<i32>, !stablehlo.token>
        %outer = stablehlo.tuple %inner, %b
            : tuple<tuple<tensor<i32>, !stablehlo.token>, tensor<f32>>
        %c = stablehlo.get_tuple_element %outer[1]
            : (tuple<tuple<tensor<i32>, !stablehlo.token>, tensor<f32>>) -> tensor<f32>
        %u, %r0 = "stablehlo.if"(%p) ({
            stablehlo.return %t, %b : !stablehlo.token, tensor<f32>
        }, {
            %s = "stablehlo.outfeed"(%a, %t) : (tensor<i32>, !stablehlo.token) -> !stablehlo.token
            %d = stablehlo.negate %c : tensor<f32>
            stablehlo.return %s, %d : !stablehlo.token, tensor<f32>
        }) : (tensor<i1>) -> (!stablehlo.token, tensor<f32>)"""
    seen = []
    calls = {"outfeed": lambda f, x: f.outfeed(x, callback=seen.append)}
    assert run(backend, body, ["f32"], custom_calls=calls) == [-2]
    assert seen == [1]


def test_top_k_ranks_a_negative_nan_last(backend):
    body = constant("x", "[0xFFC00000, -0.0, 0x7FC00000, 0.0]", "4xf32")
    body += "%r0, %r1 = chlo.top_k(%x, k = 4) : tensor<4xf32> -> (tensor<4xf32>, tensor<4xi32>)"
    values, indices = run(backend, body, ["4xf32", "4xi32"])
    assert indices.tolist() == [2, 3, 1, 0]
    assert values.view(np.uint32).tolist() == [0x7FC00000, 0, 0x80000000, 0xFFC00000]


def _fused(x, y, z):
    if not np.isfinite([float(x), float(y), float(z)]).all():
        return z if np.isfinite([float(x), float(y)]).all() else x * y + z
    total = Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z))
    info = ml_dtypes.finfo(x.dtype)
    exponent = total.numerator.bit_length() - total.denominator.bit_length()
    unit = Fraction(2) ** int(max(exponent, info.minexp) - info.nmant)
    total = round(total / unit) * unit
    return float(total) if abs(total) <= float(info.max) else np.inf * (1 if total > 0 else -1)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32", "float64"])
def test_fma_rounds_once(backend, dtype, count=150, seed=0):
    rng, dtype = np.random.default_rng(seed), ca.as_dtype(dtype)
    info = ml_dtypes.finfo(dtype)

    def draw(low, high):
        digits = rng.integers(1, info.nmant + 1, count)  # Short mantissas make ties.
        mantissas = np.ldexp(np.round(np.ldexp(rng.uniform(-2, 2, count), digits)), -digits)
        return np.ldexp(mantissas, rng.integers(low, high, count)).astype(dtype)

    ranges = [(-3, 3), (info.minexp // 2 - 8, info.minexp // 2), (info.minexp - 8, info.maxexp)]
    with np.errstate(all="ignore"):
        x, y, other = (np.concatenate([draw(*limits) for limits in ranges]) for _ in range(3))
        tiny = np.copysign(info.smallest_normal, other).astype(dtype)
        x, y, z = np.tile(x, 4), np.tile(y, 4), np.concatenate([-x * y, other, tiny, x * y * other])
        expected = np.array(list(map(_fused, x, y, z)), dtype)
    actual = np.asarray(ca.jit(multiply_add, backend=backend)(x, y, z))
    sizes = abs(np.array([x, y, z, expected], np.float64))
    least = float(info.smallest_normal)  # A result may be that only once it is rounded.
    flushed = ((sizes > 0) & (sizes < least)).any(0) | (sizes[3] == least)
    kept = ~flushed if backend.flushes_subnormals else ...
    np.testing.assert_array_equal(actual[kept].astype(float), expected[kept].astype(float))


@pytest.mark.skipif(not hasattr(dialect, "FmaOp"), reason="this jaxlib cannot parse it")
def test_fma_is_loaded_as_fused(backend):
    operands = [("4097.0", "f32"), ("4097.0", "f32"), ("-16785408.0", "f32")]
    assert one_op(backend, "stablehlo.fma", operands, "f32") == 1


@pytest.mark.skipif(not hasattr(dialect, "Log2Op"), reason="this jaxlib cannot parse it")
def test_log2_is_exact_at_the_powers_of_two(backend):
    exponents = list(range(-40, 41))
    powers = "[" + ", ".join(f"{2.0**n:.20e}" for n in exponents) + "]"
    assert one_op(backend, "stablehlo.log2", [(powers, "81xf32")], "81xf32").tolist() == exponents


def test_erf_stays_within_one_without_tuning():
    erf = ca.jit(lambda f, x: f.erf(x), backend="xla,tune=off")
    assert abs(np.asarray(erf(np.linspace(-5, 5, 20_001, dtype=np.float32)))).max() == 1
