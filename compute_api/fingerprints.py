"""A hash of what a program computes."""

import hashlib
from collections.abc import Callable

import numpy as np

from compute_api.program import Program, Region, Var


def fingerprint(program: Program) -> str:
    """Equal in any process for the same ops, attributes, constants, shapes and names.

    Source locations are left out.
    """
    return _fingerprint(program, {})


def _fingerprint(program: Program, done: dict[int, str]) -> str:
    """`done` has the regions and arrays that have been hashed, since many nodes may share one."""
    numbers = {var: number for number, var in enumerate(program.parameters)}

    def once(item: object, work: Callable[[], str]) -> str:
        if id(item) not in done:
            done[id(item)] = work()
        return done[id(item)]

    def described(item: object) -> object:
        if isinstance(item, Var):
            return numbers[item]
        if isinstance(item, Region):
            inner = once(item.program, lambda: _fingerprint(item.program, done))
            return inner, described(item.captures)
        if isinstance(item, np.ndarray):
            bits = item.reshape(-1).view(np.uint8)
            return (
                item.dtype.name,
                item.shape,
                once(item, lambda: hashlib.sha256(bits.data).hexdigest()),
            )
        return [described(part) for part in item] if isinstance(item, tuple) else item

    digest = hashlib.sha256()
    digest.update(ascii((program.name, [(x.name, x.shape) for x in program.parameters])).encode())
    for node in program.nodes:
        attributes = [(name, described(item)) for name, item in node.attributes.items()]
        digest.update(ascii((node.op, [numbers[x] for x in node.operands], attributes)).encode())
        for var in node.results:
            numbers[var] = len(numbers)
    digest.update(ascii(described(program.outputs)).encode())
    return digest.hexdigest()
