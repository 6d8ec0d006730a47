"""Norms and softmax."""

import math
from collections.abc import Sequence
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.family import widen
from compute_bridges.torch.lowerings.table import Call, lowers, with_axis

Optional = ca.Value | None


@lowers("_softmax")
def _softmax(call: Call, x: ca.Value, dim: int, to_float: bool) -> ca.Value:
    x, axis = with_axis(call.f, call.cast(x), dim)
    return call.f.softmax(x, axis=axis)


@lowers("_log_softmax")
def _log_softmax(call: Call, x: ca.Value, dim: int, to_float: bool) -> ca.Value:
    x, axis = with_axis(call.f, call.cast(x), dim)
    return call.f.log_softmax(x, axis=axis)


def _vector(call: Call, x: ca.Value, per_feature: Optional, default: int = 0) -> ca.Value:
    """A scale, offset or statistic for `x`."""
    dtype = dtypes.accumulator(x.dtype)
    if per_feature is None:
        return call.cast(default, dtype)
    return call.f.reshape(call.cast(per_feature, dtype), dims=per_feature.shape.size)


@lowers("native_layer_norm")
def _layer_norm(
    call: Call, x: ca.Value, dims: Sequence[int], scale: Optional, offset: Optional, epsilon: float
) -> Any:
    f = call.f
    x = f.reshape(x, dims=(*x.dims[: -len(dims)], math.prod(dims)))
    y = f.layer_norm(x, _vector(call, x, scale, 1), _vector(call, x, offset), epsilon=epsilon)
    mean = f.reduce_mean(widen(x), axes=-1, keep_dims=True)
    centred = widen(x) - mean
    return y, mean, f.rsqrt(f.reduce_mean(centred * centred, axes=-1) + epsilon)


@lowers("compute::rms_norm")
def _rms_norm(call: Call, x: ca.Value, scale: ca.Value, epsilon: float) -> ca.Value:
    return call.f.rms_norm(x, _vector(call, x, scale), epsilon=epsilon)


@lowers("_native_batch_norm_legit_functional")
def _batch_norm(
    call: Call,
    x: ca.Value,
    scale: Optional,
    offset: Optional,
    old_mean: Optional,
    old_variance: Optional,
    training: bool,
    momentum: float,
    epsilon: float,
) -> Any:
    """Gives `y`, the batch's mean and inverse deviation, and the new running mean and variance."""
    f, affine = call.f, (_vector(call, x, scale, 1), _vector(call, x, offset))
    old = _vector(call, x, old_mean), _vector(call, x, old_variance, 1)
    if not training:
        y = f.batch_norm_inference(x, *affine, *old, epsilon=epsilon, feature_axis=1)
        return y, None, None, old_mean, old_variance
    y, mean, variance = f.batch_norm_training(x, *affine, epsilon=epsilon, feature_axis=1)
    count = x.shape.size // x.dims[1]
    new = mean, variance * count / (count - 1)
    running = [a * (1 - momentum) + b * momentum for a, b in zip(old, new, strict=True)]
    return y, mean, f.rsqrt(variance + epsilon), *running


@lowers("_native_batch_norm_legit_no_training")
def _batch_norm_inference(call: Call, *arguments: Any) -> Any:
    x, scale, offset, mean, variance, momentum, epsilon = arguments
    return _batch_norm(call, x, scale, offset, mean, variance, False, momentum, epsilon)[:3]


@lowers("_native_batch_norm_legit.no_stats")
def _batch_norm_alone(call: Call, x: ca.Value, scale: Optional, offset: Optional, *how: Any) -> Any:
    return _batch_norm(call, x, scale, offset, None, None, *how)[:3]


@lowers("native_batch_norm_backward")
def _batch_norm_backward(
    call: Call,
    grad: ca.Value,
    x: ca.Value,
    scale: Optional,
    running_mean: Optional,
    running_variance: Optional,
    mean: Optional,
    inverse_deviation: Optional,
    training: bool,
    epsilon: float,
    wanted: Sequence[bool],
) -> Any:
    if not training:
        return NotImplemented
    inverse = _vector(call, x, inverse_deviation)
    statistics = _vector(call, x, mean), 1 / (inverse * inverse)  # This variance includes epsilon.
    return call.f.batch_norm_gradient(
        grad, x, _vector(call, x, scale, 1), *statistics, epsilon=0, feature_axis=1
    )
