"""Chains of bitcasts and conversions, which a compiler may try to merge."""

from collections.abc import Callable, Iterator

import compute_api as ca
from conformance_tests.inputs import array
from conformance_tests.records import Case


def _bitcasts(*names: str) -> Callable[..., ca.Value]:
    def call(f: ca.Function, x: ca.Value) -> ca.Value:
        for name in names:
            x = f.bitcast(x, dtype=name)
        return x

    return call


def _changes_of_width() -> Iterator[Case]:
    word, nested = array(0x04030201, "uint32"), array([[1, 2], [3, 4]], "uint8")
    halves, octets = array([0x0201, 0x0403], "uint16"), [1, 2, 3, 4]
    yield Case("narrowed-twice", _bitcasts("uint16", "uint8"), [word], nested)
    yield Case("narrowed-via-float", _bitcasts("float16", "int16", "uint8"), [word], nested)
    yield Case("narrowed-to-4-bits", _bitcasts("int8", "uint4"), [word], [[n, 0] for n in octets])
    yield Case("widened-twice", _bitcasts("uint16", "uint32"), [nested], word)
    yield Case("widened-then-narrowed", _bitcasts("uint32", "uint8"), [halves], octets)


CASES = list(_changes_of_width())
