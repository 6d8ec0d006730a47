"""The reference convolution, and XLA's fallback, against loops that follow the definition."""

import functools
import itertools
import math

import exact
import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests.inputs import random, random_bits
from reference_backend.kernels import convolution
from xla_backend import XlaBackend, guards
from xla_backend.backend import PLAIN_KERNELS


def by_loops(x, kernel, strides, padding, input_dilation, kernel_dilation, features, batches):
    """Takes and gives channels first."""
    rank, (outputs, inputs, *window) = x.ndim - 2, kernel.shape
    counts = []
    for i in range(rank):
        padded = (x.shape[2 + i] - 1) * input_dilation[i] + 1 + sum(padding[i])
        counts.append(len(range(0, padded - (window[i] - 1) * kernel_dilation[i], strides[i])))
    result = np.zeros((len(x) // batches, outputs, *counts), x.dtype)
    for n, o, *position in np.ndindex(result.shape):
        group = o // (outputs // (features * batches))
        image, first = (n, group * inputs) if batches == 1 else (group * len(result) + n, 0)
        for c, *tap in itertools.product(range(inputs), *map(range, window)):
            place = [
                (position[i] * strides[i] + tap[i] * kernel_dilation[i] - padding[i][0])
                / input_dilation[i]
                for i in range(rank)
            ]
            is_element = all(p in range(size) for p, size in zip(place, x.shape[2:], strict=True))
            value = x[(image, first + c, *map(int, place))] if is_element else 0
            result[(n, o, *position)] += value * kernel[(o, c, *tap)]
    return result


def check_random_convolution(seed, backend):
    rng = np.random.default_rng(seed)
    rank = seed % 5
    features, batches = [(1, 1), (3, 1), (1, 2)][seed % 3]
    inputs, outputs, batch = rng.integers(1, 3, 3)
    sizes, window = rng.integers(2, 8 - rank, rank), rng.integers(1, 3 + (rank < 3), rank)
    x = rng.integers(-9, 9, (batch * batches, inputs * features, *sizes)).astype(float)
    kernel = rng.integers(-9, 9, (outputs * features * batches, inputs, *window)).astype(float)
    if seed % 2:
        x.flat[rng.integers(x.size)], kernel.flat[rng.integers(kernel.size)] = np.nan, np.inf
    strides, spacing, gaps = rng.integers(1, 3, (3, rank)).tolist()
    padding = rng.integers(-1, 3, (rank, 2)).tolist()
    with np.errstate(invalid="ignore"):
        expected = by_loops(x, kernel, strides, padding, spacing, gaps, features, batches)

    spatial = "ABDE"[:rank]
    plain = ["NC" + spatial, "OI" + spatial, "NC" + spatial]
    orders = [rng.permutation(rank + 2) for _ in plain]
    layout = ["".join(np.array(list(p))[order]) for p, order in zip(plain, orders, strict=True)]
    listed = [axis - 2 for axis in orders[1] if axis >= 2]
    result = ca.Builder().conv_general(
        x.transpose(orders[0]),
        kernel.transpose(orders[1]),
        layout=layout,
        strides=[strides[i] for i in listed],
        padding=[padding[i] for i in listed],
        input_dilation=[spacing[i] for i in listed],
        kernel_dilation=[gaps[i] for i in listed],
        feature_groups=features,
        batch_groups=batches,
    )
    actual = ca.evaluate(result, backend)
    np.testing.assert_array_equal(actual, expected.transpose(orders[2]), strict=True)


@pytest.mark.parametrize("seed", range(120))
def test_reference(seed):
    check_random_convolution(seed, "reference")


@pytest.mark.parametrize("seed", range(15))
def test_reference_a_few_windows_at_a_time(seed, monkeypatch):
    monkeypatch.setattr(convolution, "_ELEMENTS_AT_A_TIME", 50)
    check_random_convolution(seed, "reference")


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16", "bfloat16", "complex64"])
def test_sums_are_exact_and_then_wrapped_or_rounded_once(dtype):
    whole = ca.as_dtype(dtype) in dtypes.INTEGER
    make = random_bits if whole else functools.partial(random, low=1, high=2)
    x, kernel = make(dtype, [2, 4, 9]), make(dtype, [6, 2, 3])
    # Python's integers are exact, and so are these few products of narrow floats in float64.
    operands = [np.array(a.tolist(), object) for a in (x, kernel)]
    sums = by_loops(*operands, [2], [(2, 1)], [1], [2], 2, 1).ravel().tolist()
    if whole:
        expected = np.array([n % 2**64 for n in sums], np.uint64).astype(dtype)
    else:
        part = dtypes.real_part(x.dtype)
        expected = [complex(exact.nearest(z.real, part), exact.nearest(z.imag, part)) for z in sums]
    form = {"strides": [2], "padding": [(2, 1)], "kernel_dilation": [2], "feature_groups": 2}
    result = ca.Builder().conv_general(x, kernel, layout=("NCW", "OIW", "NCW"), **form)
    assert ca.evaluate(result, "reference").ravel().tolist() == list(expected)


def test_same_padding():
    for size, window, stride, gap in itertools.product(range(1, 7), range(1, 5), [1, 2, 3], [1, 2]):
        x, kernel = 2.0 ** np.arange(size), 100.0 ** np.arange(window)
        x, kernel = x[None, None], kernel[None, None]
        count = math.ceil(size / stride)
        total = max((count - 1) * stride + (window - 1) * gap + 1 - size, 0)
        padding = [(total // 2, total - total // 2)]
        expected = by_loops(x, kernel, [stride], padding, [1], [gap], 1, 1)
        form = {"strides": [stride], "padding": "same", "kernel_dilation": [gap]}
        result = ca.Builder().conv_general(x, kernel, layout=("NCW", "OIW", "NCW"), **form)
        assert result.dims == (1, 1, count)
        np.testing.assert_array_equal(ca.evaluate(result, "reference"), expected)


@pytest.mark.parametrize("seed", [0, 4, 5, 9, 14, 19])
def test_ranks_that_cudnn_lacks(seed):
    backend = XlaBackend()
    backend.kernels = guards.guard_kernels(PLAIN_KERNELS, "cuda")
    check_random_convolution(seed, backend)
