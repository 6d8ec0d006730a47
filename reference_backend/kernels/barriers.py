"""Barriers. Kernels run one after another here, so there is nothing to hold back."""

from compute_api.dtypes import HostArray


def optimization_barrier(*operands: HostArray) -> tuple[HostArray, ...]:
    return operands


def scheduling_barrier(x: HostArray, *dependencies: HostArray) -> HostArray:
    return x


KERNELS = {"optimization_barrier": optimization_barrier, "scheduling_barrier": scheduling_barrier}
