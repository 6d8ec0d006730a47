"""The whole-program rewrites recognise what JAX and PyTorch really emit."""

import math

import numpy as np
import pytest
from test_passes import checked, layouts, normal, only, ops

import compute_api as ca

jax = pytest.importorskip("jax")
jnp = jax.numpy

X, Q, KV = normal(2, 6, 8), normal(2, 16, 4, 8), normal(2, 16, 2, 8)


def from_jax(function, *inputs):
    from compute_bridges.jax import jit

    return checked(jit(function, backend="reference").program(*inputs), *inputs)


def large_transposes(program, size):
    return [x for x in program.nodes if x.op == "transpose" and x.results[0].shape.size >= size]


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("softmax", jax.nn.softmax),
        ("log_softmax", jax.nn.log_softmax),
        ("gelu", jax.nn.gelu),
        ("gelu", lambda x: jax.nn.gelu(x, approximate=False)),
        ("gelu", lambda x: x / 2 * (1 + jax.lax.erf(x / math.sqrt(2)))),
        ("silu", jax.nn.silu),
        (
            "layer_norm",
            lambda x: (x - x.mean(-1)[..., None]) / jnp.sqrt(x.var(-1)[..., None] + 1e-5) * x.size,
        ),
    ],
)
def test_jax_functions(op, function):
    assert ops(from_jax(function, X)) == {op: 1}


def test_jax_attention():
    def attend(q, k, v, mask=None):
        return jax.nn.dot_product_attention(q, k, v, mask=mask, is_causal=True)

    for mask in ([], [normal(2, 1, 1, 16) > 0]):
        node = only(from_jax(attend, Q, KV, KV + 1, *mask), "attention")
        assert node.attributes["causal"]
        assert node.operands[1].shape.dims == (2, 2, 16, 8)


def test_a_gradient_repeats_no_product():
    def loss(q, k, v):
        return jax.nn.dot_product_attention(q, k, v).sum()

    counts = ops(from_jax(jax.value_and_grad(loss, (0, 1, 2)), Q, KV, KV))
    assert (counts["dot_general"], counts["attention"]) == (6, 0)


def test_a_jax_training_step_keeps_channels_last():
    def loss(x, first, second):
        for kernel in (first, second):
            x = jax.nn.relu(jax.lax.conv(x, kernel, (1, 1), "SAME"))
            x = (x - x.mean((0, 2, 3), keepdims=True)) / jnp.sqrt(x.var((0, 2, 3))[:, None, None])
            x = jax.lax.reduce_window(x, -math.inf, jax.lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "SAME")
        return (x * x).mean()

    inputs = normal(2, 3, 12, 12), normal(4, 3, 3, 3), normal(4, 4, 3, 3)
    program = from_jax(jax.grad(loss, (1, 2)), *inputs)
    assert [x.operands for x in large_transposes(program, 16)] == [program.parameters[:1]]


@pytest.mark.parametrize("function", [jnp.sort, jnp.argsort])
def test_sorts_in_stablehlo(function):
    from compute_bridges.stablehlo import Module

    x = np.array([0.0, np.nan, -0.0, 2, -np.nan, -np.inf, 0.0, np.inf], "float32")
    module, f = Module(jax.jit(function).lower(x).compiler_ir(), name="sort"), ca.Builder()
    program = f.build(*module.replay(f, f.parameter("x", module.parameters[0])))
    assert "sort_by" not in ops(checked(program, x))


@pytest.mark.models
def test_pytorch_graphs():
    from torch_tools import Recorder, compiled, torch

    def improved(function, *inputs):
        recorder = Recorder()
        with torch.no_grad():
            compiled(function, recorder)(*map(torch.from_numpy, inputs))
        (program,) = recorder.programs
        return checked(program, *[abs(normal(*x.shape.dims)) for x in program.parameters])

    def attend(q, k, v):
        q, k, v = (x.transpose(1, 2) for x in (q, k, v))
        later = torch.ones(16, 16, dtype=torch.bool).triu(1)
        return (q @ k.mT * 0.3).masked_fill(later, -math.inf).softmax(-1) @ v

    assert only(improved(attend, Q, Q + 1, Q + 2), "attention").attributes["causal"]
    nn = torch.nn
    layers = nn.Conv2d(16, 4, 1), nn.BatchNorm2d(4), nn.ReLU6(), nn.Conv2d(4, 4, 3, groups=4)
    program = improved(nn.Sequential(*layers).eval(), Q)
    assert layouts(program) == ["NHWC"] * 2
    assert len(large_transposes(program, 16)) == 2
