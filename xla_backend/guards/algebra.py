"""The rule that stops XLA's simplifier from regrouping and cancelling, as in `log(exp(x))`.

It has no patterns for constants, such as `(x + 1e8) - 1e8`, because `constants.py` hides them.
"""

from collections.abc import Collection, Sequence

from compute_api import dtypes
from compute_api.rewriting import Call
from xla_backend.guards.veils import UNMARKED, Marks
from xla_backend.versions import OLD_JAX

EXP, ROOT, POWER, QUOTIENT, PRODUCT, SUM = "exp", "root", "power", "quotient", "product", "sum"
FLAG = "flag"  # A converted bool. A product with it becomes a select, which loses `0 * NaN`.
UNKNOWN = "unknown"  # The end of a longer kernel: any op, with any constant in plain sight.

_ANY_FUNCTION = {EXP, ROOT, POWER, QUOTIENT, FLAG, UNKNOWN}
_PRODUCTS = {"conv_general", "dot_general", "mul"}  # A short contraction becomes a multiplication.
_REDUCTIONS = {"reduce_max", "reduce_min", "reduce_sum"}
_COMPARISONS = {"equal", "greater", "greater_equal", "less", "less_equal", "not_equal"}
# These can vanish, as in `-(-x)`, `max(x, x)` or a conversion there and back.
_CANCELLABLE = {"abs", "complex", "conj", "convert", "imag", "maximum", "minimum", "neg", "real"}
# On real floats, no pattern starts or ends with one of these.
_INERT = {"ceil", "cos", "erf", "expm1", "floor", "log1p", "round_even", "sin", "tan", "tanh"}

# What each operand of an op must not be. An op that is not here may begin with anything.
_REACTS_TO: dict[str, Sequence[Collection[str]]] = {
    "add": [{UNKNOWN}, {UNKNOWN}],
    "sub": [{UNKNOWN}, {UNKNOWN}],
    "mul": [{FLAG, UNKNOWN}, {FLAG, UNKNOWN}],
    "div": [{QUOTIENT, FLAG, UNKNOWN}, {EXP, ROOT, POWER, QUOTIENT, UNKNOWN}],
    "log": [{EXP, ROOT, POWER, UNKNOWN}],
    "sqrt": [{PRODUCT, POWER, UNKNOWN}],
    "pow": [{PRODUCT, *_ANY_FUNCTION}, {UNKNOWN}],
    "dot_general": [{FLAG}, {FLAG}],
    "conv_general": [{FLAG}, {FLAG}],
    "reduce_sum": [{SUM}],
    **dict.fromkeys(["exp", "layer_norm", "log_softmax", "logistic", "softmax"], ()),
    **dict.fromkeys(["reduce_max", "reduce_min", *_COMPARISONS, *_CANCELLABLE, *_INERT], ()),
}
# What an op's result is. An op that is not here may end with anything.
_LEAVES: dict[str, Collection[str]] = {
    "exp": {EXP},
    "sqrt": {ROOT},
    "rsqrt": {ROOT},
    "pow": {POWER},
    "div": {QUOTIENT},
    "logistic": {QUOTIENT},
    "softmax": {QUOTIENT},
    "rms_norm": {PRODUCT},
    "reduce_sum": {SUM},
    **{op: {PRODUCT} for op in _PRODUCTS},
    **dict.fromkeys(["add", "iota", "log", "reduce_max", "reduce_min", "sub"], ()),
    **dict.fromkeys(["layer_norm", "log_softmax", *_CANCELLABLE, *_INERT], ()),
}


def operands_to_veil(call: Call, marks: Sequence[Marks]) -> Collection[int]:
    if call.op in ("abs", "div", "rem") and call.operands[0].dtype in dtypes.INTEGER:
        # XLA holds that a square cannot be negative, so it drops the `abs` of one that wrapped.
        # And it makes constants of its own, as from `n - n`, and dies dividing one by another.
        return [0]
    if call.op == "abs" and call.operands[0].dtype in dtypes.COMPLEX and OLD_JAX:
        # Older versions drop that of a complex iota too, and then abort over its dtype.
        return [0]
    forbidden = _REACTS_TO.get(call.op, [_ANY_FUNCTION] * len(marks))
    chosen = [i for i, unwanted in enumerate(forbidden) if not marks[i].isdisjoint(unwanted)]
    if call.op in _PRODUCTS and marks[0] & marks[1] & {EXP, ROOT}:
        chosen.append(0)
    return chosen


def result_marks(call: Call, marks: Sequence[Marks]) -> Marks:
    if not any(shape.dtype in dtypes.INEXACT for shape in call.shapes):
        return UNMARKED
    if call.op not in _LEAVES or _becomes_constant(call):
        return frozenset({UNKNOWN})
    result = frozenset(_LEAVES[call.op])
    if call.op == "convert" and call.operands[0].dtype == dtypes.bool_:
        return result | {FLAG}
    if call.op == "dot_general" and call.attributes["batch_axes"][0]:
        return result | {SUM}  # A sum over its batch would join the contraction.
    if call.op in _CANCELLABLE or (call.op in _REDUCTIONS and _reduces_nothing(call)):
        return result.union(*marks)
    return result


def _becomes_constant(call: Call) -> bool:
    if call.op == "iota":
        return bool(call.shapes[0].dims[call.attributes["axis"]] == 1)
    return any(x.shape.size == 0 for x in call.operands)


def _reduces_nothing(call: Call) -> bool:
    return call.operands[0].shape.size == call.shapes[0].size
