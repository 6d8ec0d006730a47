"""Lists the trials of a run: each case, with the modes to run it in."""

import enum
import functools
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import compute_api as ca
from compute_api import dtypes
from conformance_tests import catalogue, contract
from conformance_tests.records import Case, OpRecord
from conformance_tests.running import Mode

CONTRACT = "contract"

# A quick run takes every case of an op's lead dtype, and one in this many of the others.
_SAMPLED_ONE_IN = 8
_LEADS = (dtypes.float32, dtypes.int32, dtypes.complex64, dtypes.bool_)


class Depth(enum.StrEnum):
    """How much a run tries."""

    QUICK = "quick"  # A sample of the less usual dtypes.
    DEFAULT = "default"  # Every case, with its inputs as parameters and as constants.
    FULL = "full"  # Also through the default body, where the backend has a kernel in its place.


class Trial(NamedTuple):
    """One test of the suite."""

    name: str
    subject: str
    """An op, a topic of `programs`, or the contract."""
    group: str
    """The op's family, "programs" or the contract."""
    dtype: str | None
    case: Case | Callable[[ca.Backend], None]

    @property
    def op(self) -> str | None:
        """The op that it tests, if it tests just one."""
        return self.subject if self.dtype else None


@functools.cache
def subjects() -> dict[str, str]:
    """The group of each subject."""
    ops = {r.op: family for family, records in catalogue.families().items() for r in records}
    return ops | dict.fromkeys(catalogue.programs(), "programs") | {CONTRACT: CONTRACT}


def trials() -> Iterator[Trial]:
    """Every trial."""
    for subject in subjects():
        yield from trials_of(subject).values()


@functools.lru_cache(maxsize=4)  # All of their inputs together fill over 100 MB.
def trials_of(subject: str) -> dict[str, Trial]:
    """The trials of one subject, by name."""
    group = subjects()[subject]
    found: list[tuple[str, str | None, Case | Callable[[ca.Backend], None]]]
    if subject == CONTRACT:
        found = [(check.__name__.replace("_", "-"), None, check) for check in contract.CHECKS]
    elif group == "programs":
        found = [(case.name, None, case) for case in catalogue.programs()[subject]]
    else:
        found = list(_op_cases(catalogue.records()[subject]))
    return {
        f"{subject}-{label}": Trial(f"{subject}-{label}", subject, group, dtype, case)
        for label, dtype, case in found
    }


def modes_of(trial: Trial, depth: Depth) -> list[Mode]:
    """The modes that a run of `depth` tries. With none, it leaves the trial out."""
    modes = [Mode.PARAMETERS]
    if not isinstance(trial.case, Case):
        return modes
    modes += [Mode.CONSTANTS] * bool(trial.case.inputs)
    if trial.op is None:
        return modes
    if depth is not Depth.DEFAULT and ca.OPS[trial.op].default_body:
        modes.append(Mode.DEFAULT_BODY)
    if depth is not Depth.QUICK or trial.dtype == lead_dtype(trial.op).name:
        return modes
    prefix = f"{trial.op}-{trial.dtype}-"
    first = next(name for name in trials_of(trial.op) if name.startswith(prefix))
    is_needed = trial.name == first or not trial.name.startswith(prefix)
    return [
        mode
        for mode in modes
        if (is_needed and mode is Mode.PARAMETERS)
        or zlib.crc32(f"{trial.name} {mode}".encode()) % _SAMPLED_ONE_IN == 0
    ]


def lead_dtype(op: str) -> ca.DType:
    """The dtype that `op` is most used with."""
    allowed = ca.OPS[op].dtypes
    return next(dtype for dtype in (*_LEADS, *dtypes.ORDERED) if dtype in allowed)


def _op_cases(record: OpRecord) -> Iterator[tuple[str, str, Case]]:
    allowed = ca.OPS[record.op].dtypes
    for case in record.known:
        dtype = next((x.dtype for x in case.inputs if x.dtype in allowed), lead_dtype(record.op))
        yield f"known-{case.name}", dtype.name, case
    for dtype in dtypes.in_order(allowed):
        for case in record.cases(dtype):
            yield f"{dtype}-{case.name}", dtype.name, case
