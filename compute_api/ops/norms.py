"""Normalisation layers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compute_api.checks import as_float, canonical_axis
from compute_api.dtypes import FLOAT
from compute_api.errors import ShapeError
from compute_api.ops.family import OpFamily, widen
from compute_api.registry import composite, default_body
from compute_api.value import Operand, Value

if TYPE_CHECKING:
    from compute_api.function import Function


class NormOps(OpFamily):
    """Norms. Variances are taken around the mean, so they do not cancel."""

    @composite(FLOAT, sample=lambda f, x: f.layer_norm(x, 1, 0))
    def layer_norm(
        self, x: Operand, scale: Operand, offset: Operand, *, axis: int = -1, epsilon: float = 1e-5
    ) -> Value:
        """`(x - mean) / sqrt(variance + epsilon) * scale + offset`, along `axis`.

        `scale` and `offset` are scalars, or vectors as long as the axis.

        >>> ca.evaluate(f.layer_norm([10000.0, 10002.0], 2, 1))
        array([-1.,  3.], dtype=float32)
        """
        x, scale, offset = self._matching(x, scale, offset)
        axis, epsilon = canonical_axis(axis, x.rank), as_float("epsilon", epsilon, least=0)
        scale = self._per_feature("scale", scale, x.dims[axis])
        offset = self._per_feature("offset", offset, x.dims[axis])
        return self._emit("layer_norm", x.shape, x, scale, offset, axis=axis, epsilon=epsilon)

    def _per_feature(self, name: str, value: Value, features: int) -> Value:
        if value.dims not in ((), (features,)):
            raise ShapeError(f"{name} has sizes {value.dims}; expected ({features},) or a scalar")
        return self._expand(value, (features,))


@default_body("layer_norm")
def _layer_norm(
    f: Function, x: Value, scale: Value, offset: Value, *, axis: int, epsilon: float
) -> Value:
    wide = widen(x)
    centred = wide - f.reduce_mean(wide, axes=axis, keep_dims=True)
    variance = f.reduce_mean(centred * centred, axes=axis, keep_dims=True)
    scaled = f.mul(centred * f.rsqrt(variance + epsilon), widen(scale), broadcast_axes=[axis])
    return f.convert(f.add(scaled, widen(offset), broadcast_axes=[axis]), dtype=x.dtype)
