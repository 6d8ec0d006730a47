"""Lists the trials of a run: each case, with the modes to run it in."""

import zlib
from collections.abc import Collection, Iterator
from typing import NamedTuple

import compute_api as ca
from compute_api import dtypes
from conformance_tests import catalogue
from conformance_tests.records import Case, OpRecord
from conformance_tests.running import Mode

# A quick run takes every case of an op's lead dtype, and one in this many of the others.
_SAMPLED_ONE_IN = 8
_LEADS = (dtypes.float32, dtypes.int32, dtypes.complex64, dtypes.bool_)


class Trial(NamedTuple):
    """One test of the suite."""

    name: str
    op: str | None
    case: Case
    modes: list[Mode]


def trials(only: Collection[str] = (), *, quick: bool = False) -> Iterator[Trial]:
    """The trials of the ops, families and topics named in `only`, or of all."""
    for record in selected_records(only):
        yield from _op_trials(record, quick)
    for topic, cases in catalogue.programs().items():
        for case in cases if not only or topic in only else ():
            yield Trial(f"programs-{topic}-{case.name}", None, case, _modes(case, None))


def selected_records(only: Collection[str] = ()) -> Iterator[OpRecord]:
    """The records of the ops and families named in `only`, or of all."""
    for family, records in catalogue.families().items():
        yield from (r for r in records if not only or family in only or r.op in only)


def lead_dtype(op: str) -> ca.DType:
    """The dtype that `op` is most used with."""
    allowed = ca.OPS[op].dtypes
    return next(dtype for dtype in (*_LEADS, *dtypes.ORDERED) if dtype in allowed)


def _op_trials(record: OpRecord, quick: bool) -> Iterator[Trial]:
    op = record.op
    for case in record.known:
        yield Trial(f"{op}-known-{case.name}", op, case, _modes(case, op))
    for dtype in dtypes.in_order(ca.OPS[op].dtypes):
        for position, case in enumerate(record.cases(dtype)):
            name, modes = f"{op}-{dtype}-{case.name}", _modes(case, op)
            if quick and dtype != lead_dtype(op):
                modes = [
                    mode
                    for mode in modes
                    if (position == 0 and mode is Mode.PARAMETERS) or _is_sampled(f"{name} {mode}")
                ]
            if modes:
                yield Trial(name, op, case, modes)


def _modes(case: Case, op: str | None) -> list[Mode]:
    modes = [Mode.PARAMETERS, Mode.CONSTANTS] if case.inputs else [Mode.PARAMETERS]
    return [*modes, Mode.DEFAULT_BODY] if op and ca.OPS[op].default_body else modes


def _is_sampled(name: str) -> bool:
    return zlib.crc32(name.encode()) % _SAMPLED_ONE_IN == 0
