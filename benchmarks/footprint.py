"""Compile time and peak memory. Each figure comes from a fresh process, which has no PyTorch."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import jax
import numpy as np

import compute_api as ca
from benchmarks import models
from benchmarks.contenders import JAX, OURS
from benchmarks.models import runners

_TOKENS = 16384
LONG_ATTENTION = f"causal attention, 1x12x{_TOKENS}x64"
CASES = (*models.CASES, LONG_ATTENTION)


def measure(name: str, config: str, contenders: Collection[str]) -> dict[str, dict[str, float]]:
    """For each contender: `compile_seconds`, `seconds` for a steady call, and `peak_bytes`."""
    # The scores of the long attention would take `jax.jit` 13 GB.
    names = [OURS, JAX] if JAX in contenders and name != LONG_ATTENTION else [OURS]
    figures = {}
    for contender in names:
        command = [sys.executable, "-m", __name__, name, contender, config]
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=Path(__file__).parents[1]
        )
        if done.returncode:
            print(done.stderr, file=sys.stderr)
            reason = done.stderr.strip().rpartition("\n")[2]
            raise RuntimeError(f"{contender} exited with {done.returncode}: {reason}")
        figures[contender] = json.loads(done.stdout.splitlines()[-1])
    return figures


def _long_attention(backend: ca.Backend) -> Callable[[], Any]:
    rng, dims = np.random.default_rng(0), (1, 12, _TOKENS, 64)
    buffers = [backend.buffer(rng.standard_normal(dims, np.float32)) for _ in range(3)]
    attend = ca.jit(lambda f, q, k, v: f.attention(q, k, v, causal=True), backend=backend)

    def run() -> None:
        result = np.asarray(attend(*buffers))
        q, k, v = (np.asarray(x)[0, -1] for x in buffers)
        for i in (0, _TOKENS // 3, _TOKENS - 1):  # A few queries take no time beside the call.
            weights = np.exp(k[: i + 1] @ q[i] / 8)
            expected = weights @ v[: i + 1] / weights.sum()
            if not np.abs(result[0, -1, i] - expected).max() <= 1e-4 * np.abs(expected).max():
                raise AssertionError(f"{LONG_ATTENTION}: query {i} has a wrong result")

    return run


def _peak_bytes() -> int:
    # On Linux, `ru_maxrss` starts at the size of the parent process.
    if (status := Path("/proc/self/status")).exists():
        for line in status.read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) * 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def _measure_here(name: str, contender: str, config: str) -> dict[str, float]:
    jax.config.update("jax_enable_compilation_cache", False)
    os.environ["COMPUTE_CACHE"] = "off"
    backend: Any = ca.get_backend(config)
    if name == LONG_ATTENTION:
        run, calls = _long_attention(backend), 2
    elif contender == OURS:
        run, calls = runners.ours(models.CASES[name], backend), 3
    else:
        run, calls = runners.in_jax(models.CASES[name], backend.jax_device), 3
    times = []
    for _ in range(calls):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    steady = min(times[1:])
    return {"compile_seconds": times[0] - steady, "seconds": steady, "peak_bytes": _peak_bytes()}


if __name__ == "__main__":
    print(json.dumps(_measure_here(*sys.argv[1:])))
