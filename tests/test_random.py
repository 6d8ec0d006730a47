"""Random numbers have the distributions that they claim. All draws are seeded."""

import numpy as np
import pytest
from scipy import stats

import compute_api as ca
from compute_api import dtypes
from reference_backend import KERNELS, ReferenceBackend

COUNT = 100_000
UNLIKELY = 1e-4


def draw(op, dtype, count=COUNT, state=None, backend="reference", **bounds):
    state = ca.rng_state(2024) if state is None else state
    results = getattr(ca.Builder(), op)(state, shape=ca.Shape(dtype, (count,)), **bounds)
    return ca.evaluate(results, backend)


def test_seed_is_the_key():
    assert ca.rng_state(np.uint64(2**64 - 2)).tolist() == [2**32 - 2, 2**32 - 1, 0, 0, 0, 0]
    assert ca.rng_state(0).dtype == np.uint32


@pytest.mark.parametrize("seed", [-1, 2**64, 1.0, True, "1", None])
def test_bad_seed_is_refused(seed):
    with pytest.raises(ca.ArgumentError, match="seed must be"):
        ca.rng_state(seed)


@pytest.mark.parametrize("words", [1, 2, 3, 4])
def test_each_block_is_that_of_its_own_counter(backend, words):
    def state_at(counter):
        return np.array(
            [3, 4, *[counter >> shift & 0xFFFFFFFF for shift in range(0, 128, 32)]], "u4"
        )

    start = 2 ** (32 * words) - 2
    following, bits = draw("rng_bit_generator", "uint32", 15, state_at(start), backend)
    blocks = [draw("rng_bit_generator", "uint32", 4, state_at(start + i))[1] for i in range(4)]
    np.testing.assert_array_equal(bits, np.concatenate(blocks)[:15])
    np.testing.assert_array_equal(following, state_at(start + 4))


@pytest.mark.parametrize("op", ["rng_bit_generator", "rng_uniform", "rng_normal"])
def test_default_bodies_need_no_64_bit_type(op):
    class Narrow(ReferenceBackend):
        dtypes = frozenset(dtype for dtype in dtypes.ALL if dtype.itemsize < 8)

    backend = Narrow({name: KERNELS[name] for name in ca.CORE_OPS})
    for dtype in ca.OPS[op].dtypes & Narrow.dtypes:
        assert backend.support(op, dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_uniform_floats(dtype):
    _, values = draw("rng_uniform", dtype, low=-3, high=7.5)
    assert stats.kstest(values, stats.uniform(-3, 10.5).cdf).pvalue > UNLIKELY


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (0.1, 0.3), (-100.3, -99), (0, 1e-5)])
def test_16_bit_floats_stay_within_their_bounds(dtype, low, high):
    _, values = draw("rng_uniform", dtype, low=low, high=high, backend="xla")
    assert low <= float(values.min()) < float(values.max()) < high
    assert values.max() < np.array(high).astype(values.dtype)
    assert stats.chisquare(np.unique(values.astype(float), return_counts=True)[1]).pvalue > UNLIKELY


@pytest.mark.parametrize("dtype", ["uint8", "uint32", "uint64"])
def test_uniform_integers_have_no_bias(dtype):
    # With too few random bits, this range favours its first third, or every third value.
    third = 2 ** (8 * np.dtype(dtype).itemsize - 2)
    _, values = draw("rng_uniform", dtype, high=3 * third)
    for classes in (values // third, values % 3):
        assert stats.chisquare(np.bincount(classes.astype(int), minlength=3)).pvalue > UNLIKELY


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_normal(dtype):
    values = draw("rng_normal", dtype, backend="xla")[1].astype(float)
    assert stats.kstest(values, "norm").pvalue > UNLIKELY
    assert stats.binomtest(int(sum(abs(values) > 3)), COUNT, 2 * stats.norm.sf(3)).pvalue > UNLIKELY
    for pairs in (values.reshape(-1, 2), values.reshape(-1, 2) ** 2):
        assert stats.pearsonr(*pairs.T).pvalue > UNLIKELY


def test_split_and_successive_states_are_uncorrelated():
    states = ca.evaluate(ca.Builder().rng_split(ca.rng_state(1), count=3), "reference")
    following, first = draw("rng_uniform", "float32", state=states[0])
    others = [draw("rng_uniform", "float32", state=state)[1] for state in (*states[1:], following)]
    correlations = np.corrcoef([first, *others]) - np.eye(4)
    assert abs(correlations).max() < 4 / np.sqrt(COUNT)
