"""Calls through `torch.compile(backend="compute")`: backends, memory, sizes and errors."""

import copy
import gc
import weakref

import numpy as np
import pytest
from torch_tools import (
    Recorder,
    assert_like_eager,
    compiled,
    fresh_torch,  # noqa: F401
    leaf,
    line_of,
    torch,
)

import compute_api as ca
from conformance_tests.crosscheck import CrosscheckBackend
from xla_backend import XlaBackend

nn, F = torch.nn, torch.nn.functional


class CountingXla(XlaBackend):
    """Notes the size of each array that it copies."""

    def __init__(self):
        super().__init__()
        self.copied = []

    def lend(self, array):
        self.copied.append(array.size)
        return super().lend(array)


def test_the_backend_is_chosen_at_each_call(monkeypatch):
    run, x = compiled(lambda x: x + 1), torch.ones(2)
    for recorder in (Recorder(), Recorder()):
        with ca.use_backend(recorder):
            assert run(x).tolist() == run(x).tolist() == [2, 2]
        assert len(recorder.programs) == 1
    monkeypatch.setenv("COMPUTE_BACKEND", "nonesuch")
    with pytest.raises(ca.ConfigError, match="nonesuch"):
        run(x)


@pytest.mark.parametrize("settings", [{"options": {"bakend": "xla"}}, {"mode": "max-autotune"}])
def test_an_unknown_setting_is_an_error(settings):
    with pytest.raises(Exception, match="ConfigError"):
        torch.compile(lambda x: x + 1, backend="compute", **settings)(torch.ones(1))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_every_kind_of_update_to_a_weight_is_seen(backend, dtype):
    model, x = nn.Linear(4, 4, dtype=dtype), torch.eye(4, dtype=dtype)
    run = compiled(model, backend)
    updates = [
        lambda: None,
        lambda: model.weight.mul_(2),
        lambda: model.weight.data.add_(1),
        lambda: setattr(model.weight, "data", torch.randn(4, 4, dtype=dtype)),
        lambda: model.load_state_dict(nn.Linear(4, 4).state_dict()),
        lambda: model.load_state_dict(nn.Linear(4, 4, dtype=dtype).state_dict(), assign=True),
        lambda: x.neg_(),
    ]
    with torch.no_grad():
        for update in updates:
            update()
            torch.testing.assert_close(run(x), model(x))


def test_weights_are_shared_in_both_passes_and_not_kept_alive():
    xla, model = CountingXla(), nn.Linear(128, 96, bias=False)
    compiled(model, xla)(leaf(2, 128)).sum().backward()
    assert max(xla.copied) < 128 * 96
    storage = weakref.ref(model.weight.untyped_storage())
    del model
    gc.collect()
    assert storage() is None


def test_pointwise_kernels_with_channels_last_are_shared():
    xla, model = CountingXla(), nn.Conv2d(64, 96, 1).to(memory_format=torch.channels_last)
    with torch.no_grad():
        compiled(model, xla)(torch.ones(1, 64, 2, 2))
    assert max(xla.copied) < 64 * 96


def test_weights_that_lie_askew_in_a_mapped_file_are_shared_too(tmp_path):
    np.arange(17, dtype=np.float32).tofile(tmp_path / "weights")
    mapped = torch.from_file(str(tmp_path / "weights"), shared=False, size=17)
    weight = nn.Parameter(torch.empty(0).set_(mapped.untyped_storage()[4:]), requires_grad=False)
    alias, xla = weight.detach(), CountingXla()
    run = compiled(lambda w: w.sum(), xla)
    assert run(weight) == 136
    alias.zero_()
    assert run(weight) == 0
    assert not xla.copied


def test_a_weight_in_an_array_that_lies_askew_still_follows_it():
    memory = torch.ones(17).numpy()[1:]
    weight, run = nn.Parameter(torch.from_numpy(memory)), compiled(lambda w: w.sum(), "xla")
    assert run(weight) == 16
    memory[:] = 2
    assert run(weight) == 32


def test_outputs_are_the_callers_to_write_to(backend):
    def function(x):
        y = x * 2
        return x.clone(), torch.tensor([1.0, 2.0]), torch.zeros(2), y, y.clone(), x[:1].repeat(2)

    run, x = compiled(function, backend), torch.ones(2)
    for _ in range(3):
        for actual, expected in zip(run(x), function(torch.ones(2)), strict=True):
            assert torch.equal(actual, expected)
            actual.fill_(9)
    assert x.tolist() == [1, 1]


