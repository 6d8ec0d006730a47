"""Running sums, products and extremes."""

from compute_api.ops.family import OpFamily


class ScanOps(OpFamily):
    """Running sums, products and extremes."""
