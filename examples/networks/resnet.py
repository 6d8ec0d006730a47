"""A ResNet of bottleneck blocks, as Hugging Face names its weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray


def arrange(checkpoint: Mapping[str, HostArray]) -> dict[str, HostArray]:
    """The weights that `logits` takes: kernels go from OIHW to HWIO."""
    return {
        name: np.ascontiguousarray(array.transpose(2, 3, 1, 0)) if array.ndim == 4 else array
        for name, array in checkpoint.items()
        if not name.endswith("num_batches_tracked")
    }


def logits(
    f: ca.Function, config: Mapping[str, Any], w: Mapping[str, ca.Value], images: ca.Value
) -> ca.Value:
    """A score for each class, for NHWC `images`."""

    def layer(name: str, x: ca.Value, stride: int = 1) -> ca.Value:
        kernel = w[f"{name}.convolution.weight"]
        padding = [(kernel.dims[0] // 2,) * 2] * 2
        x = f.conv_general(x, kernel, strides=(stride, stride), padding=padding)
        scale, offset, mean, variance = (
            w[f"{name}.normalization.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        return f.batch_norm_inference(x, scale, offset, mean, variance, epsilon=1e-5)

    x = f.maximum(layer("embedder.embedder", images, 2), 0)
    x = f.max_pool(x, window=(3, 3), strides=(2, 2), padding=[(1, 1), (1, 1)])
    for stage, depth in enumerate(config["depths"]):
        for block in range(depth):
            name = f"encoder.stages.{stage}.layers.{block}"
            stride = 2 if block == 0 and (stage or config["downsample_in_first_stage"]) else 1
            y = f.maximum(layer(f"{name}.layer.0", x), 0)
            y = f.maximum(layer(f"{name}.layer.1", y, stride), 0)
            if f"{name}.shortcut.convolution.weight" in w:
                x = layer(f"{name}.shortcut", x, stride)
            x = f.maximum(x + layer(f"{name}.layer.2", y), 0)
    features = f.reduce_mean(x, axes=(1, 2))
    return f.einsum("nc,kc->nk", features, w["classifier.1.weight"]) + w["classifier.1.bias"]
