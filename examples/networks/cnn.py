"""A small convolutional network for 8x8 digits, with its backward pass written out."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray

Values = Mapping[str, ca.Value]

CHANNELS = (1, 16, 32)
LAYERS = range(len(CHANNELS) - 1)
CLASSES = 10
EPSILON = 1e-5
MOMENTUM = 0.9
POOL: dict[str, Any] = {"window": (2, 2), "strides": (2, 2)}
_MARGIN = [(1, 1), (1, 1)]


def initial_weights(seed: int) -> dict[str, HostArray]:
    """Weights to start training from."""
    rng, features = np.random.default_rng(seed), 4 * CHANNELS[-1]
    weights = {"dense": rng.normal(0, 0.5 / features**0.5, (features, CLASSES))}
    weights["bias"] = np.zeros(CLASSES)
    for i in LAYERS:
        dims = (3, 3, CHANNELS[i], CHANNELS[i + 1])
        weights[f"kernel{i}"] = rng.normal(0, (2 / (9 * CHANNELS[i])) ** 0.5, dims)
        weights[f"scale{i}"], weights[f"offset{i}"] = np.ones(dims[3]), np.zeros(dims[3])
    return {name: array.astype(np.float32) for name, array in weights.items()}


def average(f: ca.Function, x: ca.Value) -> ca.Value:
    """The mean over all replicas. With one, that is `x`."""
    return f.all_reduce(x, reduction="mean")


def shared_statistics(f: ca.Function, x: ca.Value) -> tuple[ca.Value, ca.Value]:
    """The mean and variance of each channel, over the images of all replicas."""
    mean = average(f, f.reduce_mean(x, axes=(0, 1, 2)))
    return mean, average(f, f.reduce_mean((x - mean) * (x - mean), axes=(0, 1, 2)))


def shared_norm_gradient(
    f: ca.Function, grad: ca.Value, x: ca.Value, scale: ca.Value, mean: ca.Value, variance: ca.Value
) -> tuple[ca.Value, ca.Value, ca.Value]:
    """As `batch_norm_gradient`, where the statistics were shared, and so depend on every image."""
    inverse = f.rsqrt(variance + EPSILON)
    standard = (x - mean) * inverse
    dscale, doffset = (f.reduce_sum(y, axes=(0, 1, 2)) for y in (grad * standard, grad))
    count = x.shape.size // x.dims[3]
    rest = grad - average(f, doffset / count) - standard * average(f, dscale / count)
    return rest * (scale * inverse), dscale, doffset


def forward(
    f: ca.Function, w: Values, x: ca.Value, statistics: Values | None = None, shared: bool = False
) -> tuple[ca.Value, dict[str, ca.Value]]:
    """The logits, and what the backward pass needs.

    Batch norms use `statistics`, if given, or else those of the batch, which may be `shared`.
    """
    saved = {}
    for i in LAYERS:
        saved[f"input{i}"], norm = x, (w[f"scale{i}"], w[f"offset{i}"])
        x = saved[f"convolved{i}"] = f.conv_general(x, w[f"kernel{i}"], padding=_MARGIN)
        if shared:
            known = saved[f"mean{i}"], saved[f"variance{i}"] = shared_statistics(f, x)
            x = f.batch_norm_inference(x, *norm, *known, epsilon=EPSILON, feature_axis=3)
        elif statistics is None:
            x, saved[f"mean{i}"], saved[f"variance{i}"] = f.batch_norm_training(
                x, *norm, epsilon=EPSILON, feature_axis=3
            )
        else:
            known = statistics[f"mean{i}"], statistics[f"variance{i}"]
            x = f.batch_norm_inference(x, *norm, *known, epsilon=EPSILON, feature_axis=3)
        saved[f"active{i}"] = f.maximum(x, 0)
        x = f.max_pool(saved[f"active{i}"], **POOL)
    saved["features"] = x
    return f.reshape(x, dims=(x.dims[0], -1)) @ w["dense"] + w["bias"], saved


def backward(
    f: ca.Function, w: Values, saved: Values, grad: ca.Value, shared: bool = False
) -> dict[str, ca.Value]:
    """The gradient of each weight, from that of the logits."""
    features = saved["features"]
    flat = f.reshape(features, dims=(features.dims[0], -1))
    grads = {"dense": f.transpose(flat) @ grad, "bias": f.reduce_sum(grad, axes=0)}
    grad = f.reshape(grad @ f.transpose(w["dense"]), dims=features.dims)
    for i in reversed(LAYERS):
        active = saved[f"active{i}"]
        grad = f.where(active > 0, f.max_pool_gradient(grad, active, **POOL), 0)
        norm = saved[f"convolved{i}"], w[f"scale{i}"], saved[f"mean{i}"], saved[f"variance{i}"]
        grad, grads[f"scale{i}"], grads[f"offset{i}"] = (
            shared_norm_gradient(f, grad, *norm)
            if shared
            else f.batch_norm_gradient(grad, *norm, epsilon=EPSILON, feature_axis=3)
        )
        # The kernel's gradient is a convolution in which batch and channels change places.
        grads[f"kernel{i}"] = f.conv_general(
            saved[f"input{i}"], grad, layout=("CHWN", "IHWO", "HWNC"), padding=_MARGIN
        )
        mirrored = f.reverse(w[f"kernel{i}"], axes=(0, 1))
        grad = f.conv_general(grad, mirrored, layout=("NHWC", "HWOI", "NHWC"), padding=_MARGIN)
    return grads


def train_step(
    f: ca.Function,
    w: Values,
    velocity: Values,
    images: ca.Value,
    labels: ca.Value,
    rate: ca.Value,
    shared: bool = False,
) -> tuple[Values, Values, ca.Value]:
    """One step of gradient descent with momentum: new weights and velocities, and the loss.

    If the batch is `shared`, each replica has the same weights and an equal part of the images.
    """
    logits, saved = forward(f, w, images, shared=shared)
    log_chances = f.log_softmax(logits)
    is_label = f.iota(shape=ca.Shape("int32", logits.dims), axis=1) == labels[:, None]
    loss = -f.reduce_mean(f.reduce_sum(f.where(is_label, log_chances, 0), axes=1))
    errors = f.exp(log_chances) - f.convert(is_label, dtype=logits.dtype)
    grads = backward(f, w, saved, errors / labels.dims[0], shared)
    if shared:
        loss, grads = average(f, loss), {name: average(f, x) for name, x in grads.items()}
    velocity = {name: MOMENTUM * velocity[name] + grads[name] for name in w}
    return {name: w[name] - rate * velocity[name] for name in w}, velocity, loss


def predict(f: ca.Function, w: Values, training_images: ca.Value, images: ca.Value) -> ca.Value:
    """The digit in each of `images`, with the batch norms set by the whole training set."""
    _, statistics = forward(f, w, training_images)
    return f.argmax(forward(f, w, images, statistics)[0], axis=1)
