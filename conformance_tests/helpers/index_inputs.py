"""Arrays for the cases of ops that pick elements by position."""

from collections.abc import Sequence

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from conformance_tests.inputs import random_bits, special


def awkward_bits(dtype: DType, dims: Sequence[int], seed: int = 0) -> HostArray:
    """`random_bits`, but many floats are `special`, or NaNs that a conversion would change."""
    x = random_bits(dtype, dims, seed).copy()
    if dtype in dtypes.ANY_FLOAT:
        rng, flat = np.random.default_rng([seed, *dims]), x.reshape(-1)
        flat[::3] = rng.choice(special(dtype), len(flat[::3]))
        bits = flat.view(dtypes.unsigned_like(dtype))
        bits[1::6] |= np.array(np.inf).astype(dtype).view(bits.dtype)
    return x


def index_extremes(dtype: DType) -> HostArray:
    """Indices that go wrong if they are narrowed, added to, or read with another sign."""
    low, high = int(dtypes.lowest(dtype)), int(dtypes.highest(dtype))
    indices = {low, -1, 0, 5, 100, 130, 30_000, 2**32 + 5, 5 - 2**32, high // 2 + 1, high}
    return np.array(sorted(i for i in indices if low <= i <= high), dtype)
