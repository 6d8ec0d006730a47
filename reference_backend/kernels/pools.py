"""Pooling layers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.geometry import plain_windows
from reference_backend.kernels.reductions import reduce_max, reduce_sum
from reference_backend.kernels.windows import fold_windows, picks, send
from reference_backend.precision import widened


def _pool(reduction: Callable[..., HostArray], x: HostArray, fill: float, **at: Any) -> HostArray:
    fills, windows = [np.array(fill, x.dtype)], plain_windows(**at)
    return fold_windows(lambda taps: [reduction(taps[0], axes=(0,))], [x], fills, windows)[0]


def max_pool(x: HostArray, **attributes: Any) -> HostArray:
    return _pool(reduce_max, x, dtypes.lowest(x.dtype), **attributes)


def avg_pool(x: HostArray, **attributes: Any) -> HostArray:
    sums, counts = (_pool(reduce_sum, y, 0, **attributes) for y in (x, np.ones_like(x)))
    return np.asarray(sums / counts)


def max_pool_gradient(grad: HostArray, x: HostArray, **attributes: Any) -> HostArray:
    windows = plain_windows(**attributes)
    picked = picks(x, lambda best, other: (best >= other) | np.isnan(best), windows)
    return send(picked, grad, np.zeros_like(x), np.add, windows)


KERNELS = {pool.__name__: widened(pool) for pool in (avg_pool, max_pool, max_pool_gradient)}
