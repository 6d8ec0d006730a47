"""Reads the equation of an `einsum`, and turns it into slices, sums and dots."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from compute_api import dtypes
from compute_api.dtypes import DType
from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import broadcast_size, can_broadcast, differ
from compute_api.shapes import Dims, Shape, broadcast_dims
from compute_api.value import Value

if TYPE_CHECKING:
    from compute_api.function import Function

Labels: TypeAlias = tuple[str, ...]
"""A letter for each axis. Those that `...` stands for have numbers, which count from the last."""

_TERM = re.compile(r"([^\W\d_]*)(\.\.\.)?([^\W\d_]*)")


class Equation(NamedTuple):
    """An equation that fits its operands."""

    inputs: list[Labels]
    output: Labels
    sizes: dict[str, int]


class _Factor(NamedTuple):
    value: Value
    labels: Labels


def read_equation(text: object, shapes: Sequence[Dims]) -> Equation:
    """Checks `text` against the sizes of the operands, and spells out what it leaves implicit."""
    if not isinstance(text, str):
        raise ArgumentError(f"the equation must be a string, such as 'ij,jk->ik', got {text!r}")
    left, arrow, right = "".join(text.split()).partition("->")
    terms = left.split(",")
    if len(terms) != len(shapes):
        raise ArgumentError(
            f"{text!r} has {len(terms)} terms, but there are {len(shapes)} operands"
        )
    inputs, unnamed = [], []
    for position, (term, dims) in enumerate(zip(terms, shapes, strict=True)):
        before, dots, after = _split(term)
        named = len(before + after)
        if named > len(dims) or (named < len(dims) and not dots):
            raise ShapeError(f"{term!r} names {named} axes, but operand {position} has {len(dims)}")
        unnamed.append(dims[len(before) : len(dims) - len(after)])
        inputs.append((*before, *_numbered(len(dims) - named), *after))
    batch, letters = _numbered(len(broadcast_dims(unnamed))), list(filter(str.isalpha, left))
    if not arrow:
        right = "..." + "".join(sorted(x for x in letters if letters.count(x) == 1))
    return Equation(inputs, _output(right, letters, batch), _sizes(inputs, shapes))


def _split(term: str) -> tuple[str, ...]:
    """The letters before the ellipsis, the ellipsis if there is one, and the letters after it."""
    if not (match := _TERM.fullmatch(term)):
        raise ArgumentError(f"cannot read the term {term!r}; expected letters and at most one ...")
    return match.groups("")


def _numbered(count: int) -> Labels:
    return tuple(map(str, range(-count, 0)))


def _output(term: str, letters: Collection[str], batch: Labels) -> Labels:
    before, dots, after = _split(term)
    if batch and not dots:
        raise ArgumentError(f"... stands for {len(batch)} axes; expected ... in the output too")
    for letter in before + after:
        if letter not in letters:
            raise ArgumentError(f"the output's {letter!r} is in no operand")
        if term.count(letter) > 1:
            raise ArgumentError(f"the output repeats {letter!r}; expected distinct letters")
    return (*before, *batch, *after)


def _sizes(inputs: Sequence[Labels], shapes: Sequence[Dims]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for labels, dims in zip(inputs, shapes, strict=True):
        for label, size in zip(labels, dims, strict=True):
            if differ(size, first := dims[labels.index(label)]):
                raise ShapeError(
                    f"{label!r} takes a diagonal across sizes {first} and {size}; expected equal"
                )
            if not can_broadcast(size, sizes.setdefault(label, size)):
                raise ShapeError(
                    f"{label!r} has sizes {sizes[label]} and {size}; expected equal sizes, or 1"
                )
            sizes[label] = broadcast_size(sizes[label], size)
    return sizes


def contract(
    f: Function, equation: Equation, operands: Sequence[Value], precision: str, dtype: DType
) -> Value:
    """The value of `equation` in `dtype`, a pair of operands at a time."""
    inputs, output, sizes = equation
    # With no terms to sum, an infinite factor must not make a NaN.
    if 0 in sizes.values() or f._shapes_only:
        return f.full(0, shape=Shape(dtype, [sizes[label] for label in output]))
    kept_in = dtypes.accumulator(dtype)
    factors = [_distinct(f, _Factor(*pair), sizes) for pair in zip(operands, inputs, strict=True)]
    for i, factor in enumerate(factors):
        needed = _labels_of(factors[:i] + factors[i + 1 :]).union(output)
        factors[i] = _summed(f, factor, needed, kept_in)
    for positions in _cheap_order(factors, output, sizes):
        product, *waiting = (factors[i] for i in sorted(positions))
        factors = [factor for i, factor in enumerate(factors) if i not in positions]
        while waiting:
            other, needed = waiting.pop(), _labels_of(factors + waiting).union(output)
            product = _product(f, product, other, needed, precision, kept_in)
        factors.append(product)
    ((result, labels),) = factors
    return f.transpose(f.convert(result, dtype=dtype), axes=list(map(labels.index, output)))


def _labels_of(factors: Sequence[_Factor]) -> set[str]:
    return {label for factor in factors for label in factor.labels}


def _cheap_order(factors: Sequence[_Factor], output: Labels, sizes: dict[str, int]) -> list[Dims]:
    """The positions of the factors to multiply at each step. Each product goes to the end."""
    if len(factors) < 3:
        return [tuple(range(len(factors)))]
    import opt_einsum  # Slow to import, and few programs get here.

    return list(opt_einsum.paths.auto([set(x.labels) for x in factors], set(output), sizes))


def _distinct(f: Function, factor: _Factor, sizes: dict[str, int]) -> _Factor:
    """`factor` with the diagonal of each repeated label, and without the axes that broadcast."""
    x, labels = factor
    stretched = [axis for axis, label in enumerate(labels) if x.dims[axis] != sizes[label]]
    x = f.squeeze(x, axes=stretched)
    labels = tuple(label for axis, label in enumerate(labels) if axis not in stretched)
    for label in dict.fromkeys(labels):
        if (count := labels.count(label)) > 1:
            order = sorted(range(x.rank), key=[other == label for other in labels].__getitem__)
            x = f.transpose(x, axes=order)
            step = sum(sizes[label] ** power for power in range(count))
            x = f.reshape(x, dims=(*x.dims[:-count], -1))[..., ::step]
            labels = (*[other for other in labels if other != label], label)
    return _Factor(x, labels)


def _summed(f: Function, factor: _Factor, needed: set[str], dtype: DType) -> _Factor:
    x, labels = factor
    if axes := [axis for axis, label in enumerate(labels) if label not in needed]:
        x = f.reduce_sum(f.convert(x, dtype=dtype), axes=axes)
    return _Factor(x, tuple(label for label in labels if label in needed))


def _product(
    f: Function, left: _Factor, right: _Factor, needed: set[str], precision: str, dtype: DType
) -> _Factor:
    """Multiplies two factors, and sums over the labels that they share and nothing else needs."""
    x, y = left.value, right.value
    if x.dtype != y.dtype:
        x, y = f.convert(x, dtype=dtype), f.convert(y, dtype=dtype)
    shared = [label for label in left.labels if label in right.labels]
    batch = [label for label in shared if label in needed]
    summed = [label for label in shared if label not in needed]
    product = f.dot_general(
        x,
        y,
        contracting_axes=[list(map(side.labels.index, summed)) for side in (left, right)],
        batch_axes=[list(map(side.labels.index, batch)) for side in (left, right)],
        precision=precision,
        result_dtype=dtype,
    )
    free = [label for label in left.labels + right.labels if label not in shared]
    return _Factor(product, (*batch, *free))
