"""The expressions of `-k`. They are pytest's, except that a known name matches only itself.

So `exp` does not select `expm1`, nor `int8` select `uint8`.
"""

import ast
import functools
import re
from collections.abc import Callable, Iterator

import compute_api as ca
from conformance_tests.runner import vectors
from conformance_tests.runner.outcomes import Outcome
from conformance_tests.selection import Depth, Trial, subjects, trials_of

MAX_WORDS = 400
_WORD = re.compile(r"[^\s()]+")
_OPERATORS = ("and", "or", "not")
_NODES = (ast.Expression, ast.BoolOp, ast.UnaryOp, ast.Name, ast.Load, ast.boolop, ast.Not)


def select(expression: str, depth: Depth) -> Iterator[Trial]:
    """The trials that `expression` selects. A blank one selects them all."""
    holds = parse(expression)
    for subject, group in subjects().items():
        if holds(subject, group, None) is not False:  # Making a subject's cases takes time.
            # Drawing takes the most, so first ask whether a drawn case could be selected.
            blanks = (Outcome("-drawn-", subject, group, dtype.name) for dtype in ca.dtypes.ALL)
            with_drawn = "drawn" in expression.lower() or any(
                holds(subject, group, x) for x in blanks
            )
            found = trials_of(subject, depth, with_drawn).values()
            yield from (trial for trial in found if holds(subject, group, trial))


def parse(expression: str) -> Callable[[str, str, Trial | Outcome | None], bool | None]:
    """A test of a subject, its group and a trial. With no trial, None means that it depends."""
    text = " ".join(expression.lower().split())
    if not (words := _WORD.findall(text)):
        return lambda *labels: True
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
    places, dtypes = {*subjects(), *subjects().values()}, set(map(str, ca.dtypes.ALL))

    def holds(
        node: ast.expr, subject: str, group: str, trial: Trial | Outcome | None
    ) -> bool | None:
        if isinstance(node, ast.BoolOp):
            values = [holds(value, subject, group, trial) for value in node.values]
            decisive = isinstance(node.op, ast.Or)
            return decisive if decisive in values else None if None in values else not decisive
        if isinstance(node, ast.UnaryOp):
            value = holds(node.operand, subject, group, trial)
            return None if value is None else not value
        assert isinstance(node, ast.Name)
        word: str = words[int(node.id[1:])]
        if trial is not None and group == vectors.GROUP:
            return (
                f"_{word}_" in f"_{re.sub(r'[/.]', '_', trial.name.lower())}_"
                or word == trial.name.lower()
            )
        if word in places:
            return word in (subject, group)
        start, _, rest = word.partition("-")
        if (
            start in subjects()
            and rest.partition("-")[0] in {"known", *dtypes}
            and start != subject
        ):
            return False  # The start of a name.
        if trial is None:
            return None
        if word in dtypes:
            return word == trial.dtype
        return word in trial.name.lower() and ("drawn" in word or "-drawn-" not in trial.name)

    return functools.partial(holds, tree.body)
