"""Arrays reach the device, and come back, as they were."""

from collections.abc import Callable

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.contract.tools import DIMS, compiled, counting, expect, expect_all, placed
from conformance_tests.inputs import LARGE, random_bits, special

LAYOUTS: dict[str, Callable[[HostArray], HostArray]] = {
    "in Fortran order": np.asfortranarray,
    "with gaps between its elements": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "with gaps between its rows": lambda x: np.hstack([x, x])[:, : x.shape[1]],
    "with negative strides": lambda x: x[::-1, ::-1],
    "that is a broadcast row": lambda x: np.broadcast_to(x[1], x.shape),
    "that is the tail of another": lambda x: np.vstack([x[-1:], x])[1:],
    "in the other byte order": lambda x: x.astype(x.dtype.newbyteorder()),
    "that is read-only": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
    "at an odd address": lambda x: placed(x, 1),
    "aligned to 64 bytes": placed,
}


def stored_dtypes_keep_every_bit(backend: ca.Backend) -> None:
    """An array of any dtype in `dtypes` comes back with every bit, from a buffer or a call."""
    for dtype in dtypes.in_order(backend.dtypes):
        arrays = [special(dtype), random_bits(dtype, [3, 1, 5]), random_bits(dtype, [9, LARGE])]
        _round_trip(backend, arrays)


def scalars_and_empty_arrays_keep_their_shapes(backend: ca.Backend) -> None:
    """A scalar, an empty array and one of a high rank come back with their own shapes."""
    shapes = [(), (1,), (1, 1), (0,), (3, 0), (0, 3), (2, 1, 2, 1, 1, 3, 1, 2)]
    _round_trip(backend, [counting(dims) for dims in shapes])


def host_layout_does_not_matter(backend: ca.Backend) -> None:
    """A host array gives the same result in any memory order, byte order and alignment."""
    # A runtime may have another route for 64-bit types.
    for dtype in [dtypes.float32, *{dtypes.int64} & backend.dtypes]:
        for dims in DIMS:
            x = counting(dims, dtype)
            run = compiled(backend, lambda f, x: [x, x + x], x)
            for layout, arrange in LAYOUTS.items():
                given = arrange(x)
                plain = np.array(given, dtype, order="C")
                expect(f"the buffer of an array {layout}", backend.buffer(given), plain)
                expect_all(f"a call on an array {layout}", run(given), [plain, plain + plain])


def _round_trip(backend: ca.Backend, arrays: list[HostArray]) -> None:
    buffers = [backend.buffer(x) for x in arrays]
    for buffer, x in zip(buffers, arrays, strict=True):
        expect("a buffer, after to_device and to_host", buffer, x)
    run = compiled(backend, lambda f, *values: values, *arrays)
    expect_all("a call that returns its host arguments", run(*arrays), arrays)
    expect_all("a call that returns its buffers", run(*buffers), arrays)


CHECKS = [
    stored_dtypes_keep_every_bit,
    scalars_and_empty_arrays_keep_their_shapes,
    host_layout_does_not_matter,
]
