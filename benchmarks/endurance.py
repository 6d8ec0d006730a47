"""What a server needs over time: flat memory, linear costs and quick restarts."""

import argparse
import gc
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import compute_api as ca
from benchmarks import models
from benchmarks.models import runners
from compute_api.fingerprints import fingerprint

_WIDTH = 96
_WEIGHTS = (np.arange(_WIDTH**2).reshape(_WIDTH, _WIDTH) % 3).astype(np.float32)


def _layer(rows: Any) -> ca.Program:
    f = ca.Builder("layer")
    return f.build(f.maximum(f.parameter("x", ca.Shape("float32", (rows, _WIDTH))) @ _WEIGHTS, 0))


def _check(run: ca.Executable, rows: int, fill: int) -> None:
    (result,) = run(np.full((rows, _WIDTH), fill, np.float32))
    if result.shape.dims[0] != rows or (np.asarray(result) != fill * _WEIGHTS.sum(0)).any():
        raise AssertionError(f"a wrong result for {rows} rows of {fill}")


def _megabytes() -> int:
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 // 10**6


def threads(backend: ca.Backend) -> None:
    run, sizes = backend.compile(_layer("rows")), []

    def work(seed: int) -> None:
        for rows, fill in np.random.default_rng(seed).integers(1, 21, (2500, 2)).tolist():
            _check(run, 5 * rows, fill)

    with ThreadPoolExecutor(8) as pool:
        for turn in range(5):
            list(pool.map(work, range(8 * turn, 8 * turn + 8)))
            sizes.append(_megabytes())
    print(f"8 threads, 20 sizes; MB after each 20,000 calls: {sizes}")


def cycles(backend: ca.Backend) -> None:
    sizes = []
    for rows in range(1, 1001):
        _check(backend.compile(_layer(rows)), rows, 1)
        sizes += [_megabytes()] * (rows % 200 == 0)
    print(f"Compiling a new program and dropping it; MB after each 200: {sizes}")


def length(_: ca.Backend) -> None:
    def built(count: int) -> ca.Program:
        f = ca.Builder()
        x = y = f.parameter("x", ca.Shape("float32", (4,)))
        for _ in range(count // 2):
            x = -(x + y)
        return f.build(x)

    def times(count: int) -> dict[str, float]:
        program, reference = built(count), ca.get_backend("reference")
        works: dict[str, Callable[[], object]] = {
            "building": lambda: built(count),
            "printing": lambda: str(program),
            "hashing": lambda: fingerprint(program),
            "running": lambda: reference.compile(program)(np.ones(4, np.float32)),
        }
        seconds = {name: _seconds(work) for name, work in works.items()}
        return seconds | {"all four": sum(seconds.values())}

    turns = [(times(10_000), times(100_000)) for _ in range(5)]
    for name in turns[0][0]:
        ratio = statistics.median(long[name] / short[name] for short, long in turns)
        print(f"100,000 ops over 10,000, {name}: {ratio:.1f}x")


def restart(_: ca.Backend) -> None:
    for name in (name for name in models.CASES if "MiniLM" in name):
        with tempfile.TemporaryDirectory() as folder:
            script = f"from benchmarks import endurance as e; e.compile_model({name!r}, {folder!r})"
            command = [sys.executable, "-c", script]
            first, *later = (float(subprocess.check_output(command)) for _ in range(4))
        second = statistics.median(later)
        print(f"{name}: compiled in {first:.2f} s, loaded in {second:.3f} s, {first / second:.0f}x")


def compile_model(name: str, folder: str) -> None:
    """The part of `restart` that has a process of its own."""
    program, backend = runners.program(models.CASES[name]), ca.get_backend(f"xla,cache={folder}")
    print(_seconds(lambda: backend.compile(program)))


def _seconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


if __name__ == "__main__":
    parts = {part.__name__: part for part in (threads, cycles, length, restart)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.endurance", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--backend", default="xla,cache=off")
    options = parser.parse_args()
    parts[options.part](ca.get_backend(options.backend))
