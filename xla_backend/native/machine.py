"""What the kernels need to know of the CPU."""

import functools
import os
import platform
from typing import NamedTuple

from xla_backend.native.linking import MOST_WORKERS


class Machine(NamedTuple):
    """A CPU to make code for."""

    cpu: str
    features: str
    """Both as LLVM names them."""
    lanes: int
    """The floats in a vector register."""
    registers: int
    cache: int
    """The floats that a kernel may expect to stay in a core's own cache: half of a usual L2."""
    workers: int


@functools.cache
def this_machine() -> Machine | None:
    """The CPU of this process, or None if the kernels are not made for it."""
    if platform.system() != "Linux" or platform.machine() != "x86_64":
        return None
    from llvmlite import binding  # It takes a while to load, and a small program never needs it.

    features = binding.get_host_cpu_features()
    if not (features["avx2"] and features["fma"]):
        return None
    is_wide = all(features[f"avx512{part}"] for part in ("f", "bw", "dq", "vl"))
    sizes = (16, 32, 1 << 17) if is_wide else (8, 16, 1 << 16)
    workers = min(len(os.sched_getaffinity(0)), MOST_WORKERS)
    return Machine(binding.get_host_cpu_name(), features.flatten(), *sizes, workers)
