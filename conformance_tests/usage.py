"""How to make a random, valid use of an op, for the drawn cases and the fuzzer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import compute_api as ca
from compute_api.value import is_value
from conformance_tests.choices import Choices, UnfitError

ARRAYS, MATRICES = range(1, 9), range(2, 9)


class Usage(NamedTuple):
    """`add(choices, x)` adds an op whose first operand is `x`, of one of these `ranks`.

    A use that the builder refuses is just dropped. An op that makes an array from little or nothing
    takes only its shape from `x`.
    """

    add: Callable[[Choices, ca.Value], Any]
    ranks: range = range(9)
    is_elementwise: bool = False
    """If so, sizes hardly matter, and the suite tries special values in their place."""

    def results(self, c: Choices, x: ca.Value) -> list[ca.Value]:
        """Adds a use of `c.op` on `x`, or raises `UnfitError`."""
        if x.rank not in self.ranks or x.dtype not in ca.OPS[c.op].dtypes:
            raise UnfitError
        try:
            results = self.add(c, x)
        except (ca.ShapeError, ca.DTypeError, ca.ArgumentError) as error:
            raise UnfitError(str(error)) from error
        return [results] if is_value(results) else list(results)


def _use_elementwise(c: Choices, x: ca.Value) -> Any:
    partners = [c.partner(x) for _ in range(ca.OPS[c.op].arity - 1)]
    return c.apply(*c.shuffled([x, *partners]))


ELEMENTWISE = Usage(_use_elementwise, is_elementwise=True)
"""For an op without attributes, whose operands have one dtype and broadcast together."""
