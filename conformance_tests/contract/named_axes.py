"""A program with named axes is compiled once, and then takes arrays of any size."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import compute_api as ca
from conformance_tests.contract.tools import counting, expect, expect_all, refused

_SIZES = (3, 1, 0, 130, 3)  # The ops treat 0 and 1 apart, and a size may come again.


def _for_any_rows(
    backend: ca.Backend, code: Callable[..., Any], *names: str, donate: Sequence[str] = ()
) -> ca.Executable:
    """`code(f, x0, x1, ...)`, for matrices of four columns whose rows have `names`."""
    f = ca.Builder("contract")
    values = [f.parameter(f"x{i}", ca.Shape("float32", (n, 4))) for i, n in enumerate(names)]
    return backend.compile(f.build(code(f, *values)), donate=donate)


def one_program_serves_every_size(backend: ca.Backend) -> None:
    """Named axes take their sizes from each call, and ops can read them and reshape by them."""

    def code(f: ca.Function, x: ca.Value, y: ca.Value) -> list[ca.Value]:
        rows = f.dimension_size(x, axis=0)
        count = f.while_loop(lambda f, i: i < rows, lambda f, i: i + 1, 0)
        return [f.concatenate(x[1:], y), f.dynamic_reshape(x, dims=(rows * 2, 2)), count]

    double = _for_any_rows(backend, lambda f, x: x + x, "n")
    run = _for_any_rows(backend, code, "n", "m")
    for rows in _SIZES:
        x, y = counting((rows, 4)), -counting((rows % 4, 4))
        expect_all(f"x + x on {rows} rows", double(backend.buffer(x)), [x + x])
        expected = [np.concatenate([x[1:], y]), x.reshape(rows * 2, 2), np.int32(rows)]
        expect_all(f"a call on {rows} rows", run(x, y), expected)


def sizes_are_checked_at_each_call(backend: ca.Backend) -> None:
    """A call is refused if one name has two sizes, or if an op or a parameter does not fit."""
    run, x = _for_any_rows(backend, lambda f, x, y: (x + y)[2], "n", "n"), counting((3, 4))
    with refused("one name with two sizes", ca.ShapeError, "'n'"):
        run(x, x[:1])
    with refused("an index beyond a named axis", ca.ShapeError, __file__):
        run(x[:2], x[:2])
    with refused("a wrong size on a fixed axis", ca.ShapeError, "'x0'"):
        run(x[:, :3], x)
    expect_all("a call after refused ones", run(x, x), [2 * x[2]])
    with refused("a wrong dtype at a known size", ca.DTypeError, "'x1'"):
        run(x, x.astype(np.float64))


def donation_works_with_named_axes(backend: ca.Backend) -> None:
    """A buffer with a named axis can be donated at any size, and a refused call takes none."""
    run = _for_any_rows(backend, lambda f, x, y: x + y, "n", "n", donate=["x0"])
    for rows in _SIZES:
        x = counting((rows, 4))
        buffer = backend.buffer(x)
        with refused("one name with two sizes", ca.ShapeError, "'n'"):
            run(buffer, counting((rows + 1, 4)))
        expect(f"a sum on {rows} donated rows", run(buffer, x)[0], x + x)
        with refused("a read of a donated buffer", ca.ScopeError, "donated"):
            np.asarray(buffer)


CHECKS = [
    one_program_serves_every_size,
    sizes_are_checked_at_each_call,
    donation_works_with_named_axes,
]
