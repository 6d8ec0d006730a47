"""Backends with one mistake each in how they run replicas or meshes."""

import numpy as np

from compute_api.lockstep import all_operands, replica_index
from reference_backend import KERNELS, ReferenceBackend


def with_kernel(op, kernel):
    return ReferenceBackend(KERNELS | {op: kernel})


def permutes_backwards():
    def permute(x, *, pairs, replicas):
        return KERNELS["collective_permute"](x, pairs=[p[::-1] for p in pairs], replicas=replicas)

    return with_kernel("collective_permute", permute)


def reducing(by, function):
    """For the reduction `by`, its `all_reduce` folds with `function` in the operands' dtype."""

    def all_reduce(x, *, reduction, replicas):
        if reduction != by:
            return KERNELS["all_reduce"](x, reduction=reduction, replicas=replicas)
        total, *others = all_operands(x, replicas)
        for other in others:
            total = function(total, other)
        return total

    return with_kernel("all_reduce", all_reduce)


def gathers_its_own_first():
    def all_gather(x, *, replicas, axis):
        parts, own = all_operands(x, replicas), replica_index(replicas)
        return np.concatenate(parts[own:] + parts[:own], axis)

    return with_kernel("all_gather", all_gather)


class IgnoresDonation(ReferenceBackend):
    def compile_replicas(self, program, donated, replicas):
        return super().compile_replicas(program, (), replicas)


class DropsSurplusReplicas(ReferenceBackend):
    def compile_replicas(self, program, donated, replicas):
        run = super().compile_replicas(program, donated, replicas)
        return lambda *arguments: run(*[entries[:replicas] for entries in arguments])


class ForgetsPartialSums(ReferenceBackend):
    def compile_partitioned(self, program, donated, partitioning):
        backend = with_kernel("reduce_sum", lambda x, axes: x[: len(x) // 2].sum(axes))
        return backend.compile_fixed(program, donated)
