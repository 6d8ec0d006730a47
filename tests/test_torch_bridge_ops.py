"""The bridge keeps PyTorch's meaning of each op, and hands high-level ops over whole."""

import math

import pytest
from torch_tools import (
    Recorder,
    assert_like_eager,
    compiled,
    fresh_torch,  # noqa: F401
    leaf,
    torch,
)

nn, F = torch.nn, torch.nn.functional
attend = F.scaled_dot_product_attention
NAN, INF = math.nan, math.inf


def awkward():
    return torch.tensor(
        [[0.0, -0.0, 2, NAN, 2, -INF, -NAN, 0.0], [1, -0.0, 0.0, 1, -3, INF, -3, 0]]
    )


# For each name: the ops that must arrive, the function, and the sizes of its inputs.
WHOLE = {
    "order": (
        "sort argsort top_k argmax argmin cumsum cumprod cummax cummin",
        lambda x: (
            *(x.detach().sort().values, x.argsort(0), x.topk(2), x.topk(2, largest=False)),
            *(x.argmax(), x.min(1), x.cumsum(1), x.detach().cumprod(0), x.cummax(1), x.cummin(0)),
        ),
        [(3, 5)],
    ),
    "activations": (
        "softmax log_softmax gelu silu",
        lambda x: (x.softmax(0), x.log_softmax(1), F.gelu(x, approximate="tanh"), F.silu(x)),
        [(3, 5)],
    ),
    "norms": (
        "layer_norm rms_norm",
        lambda x, w: (F.layer_norm(x, (3, 4), w, w), F.rms_norm(x, (3, 4), w), F.rms_norm(x, [4])),
        [(2, 3, 4), (3, 4)],
    ),
    "batch norms": (
        "batch_norm_training batch_norm_gradient batch_norm_inference",
        lambda x, w: (
            F.batch_norm(x, None, None, w, w, training=True),
            F.batch_norm(x, w.detach(), w.detach().abs(), w),
        ),
        [(4, 3, 2), (3,)],
    ),
    "max pools": (
        "max_pool max_pool_gradient",
        lambda x: (
            F.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True),
            F.max_pool2d(x[0], 2, 1, dilation=2),
            F.max_pool3d(x, 2),
            F.adaptive_max_pool2d(x, (4, 3), return_indices=True),
        ),
        [(2, 2, 6, 7)],
    ),
    "average pools": (
        "avg_pool",
        lambda x: (
            F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
            F.avg_pool2d(x, 3, (2, 3), 1, ceil_mode=True, count_include_pad=False),
            F.avg_pool3d(x, 2, divisor_override=3),
            F.adaptive_avg_pool2d(x, (4, 9)),
            F.adaptive_avg_pool2d(x, (3, 1)),
        ),
        [(2, 2, 6, 7)],
    ),
    "convolutions": (
        "conv_general",
        lambda x, w, b: (
            F.conv2d(x, w, b, stride=(2, 3), padding=(1, 0), dilation=(2, 1), groups=2),
            F.conv_transpose2d(x, w, b, stride=2, padding=1, output_padding=(1, 0), groups=2),
            F.conv1d(x[0, :2, 0], w[..., 0], padding="same"),
        ),
        [(2, 4, 6, 7), (4, 2, 2, 3), (4,)],
    ),
}

ATTENTION = {
    "causal, with more keys": (lambda q, k: attend(q, k, k, is_causal=True), (1, 2, 5, 4)),
    "causal, with fewer keys": (lambda q, k: attend(q, k, k, is_causal=True), (1, 2, 2, 4)),
    "grouped": (lambda q, k: attend(q, k, k, scale=0.3, enable_gqa=True), (1, 1, 3, 4)),
    "rank 3, another depth": (lambda q, k: attend(q[0], k, k[..., :3]), (1, 5, 4)),
    "a row without keys": (
        lambda q, k: attend(q, k, k, torch.ones(3, 5, dtype=torch.bool).tril(-1)),
        (1, 2, 5, 4),
    ),
}


@pytest.mark.parametrize("name", WHOLE)
def test_high_level_ops_arrive_whole(name):
    ops, function, sizes = WHOLE[name]
    recorder = Recorder()
    assert_like_eager(function, *(leaf(*dims) for dims in sizes), backend=recorder)
    assert set(ops.split()) <= recorder.ops


@pytest.mark.parametrize("name", ATTENTION)
def test_attention(name):
    function, key_sizes = ATTENTION[name]
    recorder = Recorder()
    assert_like_eager(function, leaf(1, 2, 3, 4), leaf(*key_sizes), backend=recorder)
    assert "attention" in recorder.ops


