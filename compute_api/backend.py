"""`Backend`: a kernel table, and transfers to and from a device."""

from __future__ import annotations

import abc
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, overload

import numpy as np

from compute_api import capabilities, host, profiling
from compute_api.buffer import Buffer
from compute_api.capabilities import Support
from compute_api.decomposition import decompose
from compute_api.dtypes import ALL, DTypeLike, DTypes, HostArray, as_dtype, describe, in_order
from compute_api.errors import ArgumentError, ComputeError, NotSupportedError
from compute_api.executable import Executable, donated_positions
from compute_api.interpreter import Interpreter, results_of
from compute_api.kernels import Kernel, KernelTable
from compute_api.lockstep import compile_in_lockstep
from compute_api.meshes import Partitioning, Sharding, read_partitioning
from compute_api.program import Attributes, Node, Program
from compute_api.registry import OPS
from compute_api.replicas import ReplicatedCall, as_count, with_replicas
from compute_api.shapes import Shape
from compute_api.specialising import for_any_sizes


class Backend(abc.ABC):
    """Compiles programs and holds buffers.

    A subclass sets `name` and `kernels`, and writes `to_device` and `to_host`. In the methods
    that it may override, an "array" is whatever its own kernels work on.
    """

    name: str
    kernels: KernelTable
    device: str = "cpu"
    dtypes: DTypes = ALL
    """The dtypes that it can store."""
    flushes_subnormals: bool = False
    """Whether its arithmetic may treat subnormal floats as zero."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if isinstance(given := cls.__dict__.get("dtypes"), Iterable):  # Names work too.
            cls.dtypes = frozenset(map(as_dtype, given))

    # For users.

    @overload
    def compile(
        self,
        program: Program,
        *,
        donate: str | Iterable[str] = (),
        mesh: Mapping[str, int] | None = None,
        shardings: Mapping[str, Sharding] | None = None,
    ) -> Executable: ...
    @overload
    def compile(
        self, program: Program, *, donate: str | Iterable[str] = (), replicas: int
    ) -> ReplicatedCall: ...
    def compile(
        self,
        program: Program,
        *,
        donate: str | Iterable[str] = (),
        replicas: int | None = None,
        mesh: Mapping[str, int] | None = None,
        shardings: Mapping[str, Sharding] | None = None,
    ) -> Any:
        """Makes `program` ready to run.

        A buffer passed for a parameter named in `donate` gives its memory to a result, and cannot
        be used again.

        With `replicas`, that many copies run, which collectives connect. Each argument and result
        then has an entry for each. With a `mesh` of devices, the one program is split over them:
        `shardings` says which axes of the mesh split which axes of which parameters.
        """
        if not isinstance(program, Program):
            raise ArgumentError(f"compile expects the Program that build returns, got {program!r}")
        donated = donated_positions(program, donate)
        if replicas is not None:
            if mesh is not None or shardings is not None:
                raise ArgumentError("compile got replicas and a mesh; expected one or the other")
            self.local_replicas(count := as_count("replicas", replicas))
            return for_any_sizes(
                self,
                program,
                lambda fixed: self.compile_replicas(with_replicas(fixed, count), donated, count),
                replicated=True,
            )
        if mesh is None and shardings is None:
            return for_any_sizes(
                self, program, lambda fixed: self.compile_fixed(with_replicas(fixed, 1), donated)
            )
        partitioning = read_partitioning(program, mesh, {} if shardings is None else shardings)

        def compile_split(fixed: Program) -> Executable:
            partitioning.check_sizes(fixed)
            return self.compile_partitioned(with_replicas(fixed, 1), donated, partitioning)

        return for_any_sizes(self, program, compile_split)

    def local_replicas(self, replicas: int) -> range:
        """Those of so many replicas that this process runs: all, unless the backend has several."""
        return range(as_count("replicas", replicas))

    def with_devices(self, count: int) -> Backend:
        """This backend if it can run `count` replicas, or else one like it with more devices."""
        as_count("the number of devices", count)
        return self

    def buffer(self, data: Any, dtype: DTypeLike | None = None) -> Buffer:
        """A copy of `data` on the device. With `dtype`, every element must fit that dtype."""
        array = host.as_array(data, None if dtype is None else as_dtype(dtype))
        shape = self._storable(Shape(array.dtype, array.shape))
        return Buffer(self, self.to_device(host.private_copy(array)), shape)

    def from_dlpack(self, tensor: Any) -> Buffer:
        """A buffer that shares the memory of another framework's `tensor`."""
        if not hasattr(tensor, "__dlpack__"):
            raise ArgumentError(f"from_dlpack expects a tensor with __dlpack__, got {tensor!r:.60}")
        try:
            array, shape = self.import_dlpack(tensor)
        except ComputeError:
            raise
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise NotSupportedError(
                f"{self} cannot share this tensor ({error}); copy it with backend.buffer"
            ) from error
        return Buffer(self, array, self._storable(shape), shared=True)

    def support(self, op: str, dtype: DTypeLike) -> Support:
        """Whether `op` on `dtype` is native, decomposed or unsupported here."""
        if not isinstance(op, str) or op not in OPS:
            raise ArgumentError(f"unknown op {op!r}; expected one of {', '.join(sorted(OPS))}")
        return capabilities.support(self, OPS[op], as_dtype(dtype))

    def capabilities(self) -> dict[str, dict[str, Support]]:
        """`support` for every op, and the name of every dtype that the op has a meaning for."""
        return {
            op.name: {dtype.name: self.support(op.name, dtype) for dtype in in_order(op.dtypes)}
            for op in OPS.values()
        }

    # For authors of backends.

    @abc.abstractmethod
    def to_device(self, array: HostArray) -> Any:
        """Moves a C-ordered host array to the device. Nothing else holds it, so it may be kept."""

    @abc.abstractmethod
    def to_host(self, array: Any) -> HostArray:
        """The contents of a device array. It may be a view."""

    @classmethod
    def devices(cls) -> Sequence[str]:
        """The devices that a config can name on this machine."""
        return (cls.device,)

    @property
    def memory(self) -> object:
        """Backends for which this is equal can use each other's buffers."""
        return self

    def compile_fixed(self, program: Program, donated: Sequence[int]) -> Executable:
        """`compile`, for one device and a program with no named axes."""
        return self.load(self.prepare(program, donated), donated)

    def compile_replicas(
        self, program: Program, donated: Sequence[int], replicas: int
    ) -> Executable:
        """`compile_fixed`, for replicas. By default they run in lockstep, kernel by kernel."""
        if type(self).load is not Backend.load:  # Its kernels may not run when the program does.
            raise NotSupportedError(f"{self} has its own load, but no compile_replicas")
        return compile_in_lockstep(self, program, donated, replicas)

    def compile_partitioned(
        self, program: Program, donated: Sequence[int], partitioning: Partitioning
    ) -> Executable:
        """`compile_fixed`, for a mesh. By default the program runs whole, with the same results."""
        return self.compile_fixed(program, donated)

    def prepare(self, program: Program, donated: Sequence[int] = ()) -> Program:
        """The program to `load`. An override can rewrite it while its composites are whole."""
        return decompose(program, self)

    def load(self, program: Program, donated: Sequence[int]) -> Executable:
        """Prepares a program that has only ops with kernels. A compiler overrides this."""
        interpreter = Interpreter(program, self, donated)
        writes = any(isinstance(k, Kernel) and k.in_place for k in self.kernels.values())
        return Executable(
            self, program, interpreter.run_unshared if writes else interpreter, donated
        )

    def run_kernel(
        self,
        node: Node,
        kernel: Callable[..., Any],
        operands: Sequence[Any],
        attributes: Attributes,
    ) -> Sequence[Any]:
        """Gives the results of one node."""
        if (recording := profiling.current()) is None:
            return results_of(node, kernel(*operands, **attributes))
        with recording.timing(node.location, node.op, bool(node.regions)):
            results = results_of(node, kernel(*operands, **attributes))
            for array in results:
                self.wait(array)
        return results

    def wait(self, array: Any) -> None:  # noqa: B027
        """Blocks until `array` has been computed. An asynchronous backend overrides this."""

    def lend(self, array: HostArray) -> Any:
        """A host argument, for one call. Its owner may write to it once that call returns."""
        return self.to_device(host.private_copy(array))

    def copy(self, array: Any) -> Any:
        """A copy of a device array."""
        return self.to_device(host.private_copy(self.to_host(array)))

    def may_overlap(self, first: Any, second: Any) -> bool:
        """Whether two arrays might share memory. Only asked if a kernel has an `in_place`."""
        return True

    def import_dlpack(self, tensor: Any) -> tuple[Any, Shape]:
        """An array that shares the memory of `tensor`, and its shape."""
        array = np.from_dlpack(tensor)
        if not array.flags.c_contiguous:
            raise ValueError("it is not in row-major order")
        return self.to_device(array), Shape(array.dtype, array.shape)

    def export_dlpack(self, array: Any) -> Any:
        """An object that speaks DLPack for `array`."""
        return array

    def __str__(self) -> str:
        return f"{self.name}:{self.device}"

    def _storable(self, shape: Shape) -> Shape:
        if shape.dtype not in self.dtypes:
            raise NotSupportedError(
                f"{self} cannot store {shape.dtype}; it stores {describe(self.dtypes)}"
            )
        return shape