def test_an_output_that_needs_a_gradient_can_be_written_to():
    x = leaf(2, 3)
    compiled(lambda x: x.t() * 2, "reference")(x).mul_(3).sum().backward()
    assert torch.equal(x.grad, torch.full((2, 3), 6.0))


def test_outputs_have_the_strides_and_aliases_of_eager(backend):
    def function(x):
        y = x + 1
        return y, y[:, 1], y.permute(3, 0, 1, 2), y[:1].expand(5, -1, -1, -1), x[1], x.flip(0)

    x = torch.randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    actual, expected = compiled(function, backend)(x), function(x)
    for outputs in (actual, expected):
        outputs[0].mul_(2)
    torch.testing.assert_close(actual, expected, check_stride=True)
    assert actual[4].data_ptr() == x[1].data_ptr()


def test_inputs_of_any_layout(backend):
    x = torch.randn(6, 8)
    z = torch.randn(3, dtype=torch.complex64)
    inputs = [x.t(), x[1:, ::3], x[0].expand(2, 8), x.view(-1)[1:], x[:0], x[2, 3], z.conj()]
    run = compiled(lambda *inputs: [x * 2 for x in inputs], backend)
    for _ in range(3):
        torch.testing.assert_close(run(*inputs), [x * 2 for x in inputs])
        x.add_(1)


def test_as_strided_counts_from_the_start_of_the_storage():
    def function(x):
        return x.as_strided((2, 2), (1, 2), 3) + 1

    run, x = compiled(function, "reference"), torch.arange(12.0)
    for view in (x[:8], x[2:10]):
        torch.testing.assert_close(run(view), function(view))
    with pytest.raises(ca.NotSupportedError, match="outside the tensor"):
        run(x[4:])


def test_inputs_are_mutated(backend):
    def function(x, y, counter):
        before = x.clone()
        x.copy_(y)
        y.copy_(before)
        x[1:, ::2].mul_(2)
        y.diagonal().zero_()
        counter += 1
        return x.t(), before

    assert_like_eager(function, *torch.randn(2, 3, 3).unbind(), torch.tensor(4), backend=backend)


def test_sizes_are_specialised_in_a_bounded_cache(monkeypatch):
    monkeypatch.setattr("compute_bridges.torch.calling.CACHE_SIZE", 2)

    def function(x):
        return x.reshape(-1, 2).sum(1) / x.shape[0] + torch.arange(x.shape[0] * 2)

    recorder = Recorder()
    run, compiles = compiled(function, recorder, dynamic=True), []
    for batch in (2, 3, 2, 5, 2, 3):
        x = torch.randn(batch, 4)
        torch.testing.assert_close(run(x), function(x))
        compiles.append(len(recorder.programs))
    assert compiles == [1, 2, 2, 3, 3, 4]


def test_batch_sizes_and_python_numbers_may_change_in_training():
    def function(x, scale, start):
        return (x[:, start:] * scale).softmax(0) + start

    run = compiled(function, "reference")
    for batch, scale, start in [(2, 0.5, 2), (3, 1.5, 3), (4, -2.0, 2)]:
        x = leaf(batch, 5)
        results = [code(x, scale, start) for code in (run, function)]
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(y[0].sum(), x) for y in results))


def test_an_input_may_be_read_as_a_number():
    run = compiled(lambda x, n: x + n.item(), "reference")
    assert [run(torch.tensor(1), torch.tensor(n)) for n in (2, 5, 2)] == [3, 6, 3]


@pytest.mark.parametrize("foreach", [False, True])
def test_an_optimisers_step_compiles(foreach):
    weights = [torch.ones(3, requires_grad=True) for _ in range(2)]
    ours, theirs = (torch.optim.AdamW([w], 0.1, foreach=foreach) for w in weights)
    step = torch.compile(ours.step, backend="compute", options={"backend": "reference"})
    for _ in range(2):
        weights[0].grad = weights[1].grad = torch.randn(3)
        step()
        theirs.step()
    torch.testing.assert_close(*weights)


def test_autocast_and_inference_mode():
    model, x = nn.Linear(4, 4), torch.randn(2, 4)
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(compiled(model, "reference")(x), model(x))


