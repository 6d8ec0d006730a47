"""The records that the modules of `cases` and `programs` are written in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import compute_api as ca
from compute_api.dtypes import DType, HostArray
from conformance_tests.bounds import Bound
from conformance_tests.usage import ELEMENTWISE, Usage


@dataclass(frozen=True)
class Case:
    """One small program, `call(f, *values)`, and the arrays to run it on."""

    name: str
    call: Callable[..., Any]
    inputs: Sequence[HostArray] = ()
    expected: Any = None
    """A known answer, or a tuple with one for each result, that does not come from the reference.

    It takes the dtype of the result, and is broadcast to its shape."""
    check: Callable[..., bool] | None = None
    """`check(*results)`, for a rule that no one answer expresses. It must hold as well."""
    more_inputs: Callable[[], Iterable[Sequence[HostArray]]] = tuple
    """Gives further inputs of the same shapes, for the program that is already compiled."""


@dataclass(frozen=True)
class Invalid:
    """`call(f)` breaks one constraint, and must raise `error` with `says` in its message."""

    call: Callable[[ca.Function], object]
    error: type[ca.ComputeError]
    says: str


@dataclass(frozen=True)
class OpRecord:
    """All that the suite knows of one op."""

    op: str
    bound: Bound | None
    """How far a result may lie from the reference's. Sugar has none: it is other ops."""
    cases: Callable[[DType], Iterable[Case]]
    """Called for each dtype that the op has a meaning for. The most telling case comes first."""
    known: Sequence[Case]
    """Cases with known answers, which keep the reference from being checked against itself."""
    invalid: Sequence[Invalid] = ()
    """One for each constraint, but for the op's own dtypes, which are tried for every op."""
    usage: Usage | None = ELEMENTWISE
    """How to draw a random use. With None, the op has no drawn cases and is not fuzzed."""
    across: Callable[[DType, ca.Backend], None] | None = None
    """For a collective: runs it on several replicas, and raises `WrongResultError` if need be."""


def op(name: str, **attributes: Any) -> Callable[..., Any]:
    """A `Case.call` that passes the inputs to one op."""
    return lambda f, *operands: getattr(f, name)(*operands, **attributes)
