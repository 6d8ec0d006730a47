"""Builders, compiles and calls from many threads at once."""

from concurrent.futures import ThreadPoolExecutor

import compute_api as ca
from conformance_tests.contract.tools import compiled, counting, expect

_THREADS, _CALLS = 6, 40


def threads_compile_at_once(backend: ca.Backend) -> None:
    """Each thread may build, compile and run programs of its own."""

    def work(number: int) -> None:
        x = counting((70 + number, 64))
        run = compiled(backend, lambda f, x: f.reduce_max(x * float(number), axes=1), x)
        expect(f"the result of thread {number}", run(x)[0], x[:, -1] * number)

    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(work, range(1, _THREADS + 1)))


def threads_donate_at_once(backend: ca.Backend) -> None:
    """Threads that share an executable may each donate a buffer of their own."""
    x = counting((300, 400))
    run = compiled(backend, lambda f, total, step: total + step, x, x, donate=["x0"])

    def work(number: int) -> None:
        total, step = backend.buffer(x), backend.buffer(x * 0 + number)
        for _ in range(_CALLS):
            (total,) = run(total, step)
        expect(f"the total of thread {number}", total, x + _CALLS * number)

    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(work, range(_THREADS)))


CHECKS = [threads_compile_at_once, threads_donate_at_once]
