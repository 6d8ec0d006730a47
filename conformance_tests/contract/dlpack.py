"""DLPack shares memory, in and out."""

import numpy as np

import compute_api as ca
from conformance_tests.contract.donation import updates
from conformance_tests.contract.tools import DIMS, compiled, counting, expect, expect_all, placed
from conformance_tests.running import WrongResultError

_HOST_MEMORY = 1  # DLPack's kDLCPU.


def dlpack_exports_without_a_copy(backend: ca.Backend) -> None:
    """DLPack gives another framework the finished contents of a buffer, where they lie."""
    for x in map(counting, DIMS):
        run = compiled(backend, lambda f, x: [x + x, f.transpose(x)], x)
        for buffer, expected in zip([*run(x), backend.buffer(x)], [x + x, x.T, x], strict=True):
            if _device_type(buffer) != _HOST_MEMORY:  # NumPy cannot read it, but its backend can.
                expect("an exported buffer", backend.from_dlpack(buffer), expected)
                continue
            first, second = np.from_dlpack(buffer), np.from_dlpack(buffer)
            expect("an exported buffer", first, expected)
            if not np.shares_memory(first, second):
                raise WrongResultError("two exports of a buffer lie apart; see export_dlpack")


def dlpack_imports_without_a_copy(backend: ca.Backend) -> None:
    """`from_dlpack` gives a buffer that lies in the tensor's memory, and that calls accept."""
    for x in map(counting, DIMS):
        own = backend.buffer(x)
        tensor = placed(x) if _device_type(own) == _HOST_MEMORY else own
        buffer = backend.from_dlpack(tensor)
        run = compiled(backend, lambda f, x: x + x, x)
        expect_all("a call on an imported buffer", run(buffer), [x + x])
        if isinstance(tensor, np.ndarray) and not np.shares_memory(np.from_dlpack(buffer), tensor):
            raise WrongResultError("an aligned, C-ordered tensor was copied; see import_dlpack")


def dlpack_imports_respect_strides(backend: ca.Backend) -> None:
    """`from_dlpack` reads a tensor with unusual strides rightly, or raises `NotSupportedError`."""
    x = placed(counting((8, 16)))
    views = {"transposed": x.T, "strided": x[:, ::2], "offset": x[1:, 1:], "reversed": x[::-1]}
    for name, tensor in views.items():
        try:
            buffer = backend.from_dlpack(tensor)
        except ca.NotSupportedError:
            continue
        run = compiled(backend, lambda f, x: x + x, tensor)
        expect_all(f"a call on an imported {name} tensor", run(buffer), [tensor + tensor])


def donation_spares_shared_memory(backend: ca.Backend) -> None:
    """Donating a buffer that shares memory by DLPack does not change the other side."""
    for update in updates(backend):
        for side in ("lender", "borrower"):
            lender = update.computed()
            _device_type(lender)  # Without DLPack there is nothing to check.
            borrower = backend.from_dlpack(lender)
            donated, kept = (lender, borrower) if side == "lender" else (borrower, lender)
            update.apply(donated, update.x)
            expect(f"shared memory, after its {side} was donated to {update.name}", kept, update.x)


def _device_type(buffer: ca.Buffer) -> int:
    try:
        return int(buffer.__dlpack_device__()[0])
    except AttributeError as error:
        raise ca.NotSupportedError(f"{buffer.backend} has no DLPack: {error}") from error


CHECKS = [
    dlpack_exports_without_a_copy,
    dlpack_imports_without_a_copy,
    dlpack_imports_respect_strides,
    donation_spares_shared_memory,
]
