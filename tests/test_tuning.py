"""What the XLA backend makes of a program on a CPU, and how its kernels live inside XLA."""

import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import compute_api as ca
from compute_bridges import stablehlo
from conformance_tests.blocked import BLOCKED_OPS, blocked_cases
from conformance_tests.running import build
from xla_backend import XlaBackend
from xla_backend.lowering import launches_in
from xla_backend.native.compiler import compiled
from xla_backend.native.machine import this_machine
from xla_backend.tuned.choices import Kind, Sizes, kind_of

pytestmark = pytest.mark.skipif(this_machine() is None, reason="this CPU has no native kernels")


def program_of(code, *dims):
    f = ca.Builder()
    parameters = [f.parameter(f"x{i}", ca.Shape("float32", each)) for i, each in enumerate(dims)]
    return f.build(code(f, *parameters))


def steps(program, backend=None):
    """The name of each kernel, or the op of a node that is left to XLA."""
    prepared = (backend or XlaBackend()).prepare(program)
    return [node.attributes.get("name", node.op) for node in prepared.nodes]


def dense(f, x, w, bias):
    return f.gelu(x @ w + bias) + x


DENSE = program_of(dense, (40, 128), (128, 128), (128,))


def test_elementwise_ops_and_moves_join_their_neighbours():
    def block(f, x, w, scale):
        heads = f.swap_axes(f.reshape(x @ w, dims=(1, 40, 4, 32)), axes=(1, 2))
        mixed = f.swap_axes(f.attention(heads, heads, heads), axes=(1, 2))
        return f.rms_norm(x + f.reshape(mixed, dims=x.dims), scale)

    assert steps(DENSE) == ["product"]
    assert steps(program_of(block, (40, 128), (128, 128), (128,))) == [
        "product",
        "attention",
        "norm",
    ]


def test_only_a_large_program_on_a_cpu_is_tuned():
    assert steps(program_of(lambda f, x: f.exp(x), (4096,))) == ["map"]
    assert steps(program_of(lambda f, x: f.exp(x), (4095,))) == ["exp"]
    assert "dot_general" in steps(DENSE, XlaBackend(tune=False))
    assert "custom_call" not in stablehlo.export(DENSE)


def test_the_suite_has_cases_on_both_sides_of_what_the_kernels_accept():
    declined = set()
    for name in BLOCKED_OPS:
        for case in blocked_cases(name, ca.dtypes.float32):
            if kind_of(build(case).nodes[-1], Sizes()) is not Kind.TUNED:
                declined.add(case.name.removeprefix("blocks-"))
    assert declined == {
        *("5-columns", "rows-of-5", "batch-of-3-by-3", "2-outputs"),
        *("5-channels", "2-rows", "81-taps", "depth-513"),
    }


def test_a_pad_becomes_part_of_a_convolution_only_if_it_adds_zeros():
    def padded(fill):
        def code(f, x, kernel):
            return f.conv_general(
                f.pad(x, fill, padding=[(0, 0), (0, 1), (2, 1)]), kernel, feature_groups=32
            )

        return program_of(code, (1, 20, 20, 32), (3, 3, 1, 32))

    assert steps(padded(0)) == ["windows"]
    assert steps(padded(1)) == ["map", "windows"]


def test_a_formula_that_is_read_in_two_ways_is_not_doubled_each_time():
    def smooth(f, x):
        for _ in range(40):
            x = x[1:] + x[:-1]
        return x

    assert steps(program_of(smooth, (5000,))) == ["map"] * 40


def spare_bytes(program, **options):
    return XlaBackend().compile(program, **options)._compiled.memory_analysis().temp_size_in_bytes


MATRIX = (512, 512)


@pytest.mark.parametrize(
    "code",
    [
        lambda f, x, y: x * 0.9 + y * y,
        lambda f, x, y: x - y[:, :8] @ y[:8],
        lambda f, x, y: f.while_loop(
            lambda f, i, x: i < 3, lambda f, i, x: (i + 1, x * 0.9 + y), 0, x
        )[1],
    ],
    ids=["elementwise", "epilogue", "loop"],
)
def test_an_update_is_made_in_place(code):
    program = program_of(code, MATRIX, MATRIX)
    assert spare_bytes(program, donate="x0") < 4 * np.prod(MATRIX) / 2
    x, y = np.random.default_rng(0).integers(-3, 4, (2, *MATRIX)).astype("f")
    (expected,) = ca.get_backend("reference").compile(program)(x, y)
    np.testing.assert_allclose(
        XlaBackend().compile(program, donate="x0")(x, y)[0], expected, 0, 1e-5
    )


@pytest.mark.parametrize(
    "code",
    [
        lambda f, x: f.take(x * 8, [3, 1]),
        lambda f, x: f.exp(x)[0] + f.exp(x)[-1],
        lambda f, x: f.concatenate(x, x * 2)[-4:] * 2,
        lambda f, x: f.pad(x, 0, padding=[(1, 0)])[:-1] + f.pad(x, 0, padding=[(0, 1)])[1:],
    ],
    ids=["gather", "slices", "end-of-a-join", "shifts"],
)
def test_what_xla_would_not_store_is_not_stored(code):
    assert spare_bytes(program_of(code, MATRIX)) < 4 * np.prod(MATRIX) / 2


def test_a_norm_of_equal_elements_is_zero():
    program = program_of(lambda f, x: f.layer_norm(x, 1, 0), (3, 4096))
    (result,) = XlaBackend().compile(program)(np.full((3, 4096), 1000.1, np.float32))
    assert not np.any(result)


def test_a_long_program_seems_long_to_xla():
    """Or else it runs on the caller's thread."""
    executable = XlaBackend().compile(program_of(lambda f, x: x @ x, (1200, 1200)))
    assert executable._compiled.cost_analysis()["flops"] > 1000


def test_attention_needs_no_memory_for_its_scores():
    program = program_of(lambda f, x: f.attention(x, x, x, causal=True), (1, 12, 16384, 64))
    assert spare_bytes(program) < 2**19 * this_machine().workers


def test_machine_code_outlives_a_dropped_executable_and_then_goes():
    def slowly(f, x):
        count, x = f.while_loop(lambda f, i, x: i < 200, lambda f, i, x: (i + 1, x @ x), 0, x)
        return x + f.convert(count, dtype=x.dtype)

    backend, x = XlaBackend(), np.eye(190, dtype=np.float32)
    executable = backend.compile(program_of(slowly, x.shape))
    launch = launches_in(executable.program)[0]
    kernel = weakref.ref(compiled(launch.text, launch.machine))
    compiled.cache_clear()
    gc.collect()
    assert kernel()
    (result,) = executable(x)
    del executable
    gc.collect()
    np.testing.assert_array_equal(result, x + 200)
    for _ in range(50):  # JAX lets go of host memory at a later call.
        backend.buffer(x).wait()
        gc.collect()
        if kernel() is None:
            break
        time.sleep(0.01)
    assert kernel() is None


def test_many_threads_compile_and_call():
    def work(seed):
        rng = np.random.default_rng(seed)
        x, w = (rng.integers(-3, 4, dims).astype("f") for dims in [(100 + seed, 300), (300, 200)])
        run = XlaBackend().compile(program_of(lambda f, x, w: x @ w, x.shape, w.shape))
        expected = x @ w
        return all(np.array_equal(run(x, w)[0], expected) for _ in range(50))

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(6)))
