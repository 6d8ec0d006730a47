"""Sorts, top-k and argmax."""

import math

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.ops.op import Draw, Op, constant, node, normal, sized, text
from compute_api.dtypes import HostArray


def _distinct(*dims: int) -> Draw:
    """No ties within a row, so that a peer may use its quickest sort, stable or not."""

    def draw(rng: np.random.Generator) -> HostArray:
        values = rng.permutation(np.unique(rng.standard_normal(2 * dims[-1], np.float32)))
        rows = [rng.permutation(values)[: dims[-1]] for _ in range(math.prod(dims[:-1]))]
        return np.reshape(rows, dims)

    return draw


def sort(*dims: int) -> Op:
    return Op(
        f"sort, {text(dims)}",
        [normal(*dims)],
        ours=lambda f, x: f.sort(x),
        jax=jnp.sort,
        torch=lambda t, x: t.sort(x).values,
        onnx=[constant("k", [dims[-1]]), node("TopK", "ak", "yi", largest=0)],
        numpy=np.sort,
    )


def argsort(*dims: int) -> Op:
    return Op(
        f"argsort, {text(dims)}",
        [_distinct(*dims)],
        ours=lambda f, x: f.argsort(x),
        jax=jnp.argsort,
        torch=lambda t, x: t.argsort(x),
        onnx=[constant("k", [dims[-1]]), node("TopK", "ak", "vy", largest=0)],
        numpy=np.argsort,
    )


def top_k(k: int, *dims: int) -> Op:
    return Op(
        f"top {k}, {text(dims)}",
        [_distinct(*dims)],
        ours=lambda f, x: f.top_k(x, k=k),
        jax=lambda x: jax.lax.top_k(x, k),
        torch=lambda t, x: t.topk(x, k),
        onnx=[constant("k", [k]), node("TopK", "ak", "yz")],
    )


def argmax(*dims: int) -> Op:
    return Op(
        f"argmax, {text(dims)}",
        [normal(*dims)],
        ours=lambda f, x: f.argmax(x, axis=1),
        jax=lambda x: x.argmax(1),
        torch=lambda t, x: x.argmax(1),
        onnx=[node("ArgMax", axis=1, keepdims=0)],
        numpy=lambda x: x.argmax(1),
    )


OPS = {
    **sized(sort, (4096,), (1 << 20,), (101, 1009)),
    **sized(argsort, (4096,), (1 << 20,), (101, 1009)),
    **sized(top_k, (50, 1, 50257), (50, 32, 50257), (7, 251, 4099)),
    **sized(argmax, (256, 1000), (256, 50257), (1009, 1031)),
}
