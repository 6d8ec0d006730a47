"""The bounds of the layers: errors carried through the steps that any algorithm must take.

In their texts `eps` is the spacing at 1 of the dtype that sums are kept in, and `g(n)` is the
relative error of a sum of `n` terms. Whatever underflows on the way may be lost.
"""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from compute_api import dtypes
from compute_api.dtypes import DType, HostArray
from conformance_tests.bounds import Bound, Step, finite_sizes, sum_error, ulp
from reference_backend.kernels.attention import attention_scores, for_each_query_head
from reference_backend.kernels.batch_norms import as_rows, from_rows
from reference_backend.kernels.norms import along
from reference_backend.precision import wide

_SUM = "g(n) = (2 + sqrt(n) + n / 8) eps, where eps is that of float32 (or float64)"


class _Arithmetic(NamedTuple):
    """The dtype that an op works in."""

    dtype: DType
    eps: float
    tiny: float
    largest: float

    @classmethod
    def of(cls, step: Step) -> "_Arithmetic":
        dtype = dtypes.accumulator(step.results[0].dtype)
        info = ml_dtypes.finfo(dtype)
        return cls(dtype, float(info.eps), float(info.smallest_normal), float(info.max))

    def of_sum(self, count: int) -> float:
        """`g(count)`."""
        return float(sum_error(np.zeros((), self.dtype), 1.0, count))

    def unless_overflow(self, error: Any, *magnitudes: Any) -> Any:
        """`error`, or no bound where one of the `magnitudes` of finite terms may overflow."""
        for magnitude in magnitudes:
            error = np.where(magnitude > self.largest, np.inf, error)
        return error


def _softmax_error(step: Step) -> Any:
    kept, x, axis = _Arithmetic.of(step), wide(step.operands[0]), step.attributes["axis"]
    gap = finite_sizes(x - x.max(axis, keepdims=True, initial=-np.inf))
    relative = (8 + 2 * np.minimum(gap, 1000)) * kept.eps + kept.of_sum(x.shape[axis])
    error = wide(step.results[0]) * relative + ulp(step.results[0])
    return np.where(x == -np.inf, 0, error)


def _log_softmax_error(step: Step) -> Any:
    kept, (result,) = _Arithmetic.of(step), step.results
    total = kept.of_sum(result.shape[step.attributes["axis"]])
    return 4 * kept.eps * (2 + finite_sizes(result)) + total + ulp(result)


def _gelu_error(step: Step) -> Any:
    reach = finite_sizes(np.maximum(wide(step.operands[0]), -10))
    return 4 * _Arithmetic.of(step).eps * reach + ulp(step.results[0])


def _silu_error(step: Step) -> Any:
    kept, (result,) = _Arithmetic.of(step), step.results
    lost = np.minimum(finite_sizes(step.operands[0]), 1000) * kept.tiny
    return 4 * kept.eps * finite_sizes(result) + lost + ulp(result)


SOFTMAX = Bound(
    f"1 ULP + (8 + 2 (max - x)) eps + g(n), relative to the result; {_SUM}; -inf gives exactly 0",
    _softmax_error,
)
LOG_SOFTMAX = Bound(
    f"1 ULP + 4 (2 + |result|) eps + g(n), absolute; {_SUM}", _log_softmax_error, signed_zeros=False
)
GELU = Bound(
    "1 ULP + 4 eps |max(x, -10)|: in the negative tail it is absolute, not relative to the result",
    _gelu_error,
    signed_zeros=False,
)
SILU = Bound(
    "1 ULP + 4 eps |result|; 0 is allowed where logistic(x) is subnormal",
    _silu_error,
    signed_zeros=False,
)


class _Standardised(NamedTuple):
    """The errors of `(x - mean) / sqrt(variance + epsilon)`, and of its statistics."""

    size: HostArray
    error: HostArray
    mean_error: HostArray
    variance_error: HostArray


