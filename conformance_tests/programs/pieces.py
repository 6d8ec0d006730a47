"""Composites written out in their pieces, and chains that a backend may rewrite as a whole."""

import math
from collections.abc import Callable, Iterator

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray
from conformance_tests.inputs import random
from conformance_tests.records import Case

_PLANAR = ("NCHW", "OIHW", "NCHW")


def _small(*dims: int, seed: int = 0) -> HostArray:
    return random("float32", dims, seed, low=-1, high=1)


def _softmax(f: ca.Function, x: ca.Value) -> ca.Value:
    weights = f.exp(x - f.reduce_max(x, axes=-1, keep_dims=True))
    return weights / f.reduce_sum(weights, axes=-1, keep_dims=True)


def _layer_norm(f: ca.Function, x: ca.Value, scale: ca.Value, offset: ca.Value) -> ca.Value:
    centred = x - f.reduce_mean(x, axes=-1, keep_dims=True)
    variance = f.reduce_mean(centred * centred, axes=-1, keep_dims=True)
    return centred * f.rsqrt(variance + 1e-5) * scale + offset


def _attention(fill: float) -> Callable[..., ca.Value]:
    def call(f: ca.Function, q: ca.Value, k: ca.Value, v: ca.Value, mask: ca.Value) -> ca.Value:
        scores = f.matmul(q, f.swap_axes(k)) * 0.25
        return f.matmul(_softmax(f, f.where(mask, scores, fill)), v)

    return call


def _attentions() -> Iterator[Case]:
    q, k, v = (_small(2, 2, 72, 16, seed=seed) for seed in range(3))
    triangle = np.tri(72, dtype=bool)
    yield Case("causal-attention", _attention(-math.inf), [q, k, v, triangle])

    # A finite fill is a score like any other.
    mask, spoilt = triangle.copy(), k.copy()
    mask[5], mask[:, 9], spoilt[:, :, 9] = False, False, math.nan
    yield Case("row-of-fills", _attention(-1e30), [q, k, v, mask])
    yield Case("nan-under-a-fill", _attention(-1e30), [q, spoilt, v, mask])
    low = [np.full_like(q, 128), np.full_like(k, -128), v, triangle]
    yield Case("scores-below-the-fill", _attention(-1e4), low)


def _planar_chain(f: ca.Function, x: ca.Value, kernel: ca.Value, bias: ca.Value) -> ca.Value:
    y = f.add(f.conv_general(x, kernel, layout=_PLANAR, padding="same"), bias, broadcast_axes=[1])
    y = f.max_pool(f.maximum(x + y, 0), window=2, strides=2, layout="NCHW")
    return f.conv_general(y, kernel, layout=_PLANAR)


def _transposed_convolution(f: ca.Function, x: ca.Value, kernel: ca.Value) -> ca.Value:
    return f.conv_general(x, kernel, padding=[(2, 1), (1, 1)], input_dilation=(2, 2))


def _convolutions() -> Iterator[Case]:
    inputs = [_small(2, 8, 18, 16), _small(8, 8, 3, 3), _small(8)]
    yield Case("planar-convolutions", _planar_chain, inputs)
    kernel = _small(3, 3, 24, 24).copy()
    kernel[0, 1, 2, 3] = math.inf
    yield Case("holes-against-infinity", _transposed_convolution, [_small(1, 16, 16, 24), kernel])


CASES = [
    Case("softmax", _softmax, [random("float32", [40, 130])]),
    Case("layer-norm", _layer_norm, [_small(40, 130), _small(130, seed=1), _small(130, seed=2)]),
    Case("silu", lambda f, x: x * f.logistic(x), [random("float32", [40, 130])]),
    *_attentions(),
    *_convolutions(),
]
