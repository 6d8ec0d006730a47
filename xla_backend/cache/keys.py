"""All that a compiled executable depends on, as one name."""

import functools
import hashlib
import importlib.util
import os
import platform
import sys
from pathlib import Path

import jax
import jaxlib.version
import numpy as np

import compute_api as ca
from compute_api.fingerprints import fingerprint
from xla_backend.profiling.marks import locations_in

_LOWERING_CODE = (Path(ca.__file__).parent, Path(__file__).parents[1])
_CPU_FACTS = ("vendor_id", "cpu family", "model", "flags", "Features", "CPU part")


def key_for(program: ca.Program, *settings: object) -> str:
    """`settings` are the options and the device. Their texts must say all about them."""
    flags = os.environ.get("XLA_FLAGS")
    numbers = locations_in(program)  # Where the lines are may change, but not which ops share one.
    lines = [numbers[node.location] for node in program.walk()]
    facts = (fingerprint(program), lines, settings, flags, _software(), _processor())
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


@functools.cache
def _software() -> object:
    digest = hashlib.sha256()
    for path in sorted(path for folder in _LOWERING_CODE for path in folder.rglob("*.py")):
        digest.update(path.read_bytes())
    if llvmlite := importlib.util.find_spec("llvmlite"):  # The package, and not yet LLVM.
        digest.update(importlib.import_module(llvmlite.name).__version__.encode())
    return (
        digest.hexdigest(),
        sys.version,
        jax.__version__,
        jaxlib.version.__version__,
        np.__version__,
    )


@functools.cache
def _processor() -> object:
    """Code is made for its instructions, and work is cut up for the number of its cores."""
    if sys.platform != "linux":
        return platform.platform(), platform.processor(), platform.node(), os.cpu_count()
    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    lines = [line for line in first.splitlines() if line.partition(":")[0].strip() in _CPU_FACTS]
    return platform.machine(), lines, len(os.sched_getaffinity(0))
