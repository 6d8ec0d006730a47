"""`Size`: the size of a named axis, or arithmetic on such sizes.

A `Size` goes where an int does, and is typed as one, so that each shape rule is written once. The
functions here take either kind, and on ints they are just Python's own operators.
"""

from __future__ import annotations

import functools
import math
import numbers
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeAlias, cast

from compute_api.errors import ShapeError

_MAX_SIZE = 2**48  # No array has more elements.
MAX_SIZE_TEXT = 4000  # An expression can double with each op.

axes_in_scope: ContextVar[frozenset[str]] = ContextVar("axes_in_scope", default=frozenset())
"""The names that the op being added may use."""


@dataclass(frozen=True, order=True)
class _Factor:
    """A name, or else `function(*operands)`. Whatever the sizes, it is from `low` to `high`."""

    text: str
    low: float = field(compare=False)
    high: float = field(compare=False)
    function: Callable[..., int] | None = field(default=None, compare=False)
    operands: tuple[int, ...] = field(default=(), compare=False)


_Product: TypeAlias = tuple[_Factor, ...]  # Sorted. The empty product is 1.
_Term: TypeAlias = tuple[_Product, int]


def _on_sizes(function: Callable[[Any, Any], Any], *, swap: bool = False) -> Callable[..., Any]:
    """`function` as an operator. It leaves other operands, such as a `Value`, to answer."""

    def method(size: Size, other: Any) -> Any:
        if isinstance(other, numbers.Integral):
            other = int(other)
        elif not isinstance(other, Size):
            return NotImplemented
        return function(other, size) if swap else function(size, other)

    return method


def _terms(size: Any) -> list[_Term]:
    return size.terms if isinstance(size, Size) else [((), size)]


def _total(terms: Iterable[_Term]) -> Any:
    """The sum of `terms`: an int if no name is left in it."""
    sums: Counter[_Product] = Counter()
    for product, coefficient in terms:
        sums[product] += coefficient
    kept = [term for term in sums.items() if term[1]]
    return Size(kept) if any(product for product, _ in kept) else sums[()]


def _add(a: int, b: int) -> Any:
    return _total(_terms(a) + _terms(b))


def _multiply(a: int, b: int) -> Any:
    return _total((tuple(sorted(p + q)), c * d) for p, c in _terms(a) for q, d in _terms(b))


