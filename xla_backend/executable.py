"""`XlaExecutable`: a program that XLA has compiled."""

from collections.abc import Callable, Sequence
from typing import Any

import jax

import compute_api as ca
from xla_backend.native.runtime import Kernels


class XlaExecutable(ca.Executable):
    """A long call returns before the work is done."""

    __slots__ = ("_compiled", "_kernels", "_lowered", "cached", "why_not_cached")

    def __init__(
        self,
        backend: ca.Backend,
        program: ca.Program,
        run: Callable[..., Sequence[Any]],
        donated: Sequence[int],
        lowered: jax.stages.Lowered | None,
        compiled: jax.stages.Compiled,
        kernels: Kernels | None = None,
    ) -> None:
        """One from the cache was never `lowered`, and has the program as it was given."""
        super().__init__(backend, program, run, donated)
        self._lowered, self._compiled, self._kernels = lowered, compiled, kernels
        self.cached = lowered is None
        self.why_not_cached = None if self.cached else "only a program for one device is kept"

    @property
    def stablehlo(self) -> str:
        """The StableHLO text that XLA was given. Large constants are its trailing arguments."""
        if self._lowered is None:
            backend, donated = self.backend, self._donated
            again = backend.load(backend.prepare(self.program, donated), donated)
            assert isinstance(again, XlaExecutable)
            return again.stablehlo
        return self._lowered.as_text()

    @property
    def hlo(self) -> str:
        """The HLO text that XLA made of it, after all of its passes."""
        return self._compiled.as_text() or ""
