"""Cases for the linear family."""

import math
import string
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, DTypeLike, HostArray
from conformance_tests.bounds import Bound, Step, sum_error
from conformance_tests.choices import Choices
from conformance_tests.helpers.usages import draw_widening
from conformance_tests.inputs import LARGE, array, random, random_bits, special, with_entries
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import ARRAYS, Usage

# TF32 keeps ten bits after the point, and may cut each of the two factors short.
_TF32_ERROR = 2 * 2.0**-10


def products(count: Callable[[Step], int]) -> Bound:
    """The bound of an op whose elements each add up `count(step)` products."""

    def error(step: Step) -> Any:
        (result,), operands = step.results, step.operands[0].dtype
        if result.dtype not in dtypes.INEXACT:
            return 0
        magnitude, terms = step.magnitudes(), count(step) * (1 + (operands in dtypes.COMPLEX))
        tiny = float(ml_dtypes.finfo(dtypes.accumulator(result.dtype)).smallest_normal)
        total = sum_error(result, magnitude, terms) + 2 * terms * tiny * (magnitude > 0)
        is_single = dtypes.real_part(operands) == dtypes.float32
        may_round = is_single and step.attributes["precision"] != "highest"
        return total + _TF32_ERROR * magnitude if may_round else total

    text = (
        "that of a sum of its n real products, and 2n times the least normal number for underflow; "
        'with float32 parts and a precision below "highest", also 2^-9 of their summed magnitudes'
    )
    return Bound(text, error, signed_zeros=False)


def full_range(dtype: DType, dims: Sequence[int], seed: int = 0) -> HostArray:
    """Ordinary floats, or integers of any size, so that their products wrap."""
    return (random_bits if dtype in dtypes.INTEGER else random)(dtype, dims, seed)


def wider_dtypes(dtype: DType) -> list[DType]:
    """The other result dtypes that a product of `dtype` may ask for."""
    kind = dtypes.SIGNED if dtype in dtypes.SIGNED else dtypes.INTEGER
    kind = next(other for other in (dtypes.FLOAT, dtypes.COMPLEX, kind) if dtype in other)
    return dtypes.in_order(other for other in kind if other.itemsize > dtype.itemsize)


def _contracted(step: Step) -> int:
    return math.prod(step.operands[0].shape[a] for a in step.attributes["contracting_axes"][0])


def _operands(dtype: DType, *shapes: Sequence[int]) -> list[HostArray]:
    return [full_range(dtype, dims, seed) for seed, dims in enumerate(shapes)]


def _dot(contracting: Any = ([1], [0]), batch: Any = ((), ()), **attributes: Any) -> Any:
    return op("dot_general", contracting_axes=contracting, batch_axes=batch, **attributes)


def _dot_general_cases(dtype: DType) -> Iterator[Case]:
    def case(name: str, call: Any, x: Sequence[int], y: Sequence[int]) -> Case:
        return Case(name, call, _operands(dtype, x, y))

    yield case("large", _dot(), (67, 131), (131, 65))
    yield case(
        "shuffled", _dot(([4, 0], [1, 2]), ([3, 1], [0, 4])), (3, 2, 5, 4, 7), (4, 7, 3, 6, 2)
    )
    yield case("long", _dot(([0], [0])), [LARGE], [LARGE])
    yield case("matrix-vector", _dot(([0], [0])), (67, 65), [67])
    yield case("no-terms", _dot(), (2, 0), (0, 3))
    for wider in wider_dtypes(dtype):
        yield case(f"to-{wider}", _dot(result_dtype=wider), (67, 131), (131, 65))
        batched = _dot(([2], [2]), ([0], [0]), result_dtype=wider)
        yield case(f"batched-to-{wider}", batched, (3, 2, 9), (3, 5, 9))
    if dtype in dtypes.INEXACT:
        spoilt = {0: np.inf, 1: 0, 200: np.nan, -1: -np.inf}
        x, y, vector = _operands(dtype, (67, 64), (64, 65), [64])
        x, y = with_entries(x, spoilt), with_entries(y, {0: 0, 66: np.inf})
        yield Case("non-finite", _dot(), [x, y])
        yield Case("non-finite-by-zeros", _dot(), [x, np.zeros_like(vector)])
    yield Case("one-term", _dot(), [special(dtype)[:, None], special(dtype)[None]])
    if dtype not in (dtypes.float32, dtypes.bfloat16, dtypes.int32):
        return
    yield case("scalars", _dot(((), ())), (), ())
    yield case("outer", _dot(((), ())), (3, 2), [5])
    yield case("only-batch", _dot(((), ()), ([0, 1], [1, 0])), (3, 2), (2, 3))
    yield case("no-rows", _dot(), (0, 3), (3, 2))
    yield case("no-batch", _dot(([2], [1]), ([0], [0])), (0, 2, 3), (0, 3, 2))
    yield case("batched-large", _dot(([2], [2]), ([0], [0])), (3, 65, 64), (3, 33, 64))
    yield case("batched-vectors", _dot(([1], [1]), ([0], [0])), (65, 129), (65, 129))
    others, dims = [0, 1, 2, 4, 5, 6], (3, 1, 2, 2, 8, 8, 8)
    yield case("high-rank-vectors", _dot(([3], [3]), (others, others)), dims, dims)
    yield case("default-precision", _dot(precision="default"), (67, 131), (131, 65))


