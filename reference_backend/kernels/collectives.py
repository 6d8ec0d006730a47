"""Collectives. The replicas run in lockstep, so each kernel can see the operands of all."""

from collections.abc import Sequence

import numpy as np

from compute_api.dtypes import HostArray
from compute_api.lockstep import all_operands, replica_index
from reference_backend.kernels import reductions


def all_reduce(x: HostArray, *, reduction: str, replicas: int = 1) -> HostArray:
    reduce = reductions.KERNELS[f"reduce_{reduction}"]
    return np.asarray(reduce(np.stack(all_operands(x, replicas)), axes=(0,)))  # type: ignore[operator]


def all_gather(x: HostArray, *, replicas: int, axis: int) -> HostArray:
    return np.concatenate(all_operands(x, replicas), axis)


def reduce_scatter(x: HostArray, *, replicas: int, axis: int, reduction: str) -> HostArray:
    whole = all_reduce(x, reduction=reduction, replicas=replicas)
    return np.split(whole, replicas, axis)[replica_index(replicas)]


def all_to_all(x: HostArray, *, replicas: int, split_axis: int, concat_axis: int) -> HostArray:
    own = replica_index(replicas)
    parts = [np.split(sent, replicas, split_axis)[own] for sent in all_operands(x, replicas)]
    return np.concatenate(parts, concat_axis)


def collective_permute(
    x: HostArray, *, pairs: Sequence[Sequence[int]], replicas: int = 1
) -> HostArray:
    for source, target in pairs:
        if target == replica_index(replicas):
            return all_operands(x, replicas)[source]
    return np.zeros_like(x)


def collective_broadcast(x: HostArray, *, source: int, replicas: int = 1) -> HostArray:
    return all_operands(x, replicas)[source]


def axis_index(*, replicas: int = 1) -> HostArray:
    return np.array(replica_index(replicas), np.int32)


KERNELS = {
    "all_gather": all_gather,
    "all_reduce": all_reduce,
    "all_to_all": all_to_all,
    "axis_index": axis_index,
    "collective_broadcast": collective_broadcast,
    "collective_permute": collective_permute,
    "reduce_scatter": reduce_scatter,
}
