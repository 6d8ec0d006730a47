"""Softmax, layer norm and batch norm."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.ops.op import Dims, Op, constant, image_text, node, normal, sized, text


def _normalise(x: Any, axes: Dims) -> Any:
    centred = x - x.mean(axes, keepdims=True)
    return centred * jax.lax.rsqrt(x.var(axes, keepdims=True) + 1e-5)


def softmax(*dims: int) -> Op:
    return Op(
        f"softmax, {text(dims)}",
        [normal(*dims)],
        ours=lambda f, x: f.softmax(x),
        jax=jax.nn.softmax,
        torch=lambda t, x: t.softmax(x, -1),
        onnx=[node("Softmax")],
    )


def layer_norm(*dims: int) -> Op:
    return Op(
        f"layer norm, {text(dims)}",
        [normal(*dims), normal(dims[1]), normal(dims[1])],
        ours=lambda f, x, scale, offset: f.layer_norm(x, scale, offset),
        jax=lambda x, scale, offset: _normalise(x, (1,)) * scale + offset,
        torch=lambda t, x, scale, offset: t.nn.functional.layer_norm(x, dims[1:], scale, offset),
        onnx=[node("LayerNormalization", "abc")],
        weights="bc",
    )


def batch_norm(layout: str, dims: Dims) -> Op:
    axis = layout.index("C")
    others = tuple(i for i in range(4) if i != axis)
    return Op(
        f"batch norm training, {image_text(layout, dims)}",
        [normal(*dims), normal(dims[1]), normal(dims[1])],
        ours=lambda f, *operands: f.batch_norm_training(*operands, feature_axis=axis)[0],
        jax=lambda x, scale, offset: (
            _normalise(x, others) * jnp.expand_dims(scale, others) + jnp.expand_dims(offset, others)
        ),
        torch=lambda t, x, scale, offset: t.nn.functional.batch_norm(
            x, None, None, scale, offset, training=True
        ),
        onnx=[  # It must have running statistics, which it updates in place.
            constant("d", np.zeros(dims[1], np.float32)),
            constant("e", np.ones(dims[1], np.float32)),
            node("BatchNormalization", "abcde", "ymv", training_mode=1),
        ],
        weights="bc",
        channels_last=("i", "i") if layout == "NHWC" else ("", ""),
    )


OPS = {
    **sized(softmax, (256, 1000), (4096, 1024), (1009, 1031)),
    **sized(layer_norm, (256, 768), (4096, 1024), (1009, 1031)),
    **sized(
        batch_norm,
        ("NCHW", (8, 32, 32, 32)),
        ("NHWC", (8, 64, 112, 112)),
        ("NHWC", (7, 37, 59, 61)),
    ),
}
