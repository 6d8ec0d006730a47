"""Random uses of the tuned ops, on operands in random layouts, with random neighbours.

The data are small whole numbers, so sums are exact in any order.
"""

import numpy as np

import compute_api as ca

SIZES = (1, 2, 3, 5, 7, 8, 13, 16, 17, 24, 31, 32, 49, 64, 70, 97, 130, 260)


class Draw:
    def __init__(self, seed):
        self.rng, self.f, self.arrays = np.random.default_rng(seed), ca.Builder(), []

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def size(self, most=260):
        return self.pick(*[size for size in SIZES if size <= most])

    def dims(self, rank, most=100_000):
        while np.prod(dims := [self.size() for _ in range(rank)]) > most:
            pass
        return dims

    def parameter(self, dims, dtype="float32", low=-4, high=5):
        self.arrays.append(self.rng.integers(low, high, dims).astype(dtype))
        return self.f.parameter(f"x{len(self.arrays)}", ca.Shape(dtype, dims))

    def array(self, *dims):
        """It may be a view of something else, or a formula."""
        f, axes = self.f, range(len(dims))
        kind = self.pick(
            *["plain"] * 4, "transposed", "sliced", "reversed", "spread", "sum", "split"
        )
        if kind == "transposed":
            order = self.rng.permutation(len(dims))
            return f.transpose(self.parameter([dims[i] for i in order]), axes=np.argsort(order))
        if kind == "sliced":
            step, axis = self.pick(1, 2, 3), self.pick(*axes)
            x = self.parameter(
                [n * step + 2 - step if i == axis else n for i, n in enumerate(dims)]
            )
            return f.slice_in_dim(x, start=1, stride=step, axis=axis)
        if kind == "reversed":
            return f.reverse(self.parameter(dims), axes=self.pick(*axes))
        if kind == "spread":
            return f.broadcast_to(self.parameter([self.pick(1, n) for n in dims]), dims=dims)
        if kind == "sum":
            return self.parameter(dims) - self.parameter([self.pick(1, n) for n in dims])
        if kind == "split":
            size = int(np.prod(dims))
            factor = self.pick(*[n for n in (1, 2, 3, 4, 16) if size % n == 0])
            return f.reshape(f.transpose(self.parameter([factor, size // factor])), dims=dims)
        return self.parameter(dims)

    def after(self, y):
        f, kind = self.f, self.pick("nothing", "sum", "transposed", "flat", "test")
        if kind == "nothing" or not y.rank or y.dtype != np.float32:
            return y
        if kind == "transposed":
            y = f.transpose(y, axes=self.rng.permutation(y.rank))
        if kind == "flat":
            y = f.reshape(y, dims=y.dims[::-1])
        y = f.maximum(y + self.array(*y.dims), -1)
        return f.where(self.array(*y.dims) > 0, y, 3) if kind == "test" else y

    def windows(self, rank, **more):
        steps = {name: [self.pick(1, 1, 2, 3) for _ in range(rank)] for name in more}
        padding = [(self.pick(0, 1, 3), self.pick(0, 1, 2)) for _ in range(rank)]
        return {name: steps[name] for name in more if self.rng.random() < more[name]} | {
            "padding": self.pick("valid", "same", padding)
        }


def product(d):
    batch, (rows, depth, columns) = d.pick(1, 1, 3), d.dims(3, 3_000_000)
    return d.f.matmul(d.array(batch, rows, depth), d.array(batch, depth, columns))


def product_of_several_axes(d):
    a, b, c, e, g = d.dims(5, 1_000_000)
    return d.f.einsum("abce,ebg->cag", d.array(a, b, c, e), d.array(e, b, g))


def convolution(d):
    spatial = d.pick("W", "HW", "HW", "HW", "DHW")
    groups, inputs, outputs = d.pick(
        (1, d.size(49), d.size(70)),
        (d.size(70), 1, d.pick(1, 1, 2)),
        (d.size(13), *[d.pick(2, 4, 8)] * 2),
        (d.size(3), d.size(17), d.size(17)),
    )
    sizes = {axis: d.pick(3, 7, 9, 20, 35) if len(spatial) < 3 else 5 for axis in spatial}
    batch, taps = d.size(3), {axis: d.pick(1, 2, 3, 3, 5) for axis in spatial}
    layout = d.pick(
        (f"N{spatial}C", f"{spatial}IO", f"N{spatial}C"),
        (f"NC{spatial}", f"OI{spatial}", f"NC{spatial}"),
    )
    counts, kind = {"N": batch, "C": groups * inputs, "I": inputs}, "feature_groups"
    if d.pick(False, False, True):  # The form of a kernel's gradient.
        counts, kind = {"N": groups * inputs, "C": batch, "I": batch}, "batch_groups"
        taps = {axis: max(1, size - d.pick(0, 1, 2)) for axis, size in sizes.items()}
        layout = d.pick(
            (f"C{spatial}N", f"I{spatial}O", f"{spatial}NC"),
            (f"CN{spatial}", f"IO{spatial}", f"CN{spatial}"),
        )
    counts["O"] = groups * outputs
    x = d.array(*[(counts | sizes)[axis] for axis in layout[0]])
    kernel = d.array(*[(counts | taps)[axis] for axis in layout[1]])
    if d.pick(False, False, True):
        x = d.f.pad(x, 0, padding=[(int(axis in spatial), 0) for axis in layout[0]])
    steps = d.windows(len(spatial), strides=0.5, input_dilation=0.2, kernel_dilation=0.2)
    return d.f.conv_general(x, kernel, layout=layout, **{kind: groups}, **steps)


def pool(d):
    layout = d.pick("NHWC", "NCHW", "NWC", "NCW")
    x, rank = d.array(*d.dims(len(layout))), len(layout) - 2
    how = {"window": [d.pick(1, 2, 3, 5) for _ in range(rank)], **d.windows(rank, strides=0.7)}
    y = getattr(d.f, d.pick("max_pool", "avg_pool"))(x, layout=layout, **how)
    if y.shape.size and d.pick(True, False):
        return d.f.max_pool_gradient(d.array(*y.dims), x, layout=layout, **how)
    return y


def reduction(d):
    x = d.array(*d.dims(d.pick(1, 2, 3, 4), 300_000))
    axes = [axis for axis in range(x.rank) if d.pick(True, False)]
    return getattr(d.f, d.pick("reduce_sum", "reduce_max", "reduce_min"))(x, axes=axes)


def along_an_axis(d):
    f, x = d.f, d.array(*d.dims(d.pick(1, 2, 3), 300_000))
    axis, flag = d.pick(*range(x.rank)), d.pick(True, False)
    return d.pick(
        lambda: d.pick(f.argmax, f.argmin, f.softmax, f.log_softmax)(x, axis=axis),
        lambda: d.pick(f.cumsum, f.cummax, f.cummin)(x, axis=axis, reverse=flag),
        lambda: d.pick(f.sort, f.argsort)(x, axis=axis, descending=flag),
        lambda: f.top_k(x, k=d.size(x.dims[axis]), axis=axis)[flag],
        lambda: f.layer_norm(x, d.array(x.dims[axis]), 1, axis=axis, epsilon=1),
        lambda: f.rms_norm(x, d.array(x.dims[axis]), axis=axis),
    )()


def attention(d):
    batch, shared, group, queries, keys = d.size(2), d.size(2), d.size(2), d.size(130), d.size()
    depth, dims = d.size(32), [batch, shared * group, queries, keys]
    q, k = d.array(batch, shared * group, queries, depth), d.array(batch, shared, keys, depth)
    mask = d.array(*[d.pick(1, size) for size in dims])
    mask = d.pick(None, mask, mask > d.pick(-3, 3))
    v, causal = d.array(batch, shared, keys, d.size(70)), d.pick(True, False)
    return d.f.attention(q, k, v, mask, causal=causal, scale=d.pick(0.05, -0.05))


def rows(d):
    x = d.array(*d.dims(d.pick(2, 3)))
    indices = d.parameter([d.size(), 1], "int32", -2, x.dims[0] + 2)
    if d.pick(True, False):
        return d.f.take(x, indices, axis=d.pick(0, x.rank - 2))
    axes = {"offset_axes": range(1, x.rank), "collapsed_axes": [0], "indexed_axes": [0]}
    count = indices.dims[0]
    updates = x[:count] if count <= x.dims[0] else d.array(count, *x.dims[1:])
    return d.f.scatter(x, indices, updates, mode="add", **axes)


def long_sort(d):
    x = d.array(d.pick(1, 2), d.pick(16_384, 25_001, 50_257))
    x = d.f.where(x == d.pick(0, 9), np.nan, x * d.parameter(x.dims, low=0, high=d.pick(1, 999)))
    return d.pick(d.f.sort, d.f.argsort)(x, descending=d.pick(True, False))


def joined(d):
    dims = d.dims(d.pick(1, 2, 3))
    if d.pick(True, False):
        padding = [(d.pick(0, 0, 1, 20), d.pick(0, 0, 3)) for _ in dims]
        return d.f.pad(d.array(*dims), d.pick(0, d.parameter([])), padding=padding)
    axis = d.pick(*range(len(dims)))
    parts = [[d.size(49) if i == axis else n for i, n in enumerate(dims)] for _ in range(3)]
    return d.f.concatenate(*[d.array(*part) for part in parts], axis=axis)


def elementwise(d):
    dims = d.dims(d.pick(1, 2, 3, 4))
    return d.array(*dims) * d.array(*dims) if d.pick(True, False) else d.array(*dims)


USES = [
    *(product, product_of_several_axes, convolution, pool, reduction, along_an_axis),
    *(attention, rows, long_sort, joined, elementwise),
]


def check(backend, use, seed):
    d = Draw(seed)
    program = d.f.build(d.after(use(d)))
    donate = [var.name for var in program.parameters if var.shape == program.outputs[0].shape]
    (actual,) = backend.compile(program, donate=donate[-1:])(*d.arrays)
    (expected,) = ca.get_backend("reference").compile(program)(*d.arrays)
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=2e-5, err_msg=str(program))
