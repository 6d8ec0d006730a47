"""Backends with right kernels, each with one mistake in how it moves or keeps arrays."""

import contextlib
import functools
import threading

import numpy as np

import compute_api as ca
from compute_api import dtypes, host
from compute_api.interpreter import Interpreter
from reference_backend import KERNELS, ReferenceBackend


class Wrapping(ReferenceBackend):
    """`wrap` changes the function from device arrays to device arrays that a program becomes."""

    def load(self, program, donated):
        run = self.wrap(super().load(program, donated)._run, program)
        return ca.Executable(self, program, run, donated)


class OwnExecutable(ReferenceBackend):
    """`call` stands in front of the whole of `Executable.__call__`."""

    def load(self, program, donated):
        return functools.partial(self.call, super().load(program, donated))


class QuietsNans(ReferenceBackend):
    def to_device(self, array):
        with np.errstate(invalid="ignore"):
            by_float32 = array.dtype == dtypes.bfloat16
            return array.astype(np.float32).astype(array.dtype) if by_float32 else array


class Narrows(ReferenceBackend):
    def to_device(self, array):
        return array.astype(np.int32) if array.dtype == np.int64 else array


class MakesScalarsVectors(ReferenceBackend):
    def to_device(self, array):
        return np.ascontiguousarray(array)


class IgnoresOrder(ReferenceBackend):
    def lend(self, array):
        return array.ravel("K").reshape(array.shape)


class ReturnsALoneBuffer(OwnExecutable):
    def call(self, run, *arguments):
        results = run(*arguments)
        return results[0] if len(results) == 1 else results


class KnowsOnlyComputedOutputs(Wrapping):
    def wrap(self, run, program):
        computed = {var for node in program.nodes for var in node.results}
        return lambda *xs: [
            y for y, var in zip(run(*xs), program.outputs, strict=True) if var in computed
        ]


class KeysOutputsByValue(Wrapping):
    def wrap(self, run, program):
        return lambda *xs: list(dict(zip(program.outputs, run(*xs), strict=True)).values())


class SortsParametersByName(Wrapping):
    def wrap(self, run, program):
        names = [var.name for var in program.parameters]
        return lambda *xs: run(*[xs[i] for i in np.argsort(names)])


class NeedsAnOutput(Wrapping):
    def wrap(self, run, program):
        self.largest = max(var.shape.size for var in program.outputs)
        return run


class RemembersTransfers(ReferenceBackend):
    last = (None, None)

    def lend(self, array):
        if self.last[0] is not array:
            self.last = array, array.copy()
        return self.last[1]


class GivesResultsThatItMisreads(ReferenceBackend):
    def load(self, program, donated):
        interpreter = Interpreter(program, self)

        def run(*arrays):
            return interpreter(*[x.ravel("K").reshape(x.shape) for x in arrays])

        return ca.Executable(self, program, run, donated)


class CachesByText(ReferenceBackend):
    def __init__(self):
        super().__init__()
        self.cache = {}

    def load(self, program, donated):
        key = str([(node.op, node.attributes) for node in program.nodes])
        return self.cache.setdefault(key, super().load(program, donated))


class SharesScratchBetweenThreads(Wrapping):
    def wrap(self, run, program):
        scratch, meeting = [], threading.Barrier(2)

        def staged(*arrays):
            scratch[:] = arrays
            with contextlib.suppress(threading.BrokenBarrierError):
                meeting.wait(1)  # Makes the race certain.
            return run(*scratch)

        return staged


class KeepsTheLastProgram(ReferenceBackend):
    def __init__(self):
        super().__init__()
        self.meeting = threading.Barrier(2)

    def load(self, program, donated):
        self.program = program
        with contextlib.suppress(threading.BrokenBarrierError):
            self.meeting.wait(1)  # Makes the race certain.
        return super().load(self.program, donated)


class FlushesSilently(ReferenceBackend):
    def __init__(self):
        def mul(x, y):
            return np.where(abs(x * y) < 2.0**-126, 0, x * y) if x.dtype == np.float32 else x * y

        super().__init__(KERNELS | {"mul": mul})


class DropsSurplusArguments(OwnExecutable):
    def call(self, run, *arguments):
        return run(*arguments[: len(run.program.parameters)])


class Reshapes(OwnExecutable):
    def call(self, run, *arguments):
        pairs = zip(arguments, run.program.parameters, strict=True)
        return run(*[np.resize(x, var.shape.dims) for x, var in pairs])


class Converts(OwnExecutable):
    def call(self, run, *arguments):
        return run(*[np.asarray(x, np.float32) for x in arguments])


class TakesAnyBuffer(OwnExecutable):
    def call(self, run, *arguments):
        return run(*map(np.asarray, arguments))


class BorrowsLargeArrays(ReferenceBackend):
    def buffer(self, data, dtype=None):
        if data.nbytes > 2**16 and data.ctypes.data % 64 == 0:
            return ca.Buffer(self, data, ca.Shape(data.dtype, data.shape))
        return super().buffer(data, dtype)


class ReturnsViews(ReferenceBackend):
    def load(self, program, donated):
        return ca.Executable(self, program, Interpreter(program, self, donated), donated)


class AddsInPlace(ReferenceBackend):
    def __init__(self):
        super().__init__(KERNELS | {"add": lambda x, y: np.add(x, y, out=x)})

    def load(self, program, donated):
        return ca.Executable(self, program, Interpreter(program, self), donated)


class GivesWriteableViews(ReferenceBackend):
    class Buffer(ca.Buffer):
        def __array__(self, dtype=None, copy=None):
            return np.array(self.native, dtype, copy=copy)

    def load(self, program, donated):
        run = ca.Executable(self, program, Interpreter(program, self), donated)
        return lambda *xs: tuple(self.Buffer(self, y.native, y.shape) for y in run(*xs))


class ReusesItsOutputMemory(Wrapping):
    def wrap(self, run, program):
        outputs = [np.empty(var.shape.dims, var.shape.dtype) for var in program.outputs]

        def into_outputs(*arrays):
            for output, result in zip(outputs, run(*arrays), strict=True):
                output[...] = result
            return outputs

        return into_outputs


class MissesOverlaps(ReferenceBackend):
    def may_overlap(self, first, second):
        return False


class DonatesHostArrays(OwnExecutable):
    def call(self, run, x, *others):
        if isinstance(x, np.ndarray):
            x = ca.Buffer(self, x, ca.Shape(x.dtype, x.shape))
        return run(x, *others)


class CopiesNothing(ReferenceBackend):
    def copy(self, array):
        return array


class IgnoresDonation(ReferenceBackend):
    def load(self, program, donated):
        return super().load(program, ())


class NeverReadsDonate(ReferenceBackend):
    def compile(self, program, *, donate=()):
        return super().compile(program)


class ExportsACopy(ReferenceBackend):
    def export_dlpack(self, array):
        return array.copy()


class ImportsACopy(ReferenceBackend):
    def import_dlpack(self, tensor):
        array, shape = super().import_dlpack(tensor)
        return host.private_copy(array), shape


class ImportsWithoutStrides(ReferenceBackend):
    def import_dlpack(self, tensor):
        array, shape = super().import_dlpack(tensor)
        return array.ravel("K").reshape(array.shape), shape