def test_random_ops_follow_the_seed_on_every_backend():
    run, x = compiled(lambda x: (F.dropout(x, 0.25), torch.rand(4000))), torch.ones(4000)
    x.requires_grad_()
    draws = []
    for config in ("reference", "xla"):
        torch.manual_seed(3)
        with ca.use_backend(config):
            draws.append([run(x), run(x)])
    torch.testing.assert_close(*draws, rtol=0, atol=0)
    (dropped, uniform), (again, _) = draws[0]
    assert not torch.equal(dropped, again)
    assert dropped.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.03)
    assert not torch.equal(dropped > 0, uniform < 0.75)
    with ca.use_backend("reference"):
        assert torch.equal(torch.autograd.grad(dropped.sum(), x)[0], dropped)


def test_a_graph_without_random_ops_leaves_the_generator_alone():
    state = torch.get_rng_state()
    compiled(lambda x: x + 1, "reference")(torch.ones(1))
    assert torch.equal(state, torch.get_rng_state())


def lookups(x, wraps, row, column, target):
    a = x[wraps]
    b = F.embedding(row, x)
    c = x.scatter(1, column[:, None], 1.0)
    return a, b, c, F.cross_entropy(x, target)


def test_an_index_that_pytorch_rejects_is_an_error(backend):
    run, x = compiled(lookups, backend), torch.randn(3, 4)
    good = [torch.tensor(i) for i in ([-3, 2, 0], [0, 2, 1], [3, 0, 1], [3, -100, 0])]
    torch.testing.assert_close(run(x, *good), lookups(x, *good))
    cases = [(0, 3, "a ="), (0, -4, "a ="), (1, -1, "b ="), (2, 4, "c ="), (3, 1 << 40, "return")]
    for position, index, line in cases:
        bad = copy.deepcopy(good)
        bad[position][1] = index
        with pytest.raises((IndexError, RuntimeError)):
            lookups(x, *bad)
        with pytest.raises(IndexError, match=f"index {index} is out of bounds") as caught:
            run(x, *bad)
        assert str(caught.value.location) == line_of(lookups, line)


@pytest.mark.parametrize(
    ("function", "good", "bad"),
    [
        (lambda x, i: F.max_unpool1d(x[:, :1], i.expand(2, 1), 2), [1], [2]),
        (lambda x, i: F.max_unpool3d(x[:1, :1, None, None], i.view(1, 1, 1, 1), 2), [7], [-1]),
        (lambda x, i: F.embedding_bag(torch.tensor([0, 1]), x, i), [0, 2], [0, 3]),
        (lambda x, i: torch.searchsorted(x[0], x[1], sorter=i), [0, 1], [0, 2]),
        (lambda x, p: F.binary_cross_entropy(p, x[0]), [0.0, 1.0], [0.5, 1.5]),
    ],
    ids=["unpool", "unpool-3d", "offsets", "sorter", "probabilities"],
)
def test_the_checks_that_decompositions_leave_out(function, good, bad):
    run, x = compiled(function, "reference"), torch.tensor([[0.1, 0.5], [0.3, 0.9]])
    torch.testing.assert_close(run(x, torch.tensor(good)), function(x, torch.tensor(good)))
    for code in (function, run):
        with pytest.raises(RuntimeError):
            code(x, torch.tensor(bad))


def test_a_checkpoint_draws_the_same_numbers_in_both_passes(backend):
    def block(x):
        return F.dropout(F.dropout(x * x, 0.5), 0.5) * torch.rand(400, dtype=x.dtype)

    x = torch.ones(400, requires_grad=True)
    run = compiled(
        lambda x: torch.utils.checkpoint.checkpoint(block, x, use_reentrant=False), backend
    )
    y, other = run(x), run(x)
    assert (y != 0).float().mean() == pytest.approx(0.25, abs=0.08)
    assert not torch.equal(y, other)
    torch.testing.assert_close(torch.autograd.grad(y.sum(), x)[0], 2 * y)


def test_a_failed_call_mutates_nothing():
    def function(x, y):
        x.floor_divide_(y)

    x = torch.tensor([4, 5])
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        compiled(function, "reference")(x, torch.tensor([2, 0]))
    assert x.tolist() == [4, 5]


