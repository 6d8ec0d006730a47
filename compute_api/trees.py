"""Nested tuples, lists and dicts of arrays, as `jit` takes and returns them."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from compute_api.buffer import Buffer
from compute_api.errors import ArgumentError

MAX_TREE_DEPTH = 64

LEAF = "leaf"
_ARRAYS = frozenset({Buffer, np.ndarray})


def flatten(tree: Any, leaves: list[Any], depth: int = 0) -> Hashable:
    """Appends the leaves of `tree` to `leaves`, and returns its structure."""
    if tree is None:
        return None
    if not isinstance(tree, (tuple, list, dict)):
        leaves.append(tree)
        return LEAF
    if depth == MAX_TREE_DEPTH:
        raise ArgumentError(f"containers nest deeper than the limit of {MAX_TREE_DEPTH}")
    kind, keys, items = (
        (dict, tuple(tree), tree.values()) if isinstance(tree, dict) else (type(tree), None, tree)
    )
    if are_arrays(items):  # A model's weights: hundreds of them, on every call.
        leaves += items
        return kind, keys, (LEAF,) * len(items)
    return kind, keys, tuple([flatten(x, leaves, depth + 1) for x in items])


def are_arrays(items: Iterable[Any]) -> bool:
    """Whether each item is a buffer or a plain NumPy array."""
    return _ARRAYS.issuperset(map(type, items))


def unflatten(structure: Any, leaves: Iterator[Any]) -> Any:
    """The tree of the given structure, filled from `leaves`."""
    if structure is None:
        return None
    if structure is LEAF:
        return next(leaves)
    kind, keys, children = structure
    items = [unflatten(child, leaves) for child in children]
    if kind is dict:
        return dict(zip(keys, items, strict=True))
    return kind(*items) if hasattr(kind, "_fields") else kind(items)


def leaf_names(name: str, structure: Any) -> list[str]:
    """A name for each leaf, such as `weights['dense'][0]`."""
    if structure is None:
        return []
    if structure is LEAF:
        return [name]
    _, keys, children = structure
    pairs = zip(keys or range(len(children)), children, strict=True)
    return [leaf for key, child in pairs for leaf in leaf_names(f"{name}[{key!r}]", child)]
