"""Donated buffers give their memory to results, and nothing else can tell."""

import numpy as np
import pytest

import compute_api as ca

ROW = np.full((1, 64), 7, np.float32)


def write_row(f, cache, row, position):
    return f.dynamic_update_slice(cache, row, position, 0)


def zeros(backend):
    return backend.buffer(np.zeros((512, 64), np.float32))


def address(buffer):
    array = buffer.wait()._array  # Any public view would stop the donation that is being tested.
    return array.ctypes.data if isinstance(array, np.ndarray) else array.unsafe_buffer_pointer()


def test_a_row_is_written_in_place(backend):
    write, cache = ca.jit(write_row, backend=backend, donate="cache"), zeros(backend)
    cache = write(cache, ROW, 0)  # XLA copies, once, memory that came from the host.
    place = address(cache)
    for position in (1, 2):
        cache = write(cache, ROW, position)
        assert address(cache) == place
    assert np.asarray(cache)[:4, 0].tolist() == [7, 7, 7, 0]


def test_a_donated_buffer_cannot_be_used(backend):
    write, cache = ca.jit(write_row, backend=backend, donate="cache"), zeros(backend)
    write(cache, ROW, 0)
    for use in (np.asarray, np.from_dlpack, ca.Buffer.wait, lambda x: write(x, ROW, 0)):
        with pytest.raises(ca.ScopeError, match="donated"):
            use(cache)


def test_a_refused_call_takes_nothing(backend):
    program = ca.jit(write_row).program(ca.Shape("float32", (512, 64)), ROW, 0)
    cache = zeros(backend)
    with pytest.raises(ca.ShapeError):
        backend.compile(program, donate=["cache"])(cache, ROW[0], 0)
    assert not cache.donated


def test_host_arrays_views_and_borrowed_memory_never_change(backend):
    write = ca.jit(write_row, backend=backend, donate="cache")
    host, viewed = np.zeros((512, 64), np.float32), zeros(backend)
    view, lender = np.asarray(viewed), zeros(backend)
    for cache in (host, viewed, backend.from_dlpack(lender)):
        assert np.asarray(write(cache, ROW, 0))[0, 0] == 7
    assert not (host.any() or view.any() or np.asarray(lender).any())


def test_results_that_are_one_value_are_donated_apart(backend):
    write, original = ca.jit(write_row, backend=backend, donate="cache"), zeros(backend)
    first, second, third = ca.jit(lambda f, x: (x, x + 0, x), backend=backend)(original)
    write(first, ROW, 0).wait()
    write(second, ROW, 0).wait()
    assert not (np.asarray(original).any() or np.asarray(third).any())


def test_the_old_value_stays_readable_inside_the_program(backend):
    @ca.jit(backend=backend, donate="cache")
    def swap(f, cache, row):
        old = cache[:1]
        return write_row(f, cache, row, 0), old

    cache, old = swap(zeros(backend), ROW)
    assert (np.asarray(cache)[0, 0], np.asarray(old)[0, 0]) == (7, 0)


def test_bad_donations_are_refused(backend):
    f = ca.Builder("pair")
    x, y = (f.parameter(name, ca.Shape("float32", (512, 64))) for name in "xy")
    program = f.build(x + y)
    with pytest.raises(ca.ArgumentError, match=r"cannot donate 'z'; expected one of \['x', 'y'\]"):
        backend.compile(program, donate=["z"])
    with pytest.raises(ca.ShapeError, match="no result is left to take the donated 'y'"):
        backend.compile(program, donate=["x", "y"])
    buffer = zeros(backend)
    with pytest.raises(ca.ScopeError, match="passed twice"):
        backend.compile(program, donate=["x"])(buffer, buffer)
