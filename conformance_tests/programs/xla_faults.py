"""Inputs on which plain XLA, or an earlier interface to it, is wrong or crashes.

Each stands for a kind of fault. The cases of the ops, and the other topics here, hold its siblings.
"""

import math

import numpy as np

import compute_api as ca
from conformance_tests.inputs import array
from conformance_tests.records import Case, op

INF, NAN = math.inf, math.nan

_ONES = np.ones((3, 1, 2, 2, 8, 8, 8), np.float32)
_COUNTING = np.arange(260, dtype=np.float32)
_IMAGE = np.arange(1, 97, dtype=np.float32).reshape(1, 4, 3, 8)
_FAR_FROM_ZERO = array([10000, 10001, 10002, 10003])
_STANDARDISED = array([-3, -1, 1, 3]) / math.sqrt(5)


def _with_nan(*dims: int) -> np.ndarray:
    """Ones, with a NaN in the middle of each row."""
    x = np.ones(dims, np.float32)
    x[..., dims[-1] // 2] = NAN
    return x


def _slice_of_slice(f: ca.Function, x: ca.Value, first: ca.Value, second: ca.Value) -> ca.Value:
    return f.dynamic_slice(f.dynamic_slice(x, first, sizes=[4]), second, sizes=[2])


def _gather(f: ca.Function, x: ca.Value, index: ca.Value) -> ca.Value:
    return f.gather(x, index, offset_axes=[], collapsed_axes=[0], indexed_axes=[0], slice_sizes=[1])


_OF_XLA = [
    Case("max-with-nan", op("reduce_max"), [_with_nan(4096)], NAN),
    Case("row-max-with-nan", op("reduce_max", axes=[1]), [_with_nan(64, 1000)], NAN),
    Case("multiply-then-sum", lambda f, x, y: f.reduce_sum(x * y, axes=[3]), [_ONES, _ONES], 2),
    Case(
        "negative-padding",
        op("conv_general", padding=[(0, 0), (-2, 1)]),
        [_IMAGE, np.eye(8, dtype=np.float32).reshape(1, 1, 8, 8)],
        np.concatenate([_IMAGE[:, :, 2:], np.zeros((1, 4, 1, 8))], axis=2),
    ),
    Case("div-by-zero", op("div"), [array([7, 8], "int32"), array([0, 2], "int32")], [-1, 4]),
    Case("rem-by-zero", op("rem"), [array([7, 8], "int32"), array([0, 2], "int32")], [7, 0]),
    Case("total-order", op("less", total_order=True), [array([-0.0, 3]), array([0, NAN])], True),
    Case(
        "bitcast-to-int4",
        op("bitcast", dtype="int4"),
        [array([0x21, 0xF3], "uint8")],
        [[1, 2], [3, -1]],
    ),
    Case("narrow-gather-index", _gather, [_COUNTING, array([130], "uint8")], 130),
    Case("narrow-start", op("dynamic_slice", sizes=[1]), [_COUNTING, array(130, "uint8")], 130),
    Case(
        "merged-slices",
        _slice_of_slice,
        [_COUNTING[:10], array(1, "int32"), array(5, "int32")],
        [3, 4],
    ),
    Case("over-scalar", op("div"), [array([41] * 8), array(41)], 1),
    Case("over-huge-scalar", op("div"), [array([3e38] * 8), array(3e38)], 1),
    Case("over-constants", lambda f, x, y: (x / 41, y / 3e38), [array(41), array(3e38)], (1, 1)),
    Case("log-exp", lambda f, x: f.log(f.exp(x)), [array(100)], INF),
    Case("add-and-subtract", lambda f, x: (x + 1e8) - 1e8, [array(1)], 0),
    Case(
        "skipped-rounding",
        lambda f, x, y: f.convert(x + y, dtype="float32"),
        [array(256, "bfloat16"), array(1, "bfloat16")],
        256,
    ),
    Case(
        "batch-norm-variance",
        op("batch_norm_training", epsilon=0.0, feature_axis=1),
        [_FAR_FROM_ZERO[:, None], array([1]), array([0])],
        (_STANDARDISED[:, None], 10001.5, 1.25),
    ),
    Case(
        "philox-key",
        lambda f, state: f.rng_bit_generator(state, shape=ca.Shape("uint32", (4,)))[1][0],
        [array([5, 0, 0, 0, 0, 0], "uint32")],
        0xC417681D,
    ),
]

_OF_INTERFACES = [
    Case(
        "matmul-of-unlike-shapes",
        op("matmul"),
        [array([[1, 2, 3], [4, 5, 6]]), array([[[1], [0], [2]], [[0], [1], [0]]])],
        [[[7], [16]], [[2], [5]]],
    ),
    Case(
        "layer-norm-far-from-zero",
        op("layer_norm", epsilon=0.0),
        [_FAR_FROM_ZERO, array([1] * 4), array([0] * 4)],
        _STANDARDISED,
    ),
    Case("abs-of-huge-complex", op("abs"), [array([3e30 + 4e30j], "complex64")], 5e30),
    Case(
        "barrier-after-infinity",
        op("scheduling_barrier"),
        [array([-0.0, 1]), array([INF, NAN])],
        [-0.0, 1],
    ),
    Case("barrier-of-one", op("optimization_barrier"), [array([-0.0, NAN])], [-0.0, NAN]),
    Case(
        "bitcast-constant-to-uint4",
        lambda f: f.bitcast(f.constant(0xF3, dtype="uint8"), dtype="uint4"),
        expected=[3, 15],
    ),
]

CASES = [*_OF_XLA, *_OF_INTERFACES]
