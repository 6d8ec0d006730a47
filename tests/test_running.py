"""Calls: arguments, host arrays, buffers and DLPack."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests.inputs import random_bits
from reference_backend import KERNELS, ReferenceBackend


def compiled(backend, code, dims=(2, 3), dtype="float32"):
    f = ca.Builder("model")
    return backend.compile(f.build(code(f, f.parameter("x", ca.Shape(dtype, dims)))))


def aligned(size):
    """An array that XLA would use where it lies."""
    memory = np.ones(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size]


def test_a_call_returns_a_tuple_of_buffers(backend):
    x = np.ones((2, 3), np.float32)
    (y,) = compiled(backend, lambda f, x: x + 1)(x)
    assert isinstance(y, ca.Buffer)
    assert (y.shape, y.dtype, y.wait()) == (ca.Shape("float32", (2, 3)), np.float32, y)
    assert compiled(backend, lambda f, x: [x, x, x + 1])(y)[2].shape == y.shape
    assert backend.compile(ca.Builder().build())() == ()


@pytest.mark.parametrize("dtype", dtypes.ORDERED, ids=str)
def test_every_dtype_makes_the_round_trip(backend, dtype):
    x = random_bits(dtype, [2, 3])
    run = compiled(backend, lambda f, x: x, dtype=dtype)
    for result in (backend.buffer(x), run(x)[0], run(backend.buffer(x))[0]):
        assert (result.dtype, np.asarray(result).tobytes()) == (dtype, x.tobytes())


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "big-endian": lambda x: x.astype(x.dtype.newbyteorder(">")),
    "read-only": lambda x: np.broadcast_to(x, x.shape),
    "unaligned": lambda x: np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
    "list": np.ndarray.tolist,
}


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_of_a_host_array_does_not_matter(backend, layout, dtype):
    x = np.arange(6, dtype=dtype).reshape(2, 3)
    given = LAYOUTS[layout](x)
    run = compiled(backend, lambda f, x: [x + x, f.bitcast(x, dtype="uint8")], dtype=dtype)
    for argument in (given, backend.buffer(given, dtype)):
        doubled, octets = run(argument)
        np.testing.assert_array_equal(doubled, 2 * x, strict=True)
        assert np.asarray(octets).tobytes() == x.tobytes()


@pytest.mark.parametrize(
    ("arguments", "error", "says"),
    [
        ([], ca.ArgumentError, r"model\(x\) takes 1 arguments, got 0"),
        ([np.ones((3, 2), "f4")], ca.ShapeError, r"'x' expects float32\[2,3\], got float32\[3,2\]"),
        ([np.ones((2, 3))], ca.DTypeError, r"'x' expects float32\[2,3\], got float64\[2,3\]"),
        (["text"], ca.ArgumentError, "'x' expects"),
        ([[[1], [2, 3]]], ca.ArgumentError, "'x' expects"),
        ([[[1e99] * 3] * 2], ca.DTypeError, "does not fit float32"),
    ],
)
def test_bad_arguments_name_the_parameter(backend, arguments, error, says):
    with pytest.raises(error, match=says):
        compiled(backend, lambda f, x: x)(*arguments)


def test_a_buffer_of_another_backend_is_refused(backend):
    other = ca.get_backend("xla" if backend.name == "reference" else "reference")
    run, foreign = compiled(backend, lambda f, x: x), other.buffer(np.ones((2, 3), "float32"))
    with pytest.raises(ca.ScopeError, match=f"another backend, {other}; expected one of {backend}"):
        run(foreign)
    np.testing.assert_array_equal(run(backend.buffer(foreign))[0], 1)


@pytest.mark.parametrize("size", [16, 1 << 20])
def test_a_later_write_to_a_host_array_changes_nothing(backend, size):
    def slow(f, x):
        return (
            x,
            x[1:],
            f.while_loop(lambda f, i, y: i < 20, lambda f, i, y: (i + 1, y * x), 0, x)[1],
        )

    run, x = compiled(backend, slow, [size]), aligned(size)
    results = [backend.buffer(x), *run(x)]
    x[:] = 2
    for result in results:
        np.testing.assert_array_equal(result, 1)


def test_a_result_cannot_be_used_to_change_a_buffer_or_constant(backend):
    buffer = backend.buffer(np.ones((2, 3), np.float32))
    run = compiled(backend, lambda f, x: [x, f.constant([1.0, 1.0])])
    for result in run(buffer):
        with pytest.raises(ValueError, match="read-only"):
            np.asarray(result)[0] = 5
        np.array(result)[0] = 5
    for result in (buffer, *run(buffer)):
        np.testing.assert_array_equal(result, 1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_dlpack_shares_memory_both_ways(backend, dtype):
    x = aligned(64).view(dtype)
    buffer = backend.from_dlpack(x)
    assert buffer.shape == ca.Shape(dtype, x.shape)
    assert np.shares_memory(np.from_dlpack(buffer), x)
    with pytest.raises(ca.ArgumentError, match="__dlpack__"):
        backend.from_dlpack([1])


def test_threads_share_an_executable(backend):
    run = compiled(backend, lambda f, x: x * x, [], "int64")
    with ThreadPoolExecutor(4) as pool:
        squares = list(pool.map(lambda i: int(np.asarray(run(i)[0])), range(2**31, 2**31 + 200)))
    assert squares == [i * i for i in range(2**31, 2**31 + 200)]


def test_the_reference_frees_dead_values_as_it_goes():
    made, most_alive = [], []

    def exp(x):
        most_alive.append(sum(ref() is not None for ref in made))
        made.append(weakref.ref(result := x + 1))
        return result

    def chain(f, x):
        for _ in range(10):
            x = f.exp(x)
        return x

    compiled(ReferenceBackend(KERNELS | {"exp": exp}), chain)(np.ones((2, 3), "float32"))
    assert max(most_alive) == 1


def test_a_failing_kernel_is_reported_at_its_line():
    for kernel, says in [(lambda x: 1 / 0, "ZeroDivisionError"), (np.ravel, r"float32\[6\]")]:
        run = compiled(ReferenceBackend(KERNELS | {"exp": kernel}), lambda f, x: f.exp(x))
        with pytest.raises(ca.ExecutionError, match=says) as caught:
            run(np.ones((2, 3), "float32"))
        assert (caught.value.op, caught.value.location.file) == ("exp", __file__)
