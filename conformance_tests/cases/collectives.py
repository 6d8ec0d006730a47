"""Cases for collectives. A `Case` has one replica, and each check of `across` has four."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from compute_api.ops.collectives import REDUCTIONS
from conformance_tests.bounds import BITS, EXACT, Bound, epsilon
from conformance_tests.contract.tools import expect
from conformance_tests.helpers.replicas import REPLICAS, run_replicas
from conformance_tests.inputs import all_kinds, array, random, random_bits, special_pairs
from conformance_tests.oracle import Oracle
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.reporting import describe_difference
from conformance_tests.running import WrongResultError, build

_REDUCED = Bound("that of its `reduce_` op, with a term for each replica", signed_zeros=False)

Use = tuple[dict[str, Any], Sequence[int]]
"""The attributes of a node, and the sizes of its operand."""


def _alone(name: str, **attributes: Any) -> Callable[[ca.DType], Iterator[Case]]:
    def cases(dtype: ca.DType) -> Iterator[Case]:
        truths = {"reduction": "or"} if dtype == dtypes.bool_ and "reduce" in name else {}
        yield Case("one-replica", op(name, **attributes, **truths), [all_kinds(dtype)])

    return cases


def _moving(
    name: str, uses: Sequence[Use], rule: Callable[..., HostArray]
) -> Callable[[ca.DType, ca.Backend], None]:
    """`rule(stack, replica, **attributes)` is what one replica gets of the operands of all."""

    def code(f: ca.Function, *values: ca.Value) -> list[ca.Value]:
        return [op(name, **use[0])(f, x) for use, x in zip(uses, values, strict=True)]

    def check(dtype: ca.DType, backend: ca.Backend) -> None:
        stacks = [np.resize(all_kinds(dtype), (REPLICAS, *dims)) for _, dims in uses]
        results = run_replicas(backend, code, *stacks)
        for (attributes, _), stack, result in zip(uses, stacks, results, strict=True):
            for replica in range(REPLICAS):
                what = f"{name} with {attributes} on {backend}, for replica {replica}"
                expect(what, result[replica, ...], rule(stack, replica, **attributes))

    return check


def _gathered(stack: HostArray, replica: int, *, replicas: int, axis: int) -> HostArray:
    return np.concatenate(list(stack), axis)


def _exchanged(
    stack: HostArray, replica: int, *, replicas: int, split_axis: int, concat_axis: int
) -> HostArray:
    length = stack[0].shape[split_axis] // replicas
    own = np.arange(replica * length, (replica + 1) * length)
    return np.concatenate([x.take(own, split_axis) for x in stack], concat_axis)


def _permuted(stack: HostArray, replica: int, *, pairs: Sequence[tuple[int, int]]) -> HostArray:
    sources = [source for source, target in pairs if target == replica]
    return stack[sources[0], ...] if sources else np.zeros(stack.shape[1:], stack.dtype)


def _terms(dtype: ca.DType) -> HostArray:
    """A matrix for each replica. Every special value meets every other, from each place."""
    a, b = special_pairs(dtype)
    parts = [np.roll(np.stack([a, *[b] * (REPLICAS - 1)]), i, 0) for i in range(REPLICAS)]
    parts += [random(dtype, [REPLICAS, 99]), random_bits(dtype, [REPLICAS, 99])]
    if dtype in dtypes.FLOAT:  # These need more digits, and more range, than 16 bits have.
        columns = [[2 / epsilon(dtype), 1, 1, 1], [60000, 60000, -60000, -60000]]
        parts.insert(0, array(columns, dtype).T)
    terms = np.concatenate(parts, 1)
    return terms[:, : terms.shape[1] // 16 * 16].reshape(REPLICAS, 4, -1)


def _judge(
    backend: ca.Backend, what: str, reduction: str, stack: HostArray, actual: HostArray
) -> None:
    program = build(Case("", op(f"reduce_{reduction}", axes=0), [stack]))
    oracle = Oracle(program, [stack], flushes_subnormals=backend.flushes_subnormals)
    if (wrong := oracle.wrong(0, actual)).any():
        details = describe_difference(list(stack), actual, oracle.results[0], wrong)
        raise WrongResultError(f"{what} by {reduction} on {backend}: {details}")


def _reductions_of(dtype: ca.DType) -> list[str]:
    return [name for name in REDUCTIONS if dtype in ca.OPS[f"reduce_{name}"].dtypes]


def _all_reduce_across(dtype: ca.DType, backend: ca.Backend) -> None:
    first, *others = _reductions_of(dtype)
    uses = [(name, _terms(dtype)) for name in (first, *others)]
    uses += [(first, random(dtype, [REPLICAS, *dims])) for dims in ([], [2, 0])]

    def code(f: ca.Function, *values: ca.Value) -> list[ca.Value]:
        return [f.all_reduce(x, reduction=use[0]) for use, x in zip(uses, values, strict=True)]

    results = run_replicas(backend, code, *[stack for _, stack in uses])
    for (name, stack), result in zip(uses, results, strict=True):
        _judge(backend, "all_reduce", name, stack, result[0, ...])
        same = np.broadcast_to(result[:1], result.shape)
        expect(f"all_reduce by {name} on {backend}, beside that of replica 0", result, same)


def _reduce_scatter_across(dtype: ca.DType, backend: ca.Backend) -> None:
    stack, names = _terms(dtype), _reductions_of(dtype)
    uses = [(names[0], 0), *[(name, 1 - i % 2) for i, name in enumerate(names)]]

    def code(f: ca.Function, x: ca.Value) -> list[ca.Value]:
        return [f.reduce_scatter(x, replicas=REPLICAS, axis=a, reduction=r) for r, a in uses]

    for (name, axis), parts in zip(uses, run_replicas(backend, code, stack), strict=True):
        _judge(backend, "reduce_scatter", name, stack, np.concatenate(list(parts), axis))


def _axis_index_across(dtype: ca.DType, backend: ca.Backend) -> None:
    def code(f: ca.Function) -> list[ca.Value]:
        return [
            f.axis_index(),
            f.while_loop(lambda f, i: i < f.axis_index(), lambda f, i: i + 1, 0),
        ]

    for result in run_replicas(backend, code):
        expect(f"axis_index on {backend}", result, np.arange(REPLICAS, dtype=dtype))


def _refused(name: str, error: type[ca.ComputeError], says: str, **attributes: Any) -> Invalid:
    return Invalid(lambda f: op(name, **attributes)(f, np.ones((2, 3), np.int32)), error, says)


def _unchanged(name: str, **attributes: Any) -> Case:
    return Case("one-replica", op(name, **attributes), [array([[1, -2.5]])], [[1, -2.5]])


_misshapen = functools.partial(_refused, error=ca.ShapeError)
_RING = [(i, (i + 1) % REPLICAS) for i in range(REPLICAS)]

RECORDS = [
    OpRecord(
        "all_reduce",
        _REDUCED,
        _alone("all_reduce"),
        known=[_unchanged("all_reduce", reduction="mean")],
        invalid=[
            _refused("all_reduce", ca.ArgumentError, "one of 'sum'", reduction="median"),
            _refused("all_reduce", ca.DTypeError, "for 'mean'", reduction="mean"),
        ],
        across=_all_reduce_across,
        usage=None,
    ),
    OpRecord(
        "all_gather",
        BITS,
        _alone("all_gather", replicas=1),
        known=[_unchanged("all_gather", replicas=1, axis=-1)],
        invalid=[
            _misshapen("all_gather", says="at least 1", replicas=0),
            _misshapen("all_gather", says="out of range", replicas=2, axis=2),
        ],
        across=_moving(
            "all_gather",
            [
                ({"replicas": REPLICAS, "axis": axis}, dims)
                for axis, dims in [(0, [7, 41]), (-2, [3, 5, 3]), (0, [1]), (0, [2, 0])]
            ],
            _gathered,
        ),
        usage=None,
    ),
    OpRecord(
        "reduce_scatter",
        _REDUCED,
        _alone("reduce_scatter", replicas=1),
        known=[_unchanged("reduce_scatter", replicas=1, reduction="max")],
        invalid=[
            _misshapen("reduce_scatter", says="a multiple of the 2", replicas=2, axis=1),
            _misshapen("reduce_scatter", says="at least 1", replicas=0),
            _refused("reduce_scatter", ca.DTypeError, "for 'mean'", replicas=2, reduction="mean"),
        ],
        across=_reduce_scatter_across,
        usage=None,
    ),
    OpRecord(
        "all_to_all",
        BITS,
        _alone("all_to_all", replicas=1),
        known=[_unchanged("all_to_all", replicas=1, split_axis=1)],
        invalid=[
            _misshapen("all_to_all", says="a multiple of the 2", replicas=2, split_axis=1),
            _misshapen("all_to_all", says="out of range", replicas=2, concat_axis=2),
        ],
        across=_moving(
            "all_to_all",
            [
                ({"replicas": REPLICAS, "split_axis": split, "concat_axis": concat}, dims)
                for split, concat, dims in [
                    (0, 1, [8, 37]),
                    (2, 0, [3, 2, 12]),
                    (1, 1, [3, 8]),
                    (0, 0, [4]),
                    (0, 1, [4, 0]),
                ]
            ],
            _exchanged,
        ),
        usage=None,
    ),
    OpRecord(
        "collective_permute",
        BITS,
        _alone("collective_permute", pairs=[(0, 0)]),
        known=[
            _unchanged("collective_permute", pairs=[(0, 0)]),
            Case("no-sender", op("collective_permute", pairs=[]), [array([np.nan, -1])], 0),
        ],
        invalid=[
            _misshapen("collective_permute", says="a source twice", pairs=[(0, 1), (0, 2)]),
            _misshapen("collective_permute", says="a target twice", pairs=[(0, 1), (2, 1)]),
            _misshapen("collective_permute", says="2 entries", pairs=[(0, 1, 2)]),
            _misshapen("collective_permute", says="at least 0", pairs=[(0, -1)]),
        ],
        across=_moving(
            "collective_permute",
            [
                ({"pairs": _RING}, [7, 41]),
                ({"pairs": [(3, 0), (1, 1)]}, [5]),
                ({"pairs": [(1, 2), (2, 1)]}, []),
                ({"pairs": []}, [3]),
                ({"pairs": _RING}, [2, 0]),
            ],
            _permuted,
        ),
        usage=None,
    ),
    OpRecord(
        "collective_broadcast",
        BITS,
        _alone("collective_broadcast"),
        known=[_unchanged("collective_broadcast")],
        invalid=[_misshapen("collective_broadcast", says="at least 0", source=-1)],
        across=_moving(
            "collective_broadcast",
            [({"source": i}, dims) for i, dims in [(0, [7, 41]), (2, [5]), (3, []), (1, [2, 0])]],
            lambda stack, replica, source: stack[source, ...],
        ),
        usage=None,
    ),
    OpRecord(
        "axis_index",
        EXACT,
        lambda dtype: [Case("one-replica", lambda f: f.axis_index())],
        known=[Case("zero", op("axis_index"), expected=0)],
        across=_axis_index_across,
        usage=None,
    ),
]
