"""Arithmetic and shape rules on named sizes agree with those on numbers."""

import itertools
import operator
import random

import pytest

import compute_api as ca
from compute_api.fingerprints import fingerprint
from compute_api.named_sizes import differ, larger, named_size, smaller, substituted, surely
from conformance_tests import catalogue
from conformance_tests.selection import lead_dtype

OPERATORS = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod]
LEFT_OUT = {
    ("squeeze", "bits"),  # Its rank would depend on the call.
    ("switch", "one-branch"),  # These make a NumPy array of a size.
    ("switch", "two-branches"),
    ("switch", "more-branches-than-indices"),
    ("switch", "as-index"),
    ("dynamic_reshape", "in-a-region"),  # On numbers, its region captures a size it never reads.
}


def expression(rng, depth):
    """A random function of `n` and `m`."""
    if not depth:
        number = rng.randint(-4, 6)
        return rng.choice([lambda n, m: n, lambda n, m: m, lambda n, m: number])
    combine = rng.choice([*OPERATORS, larger, smaller])
    left, right = (expression(rng, rng.randrange(depth)) for _ in range(2))
    return lambda n, m: combine(left(n, m), right(n, m))


def test_expressions_keep_their_values_and_what_is_sure_is_true():
    rng, compared = random.Random(0), 0
    for code in (expression(rng, 4) for _ in range(200)):
        for n, m in itertools.product([0, 1, 2, 7], repeat=2):
            try:
                expected = code(n, m)
            except ZeroDivisionError:
                continue
            size = code(named_size("n"), named_size("m"))
            assert substituted(size, {"n": n, "m": m}) == expected == eval(str(size)), size
            assert not (differ(size, expected) or surely(size < expected, size > expected)), size
            compared += 1
    assert compared > 2000


def test_slices_have_the_lengths_that_python_gives():
    x = ca.Builder().parameter("x", ca.Shape("int8", ["n"]))
    ends = [None, -3, -1, 0, 2, 2**63 - 1]
    for cut in itertools.starmap(slice, itertools.product(ends, ends, [1, 2, -1, -3])):
        (length,) = x[cut].dims
        lengths = [substituted(length, {"n": n}) for n in range(7)]
        assert lengths == [len(range(n)[cut]) for n in range(7)], cut


def built(case, size_for):
    """The program of `case`, with `size_for(size)` in place of each size of its inputs."""
    f = ca.Builder()
    f.parameter("flag", ca.Shape("bool", [size_for(3)]))  # For the ops that take no arrays.
    shapes = [ca.Shape(x.dtype, map(size_for, x.shape)) for x in case.inputs]
    return f.build(case.call(f, *[f.parameter(f"x{i}", x) for i, x in enumerate(shapes)]))


def outcome(build, *arguments, **keywords):
    try:
        return fingerprint(build(*arguments, **keywords))
    except ca.ComputeError:
        return "refused"


def compare_with_fixed(case, rng, tries):
    """Equal sizes share a name. The program must be the very one that numbers give, or fail too."""
    program = built(case, "s{}".format)
    own = {name: int(name[1:]) for name in sorted(program.named_axes)}
    for attempt in range(tries):
        sizes = {
            name: rng.choice([n, n, 0, 1, n + 1, 2 * n]) if attempt else n
            for name, n in own.items()
        }
        fixed = outcome(built, case, lambda size, sizes=sizes: sizes[f"s{size}"])
        assert outcome(program.specialise, **sizes) == fixed, (case.name, sizes)


@pytest.mark.parametrize("op", sorted(catalogue.records().keys() - {"parameter"}))
def test_every_op_gives_the_program_that_fixed_sizes_give(op):
    record, rng = catalogue.records()[op], random.Random(0)
    for case in [*record.known[:3], *itertools.islice(record.cases(lead_dtype(op)), 3)]:
        if (op, case.name) not in LEFT_OUT:
            compare_with_fixed(case, rng, tries=5)
