"""Dense, depthwise and grouped convolutions, and their gradients."""

from functools import partial

import jax

from benchmarks.ops.op import Dims, Op, image_text, node, normal, sized


def conv(layout: str, dims: Dims, *, taps: int, groups: int | None, gradient: bool = False) -> Op:
    """Keeps the size and the channels. `groups=None` gives each channel a group of its own."""
    channels, margin, is_last = dims[1], taps // 2, layout == "NHWC"
    count, padding = groups or channels, [(margin, margin)] * 2
    layouts = (layout, "HWIO" if is_last else "OIHW", layout)
    kind = {None: "depthwise conv", 1: "dense conv"}.get(groups, "grouped conv")
    inputs = [normal(*dims), normal(channels, channels // count, taps, taps)]
    kinds = ("iki", "iik") if gradient else ("ik", "i")
    return Op(
        f"{kind} {taps}x{taps}{' gradients' * gradient}, {image_text(layout, dims)}"
        + (f", {groups} groups" if groups and groups > 1 else ""),
        inputs + [normal(*dims)] * gradient,
        ours=None
        if gradient
        else lambda f, x, k: f.conv_general(
            x, k, layout=layouts, padding=padding, feature_groups=count
        ),
        jax=lambda x, k: jax.lax.conv_general_dilated(
            x, k, (1, 1), padding, dimension_numbers=layouts, feature_group_count=count
        ),
        torch=lambda t, x, k: t.nn.functional.conv2d(x, k, padding=margin, groups=count),
        onnx=[] if gradient else [node("Conv", "ab", pads=[margin] * 4, group=count)],
        weights="b",
        channels_last=kinds if is_last else ("", ""),
        gradient=gradient,
    )


OPS = {
    **sized(
        partial(conv, taps=3, groups=None),
        ("NCHW", (1, 192, 14, 14)),
        ("NHWC", (8, 144, 56, 56)),
        ("NHWC", (3, 67, 37, 41)),
    ),
    **sized(
        partial(conv, taps=7, groups=None),
        ("NHWC", (1, 384, 7, 7)),
        ("NHWC", (8, 96, 56, 56)),
        ("NCHW", (3, 53, 29, 31)),
    ),
    **sized(
        partial(conv, taps=3, groups=None, gradient=True),
        ("NHWC", (1, 96, 14, 14)),
        ("NHWC", (8, 144, 56, 56)),
        ("NCHW", (3, 67, 37, 41)),
    ),
    **sized(
        lambda layout, dims, groups: conv(layout, dims, taps=3, groups=groups),
        ("NCHW", (1, 128, 14, 14), 32),
        ("NHWC", (8, 128, 56, 56), 32),
        ("NHWC", (3, 91, 29, 31), 13),
    ),
    **sized(
        lambda layout, dims, groups: conv(layout, dims, taps=3, groups=groups, gradient=True),
        ("NHWC", (1, 32, 8, 8), 4),
        ("NHWC", (8, 128, 56, 56), 32),
        ("NCHW", (3, 35, 29, 31), 7),
    ),
    **sized(
        partial(conv, taps=3, groups=1),
        ("NHWC", (1, 64, 28, 28)),
        ("NHWC", (8, 64, 56, 56)),
        ("NCHW", (3, 37, 41, 43)),
    ),
}
