"""Products, convolutions, transforms and solvers."""

import string
from typing import Any

import compute_api as ca
from compute_api import dtypes
from conformance_tests.usages.choices import ARRAYS, MATRICES, Choices, UnfitError, usages

_LARGEST_SOLVED = 65  # The reference solves row by row.


def _widening(c: Choices, x: ca.Value) -> dict[str, Any]:
    kinds = (dtypes.SIGNED, dtypes.UNSIGNED, dtypes.FLOAT, dtypes.COMPLEX)
    kind = next(kind for kind in kinds if x.dtype in kind)
    wider = frozenset(d for d in kind if d.itemsize > x.dtype.itemsize)
    return {"result_dtype": c.dtype(wider)} if wider and c.chance(0.25) else {}


def _dot_general(c: Choices, x: ca.Value) -> Any:
    if c.op == "dot_general" and x.rank and c.is_like_a_model():  # The gradient of a weight.
        y = c.operand(x.dtype, [x.dims[0], c.pick((6, 24, 130))])
        return c.apply(x, y, contracting_axes=([0], [0]))
    order, count = c.shuffled(range(x.rank))[::-1], c.pick((1, 1, 1, 0, 2))
    summed, batch = order[:count], order[count:][: c.pick((0, 0, 1, 2))]
    new = {x.rank + i: c.size() for i in range(c.pick((1, 1, 0, 2)))}
    names, sizes = c.shuffled([*batch, *summed, *new]), dict(enumerate(x.dims)) | new
    y = c.operand(x.dtype, [sizes[name] for name in names])
    if c.op == "einsum":
        kept = c.shuffled([name for name in sizes if name not in summed])
        terms = ["".join(string.ascii_letters[n] for n in t) for t in (range(x.rank), names, kept)]
        return c.apply("{},{}->{}".format(*terms), x, y)
    side = c.pick((1, -1))
    return c.apply(
        *(x, y)[::side],
        contracting_axes=(summed, [names.index(axis) for axis in summed])[::side],
        batch_axes=(batch, [names.index(axis) for axis in batch])[::side],
        **_widening(c, x),
    )


def _matmul(c: Choices, x: ca.Value) -> Any:
    batch, size = x.dims[:-2] * c.chance(), c.pick((c.size(), c.size(), 64))
    if x.rank > 1 and c.chance(0.3):
        return c.apply(c.operand(x.dtype, [*batch, size, x.dims[-2]]), x, **_widening(c, x))
    dims = [x.dims[-1]] if c.chance(0.2) else [*batch, x.dims[-1], size]
    return c.apply(x, c.operand(x.dtype, dims), **_widening(c, x))


def _conv_general(c: Choices, x: ca.Value) -> Any:
    spatial = "DHW"[5 - x.rank :]
    layout = [f"N{spatial}C", f"{spatial}IO", f"N{spatial}C"]
    if c.chance():
        layout = ["".join(c.shuffled(letters)) for letters in layout]
    batch, channels = (x.dims[layout[0].index(letter)] for letter in "NC")
    kind, whole = ("batch_groups", batch) if c.chance(0.15) else ("feature_groups", channels)
    groups = c.pick([n for n in (1, 1, 2, 3, whole) if 0 < n <= 256 and whole % n == 0])
    sizes = {letter: c.pick((1, 1, 2, 3, 3)) for letter in spatial}
    sizes["I"] = channels // groups if kind == "feature_groups" else channels
    sizes["O"] = groups * (c.size() if groups == 1 else c.between(1, 2))
    ends = (0, 0, 1, 1, 2, -1)
    pairs = [(c.pick(ends), c.pick(ends)) for _ in spatial]
    steps = {
        name: [c.between(1, 3) for _ in spatial]
        for name in ("strides", "input_dilation", "kernel_dilation")
        if c.chance(0.25)
    }
    return c.apply(
        x,
        c.operand(x.dtype, [sizes[letter] for letter in layout[1]]),
        layout=tuple(layout),
        padding=c.pick(("valid", "same", pairs, pairs)),
        **{kind: groups},
        **steps,
        **_widening(c, x),
    )


def _transform(c: Choices, x: ca.Value) -> Any:
    axes = c.shuffled(range(x.rank))[-c.pick((1, 1, 2, 3)) :]
    size = {"size": c.size()} if c.op == "irfft" and c.chance() else {}
    return c.apply(x, axes=axes, **size)


def _heavy_diagonal(c: Choices, a: ca.Value) -> ca.Value:
    """`a`, well conditioned if its elements are modest. Else there is no bound to hold it to."""
    rows, columns = (c.f.iota(shape=a.shape.with_dtype("int32"), axis=axis) for axis in (-2, -1))
    return c.f.where(rows == columns, a + 8 * a.dims[-1], a)


def _square(c: Choices, x: ca.Value, size: int) -> ca.Value:
    if size > _LARGEST_SOLVED:
        raise UnfitError
    is_square = x.dims[-2:] == (size, size)
    return _heavy_diagonal(c, x if is_square else c.operand(x.dtype, [*x.dims[:-2], size, size]))


def _triangular_solve(c: Choices, x: ca.Value) -> Any:
    flags = ("left_side", "lower", "unit_diagonal", c.pick(("transpose", "adjoint")))
    chosen = {flag: c.chance() for flag in flags}
    return c.apply(_square(c, x, x.dims[-2 if chosen["left_side"] else -1]), x, **chosen)


USAGES = {
    **usages("dot_general einsum", _dot_general, range(8)),
    **usages("matmul", _matmul, ARRAYS),
    **usages("dot", _matmul, range(1, 3)),
    **usages("conv_general", _conv_general, range(3, 6)),
    **usages("fft ifft rfft irfft", _transform, ARRAYS),
    **usages(
        "cholesky", lambda c, x: c.apply(_square(c, x, x.dims[-1]), lower=c.chance()), MATRICES
    ),
    **usages("triangular_solve", _triangular_solve, MATRICES),
}
