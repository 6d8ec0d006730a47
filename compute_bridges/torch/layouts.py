"""A tensor has strides and a value has none. These functions go between the two."""

import numpy as np
from torch import Tensor

import compute_api as ca
from compute_bridges.torch.tensors import Unsupported, shape_of


def memory_order(tensor: Tensor) -> list[int]:
    """The axes from the outermost in memory to the innermost."""
    axes = list(range(tensor.ndim))
    return axes if tensor.is_contiguous() else sorted(axes, key=lambda axis: -tensor.stride(axis))


def packed(tensor: Tensor) -> Tensor:
    """A view with the axes in memory order and no repeats, so row-major unless it has gaps."""
    order = memory_order(tensor)
    strides = [tensor.stride(axis) for axis in order]
    sizes = [tensor.size(a) if tensor.stride(a) else min(tensor.size(a), 1) for a in order]
    return tensor.as_strided(sizes, strides)


def unpacked(f: ca.Function, x: ca.Value, tensor: Tensor) -> ca.Value:
    """The value of `tensor`, where `x` is that of `packed(tensor)`."""
    x = f.transpose(x, axes=np.argsort(memory_order(tensor)).tolist())
    return f.broadcast_to(x, dims=shape_of(tensor).dims)


def is_dense(tensor: Tensor) -> bool:
    """Whether the elements fill a run of memory, each in a place of its own."""
    return bool(tensor.permute(memory_order(tensor)).is_contiguous())


def as_stored(f: ca.Function, x: ca.Value, tensor: Tensor) -> ca.Value:
    """A value whose row-major order is the memory of `tensor`, from its first element on."""
    if is_dense(tensor):
        return f.transpose(x, axes=memory_order(tensor))
    span = 1 + sum((n - 1) * step for n, step in zip(x.dims, tensor.stride(), strict=True))
    return written(f, f.full(0, shape=x.shape.with_dims((span,))), places(tensor, tensor), x)


def places(view: Tensor, owner: Tensor) -> ca.dtypes.HostArray:
    """Where each element of `view` lies, counted from the first element of `owner`."""
    result = np.array(view.storage_offset() - owner.storage_offset())
    for size, stride in zip(view.shape, view.stride(), strict=True):
        result = np.add.outer(result, np.arange(size) * stride)
    return result


def viewed(f: ca.Function, x: ca.Value, owner: Tensor, view: Tensor) -> ca.Value:
    """The value of `view`, which lies in the memory of `owner`, whose value is `x`."""
    wanted = places(view, owner)
    if view.dtype != owner.dtype or not np.isin(wanted, places(owner, owner)).all():
        raise Unsupported("it reads memory outside the tensor that the graph was given")
    result = f.take(f.reshape(as_stored(f, x, owner), dims=-1), wanted)
    result = -result if view.is_neg() != owner.is_neg() else result
    return f.conj(result) if view.is_conj() != owner.is_conj() else result


def written(f: ca.Function, memory: ca.Value, where: ca.dtypes.HostArray, x: ca.Value) -> ca.Value:
    """The vector `memory`, with each element of `x` in its place."""
    return f.scatter(
        memory, where[..., None], x, offset_axes=(), collapsed_axes=[0], indexed_axes=[0]
    )
