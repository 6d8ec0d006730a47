"""Ops that give nothing, and only check."""

from typing import Any

import compute_api as ca
from compute_api import dtypes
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
