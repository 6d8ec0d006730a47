"""Pools, and the gradient of a max pool."""

from functools import partial
from typing import Any

import jax
import numpy as np

from benchmarks.ops.op import Dims, Op, image_text, node, normal, sized


def _spatial(layout: str, item: Any, other: Any = 1) -> tuple[Any, ...]:
    return tuple(item if axis in "HW" else other for axis in layout)


def max_pool(layout: str, dims: Dims, *, gradient: bool = False) -> Op:
    """As in a ResNet's stem: 3x3, with strides of 2."""
    pooled = (*dims[:2], *[(n + 1) // 2 for n in dims[2:]])
    window = _spatial(layout, 3), _spatial(layout, 2), _spatial(layout, (1, 1), (0, 0))
    onnx = node("MaxPool", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    return Op(
        f"max pool 3x3{' gradient' * gradient}, {image_text(layout, dims)}",
        [normal(*dims)] + [normal(*pooled)] * gradient,
        ours=None
        if gradient
        else lambda f, x: f.max_pool(
            x, window=(3, 3), strides=(2, 2), padding=[(1, 1)] * 2, layout=layout
        ),
        jax=lambda x: jax.lax.reduce_window(x, -np.inf, jax.lax.max, *window),
        torch=lambda t, x: t.nn.functional.max_pool2d(x, 3, 2, 1),
        onnx=[] if gradient else [onnx],
        channels_last=("i" * (1 + gradient),) * 2 if layout == "NHWC" else ("", ""),
        gradient=gradient,
    )


def avg_pool(layout: str, dims: Dims) -> Op:
    window = _spatial(layout, 2)
    return Op(
        f"avg pool 2x2, {image_text(layout, dims)}",
        [normal(*dims)],
        ours=lambda f, x: f.avg_pool(x, window=(2, 2), strides=(2, 2), layout=layout),
        jax=lambda x: jax.lax.reduce_window(x, 0.0, jax.lax.add, window, window, "VALID") / 4,
        torch=lambda t, x: t.nn.functional.avg_pool2d(x, 2),
        onnx=[node("AveragePool", kernel_shape=[2, 2], strides=[2, 2])],
        channels_last=("i", "i") if layout == "NHWC" else ("", ""),
    )


_LARGE, _AWKWARD = (8, 64, 112, 112), (3, 37, 59, 61)
OPS = {
    **sized(max_pool, ("NCHW", (1, 64, 56, 56)), ("NHWC", _LARGE), ("NHWC", _AWKWARD)),
    **sized(avg_pool, ("NHWC", (1, 128, 56, 56)), ("NHWC", _LARGE), ("NCHW", _AWKWARD)),
    **sized(
        partial(max_pool, gradient=True),
        ("NHWC", (1, 32, 32, 32)),
        ("NHWC", _LARGE),
        ("NCHW", _AWKWARD),
    ),
}
