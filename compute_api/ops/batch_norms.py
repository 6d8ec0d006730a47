"""Batch normalisation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compute_api.dtypes import FLOAT
from compute_api.errors import ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.family import widen
from compute_api.ops.norms import NormFamily, as_epsilon
from compute_api.registry import composite, default_body
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class BatchNormOps(NormFamily):
    """Norms over every axis but `feature_axis`.

    `scale`, `offset`, `mean` and `variance` are scalars, or vectors with an element for each
    feature. With a 16-bit `x` they may be of its dtype or `float32`; the work is done in `float32`,
    and so are the results that have an element for each feature. `epsilon` is not negative.
    """

    @composite(FLOAT, sample=lambda f, x: f.batch_norm_inference(x, 1, 0, 0, 1))
    def batch_norm_inference(
        self,
        x: Operand,
        scale: Operand,
        offset: Operand,
        mean: Operand,
        variance: Operand,
        *,
        epsilon: float = 1e-5,
        feature_axis: int = -1,
    ) -> Value:
        """`(x - mean) / sqrt(variance + epsilon) * scale + offset`, with the given statistics.

        >>> ca.evaluate(f.batch_norm_inference([[3.0, 3.0]], 1, 10, [1, 0], [4, 1], epsilon=0))
        array([[11., 13.]], dtype=float32)
        """
        x, axis, vectors = self._norm_operands(
            x, feature_axis, scale=scale, offset=offset, mean=mean, variance=variance
        )
        epsilon = as_epsilon(epsilon, x.dtype)
        return self._emit(
            "batch_norm_inference", x.shape, x, *vectors, epsilon=epsilon, feature_axis=axis
        )

    @composite(FLOAT, sample=lambda f, x: f.batch_norm_training(x, 1, 0))
    def batch_norm_training(
        self,
        x: Operand,
        scale: Operand,
        offset: Operand,
        *,
        epsilon: float = 1e-5,
        feature_axis: int = -1,
    ) -> tuple[Value, Value, Value]:
        """`batch_norm_inference` with the statistics of `x` itself. Gives `y, mean, variance`.

        The variance is the mean square around the mean, so it does not cancel. The statistics of
        an empty batch are NaN.

        >>> x = [[10000.0], [10001.0], [10002.0], [10003.0]]
        >>> y, mean, variance = ca.evaluate(f.batch_norm_training(x, 1, 0))
        >>> print(y.ravel(), mean, variance)
        [-1.3416 -0.4472  0.4472  1.3416] [10001.5] [1.25]
        """
        x, axis, vectors = self._norm_operands(x, feature_axis, scale=scale, offset=offset)
        epsilon, shapes = as_epsilon(epsilon, x.dtype), [x.shape, *[vectors[0].shape] * 2]
        y, mean, variance = self._emit_many(
            "batch_norm_training", shapes, x, *vectors, epsilon=epsilon, feature_axis=axis
        )
        return y, mean, variance

    @composite(FLOAT, sample=lambda f, x: f.batch_norm_gradient(x, x, 1, 0, 1))
    def batch_norm_gradient(
        self,
        grad: Operand,
        x: Operand,
        scale: Operand,
        mean: Operand,
        variance: Operand,
        *,
        epsilon: float = 1e-5,
        feature_axis: int = -1,
    ) -> tuple[Value, Value, Value]:
        """Takes `grad` back through `batch_norm_training`. Gives `dx, dscale, doffset`.

        `grad` has the shape and dtype of `x`, and `mean` and `variance` are the forward results.
        With `r = 1 / sqrt(variance + epsilon)` and `z = (x - mean) * r`, and sums over the `n`
        elements of a feature: `doffset = sum(grad)`, `dscale = sum(grad * z)`, and
        `dx = scale * r * (grad - doffset / n - z * dscale / n)`.

        >>> results = f.batch_norm_gradient([[1.0], [0.0]], [[0.0], [2.0]], 2, 1, 1, epsilon=3)
        >>> dx, dscale, doffset = ca.evaluate(results)
        >>> print(dx.ravel(), dscale, doffset)
        [ 0.375 -0.375] [-0.5] [1.]
        """
        grad, x = self._matching(grad, x)
        if differ(grad.dims, x.dims):
            raise ShapeError(f"grad has sizes {grad.dims}; expected those of x, {x.dims}")
        x, axis, vectors = self._norm_operands(
            x, feature_axis, scale=scale, mean=mean, variance=variance
        )
        epsilon, shapes = as_epsilon(epsilon, x.dtype), [x.shape, *[vectors[0].shape] * 2]
        dx, dscale, doffset = self._emit_many(
            "batch_norm_gradient", shapes, grad, x, *vectors, epsilon=epsilon, feature_axis=axis
        )
        return dx, dscale, doffset


def _spread(f: Function, vector: Value, x: Value, feature_axis: int) -> Value:
    return f.broadcast_in_dim(vector, dims=x.dims, axes=[feature_axis])


def _batch_axes(x: Value, feature_axis: int) -> list[int]:
    return [axis for axis in range(x.rank) if axis != feature_axis]


@default_body("batch_norm_inference")
def _batch_norm_inference(
    f: Function,
    x: Value,
    scale: Value,
    offset: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float,
    feature_axis: int,
) -> Value:
    gain = scale * f.rsqrt(variance + epsilon)
    mean, gain, offset = (_spread(f, vector, x, feature_axis) for vector in (mean, gain, offset))
    return f.convert((widen(x) - mean) * gain + offset, dtype=x.dtype)


@default_body("batch_norm_training")
def _batch_norm_training(
    f: Function, x: Value, scale: Value, offset: Value, *, epsilon: float, feature_axis: int
) -> tuple[Value, Value, Value]:
    wide, axes = widen(x), _batch_axes(x, feature_axis)
    mean = f.reduce_mean(wide, axes=axes)
    centred = wide - _spread(f, mean, x, feature_axis)
    variance = f.reduce_mean(centred * centred, axes=axes)
    y = f.batch_norm_inference(
        x, scale, offset, mean, variance, epsilon=epsilon, feature_axis=feature_axis
    )
    return y, mean, variance


@default_body("batch_norm_gradient")
def _batch_norm_gradient(
    f: Function,
    grad: Value,
    x: Value,
    scale: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float,
    feature_axis: int,
) -> tuple[Value, Value, Value]:
    def spread(vector: Value) -> Value:
        return _spread(f, vector, x, feature_axis)

    axes, count = _batch_axes(x, feature_axis), x.shape.without_axes([feature_axis]).size
    grad, inverse = widen(grad), f.rsqrt(variance + epsilon)
    standard = (widen(x) - spread(mean)) * spread(inverse)
    doffset, dscale = f.reduce_sum(grad, axes=axes), f.reduce_sum(grad * standard, axes=axes)
    rest = grad - spread(doffset / count) - standard * spread(dscale / count)
    return f.convert(rest * spread(scale * inverse), dtype=x.dtype), dscale, doffset
