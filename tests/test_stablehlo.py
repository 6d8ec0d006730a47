"""Loading and exporting StableHLO, and what is refused."""

import re

import jax
import numpy as np
import pytest

import compute_api as ca
from compute_bridges.stablehlo import export, load, parsing, serialize
from conformance_tests import catalogue
from conformance_tests.oracle import Oracle
from conformance_tests.runner.cli import main
from conformance_tests.running import build
from conformance_tests.selection import lead_dtype

SQUARE = """\
// A comment with brackets: ((((
func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %y = stablehlo.multiply %x, %x : tensor<2xi32>
  return %y : tensor<2xi32>
}
"""


@pytest.mark.parametrize(
    "source",
    [SQUARE, "\ufeff" + SQUARE.replace("\n", "\r\n"), SQUARE.encode(), SQUARE.replace("main", "f")],
)
def test_text_as_people_have_it(source):
    program = load(source, name="square.mlir")
    assert program.nodes[0].location == ("square.mlir", 3)
    assert np.asarray(ca.get_backend("reference").compile(program)([3, 4])[0]).tolist() == [9, 16]


def calls(count, each):
    """Functions that each call the next."""
    text = f"func.func private @f{count}() {{ return }}\n"
    for i in range(count):
        text += f"func.func {'private' * bool(i)} @f{i}() {{ "
        text += f"call @f{i + 1}() : () -> ()\n" * each + "return }\n"
    return text


def aliases(count, each):
    """Types that each hold the last, and an error that prints the outermost."""
    text = "!t0 = tensor<f32>\n"
    text += "".join(f"!t{i + 1} = tuple<{', '.join([f'!t{i}'] * each)}>\n" for i in range(count))
    return text + f"func.func @main(%x: !t{count}) -> i1 {{ return %x : !t{count} }}"


@pytest.mark.parametrize(
    ("source", "says"),
    [
        (SQUARE.replace("%x, %x", "%x %x"), r"<stablehlo>:3:\d+: expected ','"),
        (SQUARE.replace("multiply", "multiplie"), "3:8: .*multiplie"),
        (SQUARE.replace("multiply", "atan2"), "3:8: .*must be"),
        ("", "no function 'main'; its functions: none"),
        (b"\xff\xfe", "not UTF-8"),
        (b"ML\xefR cut short", "portable artifact"),
        (None, "str or bytes"),
        ("module attributes {a = " + '[")]",' * 100_000, "limit of 200"),
        ("func.func @main() { call @main() : () -> ()\nreturn }", "recursive"),
        (aliases(9_990, 1), "type of return operand 0"),
        (aliases(20_000, 1), "nests aliases past the limit"),
        (aliases(40, 2), "nests aliases past the limit"),
        ("#a = affine_map<(d) -> (" + "- " * 300_000 + "d)>", "affine expression"),
        (calls(100, 1), "limit of 64"),
        (calls(40, 2), "more ops than the limit"),
        (
            "func.func @main() { %0 = stablehlo.constant dense<0> : tensor<9999999999xi8>\nreturn}",
            "the limit is 4294967296",
        ),
    ],
    ids=range(16),
)
def test_bad_text_is_refused(source, says):
    with pytest.raises(ca.ComputeError, match=says):
        load(source)


def test_long_text_is_refused(monkeypatch):
    monkeypatch.setattr(parsing, "MAX_TEXT_BYTES", 100)
    with pytest.raises(ca.ArgumentError, match="the limit is 100"):
        load(SQUARE)


def test_one_error_names_every_gap():
    text = """func.func @main(%x: tensor<2xf32>, %n: tensor<1xi32>) -> tensor<2xf32> {
        %a = stablehlo.custom_call @lapack_sgetrf(%x) : (tensor<2xf32>) -> tensor<2xf32>
        %b = stablehlo.dynamic_reshape %a, %n : (tensor<2xf32>, tensor<1xi32>) -> tensor<?xf32>
        %c = stablehlo.convert %a : (tensor<2xf32>) -> tensor<2xf8E4M3FNUZ>
        %d = stablehlo.constant dense_resource<__elided__> : tensor<2xf32> loc("model.py":7:1)
        %e = stablehlo.add %a, %d : tensor<2xf32>
        return %e : tensor<2xf32>
    }"""
    with pytest.raises(ca.NotSupportedError) as caught:
        load(text, name="m")
    assert str(caught.value).splitlines()[1:] == [
        "  stablehlo.custom_call @lapack_sgetrf, at m:2",
        "  stablehlo.dynamic_reshape on tensor<?xf32>, at m:3",
        "  stablehlo.convert on tensor<2xf8E4M3FNUZ>, at m:4",
        "  stablehlo.constant whose elements are elided, sparse or in a resource, at model.py:7",
    ]


