"""The PyTorch bridge traces symbolic sizes once, as named axes, where that is sound."""

import pytest
from torch_tools import compiled, fresh_torch, leaf, torch, with_gradients  # noqa: F401

from compute_bridges.torch import calling

F = torch.nn.functional


@pytest.fixture
def retraced(monkeypatch):
    """Has an entry for each time that a graph is traced for one set of sizes alone."""
    graphs, trace_for = [], calling.trace_for
    monkeypatch.setattr(
        calling, "trace_for", lambda graph, xs: graphs.append(graph) or trace_for(graph, xs)
    )
    return graphs


def check(run, function, *inputs):
    torch.testing.assert_close(with_gradients(run, inputs), with_gradients(function, inputs))


def test_one_trace_serves_training_at_every_batch_and_length(retraced):
    def function(x, w):
        y = F.layer_norm(x @ w, (6,)) + torch.arange(x.shape[1])[:, None] / x.shape[0]
        return torch.cat([y, y], 1).softmax(1)[:, 1:].transpose(0, 1), y[:, -1]

    run = compiled(function, "reference", dynamic=True)
    for batch, length in [(3, 5), (2, 9), (7, 7)]:
        check(run, function, leaf(batch, length, 4), leaf(4, 6))
    assert not retraced


def test_a_lowering_that_needs_numbers_is_traced_for_each_size(retraced, caplog):
    def function(x):
        return x.unfold(0, 2, 1) * 2

    run = compiled(function, "reference", dynamic=True)
    with caplog.at_level("INFO", "compute_bridges.torch"):
        for size in (5, 8):
            check(run, function, torch.randn(size))
    assert len(retraced) == 2
    assert "not with named axes" in caplog.text


def test_a_size_that_breaks_an_assumption_of_the_trace_is_traced_again(retraced, monkeypatch):
    def branching(x):
        return x + x if x.shape[0] % 2 else x * 2.0

    # It stands for a decomposition that looks at a size, after Dynamo has made its guards.
    monkeypatch.setattr("compute_bridges.torch.tracing.find_decomposition", lambda op: branching)
    run, counts = compiled(torch.nn.functional.hardswish, "reference", dynamic=True), []
    for size in (3, 5, 4):
        torch.testing.assert_close(run(torch.ones(size)), torch.full([size], 2.0))
        counts.append(len(retraced))
    assert counts == [0, 0, 1]


def test_a_bad_index_is_told_the_size_of_its_own_call(retraced):
    run = compiled(lambda x, index: x[index], "reference", dynamic=True)
    run(torch.ones(9), torch.tensor([0, 6]))
    with pytest.raises(IndexError, match="index 6 is out of bounds for dimension 0 with size 5"):
        run(torch.ones(5), torch.tensor([0, 6]))
    assert not retraced
