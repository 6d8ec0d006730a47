"""Collects the ops that a bridge cannot express, so that one error can name them all."""

from collections.abc import Iterable

import compute_api as ca
from compute_api.location import caller_location


class Gaps:
    """The import goes on past each gap, with zeros in place of its results."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._found: dict[str, None] = {}

    def add(self, what: str) -> None:
        """Notes a gap at the current `ca.source_location`."""
        self._found[f"  {what}, at {caller_location()}"] = None

    def stand_ins(self, f: ca.Function, what: str, shapes: Iterable[ca.Shape]) -> list[ca.Value]:
        """Notes a gap, and gives values of its result `shapes`."""
        self.add(what)
        return [f.full(0, shape=shape) for shape in shapes]

    def check(self) -> None:
        """Raises `NotSupportedError` if there are any."""
        if self._found:
            heading = f"these parts of {self._source} cannot be expressed in compute_api:"
            raise ca.NotSupportedError("\n".join([heading, *self._found]))
