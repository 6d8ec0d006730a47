"""Writing one row of a donated key-value cache, at several sizes of cache."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import compute_api as ca
from benchmarks.harness import Row


def writer(backend: ca.Backend, positions: int) -> Callable[[], Any]:
    @ca.jit(backend=backend, donate="cache")
    def write(f: ca.Function, cache: ca.Value, row: ca.Value, at: ca.Value) -> Any:
        cache = f.dynamic_update_slice(cache, row, 0, at, 0)
        return cache, f.dynamic_slice(cache, 0, at, 0, sizes=row.dims)

    caches = [backend.buffer(np.zeros((12, positions, 64), np.float32))]
    row, at = backend.buffer(np.ones((12, 1, 64), np.float32)), backend.buffer(100)

    def run() -> Any:
        caches[0], written = write(caches[0], row, at)
        return written.wait()

    return run


def rows(backend: ca.Backend) -> Iterator[Row]:
    for each in (backend, ca.get_backend("reference")):
        sizes = {f"{n * 3 / 1024:g} MiB": writer(each, n) for n in (256, 4096, 65536)}
        yield Row(f"One row of a donated cache, on {each}", sizes)
