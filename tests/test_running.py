"""Calls, beyond the contract that every backend keeps: lists, error messages and freeing."""

import weakref

import numpy as np
import pytest

import compute_api as ca
from conformance_tests.contract.tools import placed
from reference_backend import KERNELS, ReferenceBackend


def compiled(backend, code, dims=(2, 3), dtype="float32"):
    f = ca.Builder("model")
    return backend.compile(f.build(code(f, f.parameter("x", ca.Shape(dtype, dims)))))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_a_list_takes_the_dtype_of_its_parameter(backend, dtype):
    x = np.arange(6, dtype=dtype).reshape(2, 3)
    run = compiled(backend, lambda f, x: x + x, dtype=dtype)
    for argument in (x.tolist(), backend.buffer(x.tolist(), dtype)):
        np.testing.assert_array_equal(run(argument)[0], 2 * x, strict=True)


def test_the_array_of_a_buffer_is_read_only(backend):
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(backend.buffer([1.0]))[0] = 5


def test_the_truth_of_a_buffer_is_that_of_its_one_element(backend):
    assert [bool(backend.buffer(x)) for x in (False, True, [0.0], [[2]])] == [False, True] * 2
    with pytest.raises(ca.ShapeError, match=r"int32\[2\] buffer has no one truth"):
        bool(backend.buffer([1, 1]))


def test_from_dlpack_keeps_64_bits_and_wants_a_tensor(backend):
    x = placed(np.arange(32.0))
    buffer = backend.from_dlpack(x)
    assert buffer.shape == ca.Shape("float64", x.shape)
    assert np.shares_memory(np.from_dlpack(buffer), x)
    with pytest.raises(ca.ArgumentError, match="__dlpack__"):
        backend.from_dlpack([1])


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


def test_what_dlpack_cannot_share_is_a_buffer_error(backend):
    with pytest.raises(BufferError):
        backend.buffer([1, 2], "int4").__dlpack__()


def test_a_buffer_of_one_element_is_a_number(backend):
    assert float(backend.buffer([2.5], "bfloat16")) == 2.5
    assert int(backend.buffer(2**63, "uint64")) == 2**63
    with pytest.raises(ca.ShapeError, match="no one value"):
        float(backend.buffer([1.0, 2.0]))
