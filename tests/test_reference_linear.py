"""`dot_general` and `einsum` on the reference, against NumPy's `einsum` on Python integers."""

import numpy as np
import pytest

import compute_api as ca


@pytest.mark.parametrize("seed", range(200))
def test_random_equation(seed):
    rng = np.random.default_rng(seed)
    sizes = dict(zip("abcDE", rng.choice([1, 2, 2, 3, 3], 5), strict=True))
    terms, operands = [], []
    for _ in range(rng.integers(1, 5)):
        letters = "".join(rng.choice(list(sizes), rng.integers(0, 4)))
        own = {letter: size if rng.random() < 0.8 else 1 for letter, size in sizes.items()}
        unnamed = [size if rng.random() < 0.7 else 1 for size in (3, 2)[rng.integers(0, 3) :]]
        dims, cut = [own[letter] for letter in letters], rng.integers(0, len(letters) + 1)
        terms.append(f"{letters[:cut]}...{letters[cut:]}")
        operands.append(rng.integers(-(2**62), 2**62, [*dims[:cut], *unnamed, *dims[cut:]]))
    equation = ",".join(terms)
    if seed % 3:
        used = rng.permutation([*sorted(filter(str.isalpha, set(equation))), "..."])
        equation += "->" + "".join(x for x in used if x == "..." or rng.random() < 0.5)
    exact = np.einsum(equation, *[x.astype(object) for x in operands])
    expected = np.array((exact + 2**63) % 2**64 - 2**63, np.int64)
    actual = ca.evaluate(ca.Builder().einsum(equation, *operands), "reference")
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_einsum_takes_the_cheap_order():
    f = ca.Builder()
    shapes = [(100, 2), (2, 100), (100,)]
    operands = [f.parameter(f"x{i}", ca.Shape("float32", dims)) for i, dims in enumerate(shapes)]
    program = f.build(f.einsum("ij,jk,k->i", *operands))
    assert [node.results[0].shape.dims for node in program.nodes] == [(2,), (100,)]
