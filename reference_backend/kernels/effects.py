"""Effects."""

from collections.abc import Callable

from compute_api.dtypes import HostArray


def outfeed(x: HostArray, *, callback: Callable[[HostArray], object]) -> tuple[()]:
    callback(x.copy())
    return ()


KERNELS = {"outfeed": outfeed}
