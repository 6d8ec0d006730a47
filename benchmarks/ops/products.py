"""Matmul and attention."""

from typing import Any

import jax
import jax.numpy as jnp

from benchmarks.ops.op import Op, node, normal, sized, text


def matmul(rows: int, depth: int, columns: int) -> Op:
    return Op(
        f"matmul, {rows}x{depth}x{columns}",
        [normal(rows, depth), normal(depth, columns)],
        ours=lambda f, x, w: x @ w,
        jax=lambda x, w: x @ w,
        torch=lambda t, x, w: x @ w,
        onnx=[node("MatMul", "ab")],
        numpy=lambda x, w: x @ w,
        weights="b",
    )


def _attend(q: Any, k: Any, v: Any) -> Any:
    scores = jnp.einsum("bhqd,bhkd->bhqk", q, k) * q.shape[-1] ** -0.5
    return jax.nn.softmax(jnp.where(jnp.tri(q.shape[2], dtype=bool), scores, -jnp.inf)) @ v


def attention(*dims: int) -> Op:
    return Op(
        f"causal attention, {text(dims)}",
        [normal(*dims)] * 3,
        ours=lambda f, q, k, v: f.attention(q, k, v, causal=True),
        jax=_attend,
        torch=lambda t, *qkv: t.nn.functional.scaled_dot_product_attention(*qkv, is_causal=True),
        onnx=[node("Attention", "abc", is_causal=1)],
    )


OPS = {
    **sized(matmul, (128, 384, 384), (1024, 1024, 1024), (509, 521, 1031)),
    **sized(attention, (1, 12, 64, 64), (1, 12, 1024, 64), (3, 7, 331, 41)),
}