def _floor_divide(a: int, b: int) -> Any:
    if b == 0:
        raise ShapeError(f"cannot divide the size {a} by 0")
    if is_named(b):
        if (exact := _exact_quotient(a, b)) is not None:
            return exact
        is_plain = surely(a >= 0) and surely(b >= 0)
        return _quotient(a, b, *((0, _bounds(a)[1]) if is_plain else (-math.inf, math.inf)))
    if b < 0:
        return -a // -b
    # What divides evenly comes out, so that (n - 1) // 2 + 1 and (n + 1) // 2 are one size.
    whole = _total((p, c // b) for p, c in _terms(a) if not p or c % b == 0)
    rest = a - whole * b
    if not is_named(rest):
        return whole
    common = math.gcd(b, *[c for p, c in _terms(rest) if p])
    rest, b = _total((p, c // common) for p, c in _terms(rest)), b // common
    low, high = (end if math.isinf(end) else end // b for end in _bounds(rest))
    return whole + _quotient(rest, b, low, high)


def _exact_quotient(a: int, b: int) -> Any:
    """`a / b` by long division, or None if something is left over."""

    def leading(size: int) -> _Term:
        return max(_terms(size), key=lambda term: (len(term[0]), term[0]))

    (divisor, scale), quotient = leading(b), 0
    while a != 0:
        product, coefficient = leading(a)
        if coefficient % scale or Counter(divisor) - Counter(product):
            return None
        left = tuple(sorted((Counter(product) - Counter(divisor)).elements()))
        step = _total([(left, coefficient // scale)])
        a, quotient = a - step * b, quotient + step
    return quotient


def _quotient(a: int, b: int, low: float, high: float) -> Any:
    texts = [text if text.replace("_", "").isalnum() else f"({text})" for text in map(str, (a, b))]
    return _alone(_Factor("//".join(texts), low, high, _floor_divide, (a, b)))


def _comparison(compare: Callable[[float, float], bool], symbol: str) -> Callable[..., Any]:
    def decide(a: int, b: int) -> Any:
        at_least, at_most = (compare(end, 0) for end in _bounds(a - b))
        return at_least if at_least == at_most else _Undecided(f"{a} {symbol} {b}")

    return _on_sizes(decide)


class _Undecided:
    """A comparison that holds for some sizes only."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __bool__(self) -> NoReturn:
        raise ShapeError(
            f"whether {self.text} is not known until the call; "
            "to branch on a size, use f.dimension_size and f.cond"
        )


class Size:
    """A sum of products of named sizes. It equals only the same expression, or its text.

    >>> n = named_size("n")
    >>> print((n + 1) * 4 // 2, n + 1 > n, n == 1)
    2*n+2 True False
    """

    __slots__ = ("bounds", "names", "terms", "text")
    __array_ufunc__ = None  # Makes `np.int64(2) * size` ask the size.

    def __init__(self, terms: Iterable[_Term]) -> None:
        self.terms = sorted(terms, key=lambda term: (term[1] < 0, -len(term[0]), term[0]))
        self.text = "".join(_term_text(*term) for term in self.terms).removeprefix("+")
        if len(self.text) > MAX_SIZE_TEXT:
            raise ShapeError(f"the size {self.text:.40}... is past {MAX_SIZE_TEXT} characters")
        factors = {factor for product, _ in self.terms for factor in product}
        self.names: frozenset[str] = frozenset().union(
            *[names_in(x.operands) if x.function else {x.text} for x in factors]
        )
        lows, highs = zip(*[_term_bounds(*term) for term in self.terms], strict=True)
        self.bounds: tuple[float, float] = sum(lows), sum(highs)

    __add__ = __radd__ = _on_sizes(_add)
    __mul__ = __rmul__ = _on_sizes(_multiply)
    __sub__ = _on_sizes(lambda a, b: a + -b)
    __rsub__ = _on_sizes(lambda a, b: a + -b, swap=True)
    __floordiv__ = _on_sizes(_floor_divide)
    __rfloordiv__ = _on_sizes(_floor_divide, swap=True)
    __mod__ = _on_sizes(lambda a, b: a - a // b * b)
    __rmod__ = _on_sizes(lambda a, b: a - a // b * b, swap=True)
    __lt__ = _comparison(operator.lt, "<")
    __le__ = _comparison(operator.le, "<=")
    __gt__ = _comparison(operator.gt, ">")
    __ge__ = _comparison(operator.ge, ">=")

    def __neg__(self) -> Any:
        return self * -1

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (Size, str)):
            return self.text == str(other)
        return NotImplemented

    def __hash__(self) -> int:
        return hash(self.text)

    def __bool__(self) -> bool:
        return differ(self, 0) or bool(_Undecided(f"{self} is 0"))

    def __index__(self) -> NoReturn:
        raise ShapeError(f"the size {self} is not known until the call; expected a number here")

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return repr(self.text)


def _term_text(product: _Product, coefficient: int) -> str:
    is_bare = coefficient == 1 and len(product) == 1
    parts = [str(abs(coefficient))] if abs(coefficient) != 1 or not product else []
    parts += [
        f"({x.text})" if x.function is _floor_divide and not is_bare else x.text for x in product
    ]
    return ("-" if coefficient < 0 else "+") + "*".join(parts)


def _term_bounds(product: _Product, coefficient: int) -> tuple[float, float]:
    ends: list[float] = [coefficient]
    for factor in product:
        ends = [a * b if a and b else 0 for a in ends for b in (factor.low, factor.high)]
        ends = [min(ends), max(ends)]
    return ends[0], ends[-1]


def _bounds(size: Any) -> tuple[float, float]:
    return size.bounds if isinstance(size, Size) else (size, size)


def _alone(factor: _Factor) -> Any:
    return Size([((factor,), 1)])


def _applied(name: str, function: Callable[..., int], a: int, b: int, *bounds: float) -> int:
    """`function(a, b)`, left as it is. Neither the order of operands nor a repeat matters to it."""
    for size, other in ((a, b), (b, a)):
        if _has_operand(size, function, other):
            return size
    operands = tuple(sorted((a, b), key=lambda size: (not is_named(size), str(size))))
    low, high = bounds
    text = "{}({},{})".format(name, *operands)
    return cast(int, _alone(_Factor(text, low, high, function, operands)))


def _has_operand(size: int, function: Callable[..., int], operand: int) -> bool:
    """Whether `size` is `function` of `operand` and others."""
    product = _terms(size)[0][0]
    if not product or product[0].text != str(size) or product[0].function is not function:
        return False
    return any(x == operand or _has_operand(x, function, operand) for x in product[0].operands)


def named_size(name: str) -> Any:
    """The size of the axes called `name`."""
    if not name.isidentifier():
        raise ShapeError(f"the name of an axis must be an identifier, got {name!r}")
    return _alone(_Factor(name, 0, _MAX_SIZE))


def is_named(size: object) -> bool:
    """Whether `size` is not known until the call."""
    return type(size) is Size


def names_in(sizes: Iterable[object]) -> frozenset[str]:
    """The names that `sizes` are made of."""
    return frozenset().union(*[size.names for size in sizes if isinstance(size, Size)])


def check_in_scope(names: frozenset[str]) -> None:
    """Raises unless the op being added may use `names`."""
    if unknown := names - axes_in_scope.get():
        raise ShapeError(
            f"nothing here gives the size of the axis {min(unknown)!r}; "
            "expected an op of a builder that already has a parameter with that axis"
        )


def substituted(size: Any, sizes: Mapping[str, int]) -> int:
    """`size`, with `sizes` in place of its names."""
    total = 0
    for product, term in _terms(size):
        for x in product:
            operands = [substituted(operand, sizes) for operand in x.operands]
            term *= x.function(*operands) if x.function else sizes[x.text]
        total += term
    return total


def surely(*comparisons: object) -> bool:
    """Whether one of `comparisons` holds whatever the sizes. A rule refuses only what is sure."""
    return True in comparisons


def differ(a: Any, b: Any) -> bool:
    """Whether two sizes, or two sequences of them, are unequal whatever the sizes."""
    if a == b:
        return False
    if isinstance(a, (tuple, list)):
        return len(a) != len(b) or any(map(differ, a, b))
    gap = a - b
    if not isinstance(gap, Size):
        return True
    step = math.gcd(*[coefficient for product, coefficient in gap.terms if product])
    return surely(gap < 0, gap > 0) or dict(gap.terms).get((), 0) % step != 0


def larger(a: int, b: int) -> int:
    """`max(a, b)`."""
    if surely(a >= b):
        return a
    if surely(b >= a):
        return b
    return _applied("max", larger, a, b, *map(max, _bounds(a), _bounds(b)))


def smaller(*sizes: int) -> int:
    """`min(*sizes)`."""
    return functools.reduce(_smaller, sizes)


def _smaller(a: int, b: int) -> int:
    if surely(a <= b):
        return a
    if surely(b <= a):
        return b
    return _applied("min", _smaller, a, b, *map(min, _bounds(a), _bounds(b)))


def can_broadcast(a: int, b: int) -> bool:
    """Whether `a` and `b` may be equal, or one of them 1."""
    return not (differ(a, b) and differ(a, 1) and differ(b, 1))


def broadcast_size(a: int, b: int) -> int:
    """The size that `a` and `b` broadcast to, if they can."""
    for size, other in ((a, b), (b, a)):
        if other in (1, size):
            return size
    for size in sorted((a, b), key=is_named):
        if differ(size, 1):
            return size
    return _applied("broadcast", broadcast_size, a, b, 0, math.inf)
