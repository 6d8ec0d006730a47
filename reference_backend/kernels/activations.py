"""Activation functions."""

import math

import numpy as np
from scipy import special

from compute_api.dtypes import HostArray
from reference_backend.precision import widened


def softmax(x: HostArray, *, axis: int) -> HostArray:
    weights: HostArray = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return np.asarray(weights / weights.sum(axis, keepdims=True))


def log_softmax(x: HostArray, *, axis: int) -> HostArray:
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis, keepdims=True)))


def gelu(x: HostArray, *, approximate: bool) -> HostArray:
    if approximate:  # (1 + tanh(z)) / 2, in the form that does not cancel.
        share = special.expit(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))
    else:
        share = special.ndtr(x)
    return np.where(x == -np.inf, -0.0, x * share)


def silu(x: HostArray) -> HostArray:
    return np.where(x == -np.inf, -0.0, x * special.expit(x))


KERNELS = {
    "gelu": widened(gelu),
    "log_softmax": widened(log_softmax),
    "silu": widened(silu),
    "softmax": widened(softmax),
}
