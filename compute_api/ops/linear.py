"""Matrix products."""

from __future__ import annotations

from collections.abc import Sequence

from compute_api import dtypes
from compute_api.checks import as_choice, as_tuple, canonical_axes
from compute_api.dtypes import COMPLEX, FLOAT, INTEGER, NUMBER, DType, DTypeLike, as_dtype
from compute_api.errors import ArgumentError, DTypeError, ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.equations import contract, read_equation
from compute_api.ops.family import OpFamily
from compute_api.registry import primitive, sugar
from compute_api.shapes import Dims, broadcast_dims
from compute_api.value import Operand, Value

PRECISIONS = ("highest", "high", "default")


class LinearOps(OpFamily):
    """Matrix products. Integers wrap; 16-bit floats add up in `float32`."""

    @primitive(NUMBER, core=True)
    def dot_general(
        self,
        x: Operand,
        y: Operand,
        *,
        contracting_axes: Sequence[Sequence[int]],
        batch_axes: Sequence[Sequence[int]] = ((), ()),
        precision: str = "highest",
        result_dtype: DTypeLike | None = None,
    ) -> Value:
        """Sums products over `contracting_axes`, for each position along `batch_axes`.

        Both are pairs: axes of `x`, and the matching axes of `y`. The result has the batch axes,
        then the other axes of `x`, then those of `y`. A `precision` of "high" or "default" allows
        a device to round `float32` operands (TF32). `result_dtype` may be a wider dtype of the same
        kind; the sum is then kept in it.

        >>> ca.evaluate(f.dot_general([[1, 2], [3, 4]], [1, 10], contracting_axes=([1], [0])))
        array([21, 43], dtype=int32)
        """
        x, y = self._matching(x, y)
        contracting = _paired_axes("contracting_axes", contracting_axes, x, y)
        batch = _paired_axes("batch_axes", batch_axes, x, y)
        dims = [x.dims[axis] for axis in batch[0]]
        for side, value in enumerate((x, y)):
            if both := set(batch[side]) & set(contracting[side]):
                raise ShapeError(f"axis {min(both)} is both batched and contracted; expected one")
            dims += value.shape.without_axes(batch[side] + contracting[side]).dims
        dtype = product_dtype(x.dtype, result_dtype)
        return self._emit(
            "dot_general",
            x.shape.with_dims(dims).with_dtype(dtype),
            x,
            y,
            contracting_axes=contracting,
            batch_axes=batch,
            precision=as_choice("precision", precision, PRECISIONS),
            result_dtype=dtype,
        )

    @sugar(NUMBER)
    def matmul(
        self,
        x: Operand,
        y: Operand,
        *,
        precision: str = "highest",
        result_dtype: DTypeLike | None = None,
    ) -> Value:
        """`x @ y` by NumPy's rules: vectors are allowed, and batch axes broadcast.

        >>> ca.evaluate(f.matmul([[1, 2], [3, 4]], [1, 10]))
        array([21, 43], dtype=int32)
        """
        x, y = self._matching(x, y)
        if not (x.rank and y.rank):
            raise ShapeError("got a scalar; expected operands of rank 1 or more")
        batch: Dims = ()
        if x.rank > 1 and y.rank > 2:
            batch = broadcast_dims([x.dims[:-2], y.dims[:-2]])
            x, y = (self._expand(value, batch + value.dims[-2:]) for value in (x, y))
        inner, batch_axes = max(y.rank - 2, 0), tuple(range(len(batch)))
        if differ(x.dims[-1], y.dims[inner]):
            raise ShapeError(
                f"x has {x.dims[-1]} columns, but y has {y.dims[inner]} rows; expected equal"
            )
        return self.dot_general(
            x,
            y,
            contracting_axes=((x.rank - 1,), (inner,)),
            batch_axes=(batch_axes, batch_axes),
            precision=precision,
            result_dtype=result_dtype,
        )

    @sugar(NUMBER)
    def dot(
        self,
        x: Operand,
        y: Operand,
        *,
        precision: str = "highest",
        result_dtype: DTypeLike | None = None,
    ) -> Value:
        """`matmul` for vectors and matrices alone: sums over the last axis of `x` and first of `y`.

        >>> ca.evaluate(f.dot([1, 2], [3, 4]))
        array(11, dtype=int32)
        """
        x, y = self._matching(x, y)
        if not {x.rank, y.rank} <= {1, 2}:
            raise ShapeError(
                f"got ranks {x.rank} and {y.rank}; expected vectors or matrices "
                "(for batches, use f.matmul or f.dot_general)"
            )
        return self.matmul(x, y, precision=precision, result_dtype=result_dtype)

    @sugar(NUMBER, sample=lambda f, x: f.einsum("ii,jk,jl->l", x, x, x))
    def einsum(
        self,
        equation: str,
        *operands: Operand,
        precision: str = "highest",
        result_dtype: DTypeLike | None = None,
    ) -> Value:
        """Multiplies the operands, and sums over each letter that the output leaves out.

        The rules are NumPy's. A letter that repeats in one operand takes a diagonal, `...` stands
        for any further axes, and an axis of size 1 broadcasts. Without `->`, the output is `...`
        and then the letters that occur once, sorted. Operands are contracted in pairs, in a cheap
        order, and 16-bit floats are rounded only at the end. `precision` and `result_dtype` are as
        in `dot_general`.

        >>> ca.evaluate(f.einsum("ij,j->i", [[1, 2], [3, 4]], [1, 10]))
        array([21, 43], dtype=int32)
        """
        if not operands:
            raise ArgumentError("got no operands; expected an equation and at least one")
        values = self._matching(*operands)
        dtype = product_dtype(self._typed("operand 0", values[0], NUMBER).dtype, result_dtype)
        precision = as_choice("precision", precision, PRECISIONS)
        checked = read_equation(equation, [x.dims for x in values])
        return contract(self._function, checked, values, precision, dtype)


def product_dtype(operands: DType, requested: DTypeLike | None) -> DType:
    """The result dtype of a dot or a convolution: `requested`, if it holds all of `operands`."""
    if requested is None or (dtype := as_dtype(requested)) == operands:
        return operands
    kinds = [FLOAT, COMPLEX, dtypes.SIGNED if operands in dtypes.SIGNED else INTEGER]
    kind = next((kind for kind in kinds if operands in kind), frozenset())
    wider = {other for other in kind if other.itemsize > operands.itemsize}
    if dtype not in wider:
        expected = dtypes.describe({operands, *wider})
        raise DTypeError(f"result_dtype is {dtype}; expected one of {expected}")
    return dtype


def _paired_axes(name: str, axes: Sequence[Sequence[int]], x: Value, y: Value) -> tuple[Dims, Dims]:
    of_x, of_y = as_tuple(name, axes, length=2)
    left, right = canonical_axes(of_x, x.rank, name), canonical_axes(of_y, y.rank, name)
    sizes = [x.dims[axis] for axis in left], [y.dims[axis] for axis in right]
    if differ(*sizes):
        raise ShapeError(f"{name} have sizes {sizes[0]} in x and {sizes[1]} in y; expected equal")
    return left, right
