"""Backends for the runner to find fault with."""

import ctypes
import os
import time

import numpy as np

import compute_api as ca
from reference_backend import KERNELS, ReferenceBackend

HOSTILE = '<script>document.title="x"</script> [red]&amp;[/red] ]]> \x1b[2J \x00 \ud800'


def _raises(error):
    def kernel(*operands, **attributes):
        raise error

    return kernel


def _when(op, is_faulty, fault):
    return lambda x: fault() if x.dtype == np.float32 and is_faulty(x) else KERNELS[op](x)


def without(*ops, **kernels):
    return ReferenceBackend({op: k for op, k in (KERNELS | kernels).items() if op not in ops})


def many_faults():
    return without(
        "softmax",
        "outfeed",
        exp=lambda x: (KERNELS["exp"](x) + 0.001).astype(x.dtype),
        sin=_raises(RuntimeError(HOSTILE)),
        cos=_raises(NotImplementedError("later")),
        sqrt=lambda x: np.sqrt(x).astype(np.float64),
        floor=_when("floor", lambda x: x.ndim == 0, lambda: ctypes.string_at(0)),
        ceil=_when("ceil", lambda x: x.ndim == 0, lambda: time.sleep(1000)),
    )


def no_outfeed():
    return without("outfeed")


def declines_scalars():
    return without(exp=ca.Kernel(KERNELS["exp"], accepts=lambda x: x.rank > 0))


def dies_loading():
    os.abort()


class Boastful(ReferenceBackend):
    def __init__(self):
        super().__init__(no_outfeed().kernels)

    def support(self, op, dtype):
        return ca.Support.NATIVE


class RefusesToLoad(ReferenceBackend):
    def load(self, program, donated):
        raise ca.NotSupportedError("not today")


class ReturnsLists(ReferenceBackend):
    def to_host(self, array):
        return array.tolist()


class Narrows(ReferenceBackend):
    def to_host(self, array):
        return np.zeros(array.shape, np.float32)


class ReturnsArrays(ReferenceBackend):
    def compile(self, program, *, donate=()):
        run = super().compile(program, donate=donate)
        return lambda *arguments: [np.asarray(x) for x in run(*arguments)]


def misspells_an_op():
    backend = ReferenceBackend()
    backend.kernels["exponential"] = np.exp
    return backend
