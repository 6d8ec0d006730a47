"""Normalisation layers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compute_api import dtypes, host
from compute_api.checks import as_float, canonical_axis
from compute_api.dtypes import FLOAT, DType
from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import differ
from compute_api.ops.family import OpFamily, widen
from compute_api.registry import composite, default_body
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class NormFamily(OpFamily):
    """The operands that all norms have in common."""

    def _norm_operands(
        self, x: Operand, axis: int, **per_feature: Operand
    ) -> tuple[Value, int, list[Value]]:
        """`x`, its feature axis, and a vector in the dtype of its sums for each other operand."""
        if host.is_untyped(x):
            x = self._matching(x, *per_feature.values())[0]
        x = self._typed("x", x, FLOAT)
        axis, wide = canonical_axis(axis, x.rank), dtypes.accumulator(x.dtype)
        whole, vectors = (x.dims[axis],), []
        for name, operand in per_feature.items():
            value = self._typed(name, self.as_value(operand, wide), frozenset({x.dtype, wide}))
            if value.dims and differ(value.dims, whole):
                raise ShapeError(f"{name} has sizes {value.dims}; expected {whole} or a scalar")
            vectors.append(self._expand(self._function.convert(value, dtype=wide), whole))
        return x, axis, vectors


class NormOps(NormFamily):
    """Norms along one axis. Variances are taken around the mean, so they do not cancel.

    `scale` and `offset` are scalars, or vectors as long as the axis. With a 16-bit `x` they may be
    of its dtype or `float32`; the work is done in `float32`, and rounded once.
    """

    @composite(FLOAT, sample=lambda f, x: f.layer_norm(x, 1, 0))
    def layer_norm(
        self, x: Operand, scale: Operand, offset: Operand, *, axis: int = -1, epsilon: float = 1e-5
    ) -> Value:
        """`(x - mean) / sqrt(variance + epsilon) * scale + offset`, along `axis`.

        `scale` and `offset` are scalars, or vectors as long as the axis. `epsilon` is not negative.

        >>> ca.evaluate(f.layer_norm([10000.0, 10002.0], 2, 1))
        array([-1.,  3.], dtype=float32)
        """
        x, axis, vectors = self._norm_operands(x, axis, scale=scale, offset=offset)
        epsilon = as_epsilon(epsilon, x.dtype)
        return self._emit("layer_norm", x.shape, x, *vectors, axis=axis, epsilon=epsilon)

    @composite(FLOAT, sample=lambda f, x: f.rms_norm(x, 1))
    def rms_norm(
        self, x: Operand, scale: Operand, *, axis: int = -1, epsilon: float = 1e-5
    ) -> Value:
        """`x / sqrt(mean(x * x) + epsilon) * scale`, along `axis`.

        `scale` is a scalar, or a vector as long as the axis. `epsilon` is not negative.

        >>> ca.evaluate(f.rms_norm([1.0, -7.0], 10))
        array([  2., -14.], dtype=float32)
        """
        x, axis, vectors = self._norm_operands(x, axis, scale=scale)
        epsilon = as_epsilon(epsilon, x.dtype)
        return self._emit("rms_norm", x.shape, x, *vectors, axis=axis, epsilon=epsilon)


def as_epsilon(epsilon: float, dtype: DType) -> float:
    """The `epsilon` of a norm of `dtype`."""
    return as_wide_float("epsilon", as_float("epsilon", epsilon, least=0), dtype)


def as_wide_float(name: str, number: float, dtype: DType) -> float:
    """An attribute that enters arithmetic in the dtype that sums of `dtype` are kept in."""
    number, wide = as_float(name, number), dtypes.accumulator(dtype)
    if wide == dtypes.float32 and not abs(number) < 2.0**128 - 2.0**103:  # It rounds to infinity.
        raise ArgumentError(f"{name} must fit {wide}, got {number}")
    return number


def _over_root_mean_square(f: Function, x: Value, scale: Value, axis: int, epsilon: float) -> Value:
    mean_square = f.reduce_mean(x * x, axes=axis, keep_dims=True)
    return f.mul(x * f.rsqrt(mean_square + epsilon), scale, broadcast_axes=[axis])


@default_body("layer_norm")
def _layer_norm(
    f: Function, x: Value, scale: Value, offset: Value, *, axis: int, epsilon: float
) -> Value:
    wide = widen(x)
    centred = wide - f.reduce_mean(wide, axes=axis, keep_dims=True)
    scaled = _over_root_mean_square(f, centred, scale, axis, epsilon)
    return f.convert(f.add(scaled, offset, broadcast_axes=[axis]), dtype=x.dtype)


@default_body("rms_norm")
def _rms_norm(f: Function, x: Value, scale: Value, *, axis: int, epsilon: float) -> Value:
    return f.convert(_over_root_mean_square(f, widen(x), scale, axis, epsilon), dtype=x.dtype)
