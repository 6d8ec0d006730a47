"""Our backends do reuse donated memory. The contract checks that nothing else can tell."""

import copy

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


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_outlives_the_donation_of_its_original(backend, duplicate):
    write = ca.jit(write_row, backend=backend, donate="cache")
    cache = write(zeros(backend), ROW, 0)
    saved = duplicate(cache)
    write(cache, ROW, 1).wait()
    assert np.asarray(write(saved, ROW, 2))[:3, 0].tolist() == [7, 0, 7]


def test_a_bad_donation_says_what_was_expected(backend):
    f = ca.Builder("pair")
    x, y = (f.parameter(name, ca.Shape("float32", (512, 64))) for name in "xy")
    program = f.build(x + y)
    with pytest.raises(ca.ArgumentError, match=r"cannot donate 'z'; expected one of \['x', 'y'\]"):
        backend.compile(program, donate=["z"])
    with pytest.raises(ca.ShapeError, match="no result is left to take the donated 'y'"):
        backend.compile(program, donate=["x", "y"])
