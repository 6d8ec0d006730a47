"""The backend that stands in front of the one under test."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import profiling
from compute_api.dtypes import HostArray
from compute_api.loading import installed_backends
from compute_api.meshes import Partitioning
from conformance_tests.crosscheck.comparing import compare_whole
from conformance_tests.crosscheck.stepping import Stepper


class CrosscheckBackend(ca.Backend):
    """Gives the results of the backend `device`, or raises `MismatchError`.

    The options are those of that backend.
    """

    name = "crosscheck"

    def __init__(self, device: str | ca.Backend = "xla", **options: object) -> None:
        if "name" in options:
            raise ca.ConfigError("crosscheck has no option 'name'; expected crosscheck:NAME")
        config = device if isinstance(device, ca.Backend) else {**options, "name": device}
        self.tested = tested = ca.get_backend(config)
        self.device = str(tested)
        self.kernels, self.dtypes = tested.kernels, tested.dtypes
        self.flushes_subnormals = tested.flushes_subnormals

    @classmethod
    def devices(cls) -> Sequence[str]:
        return [name for name in installed_backends() if name != cls.name]

    @property
    def memory(self) -> object:
        return self.tested.memory

    def to_device(self, array: HostArray) -> Any:
        return self.tested.to_device(array)

    def to_host(self, array: Any) -> HostArray:
        return self.tested.to_host(array)

    def wait(self, array: Any) -> None:
        self.tested.wait(array)

    def import_dlpack(self, tensor: Any) -> tuple[Any, ca.Shape]:
        return self.tested.import_dlpack(tensor)

    def export_dlpack(self, array: Any) -> Any:
        return self.tested.export_dlpack(array)

    def with_devices(self, count: int) -> ca.Backend:
        tested = self.tested.with_devices(count)
        return self if tested is self.tested else CrosscheckBackend(tested)

    def compile_fixed(self, program: ca.Program, donated: Sequence[int]) -> ca.Executable:
        names = [program.parameters[position].name for position in donated]
        return self._checking(self.tested.compile(program, donate=names), program, donated)

    def compile_replicas(
        self, program: ca.Program, donated: Sequence[int], replicas: int
    ) -> ca.Executable:
        raise ca.NotSupportedError(
            "crosscheck cannot run replicas; compare them with those of the reference"
        )

    def compile_partitioned(
        self, program: ca.Program, donated: Sequence[int], partitioning: Partitioning
    ) -> ca.Executable:
        whole = self.tested.compile_partitioned(program, donated, partitioning)
        return self._checking(whole, program, donated)

    def _checking(
        self, whole: ca.Executable, program: ca.Program, donated: Sequence[int]
    ) -> ca.Executable:
        # The ops are judged as they were written, so the program is not decomposed here.
        stepped = Stepper(self.tested).compile(program)

        def run(*arrays: Any) -> list[Any]:
            buffers = [
                ca.Buffer(self.tested, array, var.shape)
                for array, var in zip(arrays, program.parameters, strict=True)
            ]
            inputs = [np.array(x, copy=i in donated or None) for i, x in enumerate(buffers)]
            with profiling.left_out():
                alone = [np.asarray(x) for x in stepped(*inputs)]
            results = whole(*buffers)  # The one run that has effects.
            together = [np.array(x) for x in results]
            with profiling.left_out():
                if error := compare_whole(self.tested, program, inputs, together, alone):
                    # The steps took loops and branches apart, so one may still be at fault.
                    Stepper(self.tested, whole_regions=True).compile(program)(*inputs)
                    raise error
            return [x.native for x in results]

        return ca.Executable(self, program, run, donated)
