"""Groups failures that seem to have one cause."""

import collections
import re
from collections.abc import Sequence
from typing import NamedTuple

from compute_api import dtypes
from conformance_tests.runner.outcomes import Fault, Outcome, Status

_NEVER_ALONE = {"constant"}  # Every op's cases have it, so it says nothing of the others.
_VARYING = re.compile(rf"\[[\d, ]*\]|\([\d, ]*\)|0x\w+|\b({'|'.join(map(str, dtypes.ALL))})\b|\d+")


class Cause(NamedTuple):
    """Failures that belong together. The first is the simplest."""

    title: str
    outcomes: list[Outcome]


def group_by_cause(failures: Sequence[Outcome]) -> list[Cause]:
    """Exceptions go by what they say. Other failures go by the kernel that is likely to blame."""
    suspects = _suspects([x for x in failures if x.status == Status.FAILED])
    groups: dict[tuple[str, ...], list[Outcome]] = {}
    for x in failures:
        if x.status == Status.UNSUPPORTED:
            key = ("unsupported, but required", *_missing_ops(x)[:1])
        elif x.fault in (Fault.WRONG_VALUE, Fault.CRASH, Fault.HANG):
            blamed = (op for op in suspects[x.fault] if op in x.kernels)
            key = (x.fault, next(blamed, x.subject if x.dtype else x.name))
        else:
            key = (x.fault, "", _VARYING.sub("", x.message.partition("\n")[0]))
        groups.setdefault(key, []).append(x)
    causes = []
    for (fault, *rest), outcomes in groups.items():
        op = rest[0] if rest else ""
        outcomes.sort(key=lambda x: (x.subject != op, len(x.kernels), len(x.script)))
        causes.append(Cause(f"{op or outcomes[0].subject}: {fault}", outcomes))
    return sorted(causes, key=lambda cause: -len(cause.outcomes))


def reasons_for_gaps(outcomes: Sequence[Outcome]) -> collections.Counter[str]:
    """How many unsupported cases lack each op, or give each other reason."""
    reasons: collections.Counter[str] = collections.Counter()
    for x in outcomes:
        if x.status == Status.UNSUPPORTED:
            needs = [f"they need {op}" for op in dict.fromkeys(_missing_ops(x))]
            reasons.update(needs or [x.message.partition("\n")[0]])
    return reasons


def _missing_ops(outcome: Outcome) -> list[str]:
    return re.findall(r"^  (\w+) ", outcome.message, re.MULTILINE)


def _suspects(failures: Sequence[Outcome]) -> dict[str, list[str]]:
    """For each fault, the kernels that fail their own cases: those that do so alone come first."""
    company: dict[str, dict[str, int]] = collections.defaultdict(dict)
    seen = collections.Counter(op for x in failures for op in x.kernels)
    for x in failures:
        if x.subject in x.kernels:
            others = len(set(x.kernels) - _NEVER_ALONE - {x.subject})
            company[x.fault][x.subject] = min(others, company[x.fault].get(x.subject, others))
    suspects: dict[str, list[str]] = collections.defaultdict(list)
    for fault, counts in company.items():
        suspects[fault] = sorted(counts, key=lambda op: (counts[op], -seen[op]))
    return suspects
