"""Elementwise ops and random bits."""

import jax
import jax.numpy as jnp
import numpy as np

import compute_api as ca
from benchmarks.ops.op import Op, constant, node, normal, sized, text


def sin(count: int) -> Op:
    return Op(
        f"sin, {count}",
        [normal(count)],
        ours=lambda f, x: f.sin(x),
        jax=jnp.sin,
        torch=lambda t, x: t.sin(x),
        onnx=[node("Sin")],
        numpy=np.sin,
    )


def chain(*dims: int) -> Op:
    return Op(
        f"elementwise chain, {text(dims)}",
        [normal(*dims), normal(dims[1])],
        ours=lambda f, x, w: f.tanh(x * 0.5 + w) / 3 + f.log(x * x + 1),
        jax=lambda x, w: jnp.tanh(x * 0.5 + w) / 3 + jnp.log(x * x + 1),
        torch=lambda t, x, w: t.tanh(x * 0.5 + w) / 3 + t.log(x * x + 1),
        onnx=[
            *[constant(name, np.float32(x)) for name, x in {"h": 0.5, "t": 3, "o": 1}.items()],
            *[node("Mul", "ah", "c"), node("Add", "cb", "d"), node("Tanh", "d", "e")],
            *[node("Mul", "aa", "i"), node("Add", "io", "j"), node("Log", "j", "k")],
            *[node("Div", "et", "f"), node("Add", "fk")],
        ],
        numpy=lambda x, w: np.tanh(x * 0.5 + w) / 3 + np.log(x * x + 1),
        weights="b",
    )


def philox(count: int) -> Op:
    algorithm = jax.lax.RandomAlgorithm.RNG_PHILOX
    return Op(
        f"Philox, {count} words",
        [lambda rng: np.asarray(ca.rng_state(5))],
        ours=lambda f, state: f.rng_bit_generator(state, shape=ca.Shape("uint32", (count,)))[1],
        jax=lambda state: jax.lax.rng_bit_generator(state[:4], (count,), algorithm=algorithm)[1],
        reference=True,
        note="JAX's Philox uses its key as half of the counter, so its bits cannot be compared. "
        "Ours are checked against the reference backend.",
    )


OPS = {
    **sized(sin, (1 << 16,), (1 << 22,), (1000003,)),
    **sized(chain, (128, 768), (4096, 1024), (1009, 1031)),
    **sized(philox, (1 << 16,), (1 << 22,), (1000003,)),
}
