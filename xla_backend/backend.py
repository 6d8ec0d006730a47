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
from compute_api.meshes import Partitioning
from compute_api.replicas import as_count, with_replicas
from xla_backend import devices, guards
from xla_backend.cache.caching import CacheOption, compile_once, folder_for
from xla_backend.callbacks import with_effects
from xla_backend.calling import caller
from xla_backend.constants import on_device
from xla_backend.executable import XlaExecutable
from xla_backend.lowering import launches_in, lower, trace
from xla_backend.native.machine import this_machine
from xla_backend.native.runtime import Kernels
from xla_backend.parallel.meshes import compile_partitioned
from xla_backend.parallel.placing import placing
from xla_backend.parallel.processes import check_options, join
from xla_backend.parallel.replicas import compile_replicas
from xla_backend.parallel.teams import find_team
from xla_backend.settings import lowering_settings, transfer_settings
from xla_backend.tuned.choices import Sizes, is_large
from xla_backend.tuning import tune

PLAIN_KERNELS = collect_tables("xla_backend.kernels", "KERNELS")

_NO_PLATFORM = "portable"  # For a name that it does not know, JAX uses no library of a device.


class XlaBackend(ca.Backend):
    """Compiles for `device`. `tune=False` turns off the lowerings that are there only for speed.

    `cache` is the folder that executables are kept in, or on or off.

    Replicas and meshes may use that many `devices` in each of the `processes`. Those meet at the
    address `coordinator`, and give up on one that is silent for `timeout` seconds.
    """

    name = "xla"
    flushes_subnormals = True
    sizes = Sizes()
    machine = staticmethod(this_machine)

    def __init__(
        self,
        device: str = "cpu",
        *,
        tune: bool = True,
        cache: CacheOption = None,
        devices: int = 1,
        processes: int = 1,
        process: int = 0,
        coordinator: str | None = None,
        timeout: int = 60,
    ) -> None:
        check_options(devices, processes, process, coordinator, timeout)
        if processes > 1:
            join(devices, processes, process, coordinator, timeout)
        self.device = device
        self.team = find_team(device, devices, processes)
        self.jax_device = self.team.local[0]
        self.platform = device.partition(":")[0]
        self.tuned = tune and self.platform == "cpu"
        self.kernels = guards.guard_kernels(self.unguarded_kernels(), self.platform)
        self._cache, self._usual_kernels = folder_for(cache), dict(self.kernels)

    @classmethod
    def devices(cls) -> Sequence[str]:
        return devices.device_names()

    @property
    def memory(self) -> object:
        return self.jax_device

    def local_replicas(self, replicas: int) -> range:
        share = self.team.share(as_count("replicas", replicas), f"replicas={replicas}")
        return range(share * self.team.process, share * (self.team.process + 1))

    def with_devices(self, count: int) -> ca.Backend:
        if as_count("the number of devices", count) <= self.team.size:
            return self
        if len(self.team.by_process) > 1:
            raise ca.NotSupportedError(f"{self} has joined other processes, with fixed devices")
        larger = copy.copy(self)
        try:
            larger.team = find_team(self.device, count)
        except ca.ConfigError as error:
            raise ca.NotSupportedError(f"{self} has fewer than {count} devices") from error
        larger.jax_device = larger.team.local[0]
        return larger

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

    def compile_replicas(
        self, program: ca.Program, donated: Sequence[int], replicas: int
    ) -> ca.Executable:
        return compile_replicas(self, program, donated, replicas)

    def compile_partitioned(
        self, program: ca.Program, donated: Sequence[int], partitioning: Partitioning
    ) -> XlaExecutable:
        return compile_partitioned(self, program, donated, partitioning)

    def compile_fixed(self, program: ca.Program, donated: Sequence[int]) -> XlaExecutable:
        executable = self._compile_or_load(program, donated)
        if len(self.team.local) > 1:  # An argument may then be on another device, or on several.
            home = jax.sharding.make_single_device_sharding(self.jax_device)
            executable._run = placing(executable._run, [home] * len(program.parameters))
        return executable

    def _compile_or_load(self, program: ca.Program, donated: Sequence[int]) -> XlaExecutable:
        def compile_now() -> XlaExecutable:
            return self.load(self.prepare(program, donated), donated)

        if not self._cache:
            why = "the cache is off"
        elif program.has_effects:
            why = "it has a host callback"
        elif type(self) is not XlaBackend or self.kernels != self._usual_kernels:
            why = "the backend has been changed, in ways that no key covers"
        else:
            settings = self.tuned, self.sizes
            return compile_once(
                self._cache, self, self.jax_device, program, donated, settings, compile_now
            )
        executable = compile_now()
        executable.why_not_cached = why
        return executable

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
            pending = beside_xla.submit(Kernels.of, launches) if launches else None
            lowered, constants = lower(program, self, self.jax_device, donated)
            try:
                compiled = lowered.compile(options)
            except jax.errors.JaxRuntimeError as error:
                raise ca.ExecutionError(f"XLA cannot compile {program.name!r}: {error}") from error
        weights = [on_device(array, self.jax_device, self.to_device) for array in constants]
        if kernels := pending.result() if pending else None:
            weights.append(self.to_device(kernels.table()))
        run = caller(compiled, program, weights)
        if program.has_effects:
            run = with_effects(run)
        return XlaExecutable(self, program, run, donated, lowered, compiled, kernels)

    def portable_module(self, program: ca.Program) -> Any:
        """An MLIR module of StableHLO and CHLO, which assumes nothing of its device."""
        portable = copy.copy(self)
        portable.kernels = guards.guard_kernels(PLAIN_KERNELS, _NO_PLATFORM)
        program = decompose(with_replicas(program, 1), portable)
        program = guards.guard_program(program, _NO_PLATFORM)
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
