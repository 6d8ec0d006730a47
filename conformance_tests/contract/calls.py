"""A call gives its program's results, whatever the program's form and whatever ran before."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from conformance_tests.contract.tools import DIMS, compiled, counting, expect, expect_all
from conformance_tests.running import WrongResultError

_THREADS = 4


def results_are_a_tuple_of_buffers(backend: ca.Backend) -> None:
    """A call returns a tuple with a `Buffer` of the declared shape and dtype for each output."""
    x, n = counting((2, 3)), counting((), "int32")
    run = compiled(backend, lambda f, x, n: [x + x, n + n, f.reduce_sum(x)], x, n)
    lone = compiled(backend, lambda f, x: x + x, x)
    expected = [x + x, n + n, x.sum()]
    for results, arrays in [(run(x, n), expected), (lone(x), expected[:1])]:
        if not (isinstance(results, tuple) and all(isinstance(y, ca.Buffer) for y in results)):
            raise WrongResultError(f"a call returned {results!r:.200}")
        expect_all("a call", [y.wait() for y in results], arrays)


def parameters_and_constants_can_be_outputs(backend: ca.Backend) -> None:
    """A program may return a parameter or a constant as it is, with no op at all."""
    for x in map(counting, DIMS):
        run = compiled(backend, lambda f, x, c=-x: [f.constant(c), x], x)
        for argument in (x, backend.buffer(x)):
            expect_all("a program of a constant and a parameter", run(argument), [-x, x])
        run = compiled(backend, lambda f, c=x: f.constant(c))
        expect_all("a program of one constant", run(), [x])


def a_value_can_be_returned_twice(backend: ca.Backend) -> None:
    """A value that is output twice gives two results, and one buffer may be passed twice."""

    def repeating(f: ca.Function, x: ca.Value, y: ca.Value) -> list[ca.Value]:
        total = x + y
        return [total, x, total, x, y]

    x = counting((2, 3))
    run, buffer = compiled(backend, repeating, x, x), backend.buffer(x)
    expect_all("a program that repeats outputs", run(buffer, buffer), [x + x, x, x + x, x, x])


def unused_parameters_keep_their_places(backend: ca.Backend) -> None:
    """Arguments go to parameters by position, however many there are and whichever are unused."""
    # Past ten, names sort in another order than positions.
    arrays = [counting((3,)) * np.float32(i) for i in range(13)]
    run = compiled(backend, lambda f, *xs: [xs[11] - xs[2], xs[1], xs[10]], *arrays)
    expect_all("a program with unused parameters", run(*arrays), [arrays[i] for i in (9, 1, 10)])


def a_program_may_have_no_outputs(backend: ca.Backend) -> None:
    """A program with no outputs runs, and gives an empty tuple."""
    for arguments in ([], [counting((3,))]):
        results = compiled(backend, lambda f, *xs: [], *arguments)(*arguments)
        expect_all("a program with no outputs", results, [])


def each_call_reads_its_arguments_anew(backend: ca.Backend) -> None:
    """A call depends on what its arguments hold now, and on no earlier call."""
    for x in map(counting, DIMS):
        weights = x.copy()
        run = compiled(backend, lambda f, x, c=weights: f.add(c, x), x)
        for call in range(3):
            expect_all(f"call {call} on one refilled host array", run(x), [weights + x])
            x += 1


def results_can_be_fed_back(backend: ca.Backend) -> None:
    """A result is a valid argument, of its own executable or another, without a wait."""
    for x in map(counting, DIMS):
        # A backend may leave a transposed result in a layout of its own.
        turn = compiled(backend, lambda f, x: f.transpose(x), x)
        refold = compiled(backend, lambda f, y: f.reshape(y, dims=y.dims[::-1]), x.T)
        step = compiled(backend, lambda f, x: x + 1, x)
        state, expected = backend.buffer(x), x
        for _ in range(3):
            (state,) = step(*step(*refold(*turn(state))))
            expected = expected.T.reshape(x.shape) + 2
        expect("the state after three rounds of transpose, reshape and add", state, expected)


def similar_programs_stay_apart(backend: ca.Backend) -> None:
    """Programs of one name and the same shapes do not share code or constants."""
    for x in map(counting, DIMS):
        other = x.copy()
        other.flat[x.size // 2] = 0  # Printing a large array leaves its middle out.
        runs = [compiled(backend, lambda f, x, c=c: x + c, x) for c in (x, other)]
        runs.append(compiled(backend, lambda f, x, c=other: x - c, x))
        for index, expected in enumerate([x + x, x + other, x - other]):
            expect_all(f"program {index} of three similar ones", runs[index](x), [expected])


def threads_can_share_an_executable(backend: ca.Backend) -> None:
    """Several threads may compile, transfer and call one executable at the same time."""
    # A runtime's switch for 64-bit types may hold only in the thread that set it.
    wide = dtypes.int64 in backend.dtypes
    x = counting((64, 64), "int64") + 2**40 if wide else counting((64, 64), "int32")

    def tripled(f: ca.Function, x: ca.Value) -> Any:
        return x + x + x

    shared = compiled(backend, tripled, x)

    def work(thread: int) -> None:
        own = compiled(backend, tripled, x)
        for call in range(25):
            given = x + (100 * thread + call)
            results = [*shared(given), *shared(backend.buffer(given)), *own(given)]
            expect_all(f"call {call} in thread {thread}", results, [3 * given] * 3)

    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(work, range(_THREADS)))


def flushing_subnormals_is_declared(backend: ca.Backend) -> None:
    """A backend whose arithmetic treats subnormals as zero must set `flushes_subnormals`."""
    if backend.flushes_subnormals:  # That allows flushing, and does not promise it.
        return
    for dtype in dtypes.in_order(dtypes.FLOAT & backend.dtypes):
        if not all(backend.support(op, dtype) for op in ("add", "mul", "maximum")):
            continue
        # Made from bits, since such a backend may have made this thread's NumPy flush too.
        steps = np.tile(np.array([1, 2, 3], dtypes.unsigned_like(dtype)), 23)
        least_normal = np.full_like(steps, 1 << ml_dtypes.finfo(dtype).nmant)
        arrays = [steps.view(dtype), least_normal.view(dtype)]
        run = compiled(backend, lambda f, x, y: [x + x, y * 0.5, f.maximum(x, 0)], *arrays)
        expected = [(2 * steps).view(dtype), (least_normal // 2).view(dtype), arrays[0]]
        expect_all("x + x, least_normal * 0.5 and maximum(x, 0)", run(*arrays), expected)


CHECKS = [
    results_are_a_tuple_of_buffers,
    parameters_and_constants_can_be_outputs,
    a_value_can_be_returned_twice,
    unused_parameters_keep_their_places,
    a_program_may_have_no_outputs,
    each_call_reads_its_arguments_anew,
    results_can_be_fed_back,
    similar_programs_stay_apart,
    threads_can_share_an_executable,
    flushing_subnormals_is_declared,
]
