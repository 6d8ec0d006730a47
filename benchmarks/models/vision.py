"""Convolutional networks. `nn` is the layers of JAX, of PyTorch or of ours."""

import itertools
from typing import Any

import numpy as np

from benchmarks.models.model import Model, Weight, batch_norm, conv, dense, norm
from compute_api.dtypes import HostArray
from networks import resnet

_RESNET: dict[str, Any] = {"depths": (3, 4, 6, 3), "downsample_in_first_stage": False}
# For each stage: its expansion, channels, blocks and first stride.
_MOBILENET = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)


def _images(*dims: int) -> HostArray:
    return np.random.default_rng(1).standard_normal(dims, np.float32)


def _unit_weights(name: str, taps: int, inputs: int, outputs: int) -> dict[str, Weight]:
    kernel = conv(f"{name}.convolution", taps, inputs, outputs)
    return kernel | batch_norm(f"{name}.normalization", outputs)


def _unit(nn: Any, name: str, x: Any, stride: int = 1) -> Any:
    return nn.batch_norm(f"{name}.normalization", nn.conv(f"{name}.convolution", x, stride))


def resnet50() -> Model:
    weights, channels, blocks = _unit_weights("embedder.embedder", 7, 3, 64), 64, []
    for stage, depth in enumerate(_RESNET["depths"]):
        for block in range(depth):
            name, width = f"encoder.stages.{stage}.layers.{block}", 64 << stage
            blocks.append((name, 2 if stage and not block else 1, not block))
            weights |= _unit_weights(f"{name}.layer.0", 1, channels, width)
            weights |= _unit_weights(f"{name}.layer.1", 3, width, width)
            weights |= _unit_weights(f"{name}.layer.2", 1, width, 4 * width)
            if not block:
                weights |= _unit_weights(f"{name}.shortcut", 1, channels, 4 * width)
            channels = 4 * width
    weights["classifier.1.weight"] = Weight((1000, channels), channels**-0.5)
    weights["classifier.1.bias"] = Weight((1000,), 0.1)

    def network(nn: Any, x: Any) -> Any:
        x = nn.max_pool(nn.relu(_unit(nn, "embedder.embedder", x, 2)), 3, 1)
        for name, stride, projects in blocks:
            y = nn.relu(_unit(nn, f"{name}.layer.0", x))
            y = nn.relu(_unit(nn, f"{name}.layer.1", y, stride))
            x = _unit(nn, f"{name}.shortcut", x, stride) if projects else x
            x = nn.relu(x + _unit(nn, f"{name}.layer.2", y))
        return nn.mean_pool(x) @ nn.w["classifier.1.weight"].T + nn.w["classifier.1.bias"]

    return Model(
        "ResNet-50, 1x224x224",
        weights,
        lambda: [_images(1, 224, 224, 3)],
        network,
        ours=lambda f, w, images: resnet.logits(f, _RESNET, w, images),
    )


def mobilenet_v2() -> Model:
    weights, channels = _unit_weights("stem", 3, 3, 32), 32
    blocks: list[tuple[int, bool, bool]] = []
    for expansion, outputs, count, stride in _MOBILENET:
        for block in range(count):
            i, inner = len(blocks), expansion * channels
            blocks.append((1 if block else stride, expansion > 1, block > 0))
            if expansion > 1:
                weights |= _unit_weights(f"{i}.expand", 1, channels, inner)
            weights |= _unit_weights(f"{i}.depthwise", 3, 1, inner)
            weights |= _unit_weights(f"{i}.project", 1, inner, outputs)
            channels = outputs
    weights |= _unit_weights("head", 1, channels, 1280) | dense("classifier", 1280, 1000)

    def network(nn: Any, x: Any) -> Any:
        x = nn.relu6(_unit(nn, "stem", x, 2))
        for i, (stride, expands, is_residual) in enumerate(blocks):
            y = nn.relu6(_unit(nn, f"{i}.expand", x)) if expands else x
            y = _unit(nn, f"{i}.project", nn.relu6(_unit(nn, f"{i}.depthwise", y, stride)))
            x = x + y if is_residual else y
        return nn.dense("classifier", nn.mean_pool(nn.relu6(_unit(nn, "head", x))))

    return Model("MobileNetV2, 1x224x224", weights, lambda: [_images(1, 224, 224, 3)], network)


def convnext_block(batch: int, size: int, width: int) -> Model:
    weights = conv("mix", 7, 1, width) | norm("norm", width)
    weights |= dense("up", width, 4 * width) | dense("down", 4 * width, width)
    weights |= {"mix.bias": Weight((width,), 0.1), "scale": Weight((width,), 0.1, 1)}

    def network(nn: Any, x: Any) -> Any:
        y = nn.layer_norm("norm", nn.to_nhwc(nn.conv("mix", x)), 1e-6)
        return x + nn.from_nhwc(nn.dense("down", nn.gelu(nn.dense("up", y))) * nn.w["scale"])

    name = f"ConvNeXt block, {batch}x{size}x{size}x{width}"
    return Model(name, weights, lambda: [_images(batch, size, size, width)], network)


def training(batch: int) -> Model:
    """Three layers of convolution, batch norm, ReLU and max pool, on images like CIFAR-10's."""
    weights = dense("classifier", 4 * 4 * 128, 10)
    for i, (inputs, outputs) in enumerate(itertools.pairwise((3, 32, 64, 128))):
        weights |= conv(f"{i}.conv", 3, inputs, outputs) | norm(f"{i}.norm", outputs)

    def network(nn: Any, x: Any, labels: Any) -> Any:
        for i in range(3):
            x = nn.relu(nn.batch_norm_training(f"{i}.norm", nn.conv(f"{i}.conv", x)))
            x = nn.max_pool(x, 2, 0)
        return nn.cross_entropy(nn.dense("classifier", nn.to_nhwc(x).reshape(batch, -1)), labels)

    return Model(
        f"CNN training step, {batch}x32x32",
        weights,
        lambda: [_images(batch, 32, 32, 3), np.arange(batch, dtype=np.int32) % 10],
        network,
        trains=True,
    )


MODELS = [resnet50(), mobilenet_v2(), convnext_block(8, 56, 96), training(32)]