def test_branches_and_loops_check_only_what_runs(backend):
    def function(x, index):
        y = torch.cond(index < 3, lambda x: x[index[None]], lambda x: x[:1] * 0, [x])
        return torch.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * 2), [index * 0, y])[1]

    run, x = compiled(function, backend), torch.tensor([1.0, 2.0, 3.0])
    assert [run(x, torch.tensor(index)).item() for index in (1, 7)] == [16, 0]
    with pytest.raises(IndexError):
        run(x, torch.tensor(-5))


def inexpressible(x):
    q, _ = torch.linalg.qr(x)
    values = torch.linalg.eigvalsh(q + 1)
    places = torch.nonzero(values)
    return torch.unique(places + 1)


def test_one_error_names_every_gap():
    with pytest.raises(ca.NotSupportedError) as caught:
        compiled(inexpressible, "reference")(torch.eye(3))
    lines = str(caught.value).splitlines()[1:]
    for line, op in zip(lines, ["linalg_qr", "eigh", "nonzero", "unique"], strict=True):
        assert op in line
        assert line.endswith(line_of(inexpressible, op.removeprefix("linalg_").rstrip("h")))


def test_a_data_dependent_shape_is_not_left_to_eager_without_fullgraph():
    with pytest.raises(ca.NotSupportedError, match="nonzero") as caught:
        torch.compile(inexpressible, backend="compute")(torch.eye(3))
    assert line_of(inexpressible, "nonzero") in str(caught.value)
    with pytest.raises(ca.NotSupportedError, match="nonzero"):
        torch.compile(lambda x: x.nonzero() + 1, backend="compute")(torch.eye(3))


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.dense, self.squash = nn.Linear(3, 3), nn.Tanh()

    def forward(self, x):
        x = self.dense(x)
        x = self.squash(x)
        return x * 2


def test_crosscheck_points_at_the_users_line():
    sloppy = XlaBackend()
    sloppy.kernels = {**sloppy.kernels, "tanh": lambda x: x}
    run, x = compiled(Model()), torch.randn(2, 3)
    with ca.use_backend("crosscheck:xla"):
        run(x)
    with ca.use_backend(CrosscheckBackend(sloppy)), pytest.raises(ca.MismatchError) as caught:
        run(x)
    assert caught.value.op == "tanh"
    assert str(caught.value.location) == line_of(Model.forward, "squash")


def scales_one_and_shifts_another(x, y, factor):
    x.mul_(factor)
    y.add_(1)
    return x + y


@pytest.mark.parametrize("starts", [[(0, 6), (0, 2), (1, 2)], [(0, 2), (1, 2), (6, 0)]], ids=str)
def test_mutated_inputs_may_overlap_in_a_new_way_at_each_call(starts):
    run = compiled(scales_one_and_shifts_another, "reference", dynamic=True)
    for factor, (i, j) in enumerate(starts, 2):
        outcomes = []
        for code in (run, scales_one_and_shifts_another):
            memory = torch.arange(12.0)
            outcomes.append((code(memory[i : i + 4], memory[j : j + 4], factor / 4), memory))
        torch.testing.assert_close(*outcomes)


def test_an_overlap_that_pytorch_cannot_see_is_refused():
    run, memory = compiled(scales_one_and_shifts_another, "reference"), np.ones(8, np.float32)
    run(*map(torch.from_numpy, (memory[::2], memory[1::2])), 3)
    assert memory.tolist() == [3, 2] * 4
    with pytest.raises(ca.ArgumentError, match="shares memory"):
        run(*map(torch.from_numpy, (memory[:4], memory[2:6])), 3)


REFUSED = {
    "masked_fill": (lambda x, i: x.half().masked_fill(x > 0, -1e9), "overflow"),
    "by a tensor": (lambda x, i: x.char().masked_fill(x > 0, i[0] * 100), "overflow"),
    "where": (lambda x, i: torch.where(x > 0, x.char(), 300), "overflow"),
    "alpha": (lambda x, i: torch.add(x, x, alpha=1e300), "overflow"),
    "embedding": (lambda x, i: F.embedding(i, x[:, :0]), "bounds"),
    "scatter": (lambda x, i: x[:0].scatter(0, i[None], 1.0), "bounds"),
    "normal": (lambda x, i: torch.normal(x, -x), "std|deviation"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_eager_refuses_is_refused(name):
    function, says = REFUSED[name]
    for code in (function, compiled(function, "reference")):
        with pytest.raises((RuntimeError, ca.ComputeError), match=says):
            code(torch.ones(2, 2), torch.tensor([7]))
