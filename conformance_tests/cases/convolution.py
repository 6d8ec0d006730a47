"""Cases for the convolution family."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import compute_api as ca
from compute_api import dtypes
from compute_api.dtypes import DType, DTypeLike, HostArray
from conformance_tests.bounds import Step
from conformance_tests.cases.linear import full_range, products, wider_dtypes
from conformance_tests.choices import Choices
from conformance_tests.helpers.usages import draw_widening
from conformance_tests.inputs import array, random, special, with_entries
from conformance_tests.records import Case, Invalid, OpRecord, op
from conformance_tests.usage import Usage

ROW = ("NCW", "OIW", "NCW")
LAYOUTS = {
    2: ("NC", "IO", "NC"),
    3: ("NWC", "WIO", "NWC"),
    4: ("NHWC", "HWIO", "NHWC"),
    5: ("NDHWC", "DHWIO", "NDHWC"),
    6: ("NTDHWC", "TDHWIO", "NTDHWC"),
}


def _terms(step: Step) -> int:
    kernel = step.operands[1]
    return int(kernel.size // kernel.shape[step.attributes["layout"][1].index("O")])


def _case(name: str, x: HostArray, kernel: HostArray, **attributes: Any) -> Case:
    attributes.setdefault("layout", LAYOUTS[x.ndim])
    return Case(name, op("conv_general", **attributes), [x, kernel])


def _cases(dtype: DType) -> Iterator[Case]:
    def case(name: str, x: Sequence[int], kernel: Sequence[int], **attributes: Any) -> Case:
        return _case(name, full_range(dtype, x), full_range(dtype, kernel, 1), **attributes)

    yield case("same", (2, 17, 16, 19), (3, 2, 19, 17), strides=(2, 1), padding="same")
    yield case(
        "everything",
        (6, 5, 2, 7),
        (2, 4, 3, 3),
        layout=("CWNH", "HOWI", "WCHN"),
        strides=(3, 2),
        padding=[(2, 3), (-3, 2)],
        input_dilation=(2, 3),
        kernel_dilation=(2, 2),
        feature_groups=2,
    )
    yield case("depthwise", (2, 9, 8, 5), (3, 3, 1, 10), padding="same", feature_groups=5)
    yield case("batch-groups", (6, 7, 3), (4, 3, 6), padding=[(1, 2)], batch_groups=3)
    yield case("four-spatial-axes", (1, 3, 4, 2, 3, 2), (2, 2, 1, 3, 2, 3), padding="same")
    yield case("no-channels", (2, 3, 3, 0), (2, 2, 0, 4))
    for wider in wider_dtypes(dtype):
        yield case(f"to-{wider}", (1, 12, 12, 32), (3, 3, 32, 32), result_dtype=wider)
    if dtype in dtypes.INEXACT:
        yield from _non_finite_cases(dtype)
    if dtype in (dtypes.float32, dtypes.int32):
        yield from _geometry_cases(dtype)


def _geometry_cases(dtype: DType) -> Iterator[Case]:
    def case(name: str, x: Sequence[int], kernel: Sequence[int], **attributes: Any) -> Case:
        return _case(name, random(dtype, x), random(dtype, kernel, 1), **attributes)

    yield case("channels-first", (2, 5, 9, 8), (4, 5, 3, 3), layout=("NCHW", "OIHW", "NCHW"))
    yield case("no-spatial-axes", (3, 6), (3, 4), feature_groups=2)
    yield case("no-spatial-axes-batch-groups", (4, 3), (3, 4), batch_groups=2)
    yield case("three-spatial-axes", (2, 4, 5, 6, 4), (2, 3, 2, 2, 6), strides=2, feature_groups=2)
    yield case("pointwise", (2, 16, 16, 33), (1, 1, 33, 31))
    yield case("pointwise-strided", (1, 7, 7, 8), (1, 1, 8, 4), strides=2, padding=[(1, 0), (0, 2)])
    yield case("one-window", (3, 4, 5, 2), (4, 5, 2, 3))
    yield case("kernel-past-the-input", (1, 2, 2, 3), (5, 6, 3, 2), padding="same")
    yield case("grouped-large", (1, 32, 32, 32), (3, 3, 8, 32), padding="same", feature_groups=4)
    yield case("transposed", (2, 6, 5, 4), (4, 4, 4, 3), padding=[(2, 2)] * 2, input_dilation=2)
    yield case("transposed-row", (2, 9, 4), (3, 4, 3), padding=[(4, 0)], input_dilation=3)
    yield case("transposed-groups", (1, 4, 4, 6), (3, 3, 2, 6), input_dilation=2, feature_groups=3)
    yield case(
        "depthwise-kernel-gradient",
        (2, 9, 9, 4),
        (2, 5, 5, 4),
        layout=("CHWN", "IHWO", "HWNC"),
        padding=[(1, 1)] * 2,
        kernel_dilation=2,
        batch_groups=4,
    )
    yield case("cut-low", (1, 4, 3, 8), (1, 1, 8, 8), padding=[(0, 0), (-2, 1)])
    yield case("cut-away", (1, 15, 6, 17), (1, 1, 17, 17), padding=[(-15, 1), (0, 0)])
    yield case(
        "cut-in-a-hole",
        (1, 6, 4),
        (2, 2, 4),
        padding=[(-4, -2)],
        input_dilation=3,
        feature_groups=2,
    )
    yield case(
        "huge-steps",
        (1, 1, 5, 2),
        (1, 2, 2, 2),
        strides=2**60,
        input_dilation=(2**60, 1),
        kernel_dilation=(2**60, 1),
    )
    far = {"padding": [(2**33, 0), (0, 0)], "input_dilation": (1, 2**32), "strides": (2**33, 2**32)}
    yield case("far-apart", (1, 4, 3, 8), (1, 1, 8, 8), **far)
    yield case("no-batch", (0, 3, 3, 2), (2, 2, 2, 4))
    yield case("no-outputs", (1, 3, 3, 2), (2, 2, 2, 0))
    yield case("no-window-fits", (1, 2, 5, 2), (3, 3, 2, 4))
    yield case("only-padding", (1, 0, 3, 2), (2, 2, 2, 4), padding=[(2, 1), (0, 0)])
    yield case("default-precision", (1, 12, 12, 32), (3, 3, 32, 32), precision="default")


def _non_finite_cases(dtype: DType) -> Iterator[Case]:
    """Infinities and NaNs reach just the sums that they are terms of."""

    def case(name: str, x: Sequence[int], kernel: Sequence[int], **attributes: Any) -> Case:
        spoilt_x = with_entries(random(dtype, x), {-1: np.nan, 7: np.inf})
        spoilt_kernel = with_entries(random(dtype, kernel, 1), {0: np.inf})
        return _case(f"non-finite-{name}", spoilt_x, spoilt_kernel, **attributes)

    yield case("padding", (1, 5, 6, 2), (3, 3, 2, 3), padding="same", kernel_dilation=(1, 2))
    yield case("holes", (1, 4, 5, 8), (3, 2, 8, 8), padding=[(2, 2), (0, 0)], input_dilation=2)
    yield case("feature-groups", (1, 5, 5, 6), (2, 2, 2, 6), padding="same", feature_groups=3)
    yield case("batch-groups", (3, 5, 5, 2), (2, 2, 2, 6), padding="same", batch_groups=3)
    if dtype in dtypes.FLOAT:
        values = special(dtype)
        yield _case("special", values.reshape(1, -1, 1), values.reshape(1, 1, -1), padding=[(1, 0)])
    if dtype not in (dtypes.float32, dtypes.float64):
        return
    yield case("large", (2, 32, 32, 32), (3, 3, 32, 32), padding="same")
    yield case("wide", (1, 4, 4, 8), (3, 3, 8, 8), padding="same")
    yield case("wide-row", (1, 9, 8), (3, 8, 8), padding="same")
    yield case("wide-depthwise", (1, 5, 5, 64), (3, 3, 1, 64), padding="same", feature_groups=64)
    yield case("depthwise", (1, 9, 4), (3, 1, 4), padding="same", feature_groups=4)
    yield case("no-spatial-axes", (3, 6), (2, 6), feature_groups=3)
    yield case("one-window", (2, 2, 2, 8), (3, 3, 8, 8), padding=[(1, 0), (1, 0)])
    yield case("three-spatial-axes", (1, 3, 3, 3, 8), (2, 2, 3, 8, 8), padding=[(1, 1)] * 3)
    yield case("four-spatial-axes", (1, 3, 2, 3, 2, 8), (2, 1, 2, 1, 8, 8), padding=[(1, 0)] * 4)
    inputs = case("", (1, 5, 5, 2), (2, 2, 2, 3)).inputs
    yield Case("non-finite-padded-first", _padded_first, inputs)


def _padded_first(f: ca.Function, x: ca.Value, kernel: ca.Value) -> ca.Value:
    """A compiler may merge the pads into the convolution, but their zeros still count."""
    x = f.pad(x, 0, padding=[(0, 0), (1, -1, 1), (2, 1)])
    return f.conv_general(x, f.pad(kernel, 0, padding=[(0, 0, 1), (0, 0, 1)]))


def _row(
    name: str, x: Any, kernel: Any, expected: Any, dtype: DTypeLike = "float32", **attributes: Any
) -> Case:
    """A known answer with one image, one channel and one spatial axis."""
    call = op("conv_general", layout=ROW, **attributes)
    return Case(name, call, [array([[x]], dtype), array([[kernel]], dtype)], [[expected]])


KNOWN = [
    _row("not-flipped", [1, 2, 3, 4], [1, 10], [21, 32, 43]),
    _row("same-pads-high", [1, 2, 3, 4], [1, 10, 100], [321, 43], strides=2, padding="same"),
    _row("input-dilation", [1, 2, 3], [1, 10], [1, 20, 2, 30], input_dilation=2),
    _row("kernel-dilation", [1, 2, 3, 4], [1, 10], [31, 42], kernel_dilation=2),
    _row("negative-padding", [1, 2, 3], [1], [3, 0], padding=[(-2, 1)]),
    _row("padding-counts", [1, 2], [np.inf, 1], [np.nan, np.inf], padding=[(1, 0)]),
    _row("holes-count", [1, 2], [np.inf], [np.inf, np.nan, np.inf], input_dilation=2),
    _row("one-weight-in-a-hole", [1, 2], [np.inf, np.inf], [np.nan] * 2, input_dilation=2),
    _row("high-padding-counts", [1, 2], [1, np.inf], [np.inf, np.nan], padding="same"),
    _row("gaps-read-nothing", [1, np.nan, 3], [1, 10], [31], kernel_dilation=2),
    _row("wraps", [100, 100], [2, 1], [44], "int8"),
    _row("wider-result", [100, -128], [100, -128], [26384], "int8", result_dtype="int32"),
    _row("beyond-float64", [2**53, 1], [1, 1], [2**53 + 1], "int64"),
    _row("adds-in-float32", [1] * 512, [1] * 512, [512], "bfloat16"),
    _row("not-conjugated", [1j, 2], [1j, 1 + 1j], [1 + 2j], "complex64"),
    _row("huge-complex", [2e38 + 2e38j], [0.25], [5e37 + 5e37j], "complex64"),
    Case(
        "feature-groups",
        op("conv_general", layout=LAYOUTS[2], feature_groups=2),
        [array([[1, 2, 3, 4]]), array([[1, 2, 1, 2], [10, 20, 10, 20]])],
        [[21, 42, 43, 86]],
    ),
    Case(
        "batch-groups",
        op("conv_general", layout=LAYOUTS[2], batch_groups=2),
        [array([[1], [2], [3], [4]]), array([[1, 10]])],
        [[1, 30], [2, 40]],
    ),
    Case(
        "strides-follow-the-kernel",
        op("conv_general", layout=("NCHW", "OIWH", "NCHW"), strides=(2, 1)),
        [array([[[[1, 2, 3], [4, 5, 6]]]]), array([[[[1]]]])],
        [[[[1, 3], [4, 6]]]],
    ),
]


def _invalid(
    says: str,
    error: type[ca.ComputeError] = ca.ShapeError,
    x: Sequence[int] = (2, 8, 8, 6),
    kernel: Sequence[int] = (3, 3, 6, 4),
    **attributes: Any,
) -> Invalid:
    operands = np.zeros(x, np.float32), np.zeros(kernel, np.float32)
    return Invalid(lambda f: f.conv_general(*operands, **attributes), error, says)


INVALID = [
    Invalid(
        lambda f: f.conv_general(array([[1]]), array([[1]], "int32")), ca.DTypeError, "one dtype"
    ),
    _invalid("rank 4 and the kernel 3", kernel=(3, 6, 4)),
    _invalid("rank of 2 or more", x=(3,), kernel=(3,)),
    _invalid("layout must be a sequence", ca.ArgumentError, layout="NHWC"),
    _invalid("layout must have 3 entries", layout=("NHWC", "HWIO")),
    _invalid("must be letters", ca.ArgumentError, layout=("NHWC", None, "NHWC")),
    _invalid("names 3 axes; expected 4", layout=ROW),
    _invalid("repeats a letter", ca.ArgumentError, layout=("NHHC", "HWIO", "NHWC")),
    _invalid("the kernel's layout is", ca.ArgumentError, layout=("NHWC", "HWCO", "NHWC")),
    _invalid("the result's layout is", ca.ArgumentError, layout=("NHWC", "HWIO", "NHDC")),
    _invalid("6 channels, but the kernel expects 5", kernel=(3, 3, 5, 4)),
    _invalid("expects 4 (2 per group x 2 groups)", kernel=(3, 3, 2, 8), feature_groups=2),
    _invalid("4 outputs, but 3 groups", kernel=(3, 3, 2, 4), feature_groups=3),
    _invalid("batch of 2, but 4 groups", batch_groups=4),
    _invalid("3 outputs, but 2 groups", kernel=(3, 3, 6, 3), batch_groups=2),
    _invalid("one kind at most", kernel=(3, 3, 3, 4), feature_groups=2, batch_groups=2),
    _invalid("feature_groups must be at least 1", feature_groups=0),
    _invalid("batch_groups must be at least 1", batch_groups=0),
    _invalid("spatial sizes [0, 3]", kernel=(0, 3, 6, 4)),
    _invalid("strides must have 2 entries", strides=(1, 1, 1)),
    _invalid("strides must be at least 1", strides=(1, 0)),
    _invalid("input_dilation must be at least 1", input_dilation=0),
    _invalid("kernel_dilation must be at least 1", kernel_dilation=(1, -1)),
    _invalid("padding must be one of", ca.ArgumentError, padding="full"),
    _invalid("padding must have 2 entries", padding=[(1, 1)]),
    _invalid("an entry of padding must have 2", padding=[(1, 1, 1), (0, 0)]),
    _invalid("an axis of size 8 to -1", padding=[(-4, -5), (0, 0)]),
    _invalid("precision must be one of", ca.ArgumentError, precision="low"),
    _invalid("result_dtype is float16", ca.DTypeError, result_dtype="float16"),
]


def _use_conv_general(c: Choices, x: ca.Value) -> Any:
    spatial = "DHW"[5 - x.rank :]
    layout = [f"N{spatial}C", f"{spatial}IO", f"N{spatial}C"]
    if c.chance():
        layout = ["".join(c.shuffled(letters)) for letters in layout]
    batch, channels = (x.dims[layout[0].index(letter)] for letter in "NC")
    kind, whole = ("batch_groups", batch) if c.chance(0.15) else ("feature_groups", channels)
    groups = c.pick([n for n in (1, 1, 2, 3, whole) if 0 < n <= 256 and whole % n == 0])
    sizes = {letter: c.pick((1, 1, 2, 3, 3)) for letter in spatial}
    sizes["I"] = channels // groups if kind == "feature_groups" else channels
    sizes["O"] = groups * (c.size() if groups == 1 else c.between(1, 2))
    ends = (0, 0, 1, 1, 2, -1)
    pairs = [(c.pick(ends), c.pick(ends)) for _ in spatial]
    steps = {
        name: [c.between(1, 3) for _ in spatial]
        for name in ("strides", "input_dilation", "kernel_dilation")
        if c.chance(0.25)
    }
    return c.apply(
        x,
        c.operand(x.dtype, [sizes[letter] for letter in layout[1]]),
        layout=tuple(layout),
        padding=c.pick(("valid", "same", pairs, pairs)),
        **{kind: groups},
        **steps,
        **draw_widening(c, x),
    )


RECORDS = [
    OpRecord(
        "conv_general",
        products(_terms),
        _cases,
        KNOWN,
        INVALID,
        usage=Usage(_use_conv_general, range(3, 6)),
    )
]