def test_zeros_tie_and_nan_is_largest(backend):
    def function(x):
        return (
            *(x.sort(stable=True), x.sort(stable=True, descending=True), x.topk(3).values),
            *(x.sort(stable=True).values[1].signbit(), x.max(1), x.argmin(1), x.cummax(1)),
            *(x.cummin(1), x.sign(), x.relu(), x.clamp(-1, 1), x.fmax(x.flip(1)), x**0.5),
            *(x.median(1).values, x.nanmedian(1).values),
        )

    assert_like_eager(function, awkward(), backend=backend)


def test_a_max_pool_picks_the_last_nan(backend):
    x = awkward().view(1, 4, 4).requires_grad_()
    assert_like_eager(lambda x: F.max_pool2d(x, 2, return_indices=True), x, backend=backend)


@pytest.mark.parametrize("dtype", [torch.int8, torch.float32])
def test_quotients_and_remainders(backend, dtype):
    def function(x, y):
        return x % y, x.fmod(y), x // y, x.div(y, rounding_mode="trunc"), x / y, x % -3, 7 % y

    x, y = torch.tensor([[7, -7, 7, -7, 0, 6], [2, 2, -2, -2, 5, -3]], dtype=dtype)
    assert_like_eager(function, x, y, backend=backend)


def test_type_promotion(backend):
    def function(flag, byte, long, half, double):
        return (
            *(flag + flag, flag * 2.5, flag.sum(), byte + 200, byte - long, byte < -1, byte.sum()),
            *(long * half, long.sqrt(), long == 2.5, half * 1e5 / 1e5, half + double, 2**long),
            *(torch.where(flag, long, half), torch.cat([byte, half]), half.to(torch.uint8)),
            *(byte.cumsum(0), byte.clamp(min=0.5), long.log2().floor(), half.view(torch.int8)),
        )

    flag, byte = torch.tensor([True, False]), torch.tensor([100, 3], dtype=torch.uint8)
    half, double = torch.tensor([0.5, 3], dtype=torch.float16), torch.tensor(0.1).double()
    assert_like_eager(function, flag, byte, torch.tensor([8, 2]), half, double, backend=backend)


def test_indexing():
    def function(x, index):
        masked = x.clone()
        masked[x[:, 0, 0] > 0] = 2.0
        spread = index.expand(2, 3, 2)
        return (
            *(masked, x[index, :, index], x[:, index, index - 2], x.gather(2, spread[:1])),
            x.index_put((index, index), x[0, 0], accumulate=True),
            x.scatter_reduce(2, spread, x[..., :2], "mean", include_self=False),
            *(x.index_add(1, index, x[:, :2], alpha=2), x.unfold(2, 2, 2), x.diagonal(1, 2, 1)),
            *(x.masked_scatter(x > 0, x * 2), x.roll(1, 1), F.pad(x, (2, -1), "replicate")),
        )

    assert_like_eager(function, leaf(2, 3, 4), torch.tensor([1, 1]))


@pytest.mark.parametrize(("dtype", "rtol"), [(torch.float32, 2e-6), (torch.float64, 1e-14)])
def test_the_tails_of_the_normal_distribution(dtype, rtol):
    x = torch.tensor([-2, 0, 2.9, 3, 5, 1e4, INF], dtype=dtype)
    p = torch.tensor([0, 1e-30, 1e-5, 0.099, 0.1, 0.5, 0.999, 1, 2], dtype=dtype)
    special = torch.special
    assert_like_eager(lambda x, p: (special.erfcx(x), special.ndtri(p)), x, p, rtol=rtol, atol=0)


def test_resampling():
    def function(x, grid):
        return (
            F.interpolate(x, (3, 9), mode="bilinear", antialias=True),
            F.interpolate(x, scale_factor=0.6, mode="bicubic", antialias=True),
            F.interpolate(x, (4, 3), mode="bicubic", antialias=True, align_corners=True),
            F.interpolate(x, scale_factor=2),
            F.grid_sample(x, grid, align_corners=False),
        )

    assert_like_eager(function, leaf(1, 2, 7, 6), leaf(1, 2, 3, 2))


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_embedding_bags(mode):
    def function(table, indices, offsets):
        return F.embedding_bag(indices, table, offsets, mode=mode, padding_idx=2)

    assert_like_eager(function, leaf(5, 3), torch.tensor([1, 2, 4, 1, 0]), torch.tensor([0, 3, 3]))


def test_an_embedding_shortens_the_rows_that_it_reads():
    def function(table, indices):
        return F.embedding(indices, table, max_norm=1.5, norm_type=1)

    table = torch.tensor([[3.0, -4], [0.5, 0.5], [9, 9]])
    assert_like_eager(function, table, torch.tensor([[0, 1], [0, 0]]))


@pytest.mark.parametrize(("dim", "sizes"), [(0, (3, 1, 1)), (2, (1, 1, 4))])
def test_weight_norm(dim, sizes):
    assert_like_eager(lambda v, g: torch._weight_norm(v, g, dim), leaf(3, 2, 4), leaf(*sizes))