def _standardised(
    kept: _Arithmetic, x: HostArray, axis: int, epsilon: float, *, centred: bool = True
) -> _Standardised:
    count = x.shape[axis]
    # An infinity or NaN settles its whole row, so such rows get no room. But in the mean, a
    # partial sum of the other terms may overflow to the opposite infinity.
    others = np.where(np.isnan(x), np.nan, finite_sizes(x)).sum(axis, keepdims=True)
    x = np.where(np.isfinite(x).all(axis, keepdims=True), x, np.nan)
    size = np.abs(x - x.sum(axis, keepdims=True) / count if centred else x)
    squares = np.square(size).sum(axis, keepdims=True)
    deviation = np.sqrt(squares / count)
    mean_error = kept.of_sum(count) * np.abs(x).sum(axis, keepdims=True) / count + 2 * kept.tiny
    shift = mean_error if centred else 0
    slack = shift + kept.of_sum(count) * deviation
    variance_error = slack * (2 * deviation + slack) + 2 * kept.tiny

    divisor = np.sqrt(squares / count + epsilon)
    least = np.sqrt(np.maximum(np.maximum(deviation - slack, 0) ** 2 + epsilon - 2 * kept.tiny, 0))
    # This is divisor / least - 1, in a form that does not cancel.
    growth = variance_error / (least * (least + divisor))
    error = np.where(least == 0, np.inf, (shift + kept.tiny) / least + size / divisor * growth)
    total, most_squares = np.abs(x).sum(axis, keepdims=True), squares + count * variance_error
    return _Standardised(
        size / divisor,
        kept.unless_overflow(error + kept.tiny, total, most_squares + epsilon),
        kept.unless_overflow(mean_error, others),
        kept.unless_overflow(variance_error, total, most_squares),
    )


def _scaled_error(
    kept: _Arithmetic, size: HostArray, error: HostArray, scale: HostArray, offset: HostArray
) -> Any:
    """The error of `z * scale + offset`, given the `size` and `error` of `z`."""
    product = (size + error) * finite_sizes(scale)
    rounding = 4 * kept.eps * (product + finite_sizes(offset)) + kept.tiny
    scaled = kept.unless_overflow(error * finite_sizes(scale) + rounding, product)
    # Times an infinity, all that is left of `z` is its sign.
    return np.where((error == np.inf) | (np.isinf(scale) & (size < error)), np.inf, scaled)


def _norm_error(step: Step) -> Any:
    kept, (x, scale, *offsets), axis = _Arithmetic.of(step), step.operands, step.attributes["axis"]
    z = _standardised(kept, wide(x), axis, step.attributes["epsilon"], centred=bool(offsets))
    offset = along(offsets[0], axis, x.ndim) if offsets else np.zeros(())
    error = _scaled_error(kept, z.size, z.error, along(scale, axis, x.ndim), offset)
    return error + ulp(step.results[0])


def _gain_error(
    kept: _Arithmetic, error: Any, size: Any, scale: HostArray, inverse: HostArray
) -> Any:
    """`error`, with room for a `scale * inverse` that is formed first, and multiplies `size`."""
    wider = kept.unless_overflow(error + kept.tiny * size, finite_sizes(scale) * inverse)
    return np.where(error == np.inf, np.inf, wider)  # `size` may then be NaN.


def _unless_gain_vanishes(
    kept: _Arithmetic, error: Any, result: HostArray, scale: HostArray, inverse: HostArray
) -> Any:
    """`error`, or no bound where a `scale * inverse` that may underflow meets an infinity."""
    return np.where(np.isinf(result) & (np.abs(wide(scale)) * inverse < kept.tiny), np.inf, error)


def _training_error(step: Step) -> Any:
    kept, (x, scale, offset) = _Arithmetic.of(step), step.operands
    axis, epsilon = step.attributes["feature_axis"], step.attributes["epsilon"]
    rows, scale, (y, mean, variance) = as_rows(x, axis), scale[:, None], step.results
    z = _standardised(kept, rows, 1, epsilon)
    error = _scaled_error(kept, z.size, z.error, scale, offset[:, None])
    divisor = np.sqrt(wide(variance)[:, None] + epsilon)
    error = _gain_error(kept, error, z.size * divisor, scale, 1 / divisor)
    return (
        from_rows(error, x, axis) + ulp(y),
        z.mean_error[:, 0] + ulp(mean),
        z.variance_error[:, 0] + ulp(variance),
    )


