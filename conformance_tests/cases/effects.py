"""Cases for effects."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import compute_api as ca
from compute_api.dtypes import HostArray
from conformance_tests.bounds import BITS
from conformance_tests.cases.control import same_bits
from conformance_tests.inputs import LARGE, all_kinds, array, random
from conformance_tests.records import Case, Invalid, OpRecord, op

Feed = Callable[[ca.Function, ca.Value], None]


def _feeding(
    name: str, call: Callable[..., Any], inputs: Sequence[HostArray], expected: Sequence[HostArray]
) -> Case:
    """A case whose `call(f, feed, *values)` must feed out just the `expected` arrays, in order."""
    seen: list[HostArray] = []

    def feed(f: ca.Function, x: ca.Value) -> None:
        f.outfeed(x, callback=seen.append)

    def start(f: ca.Function, *values: ca.Value) -> Any:
        seen.clear()
        return call(f, feed, *values)

    def check(*results: HostArray) -> bool:
        fed, seen[:] = seen[:], []
        shapes = [[(x.dtype, x.shape) for x in arrays] for arrays in (fed, expected)]
        return shapes[0] == shapes[1] and same_bits(*expected)(*fed)

    return Case(name, start, inputs, check=check)


def _each(f: ca.Function, feed: Feed, *values: ca.Value) -> ca.Value:
    for x in values:
        feed(f, x)
    return values[0]


def _cases(dtype: ca.DType) -> Iterator[Case]:
    arrays = [all_kinds(dtype), random(dtype, [2, 3]), random(dtype, []), random(dtype, [2, 0])]
    arrays.append(random(dtype, [3, LARGE]))
    yield _feeding("each-shape", _each, arrays, arrays)


def _in_regions(f: ca.Function, feed: Feed, stop: ca.Value) -> ca.Value:
    def condition(f: ca.Function, i: ca.Value) -> ca.Value:
        feed(f, i)
        return i < stop

    def body(f: ca.Function, i: ca.Value) -> ca.Value:
        f.cond(i == 1, lambda f: feed(f, i + 10), lambda f: None)
        f.switch(i, [lambda f: feed(f, i + 20), lambda f: None, lambda f: feed(f, i + 30)])
        return i + 1

    feed(f, -stop)
    f.while_loop(condition, body, 0)  # Its result is not used.
    f.call(lambda f: feed(f, stop * 100))
    return stop


_ORDER = [array(n, "int32") for n in (-3, 0, 20, 1, 11, 2, 32, 3, 300)]

RECORDS = [
    OpRecord(
        "outfeed",
        BITS,
        _cases,
        known=[_feeding("program-order", _in_regions, [array(3, "int32")], _ORDER)],
        invalid=[
            Invalid(lambda f: op("outfeed", callback=[])(f, 1), ca.ArgumentError, "a function")
        ],
        usage=None,
    )
]