def _known(
    name: str, call: Any, x: Any, y: Any, expected: Any, dtype: DTypeLike = "float32"
) -> Case:
    return Case(name, call, [array(x, dtype), array(y, dtype)], expected)


def _inner(**attributes: Any) -> Any:
    return _dot(([0], [0]), **attributes)


def _invalid(
    call: Any, says: str, *shapes: Sequence[int], error: type[ca.ComputeError] = ca.ShapeError
) -> Invalid:
    return Invalid(lambda f: call(f, *[np.zeros(dims, np.float32) for dims in shapes]), error, says)


def _mixed(call: Any) -> Invalid:
    return Invalid(lambda f: call(f, array([1]), array([1], "int32")), ca.DTypeError, "one dtype")


SQUARE = [[1, 2], [3, 4]]
SQUARED = [[7, 10], [15, 22]]


def _use_dot_general(c: Choices, x: ca.Value) -> Any:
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
        **draw_widening(c, x),
    )


def _use_matmul(c: Choices, x: ca.Value) -> Any:
    batch, size = x.dims[:-2] * c.chance(), c.pick((c.size(), c.size(), 64))
    if x.rank > 1 and c.chance(0.3):
        return c.apply(c.operand(x.dtype, [*batch, size, x.dims[-2]]), x, **draw_widening(c, x))
    dims = [x.dims[-1]] if c.chance(0.2) else [*batch, x.dims[-1], size]
    return c.apply(x, c.operand(x.dtype, dims), **draw_widening(c, x))


DOT_GENERAL = OpRecord(
    "dot_general",
    products(_contracted),
    _dot_general_cases,
    known=[
        _known("matrices", _dot(), SQUARE, SQUARE, SQUARED),
        _known(
            "batch-comes-first", _dot(((), ()), ([1], [0])), SQUARE, [1, 10], [[1, 3], [20, 40]]
        ),
        _known("wraps", _inner(), [100, 100], [2, 1], 44, "int8"),
        _known("wider", _inner(result_dtype="int32"), [255, 255], [255, 1], 65280, "uint8"),
        _known("beyond-float64", _inner(), [2**53, 1], [1, 1], 2**53 + 1, "int64"),
        _known("adds-in-float32", _inner(), [1] * 4096, [1] * 4096, 4096, "bfloat16"),
        _known("passes-the-top-of-float16", _inner(), [300, 300], [300, -299], 300, "float16"),
        _known("wider-products", _inner(result_dtype="float64"), [2.0**100], [2.0**100], 2.0**200),
        _known("not-conjugated", _inner(), [1j, 2], [1j, 1 + 1j], 1 + 2j, "complex64"),
        _known("zero-times-infinity", _inner(), [0, 1], [np.inf, 1], np.nan),
        _known("no-terms", _inner(), [], [], 0),
    ],
    invalid=[
        _mixed(_inner()),
        _invalid(_dot(), "sizes [3] in x and [2] in y", (2, 3), (2, 3)),
        _invalid(_dot(([0, 1], [0])), "sizes [2, 2] in x and [2] in y", (2, 2), (2, 2)),
        _invalid(_dot(batch=([0], [1])), "batch_axes have sizes", (2, 3), (3, 4)),
        _invalid(_dot(batch=([1], [1])), "both batched and contracted", (2, 2), (2, 2)),
        _invalid(_dot(([2], [0])), "out of range", (2, 2), (2, 2)),
        _invalid(_dot(([0, 0], [0, 1])), "twice", (2, 2), (2, 2)),
        _invalid(_dot(([0],)), "must have 2 entries", [2], [2]),
        _invalid(_inner(precision="low"), "precision must be", [2], [2], error=ca.ArgumentError),
        _invalid(_inner(result_dtype="float16"), "float32, float64", [2], [2], error=ca.DTypeError),
        _invalid(_inner(result_dtype="int64"), "result_dtype is", [2], [2], error=ca.DTypeError),
    ],
    usage=Usage(_use_dot_general, range(8)),
)


