"""The expressions of `-k`. They are pytest's, except that a known name matches only itself.

So `exp` does not select `expm1`, nor `int8` select `uint8`.
"""

import ast
import re
from collections.abc import Callable

import compute_api as ca
from conformance_tests.selection import Trial, subjects

MAX_WORDS = 400
_WORD = re.compile(r"[^\s()]+")
_OPERATORS = ("and", "or", "not")
_NODES = (ast.Expression, ast.BoolOp, ast.UnaryOp, ast.Name, ast.Load, ast.boolop, ast.Not)


def parse_filter(expression: str) -> Callable[[Trial], bool]:
    """Says whether `expression` selects a trial. A blank one selects them all."""
    if not expression.strip():
        return lambda trial: True
    text = " ".join(expression.lower().split())
    words = _WORD.findall(text)
    if len(words) > MAX_WORDS:
        raise ca.ConfigError(f"the filter has {len(words)} words; the limit is {MAX_WORDS}")
    source = _WORD.sub(lambda w: w[0] if w[0] in _OPERATORS else f"w{words.index(w[0])}", text)
    try:
        tree = ast.parse(source, mode="eval")
        if not all(isinstance(node, _NODES) for node in ast.walk(tree)):
            raise SyntaxError
    except SyntaxError:
        raise ca.ConfigError(
            f"cannot read the filter {expression!r}; expected names joined by and, or, not"
        ) from None
    known = {*subjects(), *subjects().values(), *map(str, ca.dtypes.ALL)}

    def holds(node: ast.expr, trial: Trial) -> bool:
        if isinstance(node, ast.BoolOp):
            combine = all if isinstance(node.op, ast.And) else any
            return combine(holds(value, trial) for value in node.values)
        if isinstance(node, ast.UnaryOp):
            return not holds(node.operand, trial)
        assert isinstance(node, ast.Name)
        word = words[int(node.id[1:])]
        if word in known:
            return word in (trial.subject, trial.group, trial.dtype)
        return word in trial.name.lower()

    return lambda trial: holds(tree.body, trial)
