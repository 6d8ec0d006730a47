"""Ops that only check, and the checks that the decompositions of other ops leave out."""

import math
from collections.abc import Sequence
from typing import Any

import compute_api as ca
from compute_api import dtypes
from compute_bridges.torch.checks import OutOfRangeError
from compute_bridges.torch.lowerings.table import Call, lowers


@lowers("_assert_async")
def _assert(call: Call, truth: ca.Value, message: str = "the assertion failed") -> None:
    call.reject(~call.cast(truth, dtypes.bool_), message)


@lowers("_assert_scalar")
def _assert_number(call: Call, truth: bool, message: str) -> None:
    if not truth:
        call.reject(call.f.constant(True), message)


@lowers("_assert_tensor_metadata sym_constrain_range sym_constrain_range_for_size")
def _checked_already(call: Call, *arguments: Any, **keywords: Any) -> None:
    """These are about sizes, so running them on fake tensors has checked them."""


@lowers("max_unpool2d max_unpool3d")
def _check_places(call: Call, x: ca.Value, places: ca.Value, sizes: Sequence[int], *_: Any) -> Any:
    size = math.prod(sizes)
    message = "index {} is out of bounds for a plane of size {size}"
    call.reject((places < 0) | (places >= size), message, OutOfRangeError, places, size)
    return NotImplemented


@lowers("_embedding_bag _embedding_bag_forward_only")
def _check_offsets(
    call: Call, table: ca.Value, indices: ca.Value, offsets: ca.Value, *_: Any
) -> Any:
    f, size = call.f, indices.shape.size
    following = f.pad(offsets[1:], size, padding=[(0, 1)])
    bad = (offsets > following) | ((f.iota(shape=offsets.shape) == 0) & (offsets != 0))
    message = "offset {} is out of bounds; expected offsets that rise from 0 to at most {size}"
    call.reject(bad, message, OutOfRangeError, offsets, size)
    return NotImplemented


@lowers("binary_cross_entropy")
def _check_probabilities(call: Call, x: ca.Value, *_: Any) -> Any:
    call.reject(~((x >= 0) & (x <= 1)), "expected probabilities from 0 to 1")
    return NotImplemented
