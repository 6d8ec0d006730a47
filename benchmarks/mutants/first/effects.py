"""Effects."""

from collections.abc import Callable

import numpy as np

import compute_api as ca
from benchmarks.mutants.arrays import i64, ramp
from benchmarks.mutants.faults import LARGE, before, big, only, via
from benchmarks.mutants.mutant import Broken, Mutant, large, one_dtype
from compute_api.dtypes import HostArray


def _sends(kind: Callable[..., Mutant], fault: str, broken: Broken, x: HostArray) -> Mutant:
    sent: list[HostArray] = []

    def call(f: ca.Function, value: ca.Value) -> ca.Value:
        f.outfeed(value, callback=sent.append)
        return value

    return kind(
        "outfeed", fault, broken, x, call=call, check=lambda y: sent.pop().tobytes() == y.tobytes()
    )


def _one_buffer(x: HostArray) -> HostArray:
    return np.where(np.arange(x.size).reshape(x.shape) < LARGE, x, np.zeros_like(x))


MUTANTS: list[Mutant] = [
    _sends(large, "sends only the first 4096 elements", big(before(_one_buffer)), ramp(4099)),
    _sends(one_dtype, "int64 goes through int32", only("int64", before(via("int32"))), i64(2**40)),
]
