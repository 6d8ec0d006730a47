"""Lists the trials of a run: each case, with the modes to run it in."""

import enum
import functools
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import compute_api as ca
from compute_api import dtypes
from conformance_tests import catalogue, contract
from conformance_tests.blocked import blocked_cases
from conformance_tests.drawn import drawn_cases, with_refills, with_tails
from conformance_tests.records import Case, OpRecord
from conformance_tests.running import Mode

CONTRACT = "contract"

_LEADS = (dtypes.float32, dtypes.int32, dtypes.complex64, dtypes.bool_)


class Depth(enum.StrEnum):
    """How much a run tries. Compiling is what takes the time."""

    QUICK = "quick"
    DEFAULT = "default"
    FULL = "full"

    @property
    def reruns(self) -> int | None:
        """How many further inputs each compiled program gets. None is all."""
        return {Depth.QUICK: 1, Depth.DEFAULT: 5, Depth.FULL: None}[self]


class Trial(NamedTuple):
    """One test of the suite."""

    name: str
    subject: str
    """An op, a topic of `programs`, or the contract."""
    group: str
    """The op's family, "programs" or the contract."""
    dtype: str | None
    case: Case | Callable[[ca.Backend], None]
    is_first: bool = False
    """Whether it is the most telling one for its dtype."""

    @property
    def op(self) -> str | None:
        """The op that it tests, if it tests just one."""
        return self.subject if self.dtype else None


@functools.cache
def subjects() -> dict[str, str]:
    """The group of each subject."""
    ops = {r.op: family for family, records in catalogue.families().items() for r in records}
    return ops | dict.fromkeys(catalogue.programs(), "programs") | {CONTRACT: CONTRACT}


@functools.lru_cache(maxsize=4)  # All of their inputs together fill hundreds of megabytes.
def trials_of(subject: str, depth: Depth, with_drawn: bool = True) -> dict[str, Trial]:
    """The trials of one subject, by name."""
    group = subjects()[subject]
    if subject == CONTRACT:
        names = (f"{subject}-{check.__name__.replace('_', '-')}" for check in contract.CHECKS)
        found = [
            Trial(n, subject, group, None, c) for n, c in zip(names, contract.CHECKS, strict=True)
        ]
    elif group == "programs":
        cases = catalogue.programs()[subject]
        found = [Trial(f"{subject}-{case.name}", subject, group, None, case) for case in cases]
    else:
        found = list(_op_trials(catalogue.records()[subject], group, depth, with_drawn))
    return {trial.name: trial for trial in found}


def modes_of(trial: Trial, depth: Depth) -> list[Mode]:
    """The modes that a run of `depth` tries. With none, it leaves the trial out."""
    case = trial.case
    if not isinstance(case, Case):
        is_lead = trial.op is None or trial.dtype == lead_dtype(trial.op).name
        return [Mode.PARAMETERS] if is_lead or depth is not Depth.QUICK else []
    modes = [Mode.PARAMETERS]
    if case.inputs and not case.name.startswith("drawn-constant"):
        modes.append(Mode.CONSTANTS)
    if trial.op is None:
        return modes
    is_drawn = case.name.startswith("drawn")
    is_lead = trial.name.startswith(f"{trial.op}-known") or trial.dtype == lead_dtype(trial.op).name
    if depth is Depth.FULL and is_drawn:
        return modes if is_lead else modes[:1]
    if depth is Depth.FULL:
        return [*modes, Mode.DEFAULT_BODY] if ca.OPS[trial.op].default_body else modes
    kind = "drawn" if is_drawn else "lead" if is_lead else "first" if trial.is_first else "other"
    return [
        mode
        for mode, share in zip(modes, _SHARES[depth][kind], strict=False)
        if zlib.crc32(f"{trial.name} {mode}".encode()) % 1000 < 1000 * share
    ]


# The share of each kind of case that is run with its inputs as parameters, and as constants.
_SHARES = {
    Depth.QUICK: {
        "lead": (0.25, 0.05),
        "drawn": (0.05, 0),
        "first": (0.15, 0.02),
        "other": (0.02, 0.01),
    },
    Depth.DEFAULT: {
        "lead": (1, 0.15),
        "drawn": (0.4, 0.02),
        "first": (1, 0.05),
        "other": (0.1, 0.01),
    },
}


def lead_dtype(op: str) -> ca.DType:
    """The dtype that `op` is most used with."""
    allowed = ca.OPS[op].dtypes
    return next(dtype for dtype in (*_LEADS, *dtypes.ORDERED) if dtype in allowed)


def _op_trials(record: OpRecord, family: str, depth: Depth, with_drawn: bool) -> Iterator[Trial]:
    op, allowed, lead = record.op, ca.OPS[record.op].dtypes, lead_dtype(record.op)
    for case in record.known:
        dtype = next((x.dtype for x in case.inputs if x.dtype in allowed), lead)
        yield Trial(f"{op}-known-{case.name}", op, family, dtype.name, case)
    for dtype in dtypes.in_order(allowed):
        written = [with_tails(op, case) for case in record.cases(dtype)]
        written += blocked_cases(op, dtype)
        if depth is Depth.FULL:
            written = [with_refills(op, dtype, case) for case in written]
        drawn = drawn_cases(op, dtype, is_lead=dtype == lead, is_full=depth is Depth.FULL)
        for i, case in enumerate([*written, *(drawn if with_drawn else ())]):
            yield Trial(f"{op}-{dtype}-{case.name}", op, family, dtype.name, case, i == 0)
        if record.across:
            check = functools.partial(record.across, dtype)
            yield Trial(f"{op}-{dtype}-across-replicas", op, family, dtype.name, check)
