"""PyTorch's dtypes and tensors as ours, and back."""

import numpy as np
import torch
from torch import Tensor

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_bridges.torch.sizes import as_size

FROM_TORCH = {getattr(torch, dtype.name): dtype for dtype in dtypes.ALL - dtypes.INT4}
TO_TORCH = {ours: theirs for theirs, ours in FROM_TORCH.items()}

SMALL_BYTES = 1 << 14
"""Copying this much takes less time than setting up DLPack."""

# NumPy and PyTorch have no common name for these, so they cross as integers.
_NOT_IN_NUMPY = dtypes.FLOAT8 | {dtypes.bfloat16}


class Unsupported(Exception):
    """Something in a graph cannot be expressed. The tracer notes the reason, and goes on."""


def shape_of(tensor: Tensor) -> ca.Shape:
    """The dtype and sizes of `tensor`."""
    if tensor.layout != torch.strided or tensor.device.type != "cpu":
        raise Unsupported(f"a {tensor.layout} tensor on {tensor.device}; expected strided, on cpu")
    if tensor.dtype not in FROM_TORCH:
        raise Unsupported(f"a tensor of {tensor.dtype}")
    return ca.Shape(FROM_TORCH[tensor.dtype], map(as_size, tensor.shape))


def to_host(tensor: Tensor) -> HostArray:
    """A NumPy view of `tensor`."""
    dtype = FROM_TORCH[tensor.dtype]
    array: HostArray
    if dtype in _NOT_IN_NUMPY:
        array = tensor.detach().view(TO_TORCH[dtypes.signed_like(dtype)]).numpy().view(dtype)
    else:
        array = tensor.numpy(force=True)
    return array


def shared(buffer: ca.Buffer) -> Tensor:
    """Waits for `buffer`, and gives a row-major tensor, which shares its memory if it can."""
    try:
        return torch.from_dlpack(buffer.__dlpack__()).cpu().contiguous()
    except (AttributeError, BufferError, RuntimeError):  # A failure of the backend recurs below.
        return copied(buffer)


def copied(buffer: ca.Buffer) -> Tensor:
    """Waits for `buffer`, and gives a row-major copy."""
    array = np.array(buffer, order="C")
    if array.dtype not in _NOT_IN_NUMPY:
        return torch.from_numpy(array)
    integers = array.view(dtypes.signed_like(array.dtype))
    return torch.from_numpy(integers).view(TO_TORCH[array.dtype])
