"""Attention that does less work on the scores, its largest array."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

import compute_api as ca
from compute_api.decomposition import decompose
from compute_api.interpreter import Interpreter
from xla_backend.guards import guard_program
from xla_backend.precision import widened

# Causal queries go in blocks of this many, each against only the keys that it can see.
_CAUSAL_BLOCK = 256
_MAX_BLOCKS = 16


def attention(
    q: Array, k: Array, v: Array, mask: Array | None = None, *, causal: bool, scale: float
) -> Array:
    causal = causal and q.shape[2] > 1
    if mask is None and not causal:
        return _attend(q, k, v, None, None, scale)

    if not causal and mask is not None and mask.shape[2] == 1 and mask.shape[1] <= k.shape[1]:
        return _without_padding(q, k, v, mask, scale)

    def quickly() -> Array:
        return _in_blocks(q, k, v, mask, causal, scale)

    def with_care() -> Array:
        return _default_body(q, k, v, *([] if mask is None else [mask]), causal=causal, scale=scale)

    # A hidden value has weight 0, but 0 * NaN would leak.
    result: Array = lax.cond(jnp.isfinite(jnp.sum(v)), quickly, with_care)
    return result


def _without_padding(q: Array, k: Array, v: Array, mask: Array, scale: float) -> Array:
    """For a mask that is the same for every query. It is added: YNN cannot fuse a select."""
    visible = jnp.broadcast_to(_visible(mask).mT, (*mask.shape[:2], k.shape[2], 1))
    # A visible key stands in for the hidden ones, so they bring no NaN that is not there anyway.
    stand_in = jnp.take_along_axis(k, jnp.argmax(visible, 2, keepdims=True), 2, mode="clip")
    bias = jnp.where(mask, 0, -np.inf).astype(q.dtype) if mask.dtype == bool else mask
    scores = _product(_scaled(q, scale), jnp.where(visible, k, stand_in), 3) + bias
    return jnp.where(visible.any(2, keepdims=True), _weigh(scores, jnp.where(visible, v, 0)), 0)


def _default_body(*operands: Array, causal: bool, scale: float) -> Array:
    f, untuned = ca.Builder("attention"), ca.get_backend("xla:cpu,tune=off")
    values = [f.parameter(f"x{i}", ca.Shape(x.dtype, x.shape)) for i, x in enumerate(operands)]
    program = decompose(f.build(f.attention(*values, causal=causal, scale=scale)), untuned)
    result: Array = Interpreter(guard_program(program, "cpu"), untuned)(*operands)[0]
    return result


def _in_blocks(
    q: Array, k: Array, v: Array, mask: Array | None, causal: bool, scale: float
) -> Array:
    if not causal:
        return _attend(q, k, v, mask, None, scale)
    queries, keys = q.shape[2], k.shape[2]
    size, parts = max(_CAUSAL_BLOCK, -(-queries // _MAX_BLOCKS)), []
    for start in range(0, queries, size):
        rows = slice(start, start + size)
        seen = slice(max(1, min(start + size, queries) + keys - queries))
        part = mask
        if mask is not None:
            part = mask[:, :, rows if mask.shape[2] > 1 else slice(1), seen]
        parts.append(
            _attend(
                q[:, :, rows], k[:, :, seen], v[:, :, seen], part, start + keys - queries, scale
            )
        )
    return jnp.concatenate(parts, axis=2)


def _attend(
    q: Array, k: Array, v: Array, mask: Array | None, diagonal: int | None, scale: float
) -> Array:
    """Query `i` sees the keys up to `i + diagonal`, if that is given, that `mask` allows."""
    # The scale and the division move to the small arrays on either side of the scores.
    scores = _product(_scaled(q, scale), k, 3)
    if mask is not None:
        scores = jnp.where(_visible(mask), scores if mask.dtype == bool else scores + mask, -np.inf)
    if diagonal is not None:
        scores = jnp.where(jnp.tri(q.shape[2], k.shape[2], diagonal, dtype=bool), scores, -np.inf)
    return _weigh(scores, v)


def _scaled(q: Array, scale: float) -> Array:
    """No element underflows to 0, which an infinite key would turn into NaN."""
    least, scaled = jnp.finfo(q.dtype).smallest_normal, q * scale
    return jnp.where(abs(scaled) < least, lax.sign(q) * float(np.sign(scale) * least), scaled)


def _weigh(scores: Array, v: Array) -> Array:
    peak = jnp.max(scores, axis=3, keepdims=True, initial=jnp.finfo(scores.dtype).min)
    weights = lax.exp(scores - peak)
    total = jnp.sum(weights, axis=3, keepdims=True)
    return _product(weights, v, 2) / jnp.maximum(total, 0.5)  # It is 0, or else at least 1.


def _visible(mask: Array) -> Array:
    return mask if mask.dtype == bool else mask != -np.inf


def _product(x: Array, y: Array, axis: int) -> Array:
    """Contracts the last axis of `x` with `axis` of `y`, which has a head for each group."""
    rows = x.reshape(*y.shape[:2], -1, x.shape[3])
    return lax.dot_general(rows, y, (([3], [axis]), ([0, 1], [0, 1]))).reshape(*x.shape[:3], -1)


def _is_usual(*shapes: ca.Shape, causal: bool, scale: float) -> bool:
    # A scale above 1 could overflow the queries.
    return abs(scale) <= 1 and all(shape.size for shape in shapes)


KERNELS = {"attention": ca.Kernel(widened(attention), accepts=_is_usual)}
