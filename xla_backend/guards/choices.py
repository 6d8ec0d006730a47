"""Keeps a choice between two compared floats from becoming a minimum or a maximum.

LLVM makes one instruction of `where(x < y, x, y)`, and that flushes a subnormal `x`.
"""

from collections.abc import Hashable, Sequence

import compute_api as ca
from compute_api import dtypes
from compute_api.rewriting import Call, Rewriter, rewrite
from xla_backend.guards.veils import veil

_ORDERINGS = {"greater", "greater_equal", "less", "less_equal"}


def keep_choices(program: ca.Program) -> ca.Program:
    """`program`, with veils on the branches of each such `where`. Either may be a constant."""
    # XLA merges equal computations, so values are numbered by how they were made.
    numbers: dict[int, tuple[ca.Value, int]] = {}
    recipes: dict[Hashable, int] = {}
    compared: set[frozenset[int]] = set()

    def number(x: ca.Value) -> int:
        return numbers.setdefault(id(x), (x, -id(x)))[1]

    def rule(f: Rewriter, call: Call) -> Sequence[ca.Value]:
        operands = [number(x) for x in call.operands]
        if call.op in _ORDERINGS and call.operands[0].dtype in dtypes.FLOAT:
            compared.add(frozenset(operands))
        elif call.op == "where" and frozenset(operands[1:]) in compared:
            condition, x, y = call.operands
            call = call._replace(operands=[condition, _opaque(f, x), _opaque(f, y)])
        results = f.keep(call)
        # Other attributes are left out. To take two values for one only costs a veil.
        is_scalar = call.op == "constant" and not call.shapes[0].rank
        made = (call.op, *operands, *call.shapes, is_scalar and call.attributes["value"].tobytes())
        for i, x in enumerate(results):
            numbers[id(x)] = x, recipes.setdefault((i, made), len(recipes))
        return results

    return rewrite(program, rule) if any(node.op == "where" for node in program.walk()) else program


def _opaque(f: ca.Function, x: ca.Value) -> ca.Value:
    """LLVM sees the usual zero of a veil, but not the last bit of a product of two neighbours."""
    bits = f.bitcast(x, dtype=dtypes.unsigned_like(x.dtype))
    return veil(f, x, lambda dtype: bits * (bits + 1) & 1)