def _inverse_deviation(
    kept: _Arithmetic, variance: HostArray, epsilon: float
) -> tuple[HostArray, HostArray]:
    """`1 / sqrt(variance + epsilon)`, and its relative error."""
    total = wide(variance) + epsilon
    relative = (kept.eps * (finite_sizes(variance) + epsilon) + 2 * kept.tiny) / np.abs(total)
    relative = kept.unless_overflow(relative, finite_sizes(variance) + epsilon)
    return total**-0.5, np.where(relative > 0.5, np.inf, relative + 2 * kept.eps)


def _inference_error(step: Step) -> Any:
    kept, x, axis = _Arithmetic.of(step), step.operands[0], step.attributes["feature_axis"]
    scale, offset, mean, variance = (along(vector, axis, x.ndim) for vector in step.operands[1:])
    inverse, relative = _inverse_deviation(kept, variance, step.attributes["epsilon"])
    terms = finite_sizes(x) + finite_sizes(mean)
    error = terms * inverse * relative + kept.tiny * (1 + inverse)
    error = kept.unless_overflow(error, terms, terms * inverse, relative)
    error = _scaled_error(kept, terms * inverse, error, scale, offset)
    error = _unless_gain_vanishes(kept, error, step.results[0], scale, inverse)
    return _gain_error(kept, error, terms, scale, inverse) + ulp(step.results[0])


def _gradient_error(step: Step) -> Any:
    kept, axis = _Arithmetic.of(step), step.attributes["feature_axis"]
    grad, x = (as_rows(operand, axis) for operand in step.operands[:2])
    scale, mean, variance = (vector[:, None] for vector in step.operands[2:])
    inverse, relative = _inverse_deviation(kept, variance, step.attributes["epsilon"])
    is_infinite = np.isinf(grad)
    count, grad, gap = x.shape[1], finite_sizes(grad), finite_sizes(x - wide(mean))
    of_sum, lost = kept.of_sum(count), kept.tiny * (2 + inverse)

    size = gap * inverse
    offset_terms, scale_terms = grad.sum(1, keepdims=True), (grad * size).sum(1, keepdims=True)
    offset_error = of_sum * offset_terms + count * kept.tiny
    scale_error = (of_sum + relative + kept.eps) * scale_terms + lost * (offset_terms + count)
    offset_error = kept.unless_overflow(offset_error, offset_terms)
    scale_error = kept.unless_overflow(
        scale_error, scale_terms, np.maximum(gap, size).max(1, keepdims=True, initial=0), relative
    )
    # An infinite gradient times a standardised `x` that underflows is NaN.
    vanishing = (gap > 0) & (inverse > 0) & (size < lost)
    scale_error = np.where((vanishing & is_infinite).any(1, keepdims=True), np.inf, scale_error)

    terms = grad + (offset_terms + size * scale_terms) / count
    error = (offset_error + (size + lost) * scale_error + lost * scale_terms) / count
    error = (error + 2 * relative * terms) * inverse
    error = kept.unless_overflow(error, terms, scale_error, offset_error)
    error = _scaled_error(kept, terms * inverse, error, scale, np.zeros(()))
    error = _gain_error(kept, error, terms, scale, inverse)
    dx, dscale, doffset = step.results
    error = _unless_gain_vanishes(kept, error, as_rows(dx, axis), scale, inverse)
    error = np.where(vanishing & np.isinf(dscale)[:, None], np.inf, error)
    error = np.where(np.isinf(scale), np.inf, error)  # The three terms may cancel to either sign.
    return (
        from_rows(error, dx, axis) + ulp(dx),
        scale_error[:, 0] + ulp(dscale),
        offset_error[:, 0] + ulp(doffset),
    )


