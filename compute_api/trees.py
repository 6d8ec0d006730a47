"""Nested tuples, lists and dicts of arrays, as `jit` takes and returns them."""

from collections.abc import Hashable, Iterator
from typing import Any

from compute_api.errors import ArgumentError

MAX_TREE_DEPTH = 64

LEAF = "leaf"


def flatten(tree: Any, leaves: list[Any], depth: int = 0) -> Hashable:
    """Appends the leaves of `tree` to `leaves`, and returns its structure."""
    if tree is None:
        return None
    if not isinstance(tree, (tuple, list, dict)):
        leaves.append(tree)
        return LEAF
    if depth == MAX_TREE_DEPTH:
        raise ArgumentError(f"containers nest deeper than the limit of {MAX_TREE_DEPTH}")
    if isinstance(tree, dict):
        return dict, tuple(tree), tuple([flatten(x, leaves, depth + 1) for x in tree.values()])
    return type(tree), None, tuple([flatten(x, leaves, depth + 1) for x in tree])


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
