"""The reference backend, beside PyTorch and plain NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import classify
import common
import compute_api as ca
from benchmarks.harness import Row
from networks import resnet

ROWS = 1_000_000


def resnet_row(reference: ca.Backend) -> Row:
    import torch
    import transformers

    files = common.ModelFiles(classify.MODEL)
    config, checkpoint = files.config("resnet"), resnet.arrange(files.weights("resnet."))
    weights = {name: reference.buffer(array) for name, array in checkpoint.items()}
    image = classify.pixels(classify.open_picture(None), files.json("preprocessor_config.json"))
    ours = ca.jit(lambda f, w, x: resnet.logits(f, config, w, x), backend=reference)
    theirs = transformers.ResNetForImageClassification.from_pretrained(classify.MODEL)
    tensor = torch.tensor(image).permute(0, 3, 1, 2).contiguous()
    contenders = {
        "PyTorch": torch.no_grad()(lambda: theirs(tensor).logits.numpy()),
        "reference": lambda: ours(weights, image),
    }
    return Row("ResNet-50 on one image", contenders)


def indexing_rows(reference: ca.Backend, *width: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    table, updates = rng.random((2, ROWS, *width), np.float32)
    indices = rng.integers(0, ROWS, ROWS, np.int32)
    take = ca.jit(lambda f, x, i: f.take(x, i), backend=reference)

    @ca.jit(backend=reference)
    def scatter_add(f: ca.Function, x: ca.Value, i: ca.Value, y: ca.Value) -> ca.Value:
        axes: Any = {"offset_axes": range(1, x.rank), "collapsed_axes": [0], "indexed_axes": [0]}
        return f.scatter(x, i[:, None], y, mode="add", **axes)

    def add_at() -> Any:
        result = table.copy()
        np.add.at(result, indices, updates)
        return result

    what = f"1M rows of {width[0]}" if width else "1M scalars"
    gathers = {"x[i]": lambda: table[indices], "reference": lambda: take(table, indices)}
    yield Row(f"Gather, {what}", gathers | {"np.take": lambda: np.take(table, indices, 0)})
    scatters = {"np.add.at": add_at, "reference": lambda: scatter_add(table, indices, updates)}
    yield Row(f"Scatter-add, {what}", scatters)


def rows(backend: ca.Backend) -> Iterator[Row]:
    reference = ca.get_backend("reference")
    yield from indexing_rows(reference)
    yield from indexing_rows(reference, 16)
    yield resnet_row(reference)
