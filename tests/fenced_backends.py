"""Runs the native kernels outside XLA, with each buffer next to memory that may not be touched.

A kernel that strays past the end or the start of a buffer then kills the process. Small programs
are tuned too, and the machines have tiny caches, so that small arrays are cut into many blocks.
"""

import ctypes
import mmap

import numpy as np

from reference_backend import KERNELS, ReferenceBackend
from xla_backend.native.compiler import compiled
from xla_backend.native.machine import this_machine
from xla_backend.native.runtime import NATIVE
from xla_backend.tuned.choices import Sizes
from xla_backend.tuning import tune

_libc = ctypes.CDLL(None)


def fenced(dtype, dims, at_end):
    """An array between two forbidden pages. It touches one, and is full of NaNs."""
    size, page = np.dtype(dtype).itemsize * int(np.prod(dims)), mmap.PAGESIZE
    inner = -(-size // page) * page
    memory = np.frombuffer(mmap.mmap(-1, inner + 2 * page), np.uint8)
    memory[:] = 0xFF
    for start in (0, page + inner):
        assert _libc.mprotect(ctypes.c_void_p(memory.ctypes.data + start), page, 0) == 0
    start = page + (inner - size) * at_end
    return memory[start : start + size].view(dtype).reshape(dims)


def run_fenced(*operands, name, op, launch, shapes, scratch, over, cycles):
    """Runs a kernel against each fence, as its last worker, and compares the two runs."""
    runs = []
    for at_end in (True, False):
        inputs = [fenced(x.dtype, x.shape, at_end) for x in operands]
        for copy, x in zip(inputs, operands, strict=True):
            copy[...] = x
        results = [fenced(*shape.key, at_end) for shape in shapes]
        if over is not None:
            inputs[over] = results[0]
            results[0][...] = operands[over]
        rows = fenced(np.float32, (launch.workers, scratch), at_end)
        _call(launch, [np.zeros(0), *inputs], [*results, rows], (launch.workers - 1) * at_end)
        runs.append([x.copy() for x in results])
    assert [x.tobytes() for x in runs[0]] == [x.tobytes() for x in runs[1]]
    return runs[0]


def _call(launch, operands, results, worker):
    """With just those parts of XLA's buffers, and of a job, that a kernel reads."""
    dims = [np.array(x.shape, np.int64) for x in (*operands, *results)]
    pairs = zip((*operands, *results), dims, strict=True)
    buffers = np.array([[0, 0, 0, x.ctypes.data, x.ndim, d.ctypes.data] for x, d in pairs])
    pointers = buffers.ctypes.data + buffers.strides[0] * np.arange(len(buffers))
    job = np.zeros((launch.workers + 1, 16), np.int64)
    job[0, 2] = launch.workers
    job[1:, :2] = (np.arange(launch.workers)[:, None] + [0, 1]) * launch.tasks // launch.workers
    kernel = compiled(launch.text, launch.machine)
    arguments = pointers.ctypes.data, pointers[len(operands) :].ctypes.data, job.ctypes.data, worker
    ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(kernel.address)(*arguments)


class Fenced(ReferenceBackend):
    flushes_subnormals = True
    changes = (("cache", 1 << 13), ("workers", 3))

    def prepare(self, program, donated=()):
        return tune(
            program, self, this_machine()._replace(**dict(self.changes)), Sizes(1, 1), donated
        )

    def load(self, program, donated):
        runner = ReferenceBackend()
        runner.kernels = {**KERNELS, NATIVE: run_fenced}
        return ReferenceBackend.load(runner, program, donated)


class FencedAvx2(Fenced):
    changes = (
        *(("cpu", "haswell"), ("features", ""), ("lanes", 8), ("registers", 16)),
        *(("cache", 1 << 12), ("workers", 5)),
    )
