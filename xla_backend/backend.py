"""The XLA backend: its buffers are `jax.Array`s."""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jax.interpreters import mlir

import compute_api as ca
from compute_api import host
from compute_api.decomposition import decompose
from compute_api.dtypes import HostArray
from compute_api.kernels import collect_tables
from xla_backend import devices, guards
from xla_backend.callbacks import with_effects
from xla_backend.calling import caller
from xla_backend.lowering import launches_in, lower, trace
from xla_backend.native.machine import this_machine
from xla_backend.native.runtime import table_of
from xla_backend.settings import lowering_settings, transfer_settings
from xla_backend.tuned.choices import Sizes, is_large
from xla_backend.tuning import tune

PLAIN_KERNELS = collect_tables("xla_backend.kernels", "KERNELS")

_NO_PLATFORM = "portable"  # For a name that it does not know, JAX uses no library of a device.


class XlaExecutable(ca.Executable):
    """A program that XLA has compiled. A long call returns before the work is done."""

    __slots__ = ("_compiled", "_lowered")

    def __init__(
        self,
        backend: ca.Backend,
        program: ca.Program,
        run: Callable[..., Sequence[Any]],
        donated: Sequence[int],
        lowered: jax.stages.Lowered,
        compiled: jax.stages.Compiled,
    ) -> None:
        super().__init__(backend, program, run, donated)
        self._lowered, self._compiled = lowered, compiled

    @property
    def stablehlo(self) -> str:
        """The StableHLO text that XLA was given. Large constants are its trailing arguments."""
        return self._lowered.as_text()

    @property
    def hlo(self) -> str:
        """The HLO text that XLA made of it, after all of its passes."""
        return self._compiled.as_text() or ""


class XlaBackend(ca.Backend):
    """Compiles for `device`. `tune=False` turns off the lowerings that are there only for speed."""

    name = "xla"
    flushes_subnormals = True
    sizes = Sizes()
    machine = staticmethod(this_machine)

    def __init__(self, device: str = "cpu", *, tune: bool = True) -> None:
        self.device = device
        self.jax_device = devices.find_device(device)
        self.platform = device.partition(":")[0]
        self.tuned = tune and self.platform == "cpu"
        self.kernels = guards.guard_kernels(self.unguarded_kernels(), self.platform)

    @classmethod
    def devices(cls) -> Sequence[str]:
        return devices.device_names()

    @property
    def memory(self) -> object:
        return self.jax_device

    def to_device(self, array: HostArray) -> jax.Array:
        with transfer_settings():
            result: jax.Array = jax.device_put(array, self.jax_device)
        return result

    def to_host(self, array: jax.Array) -> HostArray:
        # A CPU's memory is simply viewed. `device_get` is slow, but passes a transfer guard.
        return np.asarray(array if self.platform == "cpu" else jax.device_get(array))

    def wait(self, array: jax.Array) -> None:
        array.block_until_ready()

    def lend(self, array: HostArray) -> HostArray | jax.Array:
        # XLA may read host memory long after the call, so it only ever gets a copy. A compiled
        # call takes that far quicker than `device_put` does, but would trip a transfer guard
        # that the application has set.
        own = host.private_copy(array)
        guarded = jax.config.jax_transfer_guard_host_to_device  # type: ignore[attr-defined]
        return self.to_device(own) if guarded else own

    def import_dlpack(self, tensor: Any) -> tuple[jax.Array, ca.Shape]:
        with transfer_settings():
            array = jax.dlpack.from_dlpack(tensor, device=self.jax_device, copy=False)
        order = list(array.format.layout.major_to_minor)
        if order != sorted(order):  # JAX takes it, but an executable has one layout.
            raise ValueError("it is not in row-major order")
        return array, ca.Shape(array.dtype, array.shape)

    def prepare(self, program: ca.Program, donated: Sequence[int] = ()) -> ca.Program:
        if self.tuned and is_large(program, self.sizes) and (machine := self.machine()):
            return tune(program, self, machine, self.sizes, donated)
        return super().prepare(program)

    def load(self, program: ca.Program, donated: Sequence[int]) -> XlaExecutable:
        program, options = self.guarded(program)
        if donated and self.platform == "cpu":
            # Or else XLA copies a whole cache that is updated, and then read.
            options["xla_cpu_copy_insertion_use_region_analysis"] = True
        launches = launches_in(program)
        with ThreadPoolExecutor(1, "kernels") as beside_xla, lowering_settings():
            table = beside_xla.submit(table_of, launches) if launches else None
            lowered, constants = lower(program, self, self.jax_device, donated)
            try:
                compiled = lowered.compile(options)
            except jax.errors.JaxRuntimeError as error:
                raise ca.ExecutionError(f"XLA cannot compile {program.name!r}: {error}") from error
        weights = [self.to_device(host.private_copy(array)) for array in constants]
        if table:
            weights.append(self.to_device(table.result()))
        run = caller(compiled, program, weights)
        if program.has_effects:
            run = with_effects(run)
        return XlaExecutable(self, program, run, donated, lowered, compiled)

    def portable_module(self, program: ca.Program) -> Any:
        """An MLIR module of StableHLO and CHLO, which assumes nothing of its device."""
        portable = copy.copy(self)
        portable.kernels = guards.guard_kernels(PLAIN_KERNELS, _NO_PLATFORM)
        program = guards.guard_program(decompose(program, portable), _NO_PLATFORM)
        with lowering_settings():
            lowered = trace(program, portable, {}).lower(
                lowering_platforms=(_NO_PLATFORM,),
                # JAX would turn each large constant into one more argument.
                _private_parameters=mlir.LoweringParameters(hoist_constants_as_args=False),
            )
        return lowered.compiler_ir()

    def unguarded_kernels(self) -> dict[str, Callable[..., Any]]:
        """The kernels that the guards are wrapped around."""
        return dict(PLAIN_KERNELS)

    def guarded(self, program: ca.Program) -> tuple[ca.Program, dict[str, str | bool]]:
        """`program` in a form that XLA gets right, and the options to compile that with."""
        program = guards.guard_program(program, self.platform)
        return program, guards.compiler_options(program, self.platform)
