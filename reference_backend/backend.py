"""The reference backend: its buffers are NumPy arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import host
from compute_api.dtypes import HostArray
from compute_api.interpreter import Interpreter
from compute_api.kernels import KernelTable, collect_tables
from compute_api.lockstep import compile_in_lockstep
from compute_api.program import Attributes

KERNELS: dict[str, Callable[..., Any]] = collect_tables("reference_backend.kernels", "KERNELS")
"""For each primitive and composite, `kernel(*arrays, **attributes)`."""


class ReferenceBackend(ca.Backend):
    """Runs one NumPy kernel after another. Pass `kernels` to replace the table `KERNELS`."""

    name = "reference"

    def __init__(self, kernels: KernelTable | None = None) -> None:
        self.kernels = dict(KERNELS if kernels is None else kernels)
        if unknown := self.kernels.keys() - ca.OPS.keys():
            raise ca.ConfigError(f"kernels for unknown ops {sorted(unknown)}; see compute_api.OPS")

    @property
    def memory(self) -> object:
        return ReferenceBackend

    def to_device(self, array: HostArray) -> HostArray:
        return array

    def to_host(self, array: HostArray) -> HostArray:
        return array

    def lend(self, array: HostArray) -> HostArray:
        return array  # The call is over when it returns, and its results share no memory.

    def may_overlap(self, first: HostArray, second: HostArray) -> bool:
        return bool(np.may_share_memory(first, second))

    def import_dlpack(self, tensor: Any) -> tuple[HostArray, ca.Shape]:
        array = np.from_dlpack(tensor)
        return array, ca.Shape(array.dtype, array.shape)

    def compile_replicas(
        self, program: ca.Program, donated: Sequence[int], replicas: int
    ) -> ca.Executable:
        return compile_in_lockstep(self, program, donated, replicas)

    def load(self, program: ca.Program, donated: Sequence[int]) -> ca.Executable:
        interpreter = Interpreter(program, self, donated)

        def run(*arguments: HostArray) -> list[HostArray]:
            given = [x if i in donated else host.read_only(x) for i, x in enumerate(arguments)]
            with np.errstate(all="ignore"):  # Overflow and NaN are results here, not accidents.
                return _unshared(interpreter(*given))

        return ca.Executable(self, program, run, donated)

    def run_kernel(
        self,
        node: ca.Node,
        kernel: Callable[..., Any],
        operands: Sequence[HostArray],
        attributes: Attributes,
    ) -> Sequence[HostArray]:
        results = [np.asarray(x) for x in super().run_kernel(node, kernel, operands, attributes)]
        if [(x.dtype, x.shape) for x in results] != [var.shape.key for var in node.results]:
            got = ", ".join(f"{x.dtype}{list(x.shape)}" for x in results)
            expected = ", ".join(str(var.shape) for var in node.results)
            raise ca.WrongArrayError(f"the kernel returned {got}; expected {expected}")
        # A table without a kernel for constants gets them by transfer, and so writeable.
        return [host.read_only(results[0])] if node.op == "constant" else results


def _unshared(results: Sequence[HostArray]) -> list[HostArray]:
    """`results`, each with memory of its own, so that donating one cannot change anything else.

    Arguments and constants are read-only, and so is every view of them.
    """
    owned: list[HostArray] = []
    for array in results:
        base = array.base if isinstance(array.base, np.ndarray) else array
        fills = 2 * array.nbytes >= base.nbytes  # An aligned buffer has some bytes to spare.
        whole = array.flags.writeable and array.flags.c_contiguous and fills
        alone = not any(np.may_share_memory(array, other) for other in owned)
        owned.append(array if whole and alone else array.copy())
    return owned
