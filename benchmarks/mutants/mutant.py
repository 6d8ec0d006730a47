"""`Mutant`: the reference backend with one kernel broken."""

import enum
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import compute_api as ca
from compute_api.dtypes import HostArray
from compute_api.program import Attributes, Var
from conformance_tests import records
from reference_backend import KERNELS, ReferenceBackend

Broken: TypeAlias = Callable[..., Any]
"""`broken(right_kernel, *operands, **attributes)`. It gives wrong values, and never raises."""

Trigger: TypeAlias = Callable[[Sequence[bool]], bool]
"""Whether a fault shows, given which of a node's operands are constants."""


class Kind(enum.StrEnum):
    """The sort of mistake that a mutant makes."""

    PRECISION = "precision lost"
    EDGE = "one edge value wrong"
    ATTRIBUTE = "an attribute ignored"
    TIES = "ties broken the other way"
    LARGE = "wrong only when large"
    DTYPE = "wrong only for one dtype"
    CONSTANTS = "wrong only for constants"


@dataclass(frozen=True)
class Mutant:
    """One mistake in the kernel of one op."""

    name: str
    op: str
    kind: Kind
    broken: Broken
    witness: records.Case
    """A case on which it is out of bounds, with the inputs as parameters or else as constants."""
    trigger: Trigger = any
    """Only for `Kind.CONSTANTS`."""

    def backend(self) -> ca.Backend:
        """A new backend that makes this mistake and no other."""
        kernel = functools.partial(self.broken, KERNELS[self.op])
        if self.kind is Kind.CONSTANTS:
            return _WrongForConstants(self.op, kernel, self.trigger)
        return ReferenceBackend({**KERNELS, self.op: kernel})


class _WrongForConstants(ReferenceBackend):
    """Like a compiler, it takes a constant that has been broadcast for a constant too."""

    def __init__(self, op: str, kernel: Callable[..., Any], trigger: Trigger) -> None:
        super().__init__()
        self._op, self._kernel, self._trigger = op, kernel, trigger
        self._constants: set[Var] = set()

    def load(self, program: ca.Program, donated: Sequence[int]) -> ca.Executable:
        for node in program.walk():
            repeats = node.op == "broadcast_in_dim" and node.operands[0] in self._constants
            if node.op == "constant" or repeats:
                self._constants.update(node.results)
        return super().load(program, donated)

    def run_kernel(
        self,
        node: ca.Node,
        kernel: Callable[..., Any],
        operands: Sequence[HostArray],
        attributes: Attributes,
    ) -> Sequence[HostArray]:
        if node.op == self._op:
            known = [var in self._constants for var in node.operands]
            if node.op == "constant" or self._trigger(known):
                kernel = self._kernel
        return super().run_kernel(node, kernel, operands, attributes)


def _define(
    kind: Kind,
    op: str,
    fault: str,
    broken: Broken,
    *inputs: HostArray,
    call: Callable[..., Any] | None = None,
    check: Callable[..., bool] | None = None,
    trigger: Trigger = any,
    **attributes: Any,
) -> Mutant:
    """A mutant whose witness is `op` with `attributes`, or else `call`, on `inputs`."""
    name = f"{op}: {fault}"
    witness = records.Case(name, call or records.op(op, **attributes), inputs, check=check)
    return Mutant(name, op, kind, broken, witness, trigger)


precision = functools.partial(_define, Kind.PRECISION)
edge = functools.partial(_define, Kind.EDGE)
attribute = functools.partial(_define, Kind.ATTRIBUTE)
ties = functools.partial(_define, Kind.TIES)
large = functools.partial(_define, Kind.LARGE)
one_dtype = functools.partial(_define, Kind.DTYPE)
constants = functools.partial(_define, Kind.CONSTANTS)
folded = functools.partial(constants, trigger=all)


def operand(position: int) -> Trigger:
    """That operand is a constant, whatever the others are."""
    return lambda known: position < len(known) and known[position]


def unfolded(position: int) -> Trigger:
    """That operand is a constant and another is not, so the node is simplified and not folded."""
    return lambda known: known[position] and not all(known)