def _matmul_cases(dtype: DType) -> Iterator[Case]:
    shapes: dict[str, list[Sequence[int]]] = {
        "broadcast": [(2, 1, 3, 4), (5, 4, 2)],
        "matrices": [(3, 5), (5, 2)],
    }
    if dtype == dtypes.float32:
        shapes |= {
            "vectors": [(5,), (5,)],
            "vector-by-stack": [(4,), (2, 3, 4, 5)],
            "stack-by-vector": [(2, 3, 4), (4,)],
            "matrix-by-stack": [(3, 4), (2, 4, 5)],
            "stack-by-matrix": [(2, 3, 4), (4, 5)],
            "no-batch": [(0, 3, 4), (1, 4, 5)],
        }
    for name, pair in shapes.items():
        operands = _operands(dtype, *pair)
        exact = np.matmul(*operands) if dtype in dtypes.INTEGER else None
        yield Case(name, op("matmul"), operands, exact)


def _like_numpy(name: str, call: Any, numpy: Any, *shapes: Sequence[int]) -> Case:
    """A known answer from NumPy's own function, on integers, where it is exact."""
    operands = [random("int32", dims, seed) for seed, dims in enumerate(shapes)]
    answer = np.asarray(numpy(*operands))
    return Case(name, call, operands, answer, check=lambda result: result.shape == answer.shape)


MATMUL = OpRecord(
    "matmul",
    None,
    _matmul_cases,
    known=[
        _known("operator", lambda f, x, y: x @ y, SQUARE, SQUARE, SQUARED),
        # Each of these goes wrong if one operand's shape is read for both.
        _like_numpy("vector-by-stack", op("matmul"), np.matmul, [3], (3, 3, 3)),
        _like_numpy("stack-by-vector", op("matmul"), np.matmul, (3, 3, 3), [3]),
        _like_numpy("matrix-by-stack", op("matmul"), np.matmul, (3, 3), (3, 3, 3)),
        _like_numpy("stack-by-matrix", op("matmul"), np.matmul, (2, 3, 4), (4, 5)),
        _like_numpy("broadcast", op("matmul"), np.matmul, (2, 1, 3, 4), (5, 4, 2)),
    ],
    invalid=[
        _mixed(op("matmul")),
        _invalid(op("matmul"), "got a scalar", (), [2]),
        _invalid(op("matmul"), "x has 3 columns, but y has 2 rows", (2, 3), (2, 3)),
        _invalid(op("matmul"), "cannot broadcast", (2, 3, 3), (4, 3, 3)),
    ],
    usage=Usage(_use_matmul, ARRAYS),
)


def _dot_cases(dtype: DType) -> Iterator[Case]:
    yield Case("matrices", op("dot"), _operands(dtype, (3, 5), (5, 2)))
    yield Case("vectors", op("dot"), _operands(dtype, [17], [17]))


DOT = OpRecord(
    "dot",
    None,
    _dot_cases,
    known=[
        _known("vectors", op("dot"), [1, 2], [3, 4], 11),
        _known("matrix-by-vector", op("dot"), SQUARE, [1, 10], [21, 43]),
        _known("vector-by-matrix", op("dot"), [1, 10], SQUARE, [31, 42]),
        _known("matrices", op("dot"), SQUARE, SQUARE, SQUARED),
    ],
    invalid=[
        _mixed(op("dot")),
        _invalid(op("dot"), "ranks 0 and 1", (), [2]),
        _invalid(op("dot"), "ranks 2 and 3", (2, 2), (2, 2, 2)),
        _invalid(op("dot"), "x has 2 columns, but y has 3 rows", [2], [3]),
    ],
    usage=Usage(_use_matmul, range(1, 3)),
)


