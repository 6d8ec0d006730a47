"""A backend that runs the core ops on PyTorch's CPU tensors. Default bodies supply the rest."""

from typing import Any

import torch
from torch import Tensor

import compute_api as ca
from compute_torch import arrays, elementwise
from compute_torch.elementwise import FROM_TORCH, TO_TORCH, bits


class TorchBackend(ca.Backend):
    name = "torch"
    dtypes = frozenset(TO_TORCH)
    kernels = elementwise.KERNELS | arrays.KERNELS

    # NumPy and PyTorch share no bfloat16 or float8, so every array crosses as integers.
    def to_device(self, array: ca.dtypes.HostArray) -> Tensor:
        integers = array.view(ca.dtypes.signed_like(array.dtype))
        return torch.from_numpy(integers).view(TO_TORCH[array.dtype])

    def to_host(self, array: Tensor) -> Any:
        return bits(array).numpy().view(FROM_TORCH[array.dtype])

    def copy(self, array: Tensor) -> Tensor:
        return array.clone(memory_format=torch.contiguous_format)

    def may_overlap(self, first: Tensor, second: Tensor) -> bool:
        return bool(first.untyped_storage().data_ptr() == second.untyped_storage().data_ptr())

    def import_dlpack(self, tensor: Any) -> tuple[Tensor, ca.Shape]:
        if min(getattr(tensor, "strides", ()), default=0) < 0:  # PyTorch would abort the process.
            raise BufferError("it has a negative stride")
        array = torch.from_dlpack(tensor)
        if not array.is_cpu or array.dtype not in FROM_TORCH:
            raise ca.NotSupportedError(f"{self} cannot store {array.dtype} on {array.device}")
        return array, ca.Shape(FROM_TORCH[array.dtype], tuple(array.shape))
