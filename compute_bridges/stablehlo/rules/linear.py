"""Products, transforms, solvers and batch norms."""

import functools
from collections.abc import Callable
from typing import Any

from jax.extend.mlir.dialects import stablehlo

import compute_api as ca
from compute_api import dtypes
from compute_api.ops.geometry import SPATIAL_LETTERS
from compute_api.ops.linear import product_dtype
from compute_api.value import spread
from compute_bridges.stablehlo.op import Op, Rule, Values
from compute_bridges.stablehlo.rules.elementwise import with_arithmetic


def _product(op: Op, multiply: Callable[..., ca.Value], *operands: ca.Value) -> ca.Value:
    """StableHLO lets the operands and the result have any dtypes.

    A lower precision is a liberty, and is not taken: the answer is then the same on every device.
    """
    f, result = op.f, op.shape.dtype
    wide = [with_arithmetic(f, x) for x in operands]
    if len({x.dtype for x in wide}) == 1 and _can_sum_in(wide[0].dtype, result):
        return multiply(*wide, result_dtype=result)
    dtype = ca.promote_types(*[x.dtype for x in wide], *[result] * (result in dtypes.NUMBER))
    dtype = dtypes.int32 if dtype == dtypes.bool_ else dtype
    return f.convert(multiply(*[f.convert(x, dtype=dtype) for x in wide]), dtype=result)


def _can_sum_in(operands: ca.DType, result: ca.DType) -> bool:
    try:
        return product_dtype(operands, result) in dtypes.NUMBER
    except ca.DTypeError:
        return False


def _dot_general(op: Op, x: ca.Value, y: ca.Value) -> ca.Value:
    given = stablehlo.DotDimensionNumbers(op.attribute("dot_dimension_numbers"))
    axes: dict[str, Any] = {
        "contracting_axes": (given.lhs_contracting_dimensions, given.rhs_contracting_dimensions),
        "batch_axes": (given.lhs_batching_dimensions, given.rhs_batching_dimensions),
    }
    return _product(op, functools.partial(op.f.dot_general, **axes), x, y)


def _einsum(op: Op, *operands: ca.Value) -> ca.Value:
    return _product(op, functools.partial(op.f.einsum, op.value("einsum_config")), *operands)


def _layout(letters: str, first: int, second: int, spatial: list[int]) -> str:
    names = dict(zip([first, second, *spatial], [*letters, *SPATIAL_LETTERS], strict=False))
    return "".join(names[axis] for axis in sorted(names))


def _convolution(op: Op, x: ca.Value, kernel: ca.Value, *padding: ca.Value) -> ca.Value:
    given = stablehlo.ConvDimensionNumbers(op.attribute("dimension_numbers"))
    spatial = given.kernel_spatial_dimensions

    def in_kernel_order(entries: list[Any] | None) -> list[Any] | None:
        return [entries[spatial.index(axis)] for axis in sorted(spatial)] if entries else None

    flips = zip(spatial, op.items("window_reversal") or (), strict=False)
    if flipped := [axis for axis, flip in flips if flip]:
        kernel = op.f.reverse(kernel, axes=flipped)
    convolve = functools.partial(
        op.f.conv_general,
        layout=(
            _layout(
                "NC",
                given.input_batch_dimension,
                given.input_feature_dimension,
                given.input_spatial_dimensions,
            ),
            _layout(
                "IO",
                given.kernel_input_feature_dimension,
                given.kernel_output_feature_dimension,
                spatial,
            ),
            _layout(
                "NC",
                given.output_batch_dimension,
                given.output_feature_dimension,
                given.output_spatial_dimensions,
            ),
        ),
        strides=in_kernel_order(op.items("window_strides")),
        padding=in_kernel_order(op.known_ints(padding[0]) if padding else op.items("padding")),
        input_dilation=in_kernel_order(op.items("lhs_dilation")),
        kernel_dilation=in_kernel_order(op.items("rhs_dilation")),
        feature_groups=op.value("feature_group_count"),
        batch_groups=op.value("batch_group_count"),
    )
    return _product(op, convolve, x, kernel)


def _fft(op: Op, x: ca.Value) -> ca.Value:
    kind, lengths = (op.choice("fft_type") or "").lower(), op.items("fft_length")
    if not x.shape.size:
        return op.f.full(0, shape=op.shape)
    axes = range(x.rank - len(lengths), x.rank)
    if kind == "irfft":
        return op.f.irfft(x, axes=axes, size=lengths[-1])
    return {"fft": op.f.fft, "ifft": op.f.ifft, "rfft": op.f.rfft}[kind](x, axes=axes)


def _triangular_solve(op: Op, a: ca.Value, b: ca.Value) -> ca.Value:
    form = {name: op.value(name) for name in ("left_side", "lower", "unit_diagonal")}
    kind = op.choice("transpose_a")
    a, b = (with_arithmetic(op.f, x) for x in (a, b))
    x = op.f.triangular_solve(
        a, b, transpose=kind == "TRANSPOSE", adjoint=kind == "ADJOINT", **form
    )
    return op.f.convert(x, dtype=op.shape.dtype)


def _cholesky(op: Op, a: ca.Value) -> ca.Value:
    factor = op.f.cholesky(with_arithmetic(op.f, a), lower=op.value("lower", False))
    return op.f.convert(factor, dtype=a.dtype)


def _batch_norm(name: str, op: Op, *operands: ca.Value) -> Values:
    """Ours keep a 16-bit operand's vectors in `float32`."""
    f = op.f
    if name == "batch_norm_gradient":
        operands = (operands[-1], *operands[:-1])
    wide = [with_arithmetic(f, x) for x in operands]
    wide = [f.convert(x, dtype=dtypes.accumulator(x.dtype)) for x in wide]
    results = getattr(f, name)(
        *wide, epsilon=op.value("epsilon"), feature_axis=op.value("feature_index")
    )
    return [f.convert(x, dtype=op.shape.dtype) for x in spread([results])]


RULES: dict[str, Rule] = {
    "stablehlo.batch_norm_grad": functools.partial(_batch_norm, "batch_norm_gradient"),
    "stablehlo.batch_norm_inference": functools.partial(_batch_norm, "batch_norm_inference"),
    "stablehlo.batch_norm_training": functools.partial(_batch_norm, "batch_norm_training"),
    "stablehlo.cholesky": _cholesky,
    "stablehlo.convolution": _convolution,
    "stablehlo.dot": lambda op, x, y: _product(op, op.f.matmul, x, y),
    "stablehlo.dot_general": _dot_general,
    "stablehlo.dynamic_conv": _convolution,
    "stablehlo.einsum": _einsum,
    "stablehlo.fft": _fft,
    "stablehlo.triangular_solve": _triangular_solve,
    "stablehlo.unary_einsum": _einsum,
}
