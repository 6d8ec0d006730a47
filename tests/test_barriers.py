"""Barriers reach XLA, with all of their operands."""

import re

import pytest

import compute_api as ca


def barrier_lines(f, *outputs):
    text = ca.get_backend("xla").compile(f.build(*outputs)).stablehlo
    return re.findall(r"stablehlo\.optimization_barrier .*", text), text


def test_barrier_with_one_operand_is_kept():
    f = ca.Builder()
    x = f.parameter("x", ca.Shape("int32", (3,)))
    assert not barrier_lines(f, x + x)[0]
    assert len(barrier_lines(f, f.optimization_barrier(x + x))[0]) == 1


@pytest.mark.parametrize(
    ("dtype", "dims", "spelled"),
    [("float32", (5,), "5xf32"), ("int8", (0, 2), "0x2xi8"), ("float64", (), "f64")],
)
def test_dependency_shows_in_the_lowered_program(dtype, dims, spelled):
    f = ca.Builder()
    x, y = f.parameter("x", ca.Shape("int32", (3,))), f.parameter("y", ca.Shape(dtype, dims))
    lines, text = barrier_lines(f, f.scheduling_barrier(x, -y))
    (negated,) = re.findall(r"(%\w+) = stablehlo\.negate", text)
    assert any(f"%arg0, {negated} : tensor<3xi32>, tensor<{spelled}>" in line for line in lines)