_STATISTICS = (
    "the mean is within d = g(n) mean(|x|), and the standard deviation s within d + g(n) s; the "
    f"result follows from those, within 1 ULP + 4 eps (|scaled| + |offset|); {_SUM}; no bound "
    "where a sum of squares overflows"
)
LAYER_NORM = Bound(_STATISTICS, _norm_error, signed_zeros=False)
BATCH_NORM_TRAINING = Bound(_STATISTICS, _training_error, signed_zeros=False)
RMS_NORM = Bound(
    f"1 ULP + 4 eps + g(n), relative to the result; {_SUM}; no bound where the sum of squares "
    "overflows",
    _norm_error,
    signed_zeros=False,
)
BATCH_NORM_INFERENCE = Bound(
    "1 ULP + 7 eps (|x| + |mean|) |scale| / sqrt(variance + epsilon) + 4 eps |offset|, for a "
    "variance that is not negative",
    _inference_error,
    signed_zeros=False,
)
BATCH_NORM_GRADIENT = Bound(
    "1 ULP + g(n) for doffset, 1 ULP + g(n) + 4 eps for dscale, each relative to the sum of the "
    "magnitudes of its terms; dx follows from those, within 1 ULP + 10 eps of the magnitudes of "
    f"its three terms; {_SUM}",
    _gradient_error,
    signed_zeros=False,
)


def _attention_error(step: Step) -> Any:
    kept, (result,), scale = _Arithmetic.of(step), step.results, abs(step.attributes["scale"])
    q, k, v, *masks = map(wide, step.operands)
    scores, visible = attention_scores(q, k, *masks, **step.attributes)
    k, v = for_each_query_head(k, q), for_each_query_head(v, q)
    q, k, values = finite_sizes(q), finite_sizes(k), finite_sizes(v)

    products, added = q @ k.mT, finite_sizes(masks[0]) if masks and masks[0].dtype != bool else 0
    below = scores - scores.max(-1, keepdims=True, initial=-np.inf)
    score_error = (kept.of_sum(q.shape[3]) + kept.eps) * scale * products
    score_error += kept.eps * added + 2 * kept.eps * finite_sizes(below) + 4 * kept.eps
    score_error += kept.tiny * (scale * q.shape[3] + k.sum(-1)[:, :, None])
    log_weights = below - np.log(np.exp(below).sum(-1, keepdims=True))
    # How far each weight can move before the weights are scaled to add up to 1 again.
    moves = np.exp(log_weights + score_error) * np.minimum(score_error, 1) + kept.tiny
    moves = np.where(visible, moves, 0)
    moved = moves.sum(-1, keepdims=True)

    rounding = 2 * kept.of_sum(k.shape[2]) * np.exp(log_weights)
    error = (moves + rounding) @ values + moved * finite_sizes(result)
    any_weights = 2 * values.max(2, keepdims=True, initial=0)
    error = np.where(moved >= 0.5, any_weights, np.minimum(error / (1 - moved), any_weights))
    error = error + k.shape[2] * kept.tiny + ulp(result)

    largest = np.where(visible, products * max(scale, 1) + added, 0).max(-1, initial=0)
    error = kept.unless_overflow(error, largest[..., None])
    if values.sum(2).max(initial=0) > kept.largest:
        error = kept.unless_overflow(error, np.broadcast_to(visible, scores.shape) @ values)
    if np.isinf(v).any():  # An infinite value times a weight that underflows is NaN.
        vanishing = visible & ~(log_weights - score_error >= np.log(kept.tiny))
        error = np.where(vanishing @ np.isinf(v).astype(float) > 0, np.inf, error)
    return error


ATTENTION = Bound(
    "each score is within (g(depth) + eps) |scale| (|q| @ |k|.T) + eps (|mask| + 2 (max - score) "
    "+ 4), and the weights follow from those; the result is then within 1 ULP + 2 g(keys) "
    f"(weights @ |v|); {_SUM}; a query that sees no key gives exactly 0; no bound where a score "
    "or the sum of the values that a query sees overflows",
    _attention_error,
    signed_zeros=False,
)
