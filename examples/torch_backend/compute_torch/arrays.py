"""The ops that move, reduce and multiply whole arrays, and control flow."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

import compute_api as ca
from compute_torch import elementwise
from compute_torch.elementwise import FROM_TORCH, TO_TORCH, bits, signed, sort_key, widened

Ints = tuple[int, ...]


def iota(*, shape: ca.Shape, axis: int) -> Tensor:
    if not shape.size:  # The axis itself may still be too long to count along.
        return torch.empty(shape.dims, dtype=TO_TORCH[shape.dtype])
    counts = elementwise.convert(torch.arange(shape[axis]), dtype=shape.dtype)
    return broadcast_in_dim(counts, dims=shape.dims, axes=(axis,))


def broadcast_in_dim(x: Tensor, *, dims: Ints, axes: Ints) -> Tensor:
    sizes = dict(zip(axes, x.shape, strict=True))
    return x.reshape([sizes.get(axis, 1) for axis in range(len(dims))]).expand(dims)


def pad(x: Tensor, fill: Tensor, *, padding: Sequence[Ints]) -> Tensor:
    dims, places = [], []
    for size, (low, high, interior) in zip(x.shape, padding, strict=True):
        span = size + interior * (size - 1)
        dims.append(low + span + high)
        places.append(slice(low, low + span, interior + 1))
    result = bits(fill).expand(dims).clone()
    result[tuple(places)] = bits(x)
    return result.view(x.dtype)


def _grouped(x: Tensor, first: Ints, last: Ints) -> tuple[Tensor, list[int]]:
    """`x` with three axes: those in `first`, the others, those in `last`. And the others' sizes."""
    others = tuple(axis for axis in range(x.ndim) if axis not in first + last)
    sizes = [[x.shape[axis] for axis in group] for group in (first, others, last)]
    return x.permute(first + others + last).reshape(list(map(math.prod, sizes))), sizes[1]


def reduce_sum(x: Tensor, *, axes: Ints) -> Tensor:
    terms = widened(signed(x))
    return (terms.sum(axes) if axes else terms).to(x.dtype)  # To PyTorch, no axes means all.


def reduce_max(x: Tensor, *, axes: Ints) -> Tensor:
    if not x.numel():
        dims = [size for axis, size in enumerate(x.shape) if axis not in axes]
        return torch.tensor(ca.lowest(FROM_TORCH[x.dtype]), dtype=x.dtype).expand(dims)
    rows, dims = _grouped(x, (), axes)
    return bits(rows).gather(2, sort_key(rows).argmax(2, True)).view(x.dtype).reshape(dims)


def argsort(x: Tensor, *, axis: int, descending: bool) -> Tensor:
    return sort_key(x).argsort(dim=axis, descending=descending, stable=True).int()


def dot_general(
    x: Tensor,
    y: Tensor,
    *,
    contracting_axes: Sequence[Ints],
    batch_axes: Sequence[Ints],
    result_dtype: ca.DType,
    precision: str = "highest",
) -> Tensor:
    dtype = TO_TORCH[result_dtype]
    left, left_dims = _grouped(x, batch_axes[0], contracting_axes[0])
    right, right_dims = _grouped(y, batch_axes[1], contracting_axes[1])
    total = widened(signed(left.to(dtype))) @ widened(signed(right.to(dtype))).mT
    return total.to(dtype).reshape([x.shape[a] for a in batch_axes[0]] + left_dims + right_dims)