def test_windows_and_frequencies():
    def function(x):
        kinds = [torch.bartlett_window, torch.blackman_window, torch.hamming_window]
        arguments = [(1,), (2,), (6,), (5, False)]
        return (
            [kind(*given) for kind in (*kinds, torch.kaiser_window) for given in arguments],
            (torch.hamming_window(5, True, 0.6), torch.hamming_window(5, True, 0.6, 0.1)),
            (torch.kaiser_window(4, True, 3), torch.fft.fftfreq(5), torch.fft.rfftfreq(4, 0.5) * x),
        )

    assert_like_eager(function, torch.ones(3))


def test_histograms():
    def function(x):
        return x.histc(4, 0, 3), x[:6].histc(5), x[:1].histc(3), x[:0].histc(2)

    assert_like_eager(function, torch.tensor([3, 0, -1, 1, 2, 4, NAN, 0.75]))


@pytest.mark.parametrize("sizes", [[(16, 8), (3, 8, 8)], [(3, 8, 8), (8, 16)], [(8, 16), (16, 8)]])
def test_grouped_products(sizes):
    x, y = (torch.randint(-3, 4, size).bfloat16() for size in sizes)
    ends = torch.tensor([8, 8, 16], dtype=torch.int32)
    assert_like_eager(lambda x, y, ends: F.grouped_mm(x, y, offs=ends), x, y, ends)


def test_random_ops_have_their_distributions():
    def function(x):
        return {
            (0, 1): torch.randn_like(x),
            (3, 2): torch.normal(x + 3, 2.0),
            (2, 2 / 12**0.5): torch.empty_like(x).uniform_(1, 3),
            (0.5, 0.5): torch.empty_like(x).exponential_(2),
            (0.2, 0.4): torch.bernoulli(x + 0.2),
            (3.5, 1.25**0.5): torch.randint(2, 6, x.shape),
            (1.6, 0.8): torch.multinomial(torch.tensor([1.0, 0, 4]), len(x), True),
            (1.6, 0.8001): torch.multinomial(torch.tensor([1.0, 0, 4]).expand(len(x), 3), 1),
        }, torch.randperm(50)

    draws, order = compiled(function, "reference")(torch.zeros(10_000))
    for (mean, deviation), x in draws.items():
        # Four standard errors. That of the exponential's deviation is the largest.
        assert x.float().mean() == pytest.approx(mean, abs=0.04 * deviation)
        assert x.float().std() == pytest.approx(deviation, rel=0.06)
    assert sorted(order.tolist()) == list(range(50)) != order.tolist()


CORE_WITHOUT_RULE = {
    "aten._local_scalar_dense.default": "It makes a Python number, which only an input can give.",
    "aten.nonzero.default": "Its shape depends on data.",
    "aten.resize_.default": "AOTAutograd turns it into resize.",
}


def test_core_aten_is_covered():
    from compute_bridges.torch.tracing import is_known
    from compute_bridges.torch.whole_ops import BEFORE_PARTITION

    names = [name[6:] for name in torch._C._dispatch_get_all_op_names() if name[:6] == "aten::"]
    pairs = (name.partition(".")[::2] for name in names)
    ops = [
        getattr(getattr(torch.ops.aten, name), overload or "default") for name, overload in pairs
    ]
    core = [op for op in ops if torch.Tag.core in op.tags]
    assert len(core) > 150
    missing = {str(op) for op in core if not is_known(op) and op not in BEFORE_PARTITION}
    assert missing == CORE_WITHOUT_RULE.keys()


def test_numbers_at_the_edge_of_a_dtype():
    def code(x):
        half, mask = x.half(), x > 0
        return (
            *(half.masked_fill(mask, fill) for fill in (-65504, -INF, NAN)),
            *(torch.where(mask, half, 1e9), x.byte().masked_fill(mask, -1), x**1e300),
            (x * 3e4).mean(dtype=torch.float16),
            (x * 1e3).to(torch.float8_e4m3fn).float(),
            x[0].topk(0).values,
        )

    assert_like_eager(code, torch.tensor([1.0, -2.0, 3.0]))


def test_as_strided_reads_a_conjugated_view_as_conjugated():
    def code(z):
        return z.conj().as_strided((2,), (2,)) * 2

    assert_like_eager(code, torch.randn(3, dtype=torch.complex64))


def test_linear_resizing_copies_an_axis_that_keeps_its_size():
    layer = nn.Upsample(scale_factor=(1.1, 1.7), mode="bilinear")
    assert_like_eager(
        lambda x: (layer(x), F.interpolate(x[0], scale_factor=1.1, mode="linear")), leaf(1, 2, 5, 6)
    )