def _einsum(equation: Any, **attributes: Any) -> Any:
    return lambda f, *operands: f.einsum(equation, *operands, **attributes)


def _einsum_cases(dtype: DType) -> Iterator[Case]:
    yield Case("scores", _einsum("bqhd,bkhd->bhqk"), _operands(dtype, (2, 3, 4, 5), (2, 6, 4, 5)))
    yield Case("chain", _einsum("iij,jkz,kl->li"), _operands(dtype, (3, 3, 4), (4, 5, 2), (5, 2)))
    yield Case("no-terms", _einsum("i,j->i"), [special(dtype), random(dtype, [0])])


def _like_einsum(name: str, equation: str, *shapes: Sequence[int]) -> Case:
    return _like_numpy(name, _einsum(equation), lambda *xs: np.einsum(equation, *xs), *shapes)


def _bad_equation(equation: Any, says: str, *shapes: Sequence[int]) -> Invalid:
    return _invalid(_einsum(equation), says, *shapes, error=ca.ArgumentError)


EINSUM = OpRecord(
    "einsum",
    None,
    _einsum_cases,
    known=[
        _known("matrices", _einsum("ij,jk->ik"), SQUARE, SQUARE, SQUARED),
        _known("wider", _einsum("i,j->", result_dtype="int32"), [100, 100], [100], 20000, "int8"),
        _known("rounds-once", _einsum("i,j->"), [60000, 60000], [0.25], 30000, "float16"),
        _known("no-terms", _einsum("i,j->i"), [np.inf], [], [0]),
        Case("diagonal-alone", _einsum("ii->i"), [array([[1, np.nan], [np.inf, 4]])], [1, 4]),
        _like_einsum("implicit", "bA,Ac,Z", (2, 3), (3, 4), [5]),
        _like_einsum("trace", "ii", (3, 3)),
        _like_einsum("diagonals", "ijiji->ji", (3, 2, 3, 2, 3)),
        _like_einsum("spaces", " i j , j -> i ", (2, 3), [3]),
        _like_einsum("scalars", ",i,->i", (), [3], ()),
        _like_einsum("ellipsis", "i...j,...jk->k...i", (2, 3, 1, 4), (5, 4, 2)),
        _like_einsum("implicit-ellipsis", "j...,i", (2, 3, 4), [5]),
        _like_einsum("stretched", "ij,ij->i", (1, 3), (4, 1)),
        _like_einsum("stretched-to-nothing", "ij,ij->ij", (1, 3), (0, 1)),
        _like_einsum("shared-by-three", "ij,ik,il->jkl", (3, 2), (3, 4), (3, 5)),
        _like_einsum("ring", "ab,bc,cd,de,ef,fa->", (2, 3), (3, 4), (4, 2), (2, 5), (5, 3), (3, 2)),
    ],
    invalid=[
        _mixed(_einsum("i,i")),
        _bad_equation(3, "must be a string", [2]),
        _bad_equation("", "no operands"),
        _bad_equation("i,j", "2 terms, but there are 1 operands", [2]),
        _bad_equation("i1", "the term 'i1'", (2, 2)),
        _bad_equation("...i...", "at most one ...", (2, 2)),
        _bad_equation("i->i->i", "the term 'i->i'", [2]),
        _bad_equation("i->ii", "repeats 'i'", [2]),
        _bad_equation("i->j", "'j' is in no operand", [2]),
        _bad_equation("...i->i", "expected ... in the output", (2, 2)),
        _invalid(_einsum("ij"), "names 2 axes, but operand 0 has 3", (2, 2, 2)),
        _invalid(_einsum("ij..."), "names 2 axes, but operand 0 has 1", [2]),
        _invalid(_einsum("ij,jk"), "'j' has sizes 3 and 2", (2, 3), (2, 3)),
        _invalid(_einsum("...,..."), "cannot broadcast", [2], [3]),
        _invalid(_einsum("ii"), "a diagonal", (1, 3)),
        _invalid(_einsum("i", precision="low"), "precision must be", [2], error=ca.ArgumentError),
        _invalid(_einsum("i", result_dtype="int8"), "result_dtype is", [2], error=ca.DTypeError),
    ],
    usage=Usage(_use_dot_general, range(8)),
)

RECORDS = [DOT_GENERAL, MATMUL, DOT, EINSUM]
