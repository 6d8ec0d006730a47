"""Keeps LLVM from making float instructions, which flush subnormals, of code that keeps bits.

It makes a minimum of `where(x < y, x, y)`, and `x == 0` of some tests on the bits of `x`.
"""

from collections.abc import Hashable, Sequence

import compute_api as ca
from compute_api import dtypes
from compute_api.rewriting import Call, Rewriter, rewrite
from xla_backend.guards.veils import veil

_ORDERINGS = {"greater", "greater_equal", "less", "less_equal"}


def keep_choices(program: ca.Program) -> ca.Program:
    """`program`, with a veil on one branch of such a `where`, and on the bits of each float."""
    # XLA merges equal computations, so values are numbered by how they were made.
    numbers: dict[int, tuple[ca.Value, int]] = {}
    recipes: dict[Hashable, int] = {}
    compared: set[frozenset[int]] = set()
    constants: set[int] = set()
    is_veiling = False

    def number(x: ca.Value) -> int:
        return numbers.setdefault(id(x), (x, -id(x)))[1]

    def opaque(f: ca.Function, x: ca.Value) -> ca.Value:
        """LLVM sees a veil's usual zero, but not the last bit of a product of two neighbours."""
        nonlocal is_veiling
        is_veiling = True
        bits = f.bitcast(x, dtype=dtypes.unsigned_like(x.dtype))
        x = veil(f, x, lambda dtype: bits * (bits + 1) & 1)
        is_veiling = False
        return x

    def rule(f: Rewriter, call: Call) -> Sequence[ca.Value]:
        operands = [number(x) for x in call.operands]
        if call.op in _ORDERINGS and call.operands[0].dtype in dtypes.FLOAT:
            compared.add(frozenset(operands))
        elif call.op == "where" and frozenset(operands[1:]) in compared:
            condition, x, y = call.operands
            # A veil on a constant is folded away, and jax 0.12.2 flushes again if both have one.
            branches = (x, opaque(f, y)) if operands[1] in constants else (opaque(f, x), y)
            call = call._replace(operands=[condition, *branches])
        results = f.keep(call)
        if call.op == "bitcast" and call.operands[0].dtype in dtypes.FLOAT and not is_veiling:
            results = [opaque(f, x) if x.dtype in dtypes.INTEGER else x for x in results]
        # Other attributes are left out. To take two values for one only costs a veil.
        is_scalar = call.op == "constant" and not call.shapes[0].rank
        made = (call.op, *operands, *call.shapes, is_scalar and call.attributes["value"].tobytes())
        for i, x in enumerate(results):
            numbers[id(x)] = x, recipes.setdefault((i, made), len(recipes))
            if constants.issuperset(operands):
                constants.add(number(x))
        return results

    is_at_risk = any(node.op in ("bitcast", "where") for node in program.walk())
    return rewrite(program, rule) if is_at_risk else program
