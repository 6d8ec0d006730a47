"""`float32` cases at the sizes where a quick kernel changes its plan.

Such a kernel cuts its work into vectors, tiles, blocks and tasks, and has other plans for few rows,
narrow groups or short lines. The sizes here lie on both sides of the XLA backend's thresholds,
which are those of most libraries, too. Each has an array of 4,096 elements or more, unless its
name says that it is small.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import compute_api as ca
from conformance_tests.inputs import random
from conformance_tests.records import Case, op

_Use = tuple[str, Sequence[Sequence[int]], dict[str, Any]]

_PLANAR = ("NCHW", "OIHW", "NCHW")
_GRADIENT = ("CHWN", "IHWO", "HWNC")
_MARGIN = [(1, 1), (1, 1)]


def blocked_cases(name: str, dtype: ca.DType) -> Iterator[Case]:
    """Those of one op."""
    uses = _USES[name]() if dtype == np.float32 and name in _USES else ()
    for title, shapes, attributes in uses:
        inputs = [random(dtype, dims, seed) for seed, dims in enumerate(shapes)]
        yield Case(f"blocks-{title}", op(name, **attributes), inputs)


def _products() -> Iterator[_Use]:
    def product(title: str, rows: int, depth: int, columns: int, flipped: str = "") -> _Use:
        x, y = (
            (rows, depth)[:: -1 if "x" in flipped else 1],
            (depth, columns)[:: -1 if "y" in flipped else 1],
        )
        return (
            title,
            [x, y],
            {"contracting_axes": ([int("x" not in flipped)], [int("y" in flipped)])},
        )

    for size in (3, 4):
        axes = {"contracting_axes": ([2], [1]), "batch_axes": ([0], [0])}
        yield f"batch-of-{size}-by-{size}", [(500, size, size)] * 2, axes
    yield product("one-row", 1, 700, 301)
    yield product("one-column", 301, 700, 1)
    yield product("5-columns", 130, 70, 5)
    yield product("6-columns", 130, 70, 6)
    yield product("32-rows", 32, 130, 800)
    yield product("33-rows", 33, 131, 777)
    yield product("64-rows", 64, 530, 150, "y")
    yield product("65-rows", 65, 530, 150, "y")
    yield product("few-weights", 7, 100, 80)
    yield product("deep", 300, 1100, 140)
    yield product("deep-and-narrow", 70, 4500, 20)
    yield product("63-transposed-rows", 63, 100, 200, "x")
    yield product("many-transposed-rows", 203, 300, 200, "x")


def _convolutions() -> Iterator[_Use]:
    def conv(title: str, x: Sequence[int], kernel: Sequence[int], **attributes: Any) -> _Use:
        return title, [x, kernel], {"padding": _MARGIN, **attributes}

    for outputs in (2, 3):
        yield conv(f"{outputs}-outputs", (1, 21, 22, 10), (3, 3, 10, outputs))
    yield conv("few-pixels", (1, 7, 7, 130), (3, 3, 130, 80))
    yield conv("three-channels", (1, 45, 47, 3), (7, 7, 3, 24), strides=2)
    yield conv("planar", (2, 19, 21, 23), (37, 19, 3, 3), layout=_PLANAR)
    yield conv("phases", (2, 15, 16, 24), (3, 3, 24, 32), input_dilation=2)
    yield conv("kernel-gradient", (9, 17, 18, 11), (9, 17, 18, 20), layout=_GRADIENT)
    yield conv("depthwise", (2, 61, 59, 83), (3, 3, 1, 83), feature_groups=83)
    yield conv(
        "depthwise-holes", (1, 15, 17, 40), (5, 5, 1, 80), feature_groups=40, input_dilation=2
    )
    for stride in (1, 2, 4, 5):
        how = {"layout": _PLANAR, "feature_groups": 7, "strides": (2, stride)}
        yield conv(f"depthwise-planar-stride-{stride}", (2, 7, 23, 83), (7, 1, 3, 5), **how)
    how = {"layout": _GRADIENT, "batch_groups": 24, "strides": 3}  # A row and a column are spare.
    yield conv("gradient-with-spare-pixels", (2, 15, 16, 24), (2, 13, 14, 24), **how)
    for taps in (64, 65):
        yield conv(f"depthwise-{taps}-taps", (1, 3, 90, 20), (1, taps, 1, 20), feature_groups=20)
    for width in (1, 3, 4, 8, 16):
        x, channels = (2, 21, 22, 5 * width), 5 * width
        yield conv(f"groups-of-{width}", x, (3, 3, width, channels), feature_groups=5)
        yield conv(f"gradient-of-groups-of-{width}", x, x, layout=_GRADIENT, batch_groups=5)


def _pools(*, with_gradient: bool = False) -> Iterator[_Use]:
    def pool(title: str, dims: Sequence[int], window: int, stride: int, layout: str) -> _Use:
        counts = [
            -(-n // stride) if axis in "HW" else n for n, axis in zip(dims, layout, strict=True)
        ]
        attributes = {"window": window, "strides": stride, "padding": "same", "layout": layout}
        return title, [counts, dims] if with_gradient else [dims], attributes

    yield pool("bands", (1, 75, 66, 35), 3, 2, "NHWC")
    yield pool("planar", (2, 6, 37, 71), 3, 2, "NCHW")
    yield pool("5-channels", (1, 37, 31, 5), 2, 2, "NHWC")
    yield pool("2-rows", (1, 35, 4, 31), 2, 2, "NCHW")
    yield pool("gaps", (1, 6, 37, 71), 2, 5, "NCHW")
    yield pool("64-taps", (1, 20, 19, 17), 8, 3, "NHWC")
    yield pool("81-taps", (1, 20, 19, 17), 9, 3, "NHWC")


def _lines(key: str = "axis", vectors: int = 0, **attributes: Any) -> Iterator[_Use]:
    for title, dims, axis in [
        ("small", (63, 65), 1),
        ("rows-of-5", (900, 5), 1),
        ("rows-of-6", (900, 6), 1),
        ("one-row", (140_001,), 0),
        ("5-columns", (900, 5), 0),
        ("long-columns", (4200, 35), 0),
        ("many-columns", (2, 9, 2100), 1),
    ]:
        yield title, [dims, *[(dims[axis],)] * vectors], {key: axis, **attributes}


def _sorts(suffix: str = "", **attributes: Any) -> Iterator[_Use]:
    yield f"rows{suffix}", [(9, 3001)], {"axis": 1, **attributes}
    yield f"one-row{suffix}", [(16_384,)], {"axis": 0, **attributes}
    yield f"one-shorter-row{suffix}", [(16_383,)], {"axis": 0, **attributes}
    yield f"columns{suffix}", [(601, 19)], {"axis": 0, **attributes}


def _attentions() -> Iterator[_Use]:
    for queries, keys in [(3, 200), (4, 96), (64, 97), (65, 193)]:
        shapes = [(1, 4, queries, 40), (1, 2, keys, 40), (1, 2, keys, 23)]
        yield f"{queries}-queries", [*shapes, (queries, keys)], {"causal": True}
    for depth in (512, 513):
        yield f"depth-{depth}", [(1, 1, 9, depth)] * 3, {}


_USES: dict[str, Callable[[], Iterator[_Use]]] = {
    "attention": _attentions,
    "conv_general": _convolutions,
    "dot_general": _products,
    "layer_norm": lambda: _lines(vectors=2),
    "max_pool_gradient": lambda: _pools(with_gradient=True),
    "rms_norm": lambda: _lines(vectors=1),
    "top_k": lambda: (use for k in (1, 128, 129) for use in _sorts(f"-{k}", k=k)),
    **dict.fromkeys(["avg_pool", "max_pool"], _pools),
    **dict.fromkeys(["argsort", "sort"], _sorts),
    **dict.fromkeys(["argmax", "cummax", "cumsum", "log_softmax", "softmax"], _lines),
    **dict.fromkeys(["reduce_max", "reduce_sum"], lambda: _lines("axes")),
}
BLOCKED_OPS = tuple(_USES)
