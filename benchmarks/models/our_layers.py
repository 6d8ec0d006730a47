"""The layers of the networks that the examples do not have, in our ops. Images are NHWC."""

from collections.abc import Mapping

import compute_api as ca


class OurLayers:
    def __init__(self, f: ca.Function, w: Mapping[str, ca.Value]) -> None:
        self.f, self.w = f, w

    def dense(self, name: str, x: ca.Value) -> ca.Value:
        return x @ self.w[f"{name}.weight"] + self.w[f"{name}.bias"]

    def layer_norm(self, name: str, x: ca.Value, epsilon: float) -> ca.Value:
        scale, offset = self.w[f"{name}.weight"], self.w[f"{name}.bias"]
        return self.f.layer_norm(x, scale, offset, epsilon=epsilon)

    def conv(self, name: str, x: ca.Value, stride: int = 1) -> ca.Value:
        kernel = self.w[f"{name}.weight"]
        x = self.f.conv_general(
            x,
            kernel,
            strides=(stride, stride),
            padding=[(kernel.dims[0] // 2,) * 2] * 2,
            feature_groups=x.dims[3] // kernel.dims[2],
        )
        return x + self.w[f"{name}.bias"] if f"{name}.bias" in self.w else x

    def batch_norm(self, name: str, x: ca.Value) -> ca.Value:
        parts = ("weight", "bias", "running_mean", "running_var")
        return self.f.batch_norm_inference(x, *[self.w[f"{name}.{part}"] for part in parts])

    def relu6(self, x: ca.Value) -> ca.Value:
        return self.f.clamp(x, 0, 6)

    def gelu(self, x: ca.Value) -> ca.Value:
        return self.f.gelu(x)

    def mean_pool(self, x: ca.Value) -> ca.Value:
        return self.f.reduce_mean(x, axes=(1, 2))

    def to_nhwc(self, x: ca.Value) -> ca.Value:
        return x

    from_nhwc = to_nhwc
