"""The reference's layers agree with slow, plain versions, and their bounds refuse sloppy ones."""

import itertools

import numpy as np
import pytest
from scipy import special

import compute_api as ca
from conformance_tests import catalogue
from conformance_tests.running import Mode, WrongResultError, run_case
from reference_backend import KERNELS, ReferenceBackend


def evaluate(op, *operands, **attributes):
    return ca.evaluate(getattr(ca.Builder(), op)(*operands, **attributes), "reference")


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_batch_norm_gradient_is_the_derivative(axis):
    rng = np.random.default_rng(axis)
    x, grad = rng.normal(size=(2, 2, 3, 4))
    operands, attributes = [x, *rng.normal(size=(2, x.shape[axis]))], {"feature_axis": axis}
    _, *statistics = evaluate("batch_norm_training", *operands, **attributes)
    gradients = evaluate("batch_norm_gradient", grad, *operands[:2], *statistics, **attributes)
    for position, gradient in enumerate(gradients):
        direction, losses = rng.normal(size=gradient.shape), []
        for step in (1e-5, -1e-5):
            moved = list(operands)
            moved[position] = moved[position] + step * direction
            losses.append((evaluate("batch_norm_training", *moved, **attributes)[0] * grad).sum())
        assert (losses[0] - losses[1]) / 2e-5 == pytest.approx((gradient * direction).sum())


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("queries", "keys"), [(3, 5), (5, 3)])
def test_attention_one_query_at_a_time(causal, queries, keys):
    rng = np.random.default_rng(queries)
    q, (k, v) = rng.normal(size=(2, 6, queries, 4)), rng.normal(size=(2, 2, 2, keys, 4))
    mask = rng.random((2, 6, queries, keys)) < 0.6
    k[0, 0, 1, 2], v[1, 0, 2, 1], v[1, 1, 0, 0] = np.nan, np.nan, np.inf
    expected = np.zeros_like(q)
    for b, h, i in itertools.product(*map(range, q.shape[:3])):
        last = i + keys - queries if causal else keys
        if seen := [j for j in range(keys) if mask[b, h, i, j] and j <= last]:
            weights = special.softmax(k[b, h // 3, seen] @ q[b, h, i] / 2)
            expected[b, h, i] = (weights[:, None] * v[b, h // 3, seen]).sum(0)
    np.testing.assert_allclose(evaluate("attention", q, k, v, mask, causal=causal), expected)


def cancelling_layer_norm(x, scale, offset, *, axis, epsilon):
    mean = x.mean(axis, keepdims=True)
    return (x - mean) / np.sqrt(
        (x * x).mean(axis, keepdims=True) - mean**2 + epsilon
    ) * scale + offset


def off_by_a_little(op):
    def kernel(*operands, **attributes):
        results = KERNELS[op](*operands, **attributes)
        first, *rest = results if isinstance(results, tuple) else [results]
        return first * np.float32(1.0005), *rest

    return kernel


LAYERS = [
    record.op
    for family in ("activations", "attention", "batch_norms", "norms")
    for record in catalogue.families()[family]
]


@pytest.mark.parametrize(
    ("op", "kernel"),
    [("layer_norm", cancelling_layer_norm), *[(op, off_by_a_little(op)) for op in LAYERS]],
)
def test_bound_refuses_a_sloppy_kernel(op, kernel):
    case = next(iter(catalogue.records()[op].cases(np.dtype("float32"))))
    with pytest.raises(WrongResultError):
        run_case(ReferenceBackend(KERNELS | {op: kernel}), case, [Mode.PARAMETERS])