def conv_general(x: Tensor, kernel: Tensor, *, layout: Sequence[str], **a: Any) -> Tensor:
    """A product with the windows of `x`. PyTorch's own has few ranks, dtypes and paddings."""
    spatial = "".join(letter for letter in layout[1] if letter not in "IO")
    x = x.permute([layout[0].index(letter) for letter in "NC" + spatial])
    kernel = kernel.permute([layout[1].index(letter) for letter in "OI" + spatial])
    steps = a["padding"], a["strides"], a["input_dilation"], a["kernel_dilation"]
    for axis, ((low, high), stride, spacing, gap) in enumerate(zip(*steps, strict=True), 2):
        size, taps = x.shape[axis], torch.arange(kernel.shape[axis]) * gap
        last = (size - 1) * spacing
        at = torch.arange(-low, last + high - int(taps[-1]) + 1, stride)[:, None] + taps
        at = torch.where((at >= 0) & (at <= last) & (at % spacing == 0), at // spacing, size)
        x = torch.cat([x, torch.zeros_like(x.narrow(axis, 0, 1))], axis)  # All padding reads this.
        x = x[(*[slice(None)] * axis, at)].movedim(axis + 1, -1)
    groups, axis = a["batch_groups"] * a["feature_groups"], int(a["batch_groups"] == 1)
    x = x.unflatten(axis, (groups, -1)).movedim(axis, 0)  # (group, N, C, *places, *taps)
    kernel = kernel.unflatten(0, (groups, -1))  # (group, O, I, *taps)
    summed = tuple(range(2, kernel.ndim)), (2, *range(kernel.ndim, x.ndim))
    result = dot_general(
        kernel, x, contracting_axes=summed, batch_axes=((0,), (0,)), result_dtype=a["result_dtype"]
    )
    return result.flatten(0, 1).permute([("CN" + spatial).index(letter) for letter in layout[2]])


def _places(x: Tensor, indices: Tensor, sizes: Ints, a: dict[str, Any]) -> tuple[Tensor, Tensor]:
    """Where in `x.flatten()` each element of each window lies, and if the window fits unclamped.

    Both have the shape of a gather's result.
    """
    wide = indices.long()
    if indices.dtype == torch.uint64:
        wide = wide.masked_fill(wide < 0, torch.iinfo(torch.int64).max)
    leading, dropped = indices.shape[:-1], a["collapsed_axes"] + a["operand_batch_axes"]
    starts = dict(zip(a["indexed_axes"], wide.unbind(-1), strict=True))
    for axis, along in zip(a["operand_batch_axes"], a["index_batch_axes"], strict=True):
        starts[axis] = iota(shape=ca.Shape("int64", leading), axis=along)
    places, fits = wide.new_zeros(leading), wide.new_ones(leading, dtype=torch.bool)
    steps = [math.prod(x.shape[axis + 1 :]) for axis in range(x.ndim)]
    for axis, start in starts.items():
        clamped = start.clamp(0, x.shape[axis] - sizes[axis])
        places, fits = places + clamped * steps[axis], fits & (clamped == start)
    for axis in (axis for axis in range(x.ndim) if axis not in dropped):
        places, fits = places[..., None] + torch.arange(sizes[axis]) * steps[axis], fits[..., None]
    move = tuple(range(len(leading), places.ndim)), a["offset_axes"]
    return places.movedim(*move), fits.expand_as(places).movedim(*move)


def gather(x: Tensor, indices: Tensor, *, slice_sizes: Ints, **a: Any) -> Tensor:
    return bits(x).take(_places(x, indices, slice_sizes, a)[0]).view(x.dtype)


def scatter(x: Tensor, indices: Tensor, updates: Tensor, **a: Any) -> Tensor:
    return scatter_in_place(x.clone(), indices, updates, **a)


def scatter_in_place(x: Tensor, indices: Tensor, updates: Tensor, *, mode: Any, **a: Any) -> Tensor:
    window = (updates.shape[axis] for axis in a["offset_axes"])
    dropped = a["collapsed_axes"] + a["operand_batch_axes"]
    sizes = tuple(1 if axis in dropped else next(window) for axis in range(x.ndim))
    places, fits = _places(x, indices, sizes, a)
    places, new = places[fits], bits(updates)[fits]
    if mode != "set":
        places, order = places.sort(stable=True)
        places, counts = places.unique_consecutive(return_counts=True)
        new = _fold(mode, bits(x).take(places).view(x.dtype), new[order].view(x.dtype), counts)
    return bits(x).put_(places, bits(new)).view(x.dtype)


def _fold(mode: str | ca.BoundRegion, old: Tensor, updates: Tensor, counts: Tensor) -> Tensor:
    """Combines the next `counts[i]` updates into `old[i]`. Each round takes one more of each."""
    totals, updates = (widened(x) if isinstance(mode, str) else x for x in (old, updates))
    if mode == "add":
        owners = torch.repeat_interleave(counts)
        return signed(totals).index_add(0, owners, signed(updates)).to(old.dtype)
    combine = _MODES[mode] if isinstance(mode, str) else lambda x, y: mode.map(x.shape)(x, y)[0]
    firsts = counts.cumsum(0) - counts
    for turn in range(int(counts.max()) if len(counts) else 0):
        (due,) = torch.where(counts > turn)
        bits(totals)[due] = bits(combine(totals[due], updates[firsts[due] + turn]))
    return totals.to(old.dtype)


def while_loop(*state: Tensor, condition: ca.BoundRegion, body: ca.BoundRegion) -> Sequence[Tensor]:
    while condition(*state)[0]:
        state = body(*state)
    return state


_MODES = {"min": elementwise.minimum, "max": elementwise.maximum, "mul": elementwise.mul}

KERNELS: dict[str, Callable[..., Any]] = {
    "argsort": argsort,
    "broadcast_in_dim": broadcast_in_dim,
    "concatenate": lambda *parts, axis: torch.cat(parts, axis),
    "cond": lambda test, *operands, on_true, on_false: (on_true if test else on_false)(*operands),
    "conv_general": conv_general,
    "dot_general": dot_general,
    "gather": gather,
    "iota": iota,
    "pad": pad,
    "reduce_max": reduce_max,
    "reduce_sum": reduce_sum,
    "reshape": lambda x, *, dims: x.reshape(dims),
    "scatter": ca.Kernel(scatter, in_place=scatter_in_place),
    "slice": lambda x, *, starts, stops, strides: x[tuple(map(slice, starts, stops, strides))],
    "transpose": lambda x, *, axes: x.permute(axes),
    "while_loop": while_loop,
}
