"""Runs a program on several devices, for the checks of collectives, replicas and meshes."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray
from conformance_tests.records import Case
from conformance_tests.running import build

REPLICAS = 4


def compiled_for_several(
    backend: ca.Backend, code: Callable[..., Any], *like: HostArray, **options: Any
) -> Any:
    """`code(f, x0, x1, ...)` for arrays like these, with `options` for `compile`."""
    taken = inspect.signature(backend.compile).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in taken.values())
    if not takes_any and (missing := sorted(options.keys() - taken.keys())):
        raise ca.NotSupportedError(f"{backend} has its own compile, without {missing}")
    return backend.compile(build(Case("", code, like)), **options)


def run_replicas(
    backend: ca.Backend, code: Callable[..., Any], *stacks: HostArray
) -> Sequence[HostArray]:
    """The results of `code`. In them and in its arguments, the first axis counts the replicas."""
    entries = [[stack[i, ...] for i in range(REPLICAS)] for stack in stacks]
    like = [arrays[0] for arrays in entries]
    run = compiled_for_several(backend.with_devices(REPLICAS), code, *like, replicas=REPLICAS)
    return [np.stack([np.asarray(x) for x in result]) for result in run(*entries)]
