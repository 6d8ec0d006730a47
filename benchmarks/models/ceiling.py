"""The least time that a program's matmuls and convolutions leave it."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import compute_api as ca
from benchmarks.contenders import is_installed
from benchmarks.harness import one_turn, rest

_SIZE = 1536
_TURNS = 4


def flops(program: ca.Program) -> float:
    """Multiplications and additions, done the direct way. A loop's body counts once."""
    return sum(2 * _products(node) for node in program.walk())


@functools.cache
def best_rate(device: Any, with_torch: bool) -> float:
    """The most flops a second that JAX, NumPy or PyTorch reaches on a large matmul."""
    host = np.random.default_rng(0).standard_normal((_SIZE, _SIZE), np.float32)
    x, multiply = jax.device_put(host, device), jax.jit(jax.numpy.matmul)
    calls: list[Callable[[], Any]] = [lambda: multiply(x, x).block_until_ready()]
    calls.append(functools.partial(np.matmul, host, host.copy()))
    if with_torch and is_installed("torch"):
        import torch

        calls.append(functools.partial(torch.matmul, torch.tensor(host), torch.tensor(host)))
    seconds = math.inf
    for call in calls * _TURNS:
        rest()
        seconds = min(seconds, one_turn(call))
    return 2 * _SIZE**3 / seconds


def _products(node: ca.Node) -> float:
    if node.op not in ("dot_general", "conv_general", "attention"):
        return 0
    attributes, size = node.attributes, node.results[0].shape.size
    first, second, *others = (var.shape.dims for var in node.operands)
    if node.op == "dot_general":
        return size * float(math.prod(first[axis] for axis in attributes["contracting_axes"][0]))
    if node.op == "conv_general":
        taps: float = math.prod(second) / second[attributes["layout"][1].index("O")]
        # The holes of a dilated input need no work.
        return size * taps / float(math.prod(attributes["input_dilation"]))
    queries, keys = first[2], second[2]
    hidden = queries * (queries - 1) / 2 if attributes["causal"] and queries <= keys else 0
    return math.prod(first[:2]) * (queries * keys - hidden) * (first[3] + others[0][3])
