"""Cases for attention."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import HostArray
from conformance_tests.choices import Choices, UnfitError
from conformance_tests.helpers import layer_bounds
from conformance_tests.inputs import array, random
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import Usage

INF, NAN = math.inf, math.nan
_MOST_SCORES = 1 << 19


def _case(
    name: str,
    dtype: ca.DType,
    queries: int,
    keys: int,
    mask: HostArray | None = None,
    *,
    heads: tuple[int, int] = (4, 2),
    depth: int = 8,
    spoiled: Sequence[int] = (),
    spoil: str = "kv",
    reach: float = 2,
    **attributes: Any,
) -> Case:
    """The `spoiled` positions of the operands named in `spoil` hold NaNs and infinities."""
    q = random(dtype, [2, heads[0], queries, depth], 0, low=-reach, high=reach)
    k = random(dtype, [2, heads[1], keys, depth], 1, low=-reach, high=reach)
    v = random(dtype, [2, heads[1], keys, 5], 2)
    for turn, position in enumerate(spoiled):
        for letter in spoil:
            {"q": q, "k": k, "v": v}[letter][:, :, position, :3] = np.roll([NAN, INF, -INF], turn)
    return Case(name, op("attention", **attributes), [q, k, v, *([] if mask is None else [mask])])


def _hiding(
    dims: Sequence[int], keys: Sequence[int] = (), queries: Sequence[int] = ()
) -> HostArray:
    """A random boolean mask that also hides `keys` from all, and all from `queries`."""
    mask = random("int8", dims) > -3
    mask[..., keys] = mask[..., queries, :] = False
    return mask


def _added(mask: HostArray, dtype: ca.DType, hidden: float = -INF) -> HostArray:
    return np.where(mask, random("float64", mask.shape), hidden).astype(dtype)


def _cases(dtype: ca.DType) -> Iterator[Case]:
    whole, padding = _hiding([2, 4, 9, 17], [3, 16], [0, 5]), _hiding([2, 1, 1, 17], [3, 16])
    lowest = float(ml_dtypes.finfo(dtype).min)
    yield _case("plain", dtype, 33, 67)
    yield _case("causal", dtype, 17, 17, causal=True, heads=(2, 2))
    yield _case("hidden-nans", dtype, 9, 17, whole, spoiled=[3, 16])
    yield _case("padding", dtype, 9, 17, _added(padding, dtypes.accumulator(dtype)), spoiled=[3])
    yield _case("lowest-mask", dtype, 9, 17, _added(whole, dtype, lowest))
    yield _case("no-keys", dtype, 3, 0, causal=True)
    if dtype == dtypes.float32:
        yield from _mask_cases(dtype, whole, padding)
        yield from _causal_cases(dtype)
        yield from _edge_cases(dtype, whole)


def _mask_cases(dtype: ca.DType, whole: HostArray, padding: HostArray) -> Iterator[Case]:
    yield _case("boolean-mask", dtype, 9, 17, whole)
    yield _case("float-mask", dtype, 9, 17, _added(whole[0, 0], dtype), spoiled=[3])
    yield _case("large-finite-mask", dtype, 9, 17, _added(whole, dtype, -1e9))
    yield _case("nan-in-mask", dtype, 9, 17, _added(whole, dtype, NAN), causal=True)
    yield _case("seen-by-some", dtype, 9, 17, whole, spoiled=[1, 2], spoil="v")
    yield _case("hidden-nan-queries", dtype, 9, 17, whole, spoiled=[0, 1], spoil="q")
    yield _case("padding-vector", dtype, 9, 17, padding[0, 0, 0], spoiled=[3, 16])
    yield _case("padding-all", dtype, 9, 17, np.array(False), spoiled=[3])
    yield _case("padding-all-nan-queries", dtype, 9, 17, np.array(False), spoiled=[3], spoil="q")
    q, k = array([[[[INF], [1]]]]), array([[[[7], [-1], [-2]]]])
    yield Case("padding-infinite-query", op("attention"), [q, k, k, np.array([False, True, True])])
    for queries, keys in [(5, 5), (3, 7), (7, 3)]:  # A backend may take these for `causal`.
        call = op("attention", mask=np.tri(queries, keys, dtype=bool)[None, None])
        yield Case(f"known-triangle-{queries}", call, _case("", dtype, queries, keys).inputs)
    q, k = array([[[[-1.2e-38]]]]), array([[[[INF], [1]]]])
    yield Case("tiny-query", op("attention", scale=0.5), [q, k, array([[[[3], [5]]]])], 5)
    yield _case("query-mask", dtype, 9, 17, whole[..., :1], spoiled=[3], spoil="v")
    by_head = _hiding([1, 4, 1, 17], [3])
    yield _case("padding-by-head", dtype, 9, 17, by_head, heads=(4, 4), spoiled=[1, 3], spoil="v")
    yield _case("padding-within-group", dtype, 9, 17, by_head, spoiled=[1, 3], spoil="v")
    yield _case("left-padding", dtype, 3, 1031, np.arange(1031) > 1024)
    yield _case("long-padding", dtype, 70, 130, _hiding([2, 1, 1, 130], [64]), spoiled=[64])


def _causal_cases(dtype: ca.DType) -> Iterator[Case]:
    def causal(name: str, *arguments: Any, **options: Any) -> Case:
        return _case(f"causal-{name}", dtype, *arguments, causal=True, heads=(2, 1), **options)

    yield causal("decoding", 1, 17, spoiled=[16], spoil="v")
    yield causal("decoding-cache", 1, 17, np.arange(17) < 9, spoiled=[9])
    yield causal("few-keys", 9, 4, spoiled=[3])
    # A backend may work in blocks of queries, often of 256.
    yield causal("one-block", 256, 256)
    yield causal("past-a-block", 257, 257, spoiled=[256], spoil="k")
    yield causal("blocks-many-keys", 300, 333, _hiding([2, 1, 1, 333], [7]), spoiled=[7], spoil="k")
    yield causal("blocks-few-keys", 530, 20, _added(_hiding([530, 20]), dtype))
    yield causal("blocks-late-nans", 260, 260, spoiled=[200, 258], spoil="v")
    yield causal("many-blocks", 4100, 9, _hiding([4100, 1]))


def _edge_cases(dtype: ca.DType, whole: HostArray) -> Iterator[Case]:
    yield _case("many-keys", dtype, 3, 1031)
    yield _case("many-queries", dtype, 1031, 3)
    yield _case("seen-nan-key", dtype, 70, 130, spoiled=[77], spoil="k")
    yield _case("seen-nan-value", dtype, 9, 17, spoiled=[7], spoil="v")
    yield _case("sharp", dtype, 33, 67, depth=64, reach=20)
    yield _case("large-scale", dtype, 9, 17, whole, scale=3)
    yield _case("negative-scale", dtype, 9, 17, scale=-0.5, causal=True)
    yield _case("zero-scale", dtype, 9, 17, whole, scale=0)
    yield _case("huge-scores", dtype, 9, 17, reach=1e7)
    yield _case("huge-scaled-scores", dtype, 9, 17, reach=1e7, scale=3.3)
    yield _case("no-queries", dtype, 0, 3)
    yield _case("no-heads", dtype, 2, 3, heads=(0, 0))
    yield _case("no-depth", dtype, 2, 3, depth=0)


def _known(
    name: str, queries: int, values: Any, expected: Any, *mask: HostArray, **attributes: Any
) -> Case:
    """With equal scores, a query gives the mean of the `values` that it sees, by head."""
    v = array(values)[None, :, :, None]
    answer = array(expected)[None, :, :, None]
    q = np.ones((1, answer.shape[1], queries, 1), np.float32)
    return Case(name, op("attention", **attributes), [q, np.ones_like(v), v, *mask], answer)


def _invalid(
    q: Sequence[int],
    k: Sequence[int],
    v: Sequence[int],
    says: str,
    error: type[ca.ComputeError] = ca.ShapeError,
    **options: Any,
) -> Invalid:
    operands = [np.zeros(dims, np.float32) for dims in (q, k, v)]
    return Invalid(lambda f: op("attention", **options)(f, *operands), error, says)


_DIMS = (1, 2, 3, 4)
_ONES = np.ones(_DIMS, np.float32)


def _use_attention(c: Choices, q: ca.Value) -> Any:
    batch, heads, queries, depth = q.dims
    shared = c.pick([n for n in (heads, 1, 2) if n and heads % n == 0])
    keys = c.pick((queries, queries, c.size(), 67))
    if batch * heads * queries * keys > _MOST_SCORES:
        raise UnfitError
    k = c.operand(q.dtype, [batch, shared, keys, depth])
    v = c.operand(q.dtype, [batch, shared, keys, c.pick((depth, c.size()))])
    dims = [size if c.chance() else 1 for size in (batch, heads, queries, keys)]
    mask = c.operand(c.pick((dtypes.bool_, q.dtype)), dims) if c.chance() else None
    return c.apply(q, k, v, mask=mask, causal=c.chance(), scale=c.pick((None, None, 1.0, -0.5)))


RECORDS = [
    OpRecord(
        "attention",
        layer_bounds.ATTENTION,
        _cases,
        known=[
            Case(
                "default-scale",
                op("attention"),
                [
                    array([[[[1, 1, 0, 0]]]]),
                    array([[[[0] * 4, [math.log(3)] * 4]]]),
                    array([[[[0], [8]]]]),
                ],
                6,
            ),
            _known("causal-more-keys", 2, [[2, 4, 9]], [[3, 5]], causal=True),
            _known("causal-more-queries", 3, [[2, 4]], [[0, 2, 3]], causal=True),
            _known("groups", 1, [[1], [2]], [[1], [1], [2], [2]]),
            _known("added", 1, [[0, 8, NAN]], [[6]], array([0, math.log(3), -INF])),
            _known("mask-and-causal", 3, [[NAN, 2, 4]], [[0, 2, 3]], np.arange(3) > 0, causal=True),
            _known("infinities", 3, [[1, INF, -INF]], [[1, INF, NAN]], causal=True),
        ],
        invalid=[
            _invalid((2, 3, 4), _DIMS, _DIMS, "rank 4"),
            _invalid(_DIMS, _DIMS, (1, 2, 5, 4), "k and v to agree"),
            _invalid((2, 2, 3, 4), _DIMS, _DIMS, "the batch (2)"),
            _invalid((1, 2, 3, 5), _DIMS, _DIMS, "depth (5)"),
            _invalid((1, 3, 3, 4), _DIMS, _DIMS, "a multiple of the 2"),
            _invalid(_DIMS, _DIMS, _DIMS, "broadcast to", mask=[True, False]),
            _invalid(_DIMS, _DIMS, _DIMS, "broadcast to", mask=np.ones([1] * 5, bool)),
            _invalid(_DIMS, _DIMS, _DIMS, "mask has dtype int32", ca.DTypeError, mask=[1, 0, 1]),
            _invalid(_DIMS, _DIMS, _DIMS, "True or False", ca.ArgumentError, causal=1),
            _invalid(_DIMS, _DIMS, _DIMS, "finite", ca.ArgumentError, scale=INF),
            _invalid(_DIMS, _DIMS, _DIMS, "must fit float32", ca.ArgumentError, scale=1e39),
            Invalid(
                lambda f: f.attention(_ONES, _ONES, _ONES.astype("float16")),
                ca.DTypeError,
                "expected one dtype",
            ),
        ],
        usage=Usage(_use_attention, range(4, 5)),
    ),
]
