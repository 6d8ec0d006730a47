"""Working on 16-bit floats in `float32`."""

from collections.abc import Callable
from typing import Any

from jax import Array

from compute_api import dtypes


def widened(function: Callable[..., Array]) -> Callable[..., Array]:
    """A kernel that runs `function` on widened operands, and rounds to the first one's dtype."""

    def kernel(*operands: Array, **attributes: Any) -> Array:
        wide = [x.astype(dtypes.accumulator(x.dtype)) for x in operands]
        return function(*wide, **attributes).astype(operands[0].dtype)

    return kernel
