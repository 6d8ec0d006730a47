"""A donated buffer may give its memory to a result, and nothing else can tell."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

import compute_api as ca
from compute_api.dtypes import HostArray
from conformance_tests.contract.tools import (
    DIMS,
    compiled,
    counting,
    expect,
    expect_all,
    placed,
    refused,
)


def _scatter(f: ca.Function, x: ca.Value, row: ca.Value) -> ca.Value:
    return f.scatter(x, [[1]], row, offset_axes=[1], collapsed_axes=[0], indexed_axes=[0])


def _with_row(x: HostArray, row: HostArray) -> HostArray:
    return np.vstack([x[:1], row, x[2:]])


# The ops that a backend is most likely to do in place, each with its meaning in NumPy.
_OPS: dict[str, tuple[Callable[..., ca.Value], Callable[..., HostArray]]] = {
    "add": (lambda f, x, row: x + row, np.add),
    "scatter": (_scatter, _with_row),
    "dynamic_update_slice": (lambda f, x, row: f.dynamic_update_slice(x, row, 1, 0), _with_row),
}


class Update(NamedTuple):
    """One op that changes a row of `x`, compiled for a backend."""

    name: str
    x: HostArray
    row: HostArray
    code: Callable[..., ca.Value]
    by_numpy: Callable[..., HostArray]
    run: ca.Executable
    """`code(f, x, row)`, with `x` donated."""
    negate: ca.Executable

    def computed(self) -> ca.Buffer:
        """`x` in memory that the backend allocated itself, and so is free to overwrite."""
        return self.negate(-self.x)[0]

    def apply(self, given: ca.Buffer | HostArray, holding: HostArray) -> ca.Buffer:
        """Donates `given`, and checks the result."""
        (result,) = self.run(given, self.row)
        expect(f"{self.name} on a donated argument", result, self.by_numpy(holding, self.row))
        return result


def updates(backend: ca.Backend) -> Iterator[Update]:
    """Each op that may work in place, on a small array and on a large one."""
    for x in map(counting, DIMS):
        negate = compiled(backend, lambda f, x: x * -1, x)
        for name, (code, by_numpy) in _OPS.items():
            run = compiled(backend, code, x, x[:1], donate=["x0"])
            yield Update(name, x, -x[:1], code, by_numpy, run, negate)


def donation_does_not_change_results(backend: ca.Backend) -> None:
    """A program gives the same results with donation, also if it reads the value it replaces."""

    def also_reading(
        f: ca.Function, x: ca.Value, row: ca.Value, code: Callable[..., ca.Value]
    ) -> list[ca.Value]:
        before = x[1:2]
        return [code(f, x, row), before, before + before]

    for update in updates(backend):
        x, row = update.x, update.row
        state, holding = backend.buffer(x), x
        for _ in range(3):  # Memory that came from the host may be copied at first.
            state, holding = update.apply(state, holding), update.by_numpy(holding, row)
        code = functools.partial(also_reading, code=update.code)
        results = compiled(backend, code, x, row, donate=["x0"])(update.computed(), row)
        expected = [update.by_numpy(x, row), x[1:2], 2 * x[1:2]]
        expect_all(f"{update.name} beside a slice of its donated operand", results, expected)


def donation_spares_host_arrays(backend: ca.Backend) -> None:
    """A host array is never donated, and neither is the one that a buffer was made from."""
    for update in updates(backend):
        given = placed(update.x)
        for argument in (given, backend.buffer(given)):
            update.apply(argument, update.x)
            expect(f"a host array, after {update.name} with donation", given, update.x)


def donation_spares_earlier_views(backend: ca.Backend) -> None:
    """A NumPy array that was taken from a buffer keeps its values when the buffer is donated."""
    for update in updates(backend):
        for buffer in (backend.buffer(update.x), update.computed()):
            view = np.asarray(buffer)
            update.apply(buffer, update.x)
            expect(f"a view of a buffer that was donated to {update.name}", view, update.x)


def donation_spares_other_buffers(backend: ca.Backend) -> None:
    """Donating a buffer changes no other buffer or constant, even one that holds the same value."""
    names = ["an argument", "that argument returned", "a reshape of it", "a result"]
    names += ["that result returned again", "a constant returned"]

    def twins(f: ca.Function, x: ca.Value, constant: HostArray) -> list[ca.Value]:
        result, flat = x + 0, f.reshape(x, dims=[-1])
        return [x, f.reshape(flat, dims=x.dims), result, result, f.constant(constant)]

    for update in updates(backend):
        x = update.x
        make = compiled(backend, functools.partial(twins, constant=x), x)
        for donated in names:
            argument = update.computed()
            buffers = dict(zip(names, [argument, *make(argument)], strict=True))
            update.apply(buffers.pop(donated), x)
            after = f"after {donated} was donated to {update.name}"
            for name, buffer in buffers.items():
                expect(f"{name}, {after}", buffer, x)
        expect(f"a constant, {after}", make(x)[-1], x)


def a_donated_buffer_cannot_be_used(backend: ca.Backend) -> None:
    """Reading a donated buffer, or passing it again, raises `ScopeError`."""
    x = counting((2, 3))
    run, buffer = compiled(backend, lambda f, x: x + x, x, donate=["x0"]), backend.buffer(x)
    run(buffer)
    uses: dict[str, Callable[[ca.Buffer], object]] = {
        "np.asarray": np.asarray,
        "wait": ca.Buffer.wait,
        "DLPack": ca.Buffer.__dlpack__,
        "a call": run,
    }
    for name, use in uses.items():
        with refused(f"{name} on a donated buffer", ca.ScopeError, "donated"):
            use(buffer)


def bad_donations_are_refused(backend: ca.Backend) -> None:
    """A donation that cannot be made raises, and a refused call takes no buffer."""
    x = counting((2, 3))
    add = functools.partial(compiled, backend, lambda f, x, y: x + y, x, x)
    with refused("donating an unknown parameter", ca.ArgumentError, "'z'"):
        add(donate=["z"])
    with refused("donating two parameters to one result", ca.ShapeError, "'x1'"):
        add(donate=["x0", "x1"])
    run, buffer = add(donate=["x0"]), backend.buffer(x)
    with refused("a donated buffer that is passed twice", ca.ScopeError, "twice"):
        run(buffer, buffer)
    with refused("a wrong shape beside a donated buffer", ca.ShapeError, "'x1'"):
        run(buffer, x[0])
    expect("a buffer that was offered to refused calls", buffer, x)


CHECKS = [
    donation_does_not_change_results,
    donation_spares_host_arrays,
    donation_spares_earlier_views,
    donation_spares_other_buffers,
    a_donated_buffer_cannot_be_used,
    bad_donations_are_refused,
]
