"""Ops that do something besides giving results."""

from __future__ import annotations

from collections.abc import Callable

from compute_api.dtypes import ALL, HostArray
from compute_api.errors import ArgumentError
from compute_api.ops.family import OpFamily
from compute_api.registry import primitive
from compute_api.value import Operand


class EffectOps(OpFamily):
    """Effects. They happen in program order, even if no output needs them."""

    @primitive(ALL, has_effects=True)
    def outfeed(self, x: Operand, *, callback: Callable[[HostArray], object]) -> None:
        """Calls `callback` on the host with a NumPy copy of `x`, each time that this op runs.

        It works in loop bodies, loop conditions and branches, and the callback may run on another
        thread. A call of the program returns once its callbacks have. If one raises, the program
        stops, and the call raises an `ExecutionError` with that exception as its cause.

        >>> def double(f, x):
        ...     f.outfeed(x, callback=seen.append)
        ...     return x * 2
        >>> seen = []
        >>> last = ca.evaluate(f.while_loop(lambda f, x: x < 8, double, 1))
        >>> print(*seen, last)
        1 2 4 8
        """
        if not callable(callback):
            raise ArgumentError(f"callback must be a function of one array, got {callback!r}")
        self._emit_many("outfeed", (), self.as_value(x), callback=callback)
