"""Where sliding windows lie: what convolutions, pools and window reductions have in common."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from compute_api.checks import as_choice, as_int, as_ints, as_tuple
from compute_api.errors import ArgumentError, ShapeError
from compute_api.named_sizes import is_named, larger, surely
from compute_api.shapes import MAX_ELEMENTS, Dims

Steps: TypeAlias = int | Sequence[int] | None
"""A positive number for each axis, one number for all, or None for ones."""
Padding: TypeAlias = str | Sequence[Sequence[int]] | None
"""A `(low, high)` pair for each axis, "same", or "valid", which is no padding and the default."""
Pairs: TypeAlias = tuple[tuple[int, int], ...]

SPATIAL_LETTERS = "ABEFGJKLMPQRSTUVXYZ0123456789DHW"
"""Enough names for the spatial axes of any rank."""


class Windows(NamedTuple):
    """Windows over an array that is first dilated, then padded. Each field has an entry an axis."""

    window: Dims
    strides: Dims
    padding: Pairs
    base_dilation: Dims
    window_dilation: Dims

    def padded_dims(self, dims: Dims) -> Dims:
        """The sizes of an array of `dims` once it is dilated and padded."""
        sizes = map(dilated, dims, self.base_dilation)
        return tuple(size + sum(pair) for size, pair in zip(sizes, self.padding, strict=True))

    def output_dims(self, dims: Dims) -> Dims:
        """How many windows fit along each axis of an array of `dims`. It may be none."""
        spans = map(dilated, self.window, self.window_dilation)
        return tuple(
            larger((size - span) // stride + 1, 0)
            for size, span, stride in zip(self.padded_dims(dims), spans, self.strides, strict=True)
        )


def dilated(size: int, dilation: int) -> int:
    """The extent of `size` elements that lie `dilation` apart."""
    return larger((size - 1) * dilation + 1, 0)


def as_steps(name: str, steps: Steps, rank: int) -> Dims:
    """Window sizes, strides or dilations for `rank` axes."""
    if steps is None:
        return (1,) * rank
    if not hasattr(steps, "__iter__"):
        return (as_int(name, steps, least=1),) * rank
    return as_ints(name, steps, length=rank, least=1)


def as_window(window: Steps, rank: int) -> Dims:
    """The attribute `window`, which has no default."""
    if window is None:
        raise ArgumentError("window must be an integer or a sequence of them, got None")
    return as_steps("window", window, rank)


def place_windows(
    dims: Dims,
    window: Dims,
    strides: Steps = None,
    padding: Padding = None,
    base_dilation: Steps = None,
    window_dilation: Steps = None,
) -> Windows:
    """Checks and resolves the attributes of windows of the sizes `window` over axes of `dims`.

    Padding may be negative. "same" gives `ceil(size / stride)` windows, where `size` is after
    dilation, and puts an odd element at the high end.
    """
    rank = len(dims)
    strides = as_steps("strides", strides, rank)
    base_dilation = as_steps("base_dilation", base_dilation, rank)
    window_dilation = as_steps("window_dilation", window_dilation, rank)
    sizes = tuple(map(dilated, dims, base_dilation))
    spans = tuple(map(dilated, window, window_dilation))
    if padding is not None and not isinstance(padding, str):
        entries = as_tuple("padding", padding, length=rank)
        checked = [as_ints("an entry of padding", entry, length=2) for entry in entries]
        pairs = tuple((low, high) for low, high in checked)
    elif padding is not None and as_choice("padding", padding, ("same", "valid")) == "same":
        pairs = tuple(map(_same_padding, sizes, spans, strides))
    else:
        pairs = ((0, 0),) * rank
    windows = Windows(window, strides, pairs, base_dilation, window_dilation)
    for size, pair, padded in zip(sizes, pairs, windows.padded_dims(dims), strict=True):
        if surely(padded < 0, padded > MAX_ELEMENTS):
            raise ShapeError(
                f"padding {pair} takes an axis of size {size} to {padded}; expected 0 to 2**48"
            )
    return windows


def _same_padding(size: int, span: int, stride: int) -> tuple[int, int]:
    count = -(-size // stride)
    needed = (count - 1) * stride + span - size
    # Of a named axis only the number of windows is wanted, and `span - 1` gives it most simply.
    total = span - 1 if is_named(needed) else max(needed, 0)
    return total // 2, total - total // 2


def default_layout(rank: int) -> str:
    """The channels-last layout of `rank` axes: "NC", "NWC", "NHWC", "NDHWC" and so on."""
    return f"N{SPATIAL_LETTERS[32 - max(rank - 2, 0) :]}C"


def spatial_letters(layout: str, roles: str = "NC") -> str:
    """The letters of `layout` that name spatial axes, in its order."""
    return "".join(letter for letter in layout.upper() if letter not in roles)


def layout_axes(
    name: str, layout: object, rank: int, roles: str = "NC", spatial: str | None = None
) -> Dims:
    """The axes that `layout` gives to each letter of `roles`, and then to each spatial letter.

    Any other letter or digit names a spatial axis. They come in the order of `spatial`, which is
    for agreeing with another layout, or else in their own.

    >>> layout_axes("layout", "NHWC", 4), layout_axes("layout", "WHIO", 4, "OI", "HW")
    ((0, 3, 1, 2), (3, 2, 1, 0))
    """
    if not (isinstance(layout, str) and layout.isascii() and layout.isalnum()):
        raise ArgumentError(f"{name} must be letters, such as 'NHWC', got {layout!r}")
    letters = layout.upper()
    if len(letters) != rank:
        raise ShapeError(f"{name} {layout!r} names {len(letters)} axes; expected {rank}")
    if len(set(letters)) != rank:
        raise ArgumentError(f"{name} {layout!r} repeats a letter; expected distinct letters")
    expected = roles + (spatial_letters(letters, roles) if spatial is None else spatial)
    if sorted(letters) != sorted(expected):
        raise ArgumentError(f"{name} is {layout!r}; expected the letters {expected!r} in any order")
    return tuple(map(letters.index, expected))


def split_padding(dims: Dims, padding: Pairs) -> tuple[Pairs, Pairs]:
    """`padding` as how much to cut from each end of each axis, and how much to add after that."""
    cuts, additions = [], []
    for size, (low, high) in zip(dims, padding, strict=True):
        front = min(max(-low, 0), size)
        back = min(max(-high, 0), size - front)
        total = low + high + front + back
        first = min(max(low, 0), total)
        cuts.append((front, back))
        additions.append((first, total - first))
    return tuple(cuts), tuple(additions)


def plain_windows(window: Dims, strides: Dims, padding: Pairs) -> Windows:
    """The windows of a node that has no dilation."""
    return Windows(window, strides, padding, (1,) * len(window), (1,) * len(window))