def test_other_dialects_and_unusual_custom_calls_are_gaps():
    text = r"""func.func @main(%x: tensor<2xf32>) {
        %a = "tf.Relu"(%x) : (tensor<2xf32>) -> tensor<2xf32> loc("caf\C3\A9\\\22\FF":7:1)
        %b, %i = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 1, largest = false}}
            : (tensor<2xf32>) -> (tensor<1xf32>, tensor<1xi32>)
        %c = stablehlo.custom_call @mhlo.erf() : () -> tensor<2xf32>
        return
    }"""
    with pytest.raises(ca.NotSupportedError) as caught:
        load(text, name="m")
    assert str(caught.value).splitlines()[1:] == [
        '  tf.Relu, at caf\xe9\\"\ufffd:7',
        "  stablehlo.custom_call @mhlo.topk of the smallest elements, at m:3",
        "  stablehlo.custom_call @mhlo.erf, at m:5",
    ]


def test_a_quantised_type_is_a_gap():
    text = """func.func @main(%x: tensor<f32>) {
        %q = stablehlo.uniform_quantize %x : (tensor<f32>) -> tensor<!quant.uniform<i8:f32, 1.0>>
        return
    }"""
    with pytest.raises(ca.NotSupportedError, match=r"uniform_quantize.*, at m:2$"):
        load(text, name="m")


def test_a_long_stack_of_locations_is_within_the_limits():
    def descend(x, depth):
        return descend(x, depth - 1) if depth else x * 2

    text = jax.jit(lambda x: descend(x, 500)).lower(1.0).as_text(debug_info=True)
    assert load(text).nodes[-1].location.file == __file__


EXPORTED = [
    name for name, op in ca.OPS.items() if op.tier is not ca.Tier.SUGAR and not op.has_effects
]


@pytest.mark.parametrize("op", EXPORTED)
def test_each_op_comes_back_from_plain_stablehlo(op):
    record = catalogue.records()[op]
    case = next(iter(record.known or record.cases(lead_dtype(op))))
    program = build(case)
    text = export(program)
    assert {*re.findall(r'= "?(\w+)\.', text)} <= {"stablehlo", "func"}
    assert "custom_call" not in text
    oracle = Oracle(program, case.inputs, flushes_subnormals=True)
    for i, result in enumerate(ca.get_backend("reference").compile(load(text))(*case.inputs)):
        assert not oracle.wrong(i, np.asarray(result)).any()


def test_another_compiler_reads_an_artifact_with_large_constants():
    weights = np.random.default_rng(0).random((100, 100), np.float32)
    f = ca.Builder()
    x = f.parameter("x", ca.Shape("float32", [100]))
    artifact = serialize(f.build(f.gelu(x @ weights)), version="1.5.0")
    expected = jax.nn.gelu(weights[0] @ weights, approximate=False)
    device = jax.devices("cpu")[0]
    compiled = device.client.compile_and_load(artifact, [device])
    np.testing.assert_allclose(compiled.execute([jax.device_put(weights[0])])[0], expected, 1e-5)
    np.testing.assert_allclose(
        ca.get_backend().compile(load(artifact))(weights[0])[0], expected, 1e-5
    )


def test_what_cannot_be_exported():
    f = ca.Builder()
    with pytest.raises(ca.ArgumentError, match="expected a version from"):
        serialize(f.build(f.constant(1)), version="99.0.0")
    f.outfeed(1, callback=print)
    with pytest.raises(ca.NotSupportedError, match=r"outfeed, at .*test_stablehlo\.py"):
        export(f.build())


def vector(check, actual, expected):
    call = f"stablehlo.custom_call @check.{check}(%a, %b) : (tensor<f32>, tensor<f32>) -> ()"
    return f"""func.func @main() {{
        %a = stablehlo.constant dense<{actual}> : tensor<f32>
        %b = stablehlo.constant dense<{expected}> : tensor<f32>
        {call if check else ""}
        return
    }}"""


def test_vectors_pass_only_if_their_checks_hold(tmp_path, capsys):
    good = {
        "nan": vector("expect_eq", "0x7FC00000", "0xFFC00001"),
        "close": vector("expect_close", "0x3F800000", "0x3F800003"),
        "across_zero": vector("expect_close", "0x80000001", "0x00000002"),
        "almost": vector("expect_almost_eq", 1.0, 1.0009),
    }
    bad = {
        "bad_eq": vector("expect_eq", "0x3F800000", "0x3F800001"),
        "bad_close": vector("expect_close", "0x3F800000", "0x3F800004"),
        "bad_infinite": vector("expect_close", "0x7F7FFFFF", "0x7F800000"),
        "bad_almost": vector("expect_almost_eq", 1.0, 1.0011),
        "bad_unchecked": vector("", 1.0, 1.0),
        "bad_text": "func.func",
    }
    for name, text in (good | bad).items():
        (tmp_path / f"{name}.mlir").write_text(text)
    arguments = ["--backend", "reference", "--jobs", "1", "--vectors"]
    assert main([*arguments, str(tmp_path)]) == 1
    assert "4 passed, 6 failed, 0 unsupported" in capsys.readouterr().out
    assert main([*arguments, str(tmp_path), "-k", "not bad"]) == 0
    assert main([*arguments, str(tmp_path / "nowhere")]) == 2
