"""Puts a veil between two ops that XLA would get wrong together.

A veil is an exclusive or with a zero that the compiler cannot see. It keeps every bit and no
pattern matches through it, yet it fuses into the loop around it, which a barrier does not.

A rule marks each result with what XLA will see behind it, and says which marks an op must not see.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Protocol, TypeAlias

import compute_api as ca
from compute_api import dtypes
from compute_api.program import Attributes, Region, Var, map_regions
from compute_api.rewriting import Call
from xla_backend.native.runtime import NATIVE

Marks: TypeAlias = frozenset[str]
UNMARKED: Marks = frozenset()

# XLA cancels these, or moves work across them, so marks pass through.
_TRANSPARENT = {
    *("bitcast", "broadcast_in_dim", "dynamic_slice", "gather", "reshape", "reverse", "slice"),
    *("transpose", "where"),
}
# It can look through these too, but they carry weights and caches, which a veil further on would
# copy. So whatever has a mark is veiled on its way in, and on its way out of a region.
_CONTROL = {"cond", "switch", "while_loop"}
_SEALED = {"concatenate", "dynamic_update_slice", "optimization_barrier", "pad", "scatter"}


class Rule(Protocol):
    """Both functions get the marks of each operand of `call`."""

    def operands_to_veil(self, call: Call, marks: Sequence[Marks]) -> Collection[int]:
        """The positions of the operands that need a veil."""

    def result_marks(self, call: Call, marks: Sequence[Marks]) -> Marks:
        """The marks of the results. Operands that got a veil have lost theirs."""


def add_veils(program: ca.Program, rules: Sequence[Rule], owners: Sequence[str] = ()) -> ca.Program:
    """`program`, with the veils that `rules` ask for. `owners` are the ops that it is inside."""
    f = _Veiler(program.name, rules, owners)
    outputs = program.replay(f, *[f.parameter(var.name, var.shape) for var in program.parameters])
    # A reducer is not sealed: XLA knows it by its last op, and is much quicker on those it knows.
    return f.build(*map(f.sealed, outputs) if owners and owners[-1] in _CONTROL else outputs)


class _Veiler(ca.Builder):
    def __init__(self, name: str, rules: Sequence[Rule], owners: Sequence[str]) -> None:
        super().__init__(name)
        self._rules, self._owners = rules, owners
        self._marks: dict[Var, Marks] = {}
        self._veils: dict[Var, ca.Value] = {}
        self._is_veiling = False

    def emit(
        self,
        op: str,
        operands: Sequence[ca.Value],
        attributes: Attributes,
        shapes: Sequence[ca.Shape],
    ) -> Sequence[ca.Value]:
        if self._is_veiling or op == "parameter":
            return super().emit(op, operands, attributes, shapes)
        if op == "constant":
            # Older versions simplify once more after dropping barriers, in code that is not fused.
            is_exposed = shapes[0].dtype in dtypes.INEXACT and not _CONTROL.issuperset(self._owners)
            (constant,) = super().emit(op, operands, attributes, shapes)
            return [self._veiled(constant) if is_exposed else constant]
        attributes = map_regions(attributes, lambda region: self._veil_region(op, region))
        if op in _TRANSPARENT:
            marks = UNMARKED.union(*self._marks_of(operands))
        elif op == NATIVE:  # XLA sees nothing of it.
            marks = UNMARKED
        elif op in _SEALED or op in _CONTROL:
            operands, marks = [self.sealed(x) for x in operands], UNMARKED
        else:
            operands, marks = self._ask_rules(Call(op, operands, attributes, shapes))
        results = super().emit(op, operands, attributes, shapes)
        for result in results:
            if result.dtype in dtypes.NUMBER:
                self._marks[self._var(result)] = marks
        return results

    def sealed(self, x: ca.Value) -> ca.Value:
        return self._veiled(x) if self._marks.get(self._var(x)) else x

    def _ask_rules(self, call: Call) -> tuple[list[ca.Value], Marks]:
        marks = self._marks_of(call.operands)
        chosen = {i for rule in self._rules for i in rule.operands_to_veil(call, marks)}
        operands = [self._veiled(x) if i in chosen else x for i, x in enumerate(call.operands)]
        marks = self._marks_of(operands)
        return operands, UNMARKED.union(*[rule.result_marks(call, marks) for rule in self._rules])

    def _marks_of(self, values: Sequence[ca.Value]) -> list[Marks]:
        return [self._marks.get(self._var(x), UNMARKED) for x in values]

    def _veil_region(self, op: str, region: Region[ca.Value]) -> Region[ca.Value]:
        program = add_veils(region.program, self._rules, [*self._owners, op])
        return Region(program, tuple(map(self.sealed, region.captures)))

    def _veiled(self, x: ca.Value) -> ca.Value:
        if self._var(x) not in self._veils:
            self._is_veiling = True
            self._veils[self._var(x)] = veil(self, x)
            self._is_veiling = False
        return self._veils[self._var(x)]


def veil(
    f: ca.Function, x: ca.Value, zero: Callable[[ca.DType], ca.Value | int] = lambda dtype: 0
) -> ca.Value:
    """`x` behind a veil. `constants.py` hides the default `zero` from XLA, but not from LLVM."""
    if x.dtype in dtypes.COMPLEX:
        return f.complex(veil(f, f.real(x), zero), veil(f, f.imag(x), zero))
    bits = f.bitcast(x, dtype=dtypes.unsigned_like(x.dtype))
    return f.bitcast(f.bitwise_xor(bits, zero(bits.dtype)), dtype=x.dtype)
